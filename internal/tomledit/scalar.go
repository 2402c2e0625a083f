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

const hourAndMinute = `(?:[01]\d|2[0-3]):[0-5]\d`

// timePattern captures the five parts of 1979-05-27 T 07:32 :00.5 +01:00.
var timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)?` +
	`(?:([Tt ]?)(` + hourAndMinute + `)(:(?:[0-5]\d|60)(?:\.\d+)?)?([Zz]|[+-]` + hourAndMinute + `)?)?$`)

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
	n.Text = date
	if clock != "" {
		n.Text += "T" + clock + seconds + strings.ToUpper(zone)
	}
	_, err := time.Parse(time.DateOnly, date)
	return err == nil && (clock == "") == (separator == "")
}
