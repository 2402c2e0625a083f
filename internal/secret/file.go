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
		return string(content), inHeaderTables(unparsed(string(content)))
	}
	source := doc.Source()
	covers := appendCovers(nil, nil, doc.Root())
	for _, comment := range source.Comments {
		covers = append(covers, cover{comment, Text(source.Slice(comment))})
	}
	if rest := tree.SpanOf(int(doc.Root().Value.End), len(source.Text)); source.Format != tree.TOML {
		// Further documents, or text after the value.
		covers = slices.Insert(covers, 0, cover{rest, unparsed(source.Slice(rest))})
	}
	slices.SortStableFunc(covers, func(a, b cover) int { return int(a.Start - b.Start) })
	var out strings.Builder
	done := int32(0)
	for _, c := range covers {
		if c.Start >= done {
			out.WriteString(tree.MaskUserinfo(source.Text[done:c.Start]) + c.text)
			done = c.End
		}
	}
	return source.Text, inHeaderTables(out.String() + tree.MaskUserinfo(source.Text[done:]))
}

// cover is text to show in place of a span.
type cover struct {
	tree.Span
	text string
}

func appendCovers(covers []cover, path []string, n *tree.Node) []cover {
	for ; n != nil; n = n.Shadowed {
		if masked := maskedText(path, n); masked != n.Text {
			raw := n.Source.Slice(n.Value)
			text := tree.Quote(masked) + lineBreaks(raw)
			if masked != Mask && !strings.Contains(raw, "\n") && strings.Contains(raw, n.Text) {
				text = strings.Replace(raw, n.Text, masked, 1)
			}
			covers = append(covers, cover{n.Value, text})
		}
		for i, child := range n.Children {
			covers = appendCovers(covers, childPath(path, n, i), child)
		}
	}
	return covers
}

// broken takes all that may belong to a secret's value where the syntax is unknown.
var broken = anyOf(
	assigned+`(?:(?s:"""(.*?)(?:"""|\z)|'''(.*?)(?:'''|\z))|\[([^\]]*)|[|>][-+\d]*\r?\n[ \t]+(.*(?:\n[ \t]+.*)*)|\s+"`+inDoubleQuotes+`"[ \t\r]*(?:$|[,}])|([^\r\n]*))`,
	name+`["']?[ \t]+["']([^\r\n]*)`,
	`\bheaders?["']?\s*[=:]\s*\{([^}]*)`,
	`\bheaders?\.[^\s=]+[ \t]*=[ \t]*([^\r\n]*)`,
)

func unparsed(text string) string {
	// NUL bytes would hide UTF-16 text from the patterns, and not from a reader.
	return Text(broken.mask(strings.ReplaceAll(text, "\x00", "")))
}

var (
	tableLine  = regexp.MustCompile(`^[\s#]*\[.*?(\bheaders?["' ]*)?\]+\s*(?:#.*\s*)?$`)
	headerLine = anyOf(`^[^=]*=[ \t]*([^\r\n]*)`, `^[\s#]*(["'][^\r\n]*)`)
)

// inHeaderTables masks what a parser has not seen under a TOML [header] table,
// such as a line that is commented out.
func inHeaderTables(text string) string {
	if !strings.Contains(text, "header") {
		return text
	}
	var out strings.Builder
	inside := false
	for line := range strings.Lines(text) {
		if table := tableLine.FindStringSubmatch(line); table != nil {
			// A table that is commented out does not end the one that it stands in.
			inside = table[1] != "" || inside && strings.HasPrefix(strings.TrimSpace(line), "#")
		} else if inside && !strings.Contains(line, Mask) {
			line = headerLine.mask(line)
		}
		out.WriteString(line)
	}
	return out.String()
}
