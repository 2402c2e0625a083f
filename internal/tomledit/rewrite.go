package tomledit

import (
	"errors"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/splice"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Rewrite returns the text of root's source, spliced to mean want.
func Rewrite(root, want *tree.Node) (string, error) {
	if want.Kind != tree.Table {
		return "", errors.New("a TOML document must be a table")
	}
	w := &writer{Buffer: splice.NewBuffer(root.Source), source: root.Source, root: root, want: want}
	w.learn(w.Buffer, root, nil)
	w.table(root, want, scope{})
	// Sections go in last, so that a new line at the same offset stays in its own table.
	for _, section := range w.sections {
		w.Insert(section.offset, section.text)
	}
	// Only now is it known which tables were renamed and not removed.
	for _, n := range w.removed {
		w.remove(n)
	}
	return w.String(), nil
}

type writer struct {
	*splice.Buffer
	habits
	moves
	source     *tree.Source
	root, want *tree.Node
	sections   []insertion
	removed    []*tree.Node
	// listStep is learnt by itemStep, when first needed.
	listStep string
}

type insertion struct {
	offset int
	text   string
}

// scope says how to spell and indent the children of a table.
type scope struct {
	// path starts a child's header, and prefix a child's key. Each is empty or ends in a dot.
	path, prefix         string
	headerIndent, indent string
	inList               bool
	// moved is set under a renamed table, where each header must be rewritten.
	moved bool
}

// under returns the scope of a section whose header has the given indentation.
func (w *writer) under(s scope, indent string) scope {
	s.prefix = ""
	s.headerIndent = indent + w.nestStep
	s.indent = indent + w.keyStep
	return s
}

// table turns a header, implicit or dotted table into want.
func (w *writer) table(old, want *tree.Node, s scope) {
	if old.Style == header && old != w.root {
		s = w.under(s, w.Indent(int(old.Entry)))
	}
	steps := tree.Align(old, want)
	sections := sectionPlacer{writer: w, parent: old, siblings: old.Children}
	lines := linePlacer{writer: w, table: old, scope: s, after: -1}
	keepsLines := false
	var lastTable *tree.Node
	// An implicit table needs a header before it can have lines.
	var needHeader strings.Builder
	for _, step := range steps {
		if n := step.Old; n != nil {
			sections.passed++
			if end := linesEnd(n); end > int(old.Value.End) {
				lines.after = max(lines.after, end)
			}
			if len(n.Members()) > 0 {
				lastTable = n
			}
			if w.update(n, step.New, s) {
				keepsLines = keepsLines || n.Style == flow || n.Style == dotted
				continue
			}
			w.removed = append(w.removed, n)
		}
		style := w.styleFor(step.New, old, lastTable)
		switch {
		case step.New == nil:
		case style == header:
			inner := s
			if lastTable != nil && lastTable.Style == header {
				inner.headerIndent = w.Indent(int(lastTable.Entry))
			}
			sections.add(w.newSections(nil, step.New, inner))
		case old.Style == implicit:
			needHeader.WriteString(w.newLines(step.New, style, w.under(s, s.headerIndent)))
		default:
			keepsLines = true
			lines.add(step.New, style)
		}
	}
	if needHeader.Len() > 0 {
		// The header goes after the sub-tables. By that place, tidyEmptied knows to
		// remove it again with its last key.
		sections.passed = len(old.Children)
		sections.add([]string{s.headerIndent + "[" + strings.TrimSuffix(s.path, ".") + "]\n" + needHeader.String()})
	}
	if lines.after >= 0 && !keepsLines && old.Style == header {
		w.tidyEmptied(old, want, lines.after)
	}
}

// update edits old in place if its style can hold want.
func (w *writer) update(old, want *tree.Node, s scope) bool {
	switch {
	case want == nil:
		return false
	case old.Style == flow:
		w.flowValue(old, want)
		return true
	case s.moved && (old.Style == header || old.Style == headerList):
		// It is written as a new section, which claims the old one if it can.
		return false
	case !s.moved && tree.Equal(old, want) && !want.Edited:
		return true
	}
	name := w.source.Slice(old.Name) + "."
	s.path, s.prefix = s.path+name, s.prefix+name
	switch {
	case old.Style == headerList && want.IsTableList():
		w.list(old, want, s)
	case old.Kind == tree.Table && want.Kind == tree.Table && (old.Style == header || len(want.Children) > 0):
		w.table(old, want, s)
	default:
		return false
	}
	return true
}

// list turns the items of a header list into want's.
func (w *writer) list(old, want *tree.Node, s scope) {
	s.inList = true
	s.headerIndent = w.Indent(int(old.Entry))
	sections := sectionPlacer{writer: w, parent: old, siblings: old.Children}
	for _, step := range tree.Align(old, want) {
		switch {
		case step.Old == nil:
			sections.add(w.newSection(nil, step.New, s, true))
			continue
		case step.New == nil:
			w.removed = append(w.removed, step.Old)
		case !tree.Equal(step.Old, step.New):
			w.table(step.Old, step.New, s)
		}
		sections.passed++
	}
}

// styleFor chooses how to write n in parent, after the table sibling.
func (w *writer) styleFor(n, parent, sibling *tree.Node) tree.Style {
	switch {
	case n == nil, styleOf(n) == flow, n.Kind != tree.Table && !n.IsTableList():
		return flow
	case parent != nil && parent.Style == dotted:
		return dotted
	case sibling != nil && (sibling.Style == flow || sibling.Style == dotted):
		return sibling.Style
	}
	return header
}

// linePlacer puts new lines into a header or dotted table.
type linePlacer struct {
	*writer
	table *tree.Node
	scope scope
	// after is an offset in the line that the next new one follows, or is negative.
	after int

	// top is the place before all the table's lines, once measured.
	measured bool
	top      int
}

func (p *linePlacer) add(n *tree.Node, style tree.Style) {
	if !p.measured {
		p.measure()
	}
	at := p.top
	if p.after >= 0 {
		at = p.NextLine(p.after)
	}
	p.Insert(at, p.newLines(n, style, p.scope))
}

// measure finds the table's indentation, and the place before its first line.
func (p *linePlacer) measure() {
	p.measured = true
	children := p.table.Children
	first := slices.IndexFunc(children, func(c *tree.Node) bool { return linesEnd(c) > int(p.table.Value.End) })
	if first >= 0 {
		p.scope.indent = p.Indent(int(children[first].Entry))
	}
	switch {
	case p.table.Style == header && p.table != p.root:
		p.top = p.NextLine(int(p.table.Value.End))
	case len(children) == 0:
		p.top = len(p.Text)
	case first >= 0:
		p.top = p.AboveComments(int(children[0].Entry))
	default:
		// The file's first lines are set apart from its first section.
		p.top = p.AboveComments(int(sectionsSpan(children[0]).Start))
		p.sections = slices.Insert(p.sections, 0, insertion{p.top, p.gap()})
	}
}

// newLines renders n as one line or, in the dotted style, one for each of its values.
func (w *writer) newLines(n *tree.Node, style tree.Style, s scope) string {
	key := s.prefix + w.key(n.Key)
	if style != dotted || len(n.Members()) == 0 || styleOf(n) == flow {
		above, beside := w.comments(n)
		return splice.Line(s.indent, key+w.equals()+w.value(n), above, beside)
	}
	s.prefix = key + "."
	var lines strings.Builder
	for _, member := range n.Children {
		lines.WriteString(w.newLines(member, dotted, s))
	}
	return lines.String()
}

// newSections appends the sections of a table or a list of tables.
func (w *writer) newSections(sections []string, n *tree.Node, s scope) []string {
	s.path += w.key(n.Key) + "."
	if n.Kind == tree.Table {
		return w.newSection(sections, n, s, false)
	}
	s.inList = true
	for _, item := range n.Children {
		sections = w.newSection(sections, item, s, true)
	}
	return sections
}

// newSection appends the section of a table or a list's item, and those of the tables under it.
func (w *writer) newSection(sections []string, n *tree.Node, s scope, isItem bool) []string {
	title := "[" + strings.TrimSuffix(s.path, ".") + "]"
	if isItem {
		title = "[" + title + "]"
	}
	if old := w.claim(n, s); old != nil {
		w.Replace(int(old.Value.Start), int(old.Value.End), title)
		s.moved = true
		w.table(old, n, s)
		return sections
	}
	inner := w.under(s, s.headerIndent)
	var lines strings.Builder
	var tables []*tree.Node
	for _, member := range n.Children {
		if w.styleFor(member, nil, nil) == header {
			tables = append(tables, member)
		} else {
			lines.WriteString(w.newLines(member, flow, inner))
		}
	}
	above, beside := w.comments(n)
	// A table of nothing but tables is implied by their headers.
	isImplied := !isItem && lines.Len() == 0 && len(tables) > 0
	if !isImplied || len(above) > 0 || beside != "" {
		sections = append(sections, splice.Line(s.headerIndent, title, above, beside)+lines.String())
	} else {
		inner.headerIndent = s.headerIndent
	}
	for _, table := range tables {
		sections = w.newSections(sections, table, inner)
	}
	return sections
}
