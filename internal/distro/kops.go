package distro

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"regexp"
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
		owns: func(e Edit) *Claim {
			if !e.isAt(n, "/etc/containerd/certs.d") || !kopsHosts.Match(e.Old) {
				return nil
			}
			return &Claim{LostAtBoot, "kOps writes this file at every boot, from the cluster's spec", offerKopsMirrors(e)}
		},
	}
}

// kopsHosts matches a hosts.toml as nodeup lays it out. It has no other mark.
var kopsHosts = regexp.MustCompile(`^(\[host\.".*"\]\n  capabilities = \["pull", "resolve"\]\n(  override_path = true\n)?\n)+$`)

func offerKopsMirrors(e Edit) string {
	_, edited := e.trees()
	mirrors := tree.NewStrings(endpointsOf(edited))
	const format = "The spec takes a registry's mirrors, and none of its other settings:\n\n" +
		"spec:\n  containerd:\n    registryMirrors:\n      %s: %s\n"
	return fmt.Sprintf(format, tree.Quote(e.registry()), secret.Redact(nil, mirrors).JSON())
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
	return noteMasks(w.Settings) + text, nil
}
