package tomledit

import (
	"regexp"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// linesEnd returns where the last line that n has in its parent's section ends,
// or 0 if it has none there.
func linesEnd(n *tree.Node) int {
	switch n.Style {
	case flow:
		return int(n.Value.End)
	case dotted:
		return ownEnd(n)
	}
	return 0
}

// ownEnd returns where a table's header or last line ends, whichever is later.
func ownEnd(table *tree.Node) int {
	end := int(table.Value.End)
	for _, child := range table.Children {
		end = max(end, linesEnd(child))
	}
	return end
}

// sectionsSpan returns the range from the first to the last section at or under
// n. Its end is 0 if there is none.
func sectionsSpan(n *tree.Node) (span tree.Span) {
	if n.Style == flow {
		return span
	}
	if n.Style == header {
		span = tree.SpanOf(int(n.Entry), ownEnd(n))
	}
	for _, child := range n.Children {
		if inner := sectionsSpan(child); span.End == 0 {
			span = inner
		} else if inner.End > 0 {
			span = tree.Span{Start: min(span.Start, inner.Start), End: max(span.End, inner.End)}
		}
	}
	return span
}

// sectionPlacer puts new sections next to their siblings.
type sectionPlacer struct {
	*writer
	parent   *tree.Node
	siblings []*tree.Node
	// passed counts the siblings that come before the next new section.
	passed int

	// Among the first measured siblings, the last section ends at end.
	measured, end int
	// place is where the next section goes. It is worked out anew when end moves.
	place *place
}

// place is where sections go: after what precedes offset, or before what follows it.
type place struct {
	offset int
	before bool
}

func (p *sectionPlacer) add(sections []string) {
	if len(sections) == 0 {
		return
	}
	for ; p.measured < p.passed; p.measured++ {
		if end := int(sectionsSpan(p.siblings[p.measured]).End); end > p.end {
			p.end = end
			p.place = nil
		}
	}
	if p.place == nil {
		p.place = ptr.To(p.findPlace())
	}
	text := strings.Join(sections, p.gap())
	startsFile := p.Text == "" && len(p.sections) == 0 && p.styleFor(p.want.Children[0], nil, nil) == header
	if p.place.before {
		text += p.gap()
	} else if !startsFile {
		text = p.gap() + text
	}
	p.sections = append(p.sections, insertion{p.place.offset, text})
}

func (p *sectionPlacer) findPlace() place {
	if p.end > 0 {
		return place{offset: p.afterSection(p.end)}
	}
	for _, later := range p.siblings[p.passed:] {
		if span := sectionsSpan(later); span.End > 0 {
			return place{offset: p.AboveComments(int(span.Start)), before: true}
		}
	}
	if p.parent != p.root {
		return place{offset: p.afterSection(ownEnd(p.parent))}
	}
	return place{offset: len(p.Text)}
}

// commentedOut matches a line such as "# key = value".
var commentedOut = regexp.MustCompile(`(?m)^[ \t]*#+[ \t]*[\w."'-]+[ \t]*=`)

// afterSection returns the start of the line after end, or after the comments that
// belong to that section: those that follow directly, and the settings that are
// commented out, which a new header would move to another table. Comments that
// lead up to the next header belong to that.
func (w *writer) afterSection(end int) int {
	after := w.NextLine(end)
	for start := after; start < len(w.Text); {
		line := start
		for line < len(w.Text) && w.Text[line+len(w.Indent(line))] == '#' {
			line = w.NextLine(line)
		}
		if line < len(w.Text) && !w.IsBlankLine(line) {
			break
		}
		if start == after || commentedOut.MatchString(w.Text[start:line]) {
			after = line
		}
		start = w.NextLine(line)
	}
	return after
}

// remove deletes the lines and sections of n, sparing renamed tables.
func (w *writer) remove(n *tree.Node) {
	if w.renamed[n] {
		return
	}
	switch n.Style {
	case flow:
		w.Delete(w.entryStart(n), w.NextLine(int(n.Value.End)))
		return
	case header:
		// Where settings move out, the comments that stay behind may still be about them.
		if w.anyMoved() {
			w.removeSection(n, int(n.Value.End))
		} else {
			w.removeSection(n, ownEnd(n))
		}
	}
	for _, child := range n.Children {
		w.remove(child)
	}
}

// entryStart returns the start of n's line, or of its comments if they moved with it.
func (w *writer) entryStart(n *tree.Node) int {
	if w.carried[n.Entry] {
		return w.AboveComments(int(n.Entry))
	}
	return w.LineStart(int(n.Entry))
}

// removeSection deletes from a header to the line that holds end, with the blank
// line that set them apart.
func (w *writer) removeSection(n *tree.Node, end int) {
	start, next := w.entryStart(n), w.NextLine(end)
	if start > 0 && w.IsBlankLine(w.LineStart(start-1)) {
		start = w.LineStart(start - 1)
	} else if after := w.NextLine(ownEnd(n)); start == 0 && w.IsBlankLine(after) {
		w.Delete(after, w.NextLine(after))
	}
	w.Delete(start, next)
}

// tidyEmptied takes back what adding the first line to a table would have added
// with it. The table has just lost its last line, which ends at end.
func (w *writer) tidyEmptied(old, want *tree.Node, end int) {
	if old == w.root {
		start, after := w.LineStart(int(old.Children[0].Entry)), w.NextLine(end)
		beforeSection := sectionsSpan(old).End > int32(end)
		if beforeSection && w.IsBlankLine(after) && (start == 0 || w.IsBlankLine(w.LineStart(start-1))) {
			w.Delete(after, w.NextLine(after))
		}
		return
	}
	followsSubTables := len(old.Children) > 0 && old.Children[0].Entry < old.Entry
	if followsSubTables && len(want.Children) > 0 && !w.renamed[old] && !w.hasComments(old) {
		w.removeSection(old, int(old.Value.End))
	}
}

func (w *writer) hasComments(section *tree.Node) bool {
	return len(w.source.CommentsIn(int(section.Entry), w.NextLine(int(section.Value.End)))) > 0
}
