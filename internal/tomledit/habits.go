package tomledit

import (
	"cmp"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/splice"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// habits are how a file's author writes, so that new text can look the same.
type habits struct {
	// keyStep indents entries under their header, and nestStep a header under its parent's.
	keyStep, nestStep string
	// Each vote is positive where most of the file has the habit.
	tightEquals, tightSections, tightBraces, literalStrings, literalKeys vote
}

// vote counts the uses of a habit, less the uses of its opposite.
type vote int

func (v *vote) cast(yes bool) {
	if yes {
		*v++
	} else {
		*v--
	}
}

// learn watches the children of n, whose nearest header is section (nil at the top).
func (h *habits) learn(text *splice.Buffer, n, section *tree.Node) {
	hasKeyStep := false
	for _, child := range n.Children {
		name := child.Source.Slice(child.Name)
		if name != "" && (name[0] == '\'' || name[0] == '"') {
			h.literalKeys.cast(name[0] == '\'')
		}
		switch child.Style {
		case header:
			if top := text.AboveComments(int(child.Entry)); top > 0 {
				h.tightSections.cast(!text.IsBlankLine(text.LineStart(top - 1)))
			}
			if section != nil {
				h.nestStep = stepBetween(text, section, child)
			}
			h.learn(text, child, child)
		case flow:
			if !hasKeyStep && n == section {
				h.keyStep = stepBetween(text, section, child)
				hasKeyStep = true
			}
			h.learnValue(child)
			fallthrough
		default:
			if len(child.Children) > 0 {
				h.learn(text, child, section)
			}
		}
	}
}

func (h *habits) learnValue(n *tree.Node) {
	if n.Name != (tree.Span{}) {
		h.tightEquals.cast(n.Value.Start == n.Name.End+1)
	}
	raw := n.Source.Slice(n.Value)
	switch {
	case n.Kind == tree.String:
		h.literalStrings.cast(raw[0] == '\'')
	case n.Kind == tree.Table && len(n.Children) > 0:
		h.tightBraces.cast(raw[1] != ' ')
	}
}

// stepBetween returns how much further inner is indented than outer.
func stepBetween(text *splice.Buffer, outer, inner *tree.Node) string {
	step, _ := strings.CutPrefix(text.Indent(int(inner.Entry)), text.Indent(int(outer.Entry)))
	return step
}

func (h *habits) equals() string {
	if h.tightEquals > 0 {
		return "="
	}
	return " = "
}

// gap is what separates two sections.
func (h *habits) gap() string {
	if h.tightSections > 0 {
		return ""
	}
	return "\n"
}

func (h *habits) key(name string) string {
	if tree.IsBareKey(name) {
		return name
	}
	// Where the keys show no preference, the strings decide.
	return quote(name, cmp.Or(h.literalKeys, h.literalStrings) > 0)
}

func quote(s string, literal bool) string {
	if literal && !strings.Contains(s, "'") && !strings.ContainsFunc(s, tree.NeedsEscape) {
		return "'" + s + "'"
	}
	return tree.Quote(s)
}

// value renders n as a flow value.
func (h *habits) value(n *tree.Node) string {
	if raw, ok := original(n); ok {
		return raw
	}
	switch n.Kind {
	case tree.String:
		return quote(n.Text, h.literalStrings > 0)
	case tree.Array, tree.Table:
		entries := make([]string, len(n.Children))
		for i, child := range n.Children {
			entries[i] = h.value(child)
			if n.Kind == tree.Table {
				entries[i] = h.key(child.Key) + h.equals() + entries[i]
			}
		}
		inside := strings.Join(entries, ", ")
		if n.Kind == tree.Array {
			return "[" + inside + "]"
		}
		if inside != "" && h.tightBraces <= 0 {
			inside = " " + inside + " "
		}
		return "{" + inside + "}"
	default:
		return n.Text
	}
}

// original returns the text of a value taken from a TOML file, where it says more
// than the value does: a number's base, or an array's lines and comments.
func original(n *tree.Node) (string, bool) {
	if styleOf(n) != flow || n.Edited || len(n.Source.Quirks) > 0 {
		return "", false
	}
	raw := n.Source.Slice(n.Value)
	multilineString := strings.Contains(raw, `"""`) || strings.Contains(raw, "'''")
	multilineArray := n.Kind == tree.Array && strings.Contains(raw, "\n")
	return raw, n.Kind == tree.Int || (multilineArray && !multilineString)
}

// styleOf returns how n was written, or 0 if it does not come from TOML.
func styleOf(n *tree.Node) tree.Style {
	if n.Source == nil || n.Source.Format != tree.TOML {
		return 0
	}
	return n.Style
}
