// Package yamledit reads YAML with exact byte ranges, and edits it in place.
//
// The YAML library decides what a text means. It reports only where values start,
// so a cursor follows its result through the text to find ends and comments.
//
// A collection is written in one of two styles. A block collection is laid out by
// indentation, and is edited by whole lines. A flow collection stands in brackets,
// and is edited as a list with commas. Adding "c" to both of these
//
//	block:          block:
//	  - b # note      - b # note
//	flow: [b]         - c
//	                flow: [b, c]
//
// gives the text on the right. Text that counts in two places, through an alias or a
// merge key, is never edited.
package yamledit

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// How a node is written. A node can have several of these.
const (
	flow        tree.Style = 1 << iota // in brackets
	blockScalar                        // after "|" or ">"
	tagged
	// irregular is a table with a "?" key, a flow table that omits its braces or a
	// value, or a flow list of such tables.
	irregular
	alias
	aliased   // an alias repeats this node
	inherited // a merge key supplies this member
	merging   // a table with a merge key
)

// Parse reads the first document of src and fills src.Comments. A document with
// no value is an empty table.
func Parse(src *tree.Source) (*tree.Node, error) {
	if err := cmp.Or(checkCharacters(src), checkCount(src)); err != nil {
		return nil, err
	}
	var document yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(src.Text))
	err := decoder.Decode(&document)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, syntaxError(src, decoder, err)
	}
	p := parser{cursor: cursor{src: src}, anchors: map[*yaml.Node]anchor{}}
	p.skipPrologue()
	root, err := p.root(&document)
	if err != nil {
		return nil, err
	}
	p.skip()
	if p.rest() != "" && !p.atMarker("---") && !p.atMarker("...") {
		// The library stops here without a word, as after a first key that is indented.
		src.Note(tree.TrailingText, p.at)
	}
	return root, nil
}

// checkCount refuses a text with too many values before the library builds them all. It
// counts the marks that can start a value, even in strings and comments.
func checkCount(src *tree.Source) error {
	count := 0
	for i, c := range []byte(src.Text) {
		switch c {
		case ',', '[', '{':
			count++
		case '-', ':', '?':
			if i+1 == len(src.Text) || !isGraphicASCII(src.Text[i+1]) {
				count++
			}
		}
		if count > tree.MaxValues {
			return src.Errorf(i, "%s", tree.TooMany)
		}
	}
	return nil
}

func isGraphicASCII(c byte) bool { return '!' <= c && c <= '~' }

func (p *parser) root(document *yaml.Node) (*tree.Node, error) {
	hasContent := len(document.Content) > 0
	if hasContent && !isOmitted(document.Content[0]) {
		root, err := p.value(document.Content[0], 0)
		root.Entry = root.Value.Start
		return root, err
	}
	p.skip()
	// The library also stops at the second anchor of a document with no value.
	passed := p.src.Text[:p.at]
	if hasContent && document.Content[0].Anchor != "" && strings.Count(passed, "&") > 1 {
		p.src.Note(tree.TrailingText, strings.LastIndexByte(passed, '&'))
	}
	return &tree.Node{Kind: tree.Table, Source: p.src, Value: tree.SpanOf(p.at, p.at)}, nil
}

type parser struct {
	cursor
	anchors map[*yaml.Node]anchor
	// weight estimates the bytes read so far with aliases expanded, and repeated
	// the part of them that aliases added.
	weight, repeated int
	// deepest is the greatest depth within the value being read.
	deepest int
}

// anchor is a value that aliases may repeat.
type anchor struct {
	node           *tree.Node
	weight, height int
}

// nodeWeight is what a node counts for, in bytes, apart from its text.
const nodeWeight = 32

// value reads the text of y, which lies within depth containers.
func (p *parser) value(y *yaml.Node, depth int) (*tree.Node, error) {
	n := &tree.Node{Source: p.src}
	if y.Style&yaml.TaggedStyle != 0 {
		n.Style = tagged
	}
	weight, deepest := p.weight, p.deepest
	p.weight += nodeWeight + len(y.Value)
	p.deepest = depth
	var err error
	switch y.Kind {
	case yaml.ScalarNode:
		n.Value = p.scalar(y)
		if isBlockScalar(y) {
			n.Style |= blockScalar
		}
		err = resolve(n, y)
	case yaml.AliasNode:
		err = p.alias(n, y, depth)
	default:
		err = p.collection(n, y, depth+1)
	}
	if y.Anchor != "" {
		p.anchors[y] = anchor{n, p.weight - weight, p.deepest - depth}
	}
	p.deepest = max(p.deepest, deepest)
	return n, err
}

func (p *parser) alias(n *tree.Node, y *yaml.Node, depth int) error {
	p.skip()
	start := p.at
	p.take("*" + y.Value)
	target, ok := p.anchors[y.Alias]
	if !ok {
		return p.src.Errorf(start, "an alias refers to a value that contains it")
	}
	p.weight += target.weight
	p.repeated += target.weight
	if p.repeated > tree.MaxSize {
		return p.src.Errorf(start, "aliases expand to more than the limit of %d MiB", tree.MaxSize>>20)
	}
	*n = *target.node
	n.Key, n.Name = "", tree.Span{}
	n.Value = tree.SpanOf(start, p.at)
	n.Style = alias
	n.Shadowed = nil
	target.node.Style |= aliased
	return p.reach(depth+target.height, start)
}

// reach records that values nest as deep as depth, and refuses too deep a one.
func (p *parser) reach(depth, offset int) error {
	p.deepest = depth
	if depth > tree.MaxDepth {
		return p.src.Errorf(offset, "%s", tree.TooDeep)
	}
	return nil
}

func (p *parser) collection(n *tree.Node, y *yaml.Node, depth int) error {
	start := p.skip()
	if err := p.reach(depth, start); err != nil {
		return err
	}
	n.Kind = tree.Array
	read := p.items
	opening, closing := "[", "]"
	if y.Kind == yaml.MappingNode {
		n.Kind = tree.Table
		read = p.members
		opening, closing = "{", "}"
	}
	bracketed := false
	if y.Style&yaml.FlowStyle != 0 {
		n.Style |= flow
		bracketed = p.take(opening)
		if bracketed {
			start = p.at - 1
		} else {
			n.Style |= irregular
		}
	}
	if err := read(n, y.Content, depth); err != nil {
		return err
	}
	if bracketed {
		p.next(",")
		p.skip()
		p.take(closing)
	}
	n.Value = tree.SpanOf(start, p.at)
	return nil
}

func (p *parser) items(array *tree.Node, content []*yaml.Node, depth int) error {
	array.Children = make([]*tree.Node, 0, len(content))
	for i, y := range content {
		if array.Style&flow != 0 && i > 0 {
			p.next(",")
		}
		entry := p.skipSpace()
		if array.Style&flow == 0 {
			p.skip()
			entry = p.at
			p.take("-")
		}
		item, err := p.value(y, depth)
		if err != nil {
			return err
		}
		item.Entry = int32(entry)
		if array.Style&flow != 0 {
			array.Style |= item.Style & irregular
		}
		array.Append(item)
	}
	return nil
}

const repeated = "is already defined on line"

// IsRepeatedKey reports whether a fault is that of a key which its table has already. Some readers overlook that.
func IsRepeatedKey(fault *tree.Error) bool { return strings.Contains(fault.Cause, repeated) }

func (p *parser) members(table *tree.Node, content []*yaml.Node, depth int) error {
	var merged *tree.Node
	table.Children = make([]*tree.Node, 0, len(content)/2)
	for i := 0; i < len(content); i += 2 {
		if table.Style&flow != 0 && i > 0 {
			p.next(",")
		}
		member, err := p.member(table, content[i], content[i+1], depth)
		if err != nil {
			return err
		}
		earlier := table.Get(member.Key)
		if content[i].Tag == "!!merge" && member.Key == "<<" {
			earlier, merged = merged, member
		} else {
			table.Append(member)
		}
		if earlier != nil {
			line := earlier.Position().Line
			return member.Position().Errorf("the key %s %s %d", tree.Quote(member.Key), repeated, line)
		}
	}
	return inherit(table, merged)
}

func (p *parser) member(table *tree.Node, key, value *yaml.Node, depth int) (*tree.Node, error) {
	entry := p.skip()
	explicit := p.explicitKey(table.Style&flow != 0)
	text := key
	if key.Alias != nil {
		text = key.Alias
	}
	if text.Kind != yaml.ScalarNode || isOmitted(text) {
		return nil, p.src.Errorf(entry, "a key must be text")
	}
	name, err := p.value(key, depth)
	if err != nil {
		return nil, err
	}
	hasColon := p.next(":")
	omitsFlowValue := table.Style&flow != 0 && isOmitted(value)
	if explicit || !hasColon || omitsFlowValue {
		table.Style |= irregular
	}
	member, err := p.value(value, depth)
	member.Key, member.Name = text.Value, name.Value
	member.Entry = int32(entry)
	if key.Anchor != "" {
		member.Style |= aliased
	}
	return member, err
}

// inherit adds the members that a merge key supplies. The table's own keys win,
// then the earlier of several sources.
func inherit(table, merged *tree.Node) error {
	if merged == nil {
		return nil
	}
	table.Style |= merging
	// An anchor inside the merge key's value is no child, and would go unnoticed.
	if strings.Contains(merged.Source.Text[merged.Entry:merged.Value.End], "&") {
		table.Style |= aliased
	}
	sources := []*tree.Node{merged}
	if merged.Is(tree.Array) {
		sources = merged.Children
	}
	for _, source := range sources {
		if !source.Is(tree.Table) {
			return merged.Position().Errorf("a merge key needs tables, not %s", source.Kind)
		}
		for _, member := range source.Children {
			if own := table.Get(member.Key); own != nil {
				own.Shadowed = member
				continue
			}
			copied := *member
			copied.Style |= inherited
			table.Append(&copied)
		}
	}
	return nil
}
