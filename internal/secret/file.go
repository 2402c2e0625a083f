package secret

import (
	"cmp"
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
		return string(content), maskUnparsed(string(content))
	}
	source := doc.Source()
	var replacements []replacement
	if source.Format != tree.TOML {
		// Further documents, or text after the value.
		rest := tree.SpanOf(int(doc.Root().Value.End), len(source.Text))
		replacements = append(replacements, replacement{rest, maskUnparsed(source.Slice(rest))})
	}
	replacements = appendEntries(replacements, nil, doc.Root())
	replacements = appendComments(replacements, source)
	slices.SortStableFunc(replacements, func(a, b replacement) int { return cmp.Compare(a.Start, b.Start) })

	var out strings.Builder
	var done int32
	for _, r := range replacements {
		if r.Start >= done {
			out.WriteString(maskRepeatedKeys(source.Text[done:r.Start]) + r.text)
			done = r.End
		}
	}
	return source.Text, out.String() + maskRepeatedKeys(source.Text[done:])
}

// maxSearched bounds the unparsed text that the patterns search, at seconds a megabyte. More is masked whole.
const maxSearched = 4 << 20

func mayHoldSecret(text string) bool {
	return mayNameSecret(text) || strings.Contains(text, "header") || strings.Contains(text, "@")
}

func maskUnparsed(text string) string {
	// NUL bytes would hide UTF-16 text from the patterns, and not from a reader.
	text = strings.ReplaceAll(text, "\x00", "")
	if len(text) > maxSearched && mayHoldSecret(text) {
		return tree.MaskSpans(text, []tree.Span{tree.SpanOf(0, len(text))})
	}
	return tree.MaskSpans(text, append(findInUnparsed(text), findInHeaderTables(text)...))
}

// maskRepeatedKeys masks the text between replacements. A node knows one place of
// its key, but TOML repeats the key in the header of each table under it.
func maskRepeatedKeys(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(tree.MaskUserinfo(line))
	}
	return out.String()
}

// replacement is text to show in place of a span.
type replacement struct {
	tree.Span
	text string
}

// appendEntries adds a replacement for each key and value at or under n that has a secret.
func appendEntries(list []replacement, path []string, n *tree.Node) []replacement {
	for ; n != nil; n = n.Shadowed {
		if masked := maskedKey(n.Key); masked != n.Key {
			list = append(list, respell(n.Source, n.Name, n.Key, masked))
		}
		if masked := maskedText(path, n); masked != n.Text {
			list = append(list, respell(n.Source, n.Value, n.Text, masked))
		}
		for i, child := range n.Children {
			list = appendEntries(list, childPath(path, n, i), child)
		}
	}
	return list
}

// respell shows masked in place of a span that means decoded. It keeps the author's
// quotes where the span has neither escapes nor line breaks.
func respell(source *tree.Source, span tree.Span, decoded, masked string) replacement {
	raw := source.Slice(span)
	lineBreaks := strings.Count(raw, "\n")
	if masked != Mask && lineBreaks == 0 && strings.Contains(raw, decoded) {
		return replacement{span, strings.Replace(raw, decoded, masked, 1)}
	}
	return replacement{span, tree.Quote(masked) + strings.Repeat("\n", lineBreaks)}
}

// appendComments adds a replacement for every comment, so that none is taken for a key.
func appendComments(list []replacement, source *tree.Source) []replacement {
	headers := findInHeaderTables(source.Text)
	for _, comment := range source.Comments {
		text := source.Slice(comment)
		spans := findInUnparsed(text)
		for ; len(headers) > 0 && headers[0].Start < comment.End; headers = headers[1:] {
			if header := headers[0]; header.Start >= comment.Start {
				header.End = min(header.End, comment.End)
				spans = appendShifted(spans, []tree.Span{header}, -int(comment.Start))
			}
		}
		list = append(list, replacement{comment, tree.MaskSpans(text, spans)})
	}
	return list
}
