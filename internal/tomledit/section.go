package tomledit

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// linesEnd returns where the last line that n has in its parent's section ends,
// or 0 if it has none there.
func linesEnd(n *tree.Node) int {
	end := 0
	switch n.Style {
	case flow:
		end = int(n.Value.End)
	case dotted:
		end = ownEnd(n)
	}
	return end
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

	measured, end int
}

func (p *sectionPlacer) add(sections []string) {
	if len(sections) == 0 {
		return
	}
	for ; p.measured < p.passed; p.measured++ {
		p.end = max(p.end, int(sectionsSpan(p.siblings[p.measured]).End))
	}
	text, later := strings.Join(sections, p.gap()), p.siblings[p.passed:]
	var at insertion
	if p.end > 0 {
		at = insertion{p.afterSection(p.end), p.gap() + text}
	} else if next := slices.IndexFunc(later, func(n *tree.Node) bool { return sectionsSpan(n).End > 0 }); next >= 0 {
		at = insertion{p.AboveComments(int(sectionsSpan(later[next]).Start)), text + p.gap()}
	} else if p.parent != p.root {
		at = insertion{p.afterSection(ownEnd(p.parent)), p.gap() + text}
	} else if p.Text == "" && len(p.sections) == 0 && p.styleFor(p.want.Children[0], nil, nil) == header {
		at = insertion{0, text}
	} else {
		at = insertion{len(p.Text), p.gap() + text}
	}
	p.sections = append(p.sections, at)
}

// afterSection returns the start of the line after end, or after the comments
// that follow it if they do not lead up to the next header.
func (w *writer) afterSection(end int) int {
	line := w.NextLine(end)
	after := line
	for after < len(w.Text) && w.Text[after+len(w.Indent(after))] == '#' {
		after = w.NextLine(after)
	}
	if after == len(w.Text) || w.IsBlankLine(after) {
		return after
	}
	return line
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
	if len(want.Children) > 0 && !w.renamed[old] && old.Children[0].Entry < old.Entry && !w.hasComments(old) {
		w.removeSection(old, int(old.Value.End))
	}
}

func (w *writer) hasComments(section *tree.Node) bool {
	return len(w.source.CommentsIn(int(section.Entry), w.NextLine(int(section.Value.End)))) > 0
}
