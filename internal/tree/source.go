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

// mark is an offset whose place is known. There is one every so often, so that neither a
// long line is counted over and over, nor many short ones take memory.
type mark struct{ offset, line, column int }

const markSpacing = 256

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
		s.marks = append(make([]mark, 0, 1+len(s.Text)/markSpacing), at)
		for next := markSpacing; next < len(s.Text); next += markSpacing {
			// A character is counted in one piece.
			for next < len(s.Text) && !utf8.RuneStart(s.Text[next]) {
				next++
			}
			at = s.advance(at, next)
			s.marks = append(s.marks, at)
		}
	})
	offset = min(offset, len(s.Text))
	at := s.advance(s.marks[sort.Search(len(s.marks), func(i int) bool { return s.marks[i].offset > offset })-1], offset)
	return Position{s.Name, at.line, at.column}
}

// advance returns the mark at a later offset.
func (s *Source) advance(from mark, offset int) mark {
	between := s.Text[from.offset:offset]
	lastLine := between[strings.LastIndexByte(between, '\n')+1:]
	if len(lastLine) < len(between) {
		from.line, from.column = from.line+strings.Count(between, "\n"), 1
	}
	return mark{offset, from.line, from.column + utf8.RuneCountInString(lastLine)}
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
