package yamledit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// resolve gives n the kind and text of the scalar y. Dates stay strings, as they
// do for every program whose files this package edits.
func resolve(n *tree.Node, y *yaml.Node) error {
	n.Kind, n.Text = tree.String, y.Value
	switch y.Tag {
	case "!!null", "!!bool", "!!int", "!!float", "!!binary":
	default:
		return nil
	}
	var value any
	if y.Decode(&value) != nil {
		return n.Source.Errorf(int(n.Value.Start), "the value does not fit its tag %s", y.Tag)
	}
	switch value := value.(type) {
	case nil:
		n.Kind, n.Text = tree.Null, ""
	case string:
		n.Text = value
		if tree.CheckText(value) != nil {
			return n.Source.Errorf(int(n.Value.Start), "a binary value that is not UTF-8 text cannot be read")
		}
	case bool:
		n.Kind, n.Text = tree.Bool, strconv.FormatBool(value)
	case float64:
		n.Kind, n.Text = tree.Float, floatText(value)
		// The library rounds integers beyond 64 bits.
		if n.Style&tagged == 0 && isDecimalInteger(y.Value) {
			n.Kind, n.Text = tree.Int, y.Value
		}
	default:
		n.Kind, n.Text = tree.Int, fmt.Sprint(value)
	}
	return nil
}

func isDecimalInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

func floatText(f float64) string {
	text := strconv.FormatFloat(f, 'g', -1, 64)
	switch {
	case math.IsInf(f, 0) || math.IsNaN(f):
		return strings.ToLower(strings.TrimPrefix(text, "+"))
	case strings.ContainsAny(text, ".e"):
		return text
	}
	return text + ".0"
}
