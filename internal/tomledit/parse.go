// Package tomledit parses TOML into a tree and splices changes back into its text.
//
// It reads TOML 1.1 and writes only what TOML 1.0 allows. A table is written in
// one of four styles, and each takes edits in its own way:
//
//	[a.b]        header: b has a section of its own, and a is implicit
//	a.b = 1      dotted: a's entries are lines in an outer section
//	a = {b = 1}  flow: a is one value, like any array or scalar
//	[[a]]        header list: each item of a has a section
//
// New text takes the style of its surroundings. Setting a.c to 2 adds the line
// "a.c = 2" below "a.b = 1", and turns "a = {b = 1}" into "a = {b = 1, c = 2}".
package tomledit

import (
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	flow tree.Style = iota + 1
	header
	headerList
	implicit
	dotted
)

// tokenizers are kept for their buffers, a fifth of what a parse would allocate.
var tokenizers = sync.Pool{New: func() any { return new(unstable.Parser) }}

// Parse reads source and fills in its comments and quirks.
func Parse(source *tree.Source) (*tree.Node, error) {
	p := parser{arena: tree.Arena{Source: source}, source: source, tokens: tokenizers.Get().(*unstable.Parser)}
	defer tokenizers.Put(p.tokens)
	p.tokens.Reset(append(p.tokens.Data()[:0], source.Text...))
	root := p.arena.New(tree.Table)
	root.Style = header
	section := root
	var depth, end int
	for p.tokens.NextExpression() {
		var n *tree.Node
		var err error
		start := p.skipSpace(end)
		if expression := p.tokens.Expression(); expression.Kind == unstable.KeyValue {
			n, err = p.keyValue(section, expression, depth)
		} else {
			section, depth, err = p.header(root, expression, start)
			n = section
		}
		if err != nil {
			return nil, err
		}
		end = int(n.Value.End)
	}
	if fault, ok := errs.As[*unstable.ParserError](p.tokens.Error()); ok {
		// The highlight is a slice of the data, so their capacities give its offset.
		return nil, source.Errorf(cap(p.tokens.Data())-cap(fault.Highlight), "%s", fault.Message)
	}
	p.skipSpace(end)
	return root, p.tokens.Error()
}

// parser adds to go-toml's tokens what they lack: the ranges of headers and
// arrays, and the rules against defining anything twice.
type parser struct {
	tokens *unstable.Parser
	arena  tree.Arena
	source *tree.Source
}

// skipSpace skips blanks and line breaks, and records the comments among them.
func (p *parser) skipSpace(offset int) int {
	text := p.source.Text
	for offset < len(text) {
		switch text[offset] {
		case ' ', '\t', '\r', '\n':
			offset++
		case '#':
			comment, _, _ := strings.Cut(text[offset:], "\n")
			end := offset + len(strings.TrimSuffix(comment, "\r"))
			p.source.Comments = append(p.source.Comments, tree.SpanOf(offset, end))
			offset += len(comment)
		default:
			return offset
		}
	}
	return offset
}

func spanOf(token *unstable.Node) tree.Span {
	return tree.SpanOf(int(token.Raw.Offset), int(token.Raw.Offset+token.Raw.Length))
}

// text returns the value of a key or string, sharing the source's memory if it can.
func (p *parser) text(token *unstable.Node) string {
	raw := p.source.Slice(spanOf(token))
	switch {
	case len(raw) == len(token.Data):
		return raw
	case len(raw) == len(token.Data)+2:
		return raw[1 : len(raw)-1]
	case raw[0] == '"':
		for i := 0; i < len(raw); i++ {
			if raw[i] == '\\' {
				i++
				if raw[i] == 'x' || raw[i] == 'e' {
					p.source.Note(tree.ShortEscape, int(token.Raw.Offset)+i-1)
				}
			}
		}
	}
	return string(token.Data)
}

func (p *parser) tooDeep(offset int) error {
	return p.source.Errorf(offset, "values nest deeper than the limit of %d", tree.MaxDepth)
}

func (p *parser) redefined(n *tree.Node, offset int) error {
	key := tree.FormatPath([]string{n.Key})
	return p.source.Errorf(offset, "%s is already defined, as %s on line %d", key, describe(n), n.Position().Line)
}

func describe(n *tree.Node) string {
	if n.Kind == tree.Table && n.Style == flow {
		return "an inline table"
	}
	return n.Kind.String()
}

// adopt makes n the member of parent that key names.
func (p *parser) adopt(parent, n *tree.Node, key *unstable.Node, entry int) {
	n.Key, n.Name, n.Entry = p.text(key), spanOf(key), int32(entry)
	p.arena.Append(parent, n)
}

func (p *parser) newTable(parent *tree.Node, key *unstable.Node, entry int, style tree.Style) *tree.Node {
	table := p.arena.New(tree.Table)
	table.Style = style
	p.adopt(parent, table, key, entry)
	return table
}

// header opens the table that a [header] or [[header]] at start names.
func (p *parser) header(root *tree.Node, expression *unstable.Node, start int) (*tree.Node, int, error) {
	parent := root
	key := expression.Child()
	depth := 1
	for ; key.Next() != nil; key, depth = key.Next(), depth+1 {
		child := parent.Get(p.text(key))
		switch {
		case depth >= tree.MaxDepth:
			return nil, 0, p.tooDeep(start)
		case child == nil:
			parent = p.newTable(parent, key, start, implicit)
		case child.Style == flow:
			return nil, 0, p.redefined(child, start)
		case child.Style == headerList:
			parent = child.Children[len(child.Children)-1]
		default:
			parent = child
		}
	}
	end := int(spanOf(key).End)
	end += strings.IndexByte(p.source.Text[end:], ']') + 1
	table := parent.Get(p.text(key))
	isItem := expression.Kind == unstable.ArrayTable
	switch {
	case isItem && (table == nil || table.Style == headerList):
		list := table
		if list == nil {
			list = p.arena.New(tree.Array)
			list.Style = headerList
			p.adopt(parent, list, key, start)
		}
		table = p.newTable(list, key, start, header)
		end += len("]")
	case table == nil:
		table = p.newTable(parent, key, start, header)
	case !isItem && table.Style == header && p.source.Slice(table.Value) != p.source.Text[start:end]:
		// Some parsers know a header by its spelling.
		p.source.Note(tree.ReopenedTable, start)
	case isItem || (table.Style != implicit && table.Style != dotted):
		return nil, 0, p.redefined(table, start)
	case table.Style == dotted:
		p.source.Note(tree.ReopenedTable, start)
	}
	table.Style = header
	table.Entry, table.Name, table.Value = int32(start), spanOf(key), tree.SpanOf(start, end)
	return table, depth, nil
}

// keyValue adds an entry to a section or an inline table, and returns its value.
func (p *parser) keyValue(parent *tree.Node, expression *unstable.Node, depth int) (*tree.Node, error) {
	start := int(expression.Raw.Offset)
	key := expression.Value().Next()
	for depth++; key.Next() != nil; key, depth = key.Next(), depth+1 {
		child := parent.Get(p.text(key))
		switch {
		case depth >= tree.MaxDepth:
			return nil, p.tooDeep(start)
		case child == nil:
			parent = p.newTable(parent, key, start, dotted)
		case child.Style == flow || child.Style == headerList:
			return nil, p.redefined(child, start)
		default:
			parent = child
			if child.Style != dotted {
				p.source.Note(tree.ReopenedTable, start)
			}
		}
	}
	if earlier := parent.Get(p.text(key)); earlier != nil {
		return nil, p.redefined(earlier, start)
	}
	equals := p.skipSpace(int(spanOf(key).End))
	value, err := p.value(expression.Value(), p.skipSpace(equals+1), depth)
	if err != nil {
		return nil, err
	}
	p.adopt(parent, value, key, start)
	return value, nil
}

var scalarKinds = [...]tree.Kind{
	unstable.String:        tree.String,
	unstable.Bool:          tree.Bool,
	unstable.Integer:       tree.Int,
	unstable.Float:         tree.Float,
	unstable.LocalDate:     tree.Time,
	unstable.LocalTime:     tree.Time,
	unstable.LocalDateTime: tree.Time,
	unstable.DateTime:      tree.Time,
}

func (p *parser) value(token *unstable.Node, start, depth int) (n *tree.Node, err error) {
	switch {
	case depth > tree.MaxDepth:
		return nil, p.tooDeep(start)
	case token.Kind == unstable.Array:
		n = p.arena.New(tree.Array)
		err = p.container(n, token, start, depth)
	case token.Kind == unstable.InlineTable:
		n = p.arena.New(tree.Table)
		err = p.container(n, token, start, depth)
	default:
		n = p.arena.New(scalarKinds[token.Kind])
		n.Value, n.Text = spanOf(token), p.text(token)
		err = normalize(n)
	}
	n.Style = flow
	n.Entry = int32(start)
	return n, err
}

// container reads the children of an array or inline table that opens at start.
func (p *parser) container(n *tree.Node, token *unstable.Node, start, depth int) error {
	skip := func(from int) int {
		to := p.skipSpace(from)
		if n.Kind == tree.Table && strings.Contains(p.source.Text[from:to], "\n") {
			p.source.Note(tree.InlineNewline, from)
		}
		return to
	}
	next := skip(start + 1)
	for token = token.Child(); token != nil; token = token.Next() {
		var child *tree.Node
		var err error
		if n.Kind == tree.Table {
			child, err = p.keyValue(n, token, depth)
		} else if child, err = p.value(token, next, depth+1); err == nil {
			p.arena.Append(n, child)
		}
		if err != nil {
			return err
		}
		next = skip(int(child.Value.End))
		if p.source.Text[next] == ',' {
			if n.Kind == tree.Table && token.Next() == nil {
				p.source.Note(tree.InlineTrailingComma, next)
			}
			next = skip(next + 1)
		}
	}
	n.Value = tree.SpanOf(start, next+1)
	return nil
}
