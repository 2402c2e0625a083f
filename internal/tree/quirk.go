package tree

import "slices"

// QuirkKind is a construct that some daemons' parsers accept and others refuse.
// Its text names the construct in a message.
type QuirkKind string

// Quirks of any file.
const (
	ByteOrderMark QuirkKind = "a byte-order mark"
	UTF16         QuirkKind = "UTF-16 text"
	InvalidUTF8   QuirkKind = "text that is not UTF-8"
)

// Quirks of TOML. All but the last are valid in TOML 1.1.
const (
	InlineNewline       QuirkKind = "a line break in an inline table"
	InlineTrailingComma QuirkKind = "a comma at the end of an inline table"
	ShortEscape         QuirkKind = `a \x or \e escape`
	TimeWithoutSeconds  QuirkKind = "a time without seconds"
	ReopenedTable       QuirkKind = "a table that is defined in two places"
)

// Quirks of JSON.
const (
	NoValue       QuirkKind = "a file with no value"
	Comment       QuirkKind = "a comment"
	TrailingComma QuirkKind = "a comma before a closing bracket"
	RepeatedKey   QuirkKind = "a repeated key"
	TrailingText  QuirkKind = "text after the first value"
)

// Quirk is a use of such a construct.
type Quirk struct {
	Kind   QuirkKind
	Offset int
}

// Note records a quirk while s is being parsed, unless one of its kind is known.
func (s *Source) Note(kind QuirkKind, offset int) {
	if !s.Has(kind) {
		s.Quirks = append(s.Quirks, Quirk{kind, offset})
	}
}

// Has reports whether s uses the construct.
func (s *Source) Has(kind QuirkKind) bool {
	return slices.ContainsFunc(s.Quirks, func(q Quirk) bool { return q.Kind == kind })
}
