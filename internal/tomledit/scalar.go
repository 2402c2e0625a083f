package tomledit

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// normalize checks the range of a scalar and turns its text into the tree's form.
func normalize(n *tree.Node) error {
	var fault string
	switch n.Kind {
	case tree.Int:
		if i, err := strconv.ParseInt(n.Text, 0, 64); err != nil {
			fault = "the integer does not fit in 64 bits"
		} else if len(n.Text) > 1 && strings.ContainsAny(n.Text, "+-_xob") {
			n.Text = strconv.FormatInt(i, 10)
		}
	case tree.Float:
		n.Text = strings.TrimPrefix(strings.ReplaceAll(n.Text, "_", ""), "+")
		if n.Text == "-nan" {
			n.Text = "nan"
		}
		if _, err := strconv.ParseFloat(n.Text, 64); err != nil {
			fault = "the number does not fit in 64 bits"
		}
	case tree.Time:
		if !normalizeTime(n) {
			fault = "not a valid date or time"
		}
	}
	if fault != "" {
		return n.Source.Errorf(int(n.Value.Start), "%s", fault)
	}
	return nil
}

var timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)?(?:([Tt ]?)((?:[01]\d|2[0-3]):[0-5]\d)(:(?:[0-5]\d|60)(?:\.\d+)?)?([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)?)?$`)

func normalizeTime(n *tree.Node) bool {
	parts := timePattern.FindStringSubmatch(n.Text)
	if parts == nil {
		return false
	}
	date, separator, clock, seconds, zone := parts[1], parts[2], parts[3], parts[4], parts[5]
	if clock != "" && seconds == "" {
		seconds = ":00"
		n.Source.Note(tree.TimeWithoutSeconds, int(n.Value.Start))
	}
	if date == "" {
		n.Text = clock + seconds
		return separator == "" && zone == ""
	}
	if n.Text = date; clock != "" {
		n.Text += "T" + clock + seconds + strings.ToUpper(zone)
	}
	_, err := time.Parse(time.DateOnly, date)
	return err == nil && (clock == "") == (separator == "")
}
