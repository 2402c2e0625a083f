package yamledit

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func (w *writer) scalar(n, like *tree.Node, inFlow bool) string {
	switch {
	case n.Kind == tree.String:
		mark := w.valueQuote
		if like.Is(tree.String) && like.Style&(alias|blockScalar) == 0 {
			mark = quoteAt(w.source, like.Value)
		}
		return w.quote(n.Text, mark, inFlow)
	case fromYAML(n) && n.Style&(alias|tagged) == 0 && n.Value.Start < n.Value.End:
		// A mode such as 0644 keeps its spelling.
		return n.Source.Slice(n.Value)
	case n.Kind == tree.Null:
		return "null"
	case !n.IsFinite():
		return strings.NewReplacer("inf", ".inf", "nan", ".nan").Replace(n.Text)
	case n.Kind == tree.Float && !strings.ContainsAny(n.Text, ".eE"):
		return n.Text + ".0"
	}
	return n.Text
}

func (w *writer) key(key string, inFlow bool) string { return w.quote(key, w.keyQuote, inFlow) }

// quote spells a string between the given marks, or between stronger ones if it must.
func (w *writer) quote(text string, mark byte, inFlow bool) string {
	switch {
	case mark == unquoted && fitsPlain(text, inFlow):
		return text
	case cmp.Or(mark, w.neededQuote) == '\'' && !strings.ContainsFunc(text, tree.NeedsEscape):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return tree.Quote(text)
}

const unquoted = 0

func quoteAt(source *tree.Source, span tree.Span) byte {
	if text := source.Slice(span); text != "" && (text[0] == '"' || text[0] == '\'') {
		return text[0]
	}
	return unquoted
}

// notString matches, once underscores are gone, what some reader of YAML 1.1 or
// 1.2 takes for a null, a boolean, a number or a date.
var notString = regexp.MustCompile(`(?i)^(~|null|y|n|yes|no|on|off|true|false|<<|=|\d{4}-\d\d?-\d\d?([t ].*)?|` +
	`[-+]?(0[xob][-+]?[\da-f]+|\d*(:\d+)*\.?\d*(e[-+]?\d+)?|\.inf|\.nan))$`)

// fitsPlain reports whether every reader takes text without quotes for itself.
func fitsPlain(text string, inFlow bool) bool {
	switch {
	case text == "", startsWithSyntax(text), strings.ContainsAny(text[len(text)-1:], " :"):
		return false
	case strings.Contains(text, ": "), strings.Contains(text, " #"), strings.ContainsFunc(text, tree.NeedsEscape):
		return false
	case inFlow && strings.ContainsAny(text, "?:,[]{}"):
		return false
	}
	return !notString.MatchString(strings.ReplaceAll(text, "_", ""))
}

func startsWithSyntax(text string) bool {
	return strings.ContainsAny(text[:1], " ?:,[]{}#&*!|>'\"%@`") ||
		strings.HasPrefix(text, "- ") || strings.HasPrefix(text, "---") || strings.HasPrefix(text, "...")
}

// fitsLiteral reports whether text has several lines and needs no more than "|" or "|-".
func fitsLiteral(text string) bool {
	inner := strings.TrimSuffix(text, "\n")
	return strings.Contains(text, "\n") && inner != "" && strings.Trim(inner, " \n") == inner &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && tree.NeedsEscape(r) })
}

func literal(text, indent string) (head, body string) {
	head = " |"
	if !strings.HasSuffix(text, "\n") {
		head = " |-"
		text += "\n"
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			lines.WriteString(indent)
		}
		lines.WriteString(line)
	}
	return head, lines.String()
}
