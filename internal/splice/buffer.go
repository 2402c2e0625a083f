// Package splice collects edits to a parsed text and applies them in one pass.
// It knows about lines and bracketed lists, and about no format in particular.
//
// Every offset refers to the text as it was parsed, so one edit never moves another.
// On "a = 1\n", Replace(4, 5, "22") and Insert(6, "b = 3\n") give "a = 22\nb = 3\n"
// in either order.
package splice

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Buffer is a text and the edits waiting for it. Offsets always refer to the
// text as it was.
type Buffer struct {
	// Text ends in a line break unless it is empty, so that the last line needs no
	// special care. String takes away a break that the source lacked.
	Text string

	source  *tree.Source
	newline string
	edits   []edit
}

type edit struct {
	start, end int
	text       string
}

// NewBuffer starts from the text of source.
func NewBuffer(source *tree.Source) *Buffer {
	b := &Buffer{Text: source.Text, source: source, newline: "\n"}
	if 2*strings.Count(b.Text, "\r\n") > strings.Count(b.Text, "\n") {
		b.newline = "\r\n"
	}
	if b.Text != "" && !strings.HasSuffix(b.Text, "\n") {
		b.Text += b.newline
	}
	return b
}

// Replace puts text in place of a range. Its "\n" become the file's line breaks.
// Ranges may overlap, and texts for one offset keep the order of the calls.
func (b *Buffer) Replace(start, end int, text string) {
	if b.newline != "\n" {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", b.newline)
	}
	b.edits = append(b.edits, edit{start, end, text})
}

// Insert puts text at offset.
func (b *Buffer) Insert(offset int, text string) { b.Replace(offset, offset, text) }

// Delete removes a range.
func (b *Buffer) Delete(start, end int) { b.Replace(start, end, "") }

// String returns the edited text.
func (b *Buffer) String() string {
	slices.SortStableFunc(b.edits, func(x, y edit) int { return cmp.Or(x.start-y.start, x.end-y.end) })
	size := len(b.Text)
	for _, e := range b.edits {
		size += len(e.text)
	}
	var out strings.Builder
	out.Grow(size)
	done := 0
	for _, e := range b.edits {
		out.WriteString(b.Text[done:max(done, e.start)])
		out.WriteString(e.text)
		done = max(done, e.end)
	}
	out.WriteString(b.Text[done:])
	if len(b.Text) > len(b.source.Text) {
		if text, ok := strings.CutSuffix(out.String(), "\n"); ok {
			return strings.TrimSuffix(text, "\r")
		}
	}
	return out.String()
}

// LineStart returns the start of the line that holds offset.
func (b *Buffer) LineStart(offset int) int { return strings.LastIndexByte(b.Text[:offset], '\n') + 1 }

// NextLine returns the start of the line after the one that holds offset.
func (b *Buffer) NextLine(offset int) int {
	return offset + strings.IndexByte(b.Text[offset:], '\n') + 1
}

// Indent returns the leading blanks of the line that holds offset.
func (b *Buffer) Indent(offset int) string {
	start := b.LineStart(offset)
	return b.Text[start:b.skipBlanks(start)]
}

// StartsLine reports whether only blanks stand before offset on its line.
func (b *Buffer) StartsLine(offset int) bool {
	offset = b.skipBlanksBack(offset)
	return offset == 0 || b.Text[offset-1] == '\n'
}

// IsBlankLine reports whether a line of blanks only starts at offset.
func (b *Buffer) IsBlankLine(offset int) bool {
	offset = b.skipBlanks(offset)
	return offset < len(b.Text) && (b.Text[offset] == '\n' || b.Text[offset] == '\r')
}

// AboveComments returns the start of the line that holds offset, or of the
// comment lines directly above it.
func (b *Buffer) AboveComments(offset int) int {
	if above := b.source.CommentsAbove(offset); len(above) > 0 {
		offset = int(above[0].Start)
	}
	return b.LineStart(offset)
}

func (b *Buffer) skipBlanks(offset int) int {
	// To JSON, a carriage return on its own is one more blank.
	end := offset
	for end < len(b.Text) && (b.Text[end] == ' ' || b.Text[end] == '\t' || b.Text[end] == '\r') {
		end++
	}
	if end > offset && strings.HasPrefix(b.Text[end-1:], "\r\n") {
		end--
	}
	return end
}

func (b *Buffer) skipBlanksBack(offset int) int {
	return len(strings.TrimRight(b.Text[:offset], " \t"))
}

// skipComments skips the blanks and comments at offset, but no line break after them.
func (b *Buffer) skipComments(offset int) int {
	for {
		offset = b.skipBlanks(offset)
		here := b.source.CommentsIn(offset, offset+1)
		if len(here) == 0 {
			return offset
		}
		offset = int(here[0].End)
	}
}

// lineAfter returns the start of the next line if only blanks and comments
// stand between offset and there.
func (b *Buffer) lineAfter(offset int) (int, bool) {
	offset = b.skipComments(offset)
	if b.IsBlankLine(offset) {
		return b.NextLine(offset), true
	}
	return offset, false
}

// nextToken skips blanks, comments and line breaks.
func (b *Buffer) nextToken(offset int) int {
	for more := true; more; {
		offset, more = b.lineAfter(offset)
	}
	return offset
}

// Line returns text as whole lines, with its comments above and beside it.
func Line(indent, text string, above []string, beside string) string {
	var lines strings.Builder
	for _, comment := range above {
		lines.WriteString(indent + comment + "\n")
	}
	if beside != "" {
		text += " " + beside
	}
	return lines.String() + indent + text + "\n"
}
