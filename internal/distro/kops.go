package distro

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// kops has nodeup write containerd's file and its unit at every boot, from the cluster's spec.
func kops(n node) *Distribution {
	const configuration = "kops-configuration"
	if !n.hasUnit(configuration) || n.unit(configuration).state == absent {
		return nil
	}
	// Some releases call the file config-kops.toml.
	file, _ := n.unit("containerd").command.Flag("config", "c")
	return &Distribution{
		Name: "kOps", Agent: "nodeup", ConfigPath: cmp.Or(file.Text, stockConfig),
		Method: Elsewhere, Input: "the spec of the cluster or the instance group", Offer: offerKopsSpec,
	}
}

// offerKopsSpec uses configAdditions, whose keys are records with "." for a comma. Those take only
// integers, truth values and texts, so any other setting takes the whole file.
func offerKopsSpec(w Wish) (string, error) {
	text := "spec:\n  containerd:\n    # These count only while there is no configOverride.\n    configAdditions:\n"
	for key, value := range secret.Redact(nil, w.Settings).Leaves() {
		spelt := tree.Quote(value.Text)
		isPlainText := value.Is(tree.String) && value.Text != "true" && value.Text != "false"
		if number, isInteger := value.Int(); isInteger && number == int64(int32(number)) {
			spelt = strconv.FormatInt(number, 10)
		} else if !isPlainText && !value.Is(tree.Bool) {
			return withSettings("spec:\n  containerd:\n    configOverride: |\n      ", w.File)
		}
		var record strings.Builder
		fields := csv.NewWriter(&record)
		fields.Comma = '.'
		if err := fields.WriteAll([][]string{key}); err != nil {
			return "", err
		}
		text += fmt.Sprintf("      %s: %s\n", tree.Quote(strings.TrimSuffix(record.String(), "\n")), spelt)
	}
	return text, nil
}
