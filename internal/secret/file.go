package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// File returns the text of a file as it is, and with its secrets masked. The two
// have the same lines, and are UTF-8 if the file can be parsed.
func File(name string, content []byte) (plain, masked string) {
	doc := document.Guess(name, content)
	if doc == nil {
		return string(content), unparsed(string(content))
	}
	source := doc.Source()
	spans := appendSpans(nil, nil, doc.Root())
	slices.SortFunc(spans, func(a, b tree.Span) int { return int(a.Start - b.Start) })
	var out strings.Builder
	done := int32(0)
	for _, span := range spans {
		if span.Start < done {
			continue
		}
		out.WriteString(lineByLine(source.Text[done:span.Start]))
		out.WriteString(`"` + Mask + `"` + strings.Repeat("\n", strings.Count(source.Slice(span), "\n")))
		done = span.End
	}
	return source.Text, out.String() + lineByLine(source.Text[done:])
}

func appendSpans(spans []tree.Span, path []string, n *tree.Node) []tree.Span {
	for ; n != nil; n = n.Shadowed {
		// The text of a secret may be written with escapes that hide it from the patterns.
		if holdsSecret(path, n) || strings.ContainsAny(n.Source.Slice(n.Value), "\\\n") && Text(n.Text) != n.Text {
			spans = append(spans, n.Value)
		}
		for _, child := range n.Children {
			spans = appendSpans(spans, childPath(path, n, child), child)
		}
	}
	return spans
}

func lineByLine(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(Text(line))
	}
	return out.String()
}

// brokenSecret matches a secret's key and all that may belong to its value in
// text with a syntax error: a string of several lines, or the rest of the line.
var brokenSecret = regexp.MustCompile(`(?i)((?:\bauth|` + names + `)["']?(?:[ \t]*[=:][ \t]*|[ \t]+["']))(?s:""".*?(?:"""|$)|'''.*?(?:'''|$)|[^\r\n]*)`)

func unparsed(text string) string {
	// NUL bytes would hide UTF-16 text from the patterns, and not from a reader.
	text = brokenSecret.ReplaceAllStringFunc(strings.ReplaceAll(text, "\x00", ""), func(match string) string {
		return brokenSecret.FindStringSubmatch(match)[1] + Mask + strings.Repeat("\n", strings.Count(match, "\n"))
	})
	var out strings.Builder
	inHeaders := false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "[") {
			inHeaders = strings.Contains(trimmed, "header")
		} else if key, _, ok := strings.Cut(line, "="); ok && inHeaders {
			line = key + "= " + Mask + line[len(strings.TrimRight(line, "\r\n")):]
		}
		out.WriteString(Text(line))
	}
	return out.String()
}
