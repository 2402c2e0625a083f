package tomledit

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// scanner reads TOML's tokens: blanks, comments, keys, strings and other scalars.
type scanner struct {
	source *tree.Source
	text   string
	offset int
}

// token is a key or a string, unquoted, and its place with the quotes.
type token struct {
	text string
	span tree.Span
}

func (s *scanner) errorf(format string, args ...any) error {
	return s.source.Errorf(s.offset, format, args...)
}

func (s *scanner) atEnd() bool { return s.offset == len(s.text) }

func (s *scanner) at(prefix string) bool { return strings.HasPrefix(s.text[s.offset:], prefix) }

// take moves past prefix, if that comes next.
func (s *scanner) take(prefix string) bool {
	found := s.at(prefix)
	if found {
		s.offset += len(prefix)
	}
	return found
}

func (s *scanner) takeNewline() bool { return s.take("\n") || s.take("\r\n") }

type byteSet [256]bool

func bytesMatching(class string) (set byteSet) {
	pattern := regexp.MustCompile(class)
	for b := range utf8.RuneSelf {
		set[b] = pattern.Match([]byte{byte(b)})
	}
	return set
}

var (
	blankBytes = bytesMatching(`[ \t]`)
	plainBytes = bytesMatching(`[^[:cntrl:]"'\\]`)
	keyBytes   = bytesMatching(`[\w-]`)
	valueBytes = bytesMatching(`[\w+.:-]`)
)

func (s *scanner) skip(set *byteSet) {
	end := s.offset
	for end < len(s.text) && set[s.text[end]] {
		end++
	}
	s.offset = end
}

func (s *scanner) skipBlanks() { s.skip(&blankBytes) }

// skipComment skips blanks and a comment, up to the line's end, and records the comment.
func (s *scanner) skipComment() error {
	s.skipBlanks()
	if !s.at("#") {
		return nil
	}
	start := s.offset
	for !s.atEnd() && !s.at("\n") && !s.at("\r\n") {
		if err := s.skipText("a comment"); err != nil {
			return err
		}
	}
	s.source.Comments = append(s.source.Comments, tree.SpanOf(start, s.offset))
	return nil
}

// skipSpace skips blanks, comments and line breaks.
func (s *scanner) skipSpace() error {
	for {
		if err := s.skipComment(); err != nil || !s.takeNewline() {
			return err
		}
	}
}

// skipText skips one character of free text, and the plain ASCII that follows it.
func (s *scanner) skipText(within string) error {
	r, size := utf8.DecodeRuneInString(s.text[s.offset:])
	switch {
	case r == utf8.RuneError && size == 1:
		s.source.Note(tree.InvalidUTF8, s.offset)
	case (r < ' ' && r != '\t') || r == 0x7f:
		return s.errorf("%s has the control character %U", within, r)
	}
	s.offset += size
	s.skip(&plainBytes)
	return nil
}

// endLine requires that only a comment follows on the line.
func (s *scanner) endLine() error {
	if err := s.skipComment(); err != nil || s.atEnd() || s.takeNewline() {
		return err
	}
	return s.errorf("expected the end of the line")
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// key reads one part of a dotted key, with the blanks around it.
func (s *scanner) key() (key token, err error) {
	s.skipBlanks()
	start := s.offset
	s.skip(&keyBytes)
	switch {
	case s.offset > start:
		key = token{s.text[start:s.offset], tree.SpanOf(start, s.offset)}
	case s.at(`"`), s.at("'"):
		key, err = s.quoted(s.text[start : start+1])
	default:
		err = s.errorf("invalid character or end of the line where a key should start")
	}
	s.skipBlanks()
	return key, err
}

// openingQuote returns the delimiter of the string that comes next, or "".
func (s *scanner) openingQuote() string {
	switch {
	case s.at(`"""`), s.at("'''"):
		return s.text[s.offset : s.offset+3]
	case s.at(`"`), s.at("'"):
		return s.text[s.offset : s.offset+1]
	}
	return ""
}

// quoted reads a string. Its text shares the source's memory unless it has an escape.
func (s *scanner) quoted(quote string) (token, error) {
	start, isMultiline := s.offset, len(quote) > 1
	s.offset += len(quote)
	if isMultiline {
		s.takeNewline()
	}
	var unescaped []byte
	plainFrom := s.offset
	for s.skip(&plainBytes); !s.at(quote); {
		var err error
		switch {
		case isMultiline && s.takeNewline():
		case s.atEnd() || s.at("\n") || s.at("\r\n"):
			err = s.source.Errorf(start, "the string is not closed")
		case quote[0] == '"' && s.at(`\`):
			unescaped, err = s.appendEscape(append(unescaped, s.text[plainFrom:s.offset]...), isMultiline)
			plainFrom = s.offset
		default:
			err = s.skipText("a string")
		}
		if err != nil {
			return token{}, err
		}
	}
	// Up to two quotes just before the closing three belong to the text.
	for extra := 0; isMultiline && extra < 2 && s.at(quote+quote[:1]); extra++ {
		s.offset++
	}
	text := s.text[plainFrom:s.offset]
	if unescaped != nil {
		text = string(unescaped) + text
	}
	if s.source.Has(tree.InvalidUTF8) {
		text = string([]rune(text)) // Those who take such bytes read each as U+FFFD.
	}
	s.offset += len(quote)
	return token{text, tree.SpanOf(start, s.offset)}, nil
}

var (
	shortEscapes = map[string]byte{"b": '\b', "t": '\t', "n": '\n', "f": '\f', "r": '\r', "e": 0x1b, `"`: '"', `\`: '\\'}
	hexDigits    = map[string]int{"x": 2, "u": 4, "U": 8}
)

// appendEscape reads the escape sequence that comes next, and appends its meaning.
func (s *scanner) appendEscape(text []byte, isMultiline bool) ([]byte, error) {
	start := s.offset
	letter := s.text[start+1 : min(start+2, len(s.text))]
	s.offset += 1 + len(letter)
	if letter == "x" || letter == "e" {
		s.source.Note(tree.ShortEscape, start)
	}
	if meaning, ok := shortEscapes[letter]; ok {
		return append(text, meaning), nil
	}
	if count := hexDigits[letter]; count > 0 && s.offset+count <= len(s.text) {
		code, err := strconv.ParseUint(s.text[s.offset:s.offset+count], 16, 31)
		if err == nil && utf8.ValidRune(rune(code)) {
			s.offset += count
			return utf8.AppendRune(text, rune(code)), nil
		}
	}
	// A backslash at a line's end joins it to the next text.
	s.offset = start + 1
	s.skipBlanks()
	if !isMultiline || !s.takeNewline() {
		return nil, s.source.Errorf(start, `not a valid escape; write \\ for a backslash`)
	}
	for s.skipBlanks(); s.takeNewline(); {
		s.skipBlanks()
	}
	return text, nil
}

const (
	decimal     = `[+-]?(?:0|[1-9](?:_?\d)*)`
	inOtherBase = `0x[[:xdigit:]](?:_?[[:xdigit:]])*|0o[0-7](?:_?[0-7])*|0b[01](?:_?[01])*`
	fraction    = `(?:\.\d(?:_?\d)*)?`
	exponent    = `(?:[eE][+-]?\d(?:_?\d)*)?`
)

var (
	integerPattern = regexp.MustCompile(`^(?:` + decimal + `|` + inOtherBase + `)$`)
	floatPattern   = regexp.MustCompile(`^(?:` + decimal + fraction + exponent + `|[+-]?(?:inf|nan))$`)
	timeStart      = regexp.MustCompile(`^(?:\d{4}-|\d\d:)`)
)

// isPlainInteger spares most numbers the slow patterns.
func isPlainInteger(word string) bool {
	return word == "0" || (word != "" && word[0] != '0' && strings.TrimLeft(word, "0123456789") == "")
}

// bare reads a scalar that has no quotes.
func (s *scanner) bare() (tree.Kind, token, error) {
	start := s.offset
	s.skip(&valueBytes)
	// A space may stand for the T in 1979-05-27T07:32:00.
	isDate := s.offset-start == len("1979-05-27") && s.text[start+len("1979")] == '-'
	if isDate && s.at(" ") && s.offset+1 < len(s.text) && isDigit(s.text[s.offset+1]) {
		s.offset++
		s.skip(&valueBytes)
	}
	word := token{s.text[start:s.offset], tree.SpanOf(start, s.offset)}
	switch {
	case word.text == "true" || word.text == "false":
		return tree.Bool, word, nil
	case isPlainInteger(word.text) || integerPattern.MatchString(word.text):
		return tree.Int, word, nil
	case floatPattern.MatchString(word.text):
		return tree.Float, word, nil
	case timeStart.MatchString(word.text):
		return tree.Time, word, nil
	}
	return tree.Absent, word, s.source.Errorf(start, "expected a value: text in quotes, a number, true or false")
}
