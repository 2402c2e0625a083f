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
	"cmp"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	flow tree.Style = iota + 1
	header
	headerList
	implicit
	dotted
)

// Parse reads source and fills in its comments and quirks.
func Parse(source *tree.Source) (*tree.Node, error) {
	p := parser{scanner{source: source, text: source.Text}, tree.Arena{Source: source}}
	p.arena.Expected = 1 + strings.Count(p.text, "=") + strings.Count(p.text, "[")
	root := p.arena.New(tree.Table)
	root.Style = header
	section, depth := root, 0
	for {
		err := p.skipSpace()
		switch {
		case err != nil:
		case p.arena.IsFull():
			err = p.tooMany()
		case p.atEnd():
			return root, nil
		case p.at("["):
			section, depth, err = p.header(root)
		default:
			err = p.keyValue(section, depth)
		}
		if err == nil {
			err = p.endLine()
		}
		if err != nil {
			return nil, err
		}
	}
}

// parser builds the tree, and applies the rules against defining anything twice.
type parser struct {
	scanner
	arena tree.Arena
}

func (p *parser) tooDeep(offset int) error {
	return p.source.Errorf(offset, "%s", tree.TooDeep)
}

func (p *parser) tooMany() error { return p.errorf("%s", tree.TooMany) }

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
func (p *parser) adopt(parent, n *tree.Node, key token, entry int) {
	n.Key, n.Name, n.Entry = key.text, key.span, int32(entry)
	p.arena.Append(parent, n)
}

func (p *parser) newTable(parent *tree.Node, key token, entry int, style tree.Style) *tree.Node {
	table := p.arena.New(tree.Table)
	table.Style = style
	p.adopt(parent, table, key, entry)
	return table
}

// header opens the table that a [header] or [[header]] names.
func (p *parser) header(root *tree.Node) (*tree.Node, int, error) {
	start, closing := p.offset, "]"
	p.take("[")
	isItem := p.take("[")
	if isItem {
		closing = "]]"
	}
	parent, depth := root, 1
	key, err := p.key()
	for ; err == nil && p.take("."); key, err = p.key() {
		child := parent.Get(key.text)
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
		depth++
	}
	if err != nil || !p.take(closing) {
		return nil, 0, cmp.Or(err, p.errorf("expected '%s' after the table's name", closing))
	}
	table := parent.Get(key.text)
	switch {
	case isItem && (table == nil || table.Style == headerList):
		list := table
		if list == nil {
			list = p.arena.New(tree.Array)
			list.Style = headerList
			p.adopt(parent, list, key, start)
		}
		table = p.newTable(list, key, start, header)
	case table == nil:
		table = p.newTable(parent, key, start, header)
	case !isItem && table.Style == header && p.source.Slice(table.Value) != p.text[start:p.offset]:
		// Some parsers know a header by its spelling.
		p.source.Note(tree.ReopenedTable, start)
	case isItem || (table.Style != implicit && table.Style != dotted):
		return nil, 0, p.redefined(table, start)
	case table.Style == dotted:
		p.source.Note(tree.ReopenedTable, start)
	}
	table.Style = header
	table.Entry, table.Name, table.Value = int32(start), key.span, tree.SpanOf(start, p.offset)
	return table, depth, nil
}

// keyValue adds an entry to a section or an inline table.
func (p *parser) keyValue(parent *tree.Node, depth int) error {
	start := p.offset
	key, err := p.key()
	for depth++; err == nil && p.take("."); key, err = p.key() {
		child := parent.Get(key.text)
		switch {
		case depth >= tree.MaxDepth:
			return p.tooDeep(start)
		case child == nil:
			parent = p.newTable(parent, key, start, dotted)
		case child.Style == flow || child.Style == headerList:
			return p.redefined(child, start)
		default:
			parent = child
			if child.Style != dotted {
				p.source.Note(tree.ReopenedTable, start)
			}
		}
		depth++
	}
	if err != nil || !p.take("=") {
		return cmp.Or(err, p.errorf("expected '=' after the key"))
	}
	if earlier := parent.Get(key.text); earlier != nil {
		return p.redefined(earlier, start)
	}
	p.skipBlanks()
	value, err := p.value(depth)
	if err == nil {
		p.adopt(parent, value, key, start)
	}
	return err
}

func (p *parser) value(depth int) (n *tree.Node, err error) {
	start := p.offset
	switch {
	case depth > tree.MaxDepth:
		return nil, p.tooDeep(start)
	case p.arena.IsFull():
		return nil, p.tooMany()
	case p.take("["):
		n = p.arena.New(tree.Array)
		err = p.container(n, "]", depth)
	case p.take("{"):
		n = p.arena.New(tree.Table)
		err = p.container(n, "}", depth)
	default:
		n, err = p.scalar()
	}
	if err != nil {
		return nil, err
	}
	n.Style, n.Entry, n.Value = flow, int32(start), tree.SpanOf(start, p.offset)
	return n, nil
}

func (p *parser) scalar() (n *tree.Node, err error) {
	kind, value := tree.String, token{}
	if quote := p.openingQuote(); quote != "" {
		value, err = p.quoted(quote)
	} else {
		kind, value, err = p.bare()
	}
	if err != nil {
		return nil, err
	}
	n = p.arena.New(kind)
	n.Value, n.Text = value.span, value.text
	return n, normalize(n)
}

// container reads the children of an array or inline table, and its closing bracket.
func (p *parser) container(n *tree.Node, closing string, depth int) error {
	const none = -1
	// comma is the place of the one that follows the last child.
	start, comma := p.offset-1, none
	for isAfterChild := false; ; {
		from := p.offset
		if err := p.skipSpace(); err != nil {
			return err
		}
		if n.Kind == tree.Table && strings.Contains(p.text[from:p.offset], "\n") {
			p.source.Note(tree.InlineNewline, from)
		}
		switch {
		case p.atEnd():
			return p.source.Errorf(start, "the bracket is not closed")
		case p.take(closing):
			if n.Kind == tree.Table && comma != none {
				p.source.Note(tree.InlineTrailingComma, comma)
			}
			return nil
		case isAfterChild && p.take(","):
			isAfterChild, comma = false, p.offset-1
		case isAfterChild:
			return p.errorf("expected ',' or '%s'", closing)
		default:
			if err := p.child(n, depth); err != nil {
				return err
			}
			isAfterChild, comma = true, none
		}
	}
}

func (p *parser) child(container *tree.Node, depth int) error {
	if container.Kind == tree.Table {
		return p.keyValue(container, depth)
	}
	item, err := p.value(depth + 1)
	if err == nil {
		p.arena.Append(container, item)
	}
	return err
}
