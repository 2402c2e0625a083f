package tree

import (
	"fmt"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"
)

// Format is a file's syntax.
type Format uint8

// The formats.
const (
	TOML Format = iota + 1
	JSON
	YAML
)

// Span is a range of bytes in a source's text.
type Span struct{ Start, End int32 }

// SpanOf returns the range from start to end.
func SpanOf(start, end int) Span { return Span{int32(start), int32(end)} }

// Source is a parsed file.
type Source struct {
	Name   string
	Format Format
	// Text is the content as UTF-8, without a byte-order mark.
	Text string
	// Comments are the comments with their markers and without line ends, in order.
	Comments []Span
	// Quirks holds the first use of each construct that some parsers refuse.
	Quirks []Quirk

	findMarks sync.Once
	marks     []mark
}

// mark is an offset whose place is known: each line's start, and every so often
// within a long line, so that a file of one line is not counted over and over.
type mark struct{ offset, line, column int32 }

const markSpacing = 1024

// Slice returns the text in span.
func (s *Source) Slice(span Span) string { return s.Text[span.Start:span.End] }

// Position is a place in a file. Lines and columns count from 1, in characters.
type Position struct {
	File   string
	Line   int
	Column int
}

// Position returns the place of a byte offset.
func (s *Source) Position(offset int) Position {
	s.findMarks.Do(func() {
		at := mark{0, 1, 1}
		for line := range strings.SplitSeq(s.Text, "\n") {
			s.marks = append(s.marks, at)
			if len(line) > markSpacing {
				s.markWithin(line, at)
			}
			at = mark{at.offset + int32(len(line)) + 1, at.line + 1, 1}
		}
	})
	offset = min(offset, len(s.Text))
	from := s.marks[sort.Search(len(s.marks), func(i int) bool { return int(s.marks[i].offset) > offset })-1]
	return Position{s.Name, int(from.line), int(from.column) + utf8.RuneCountInString(s.Text[from.offset:offset])}
}

func (s *Source) markWithin(line string, start mark) {
	column := start.column
	for i := range line {
		if column%markSpacing == 0 {
			s.marks = append(s.marks, mark{start.offset + int32(i), start.line, column})
		}
		column++
	}
}

// Position returns where n's entry starts, or zero if no file holds it.
func (n *Node) Position() Position {
	if n == nil || n.Source == nil {
		return Position{}
	}
	return n.Source.Position(int(n.Entry))
}

// Same reports whether n and other are, or were copied from, one parsed node.
func (n *Node) Same(other *Node) bool {
	if n == nil || other == nil || n.Source == nil {
		return n == other
	}
	return n.identity() == other.identity()
}

type identity struct {
	source      *Source
	name, value Span
	kind        Kind
}

func (n *Node) identity() identity { return identity{n.Source, n.Name, n.Value, n.Kind} }

// Error is a fault at a place in a file. It is public as runtimeconfig.SourceError, so its
// fields and methods are part of the API.
type Error struct {
	File   string
	Line   int
	Column int
	Cause  string
}

// Errorf returns an *Error at a byte offset.
func (s *Source) Errorf(offset int, format string, args ...any) error {
	return s.Position(offset).Errorf(format, args...)
}

// Errorf returns an *Error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{p.File, p.Line, p.Column, MaskUserinfo(fmt.Sprintf(format, args...))}
}

// PositionOf returns the place of a fault.
func PositionOf(e *Error) Position { return Position{e.File, e.Line, e.Column} }

// String formats p as file:line:column, leaving out what is unknown.
func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.File
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.File, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

func (e *Error) Error() string {
	if e == nil {
		return ""
	}
	if at := PositionOf(e); at != (Position{}) {
		return at.String() + ": " + e.Cause
	}
	return e.Cause
}
