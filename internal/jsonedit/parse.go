// Package jsonedit parses JSON into a tree and splices changes back into its text.
//
// It also reads what people put into JSON files and daemons may refuse, such as
// comments and trailing commas, and records each as a quirk. It writes none of them.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Parse reads source and fills in its comments and quirks. A file without a
// value is an empty table.
func Parse(source *tree.Source) (*tree.Node, error) {
	p := parser{arena: tree.Arena{Source: source}, source: source}
	start, end, err := p.survey()
	if err != nil {
		return nil, err
	}
	if start == len(source.Text) {
		source.Note(tree.NoValue, 0)
		return p.arena.New(tree.Table), nil
	}
	value, err := hujson.Parse([]byte(source.Text[:end]))
	if err != nil {
		return nil, p.syntaxError(err)
	}
	return p.node(&value), nil
}

type parser struct {
	arena  tree.Arena
	source *tree.Source
}

// survey finds the first value and the comments, and bounds the nesting before
// hujson recurses. It leaves syntax errors to hujson.
func (p *parser) survey() (start, end int, err error) {
	text := p.source.Text
	if !utf8.ValidString(text) {
		p.source.Note(tree.InvalidUTF8, invalidUTF8At(text))
	}
	start = p.skipSpace(0)
	depth := 0
	for end = start; end < len(text) && (end == start || depth > 0); {
		switch c := text[end]; {
		case c == '"':
			for end++; end < len(text) && text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
		case c == '{' || c == '[':
			if depth++; depth > tree.MaxDepth {
				return 0, 0, p.source.Errorf(end, "values nest deeper than the limit of %d", tree.MaxDepth)
			}
		case c == '}' || c == ']':
			depth--
		case c == '/':
			end = max(end, p.skipSpace(end)-1)
		case depth == 0:
			end += max(strings.IndexAny(text[end:]+" ", " \t\r\n/{[\"")-1, 0)
		}
		end = min(end+1, len(text))
	}
	if next := p.skipSpace(end); next < len(text) {
		p.source.Note(tree.TrailingText, next)
	}
	return start, end, nil
}

func invalidUTF8At(text string) int {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return len(text)
}

// skipSpace skips white space, and records the comments in it.
func (p *parser) skipSpace(offset int) int {
	for {
		rest := strings.TrimLeft(p.source.Text[offset:], " \t\r\n")
		offset = len(p.source.Text) - len(rest)
		var length int
		if strings.HasPrefix(rest, "//") {
			line, _, _ := strings.Cut(rest, "\n")
			length = len(strings.TrimSuffix(line, "\r"))
		} else if block, ok := strings.CutPrefix(rest, "/*"); ok && strings.Contains(block, "*/") {
			length = strings.Index(block, "*/") + len("/**/")
		} else {
			return offset
		}
		p.source.Note(tree.Comment, offset)
		p.source.Comments = append(p.source.Comments, tree.SpanOf(offset, offset+length))
		offset += length
	}
}

// syntaxError restates an error of hujson, which has a position only in its
// text and may quote a secret.
func (p *parser) syntaxError(err error) error {
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column)
	offset := 0
	for range line - 1 {
		offset += strings.IndexByte(p.source.Text[offset:], '\n') + 1
	}
	offset = min(offset+column-1, len(p.source.Text))
	_, cause, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
	switch rest := p.source.Text[offset:]; {
	case strings.HasPrefix(rest, "#"):
		cause = `JSON has no "#" comments`
	case strings.HasPrefix(cause, `invalid literal: "`):
		cause = "the string is not closed, or holds a control character or a bad escape"
	case strings.HasPrefix(cause, "invalid literal"):
		cause = "not a number, true, false, null or a quoted string"
	}
	return p.source.Errorf(offset, "%s", cause)
}

func (p *parser) node(value *hujson.Value) *tree.Node {
	var n *tree.Node
	span := tree.SpanOf(value.StartOffset, value.EndOffset)
	switch v := value.Value.(type) {
	case *hujson.Object:
		n = p.object(v)
		if last := len(v.Members) - 1; last >= 0 {
			p.checkComma(&v.Members[last].Value)
		}
	case *hujson.Array:
		n = p.arena.New(tree.Array)
		n.Children = make([]*tree.Node, len(v.Elements))
		for i := range v.Elements {
			n.Children[i] = p.node(&v.Elements[i])
		}
		if last := len(v.Elements) - 1; last >= 0 {
			p.checkComma(&v.Elements[last])
		}
	case hujson.Literal:
		n = p.arena.New(tree.Null)
		switch raw := p.source.Slice(span); {
		case raw[0] == '"':
			n.Kind, n.Text = tree.String, p.unquote(span, v)
		case raw[0] == 't' || raw[0] == 'f':
			n.Kind, n.Text = tree.Bool, raw
		case raw[0] == 'n':
		case strings.ContainsAny(raw, ".eE"):
			n.Kind, n.Text = tree.Float, raw
		case raw == "-0":
			n.Kind, n.Text = tree.Int, "0"
		default:
			n.Kind, n.Text = tree.Int, raw
		}
	}
	n.Entry, n.Value = span.Start, span
	return n
}

// checkComma notes a comma after a container's last value, which hujson marks by
// a non-nil AfterExtra.
func (p *parser) checkComma(last *hujson.Value) {
	if last.AfterExtra != nil {
		p.source.Note(tree.TrailingComma, last.EndOffset+len(last.AfterExtra))
	}
}

func (p *parser) object(object *hujson.Object) *tree.Node {
	table, repeats := p.arena.New(tree.Table), false
	for i := range object.Members {
		name, member := &object.Members[i].Name, p.node(&object.Members[i].Value)
		member.Name = tree.SpanOf(name.StartOffset, name.EndOffset)
		member.Key, member.Entry = p.unquote(member.Name, name.Value.(hujson.Literal)), member.Name.Start
		if earlier := table.Find(member.Key); earlier >= 0 {
			p.source.Note(tree.RepeatedKey, name.StartOffset)
			member.Shadowed, table.Children[earlier], repeats = table.Children[earlier], member, true
		} else {
			table.Append(member)
		}
	}
	if repeats {
		table = table.WithChildren(slices.SortedFunc(slices.Values(table.Children), func(a, b *tree.Node) int { return int(a.Entry - b.Entry) }))
		table.Edited = false
	}
	return table
}

func (p *parser) unquote(span tree.Span, literal hujson.Literal) string {
	if bytes.IndexByte(literal, '\\') < 0 && utf8.Valid(literal) {
		return p.source.Text[span.Start+1 : span.End-1]
	}
	var text string
	_ = json.Unmarshal(literal, &text) // hujson has checked it
	return text
}
