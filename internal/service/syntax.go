package service

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\ufeff"

// lines yields a unit file's lines, trimmed and joined, without comments.
func lines(file text) iter.Seq[text] {
	return func(yield func(text) bool) {
		var joined text
		seenMark := false
		for len(file) > 0 {
			var line text
			line, file = cutLine(file)
			if line.skip(whitespace).startsIn("#;") {
				continue
			}
			if !seenMark && line.hasPrefix(byteOrderMark) {
				line = line[len(byteOrderMark):]
				seenMark = true
			}
			joined = append(joined, line...)
			if isContinued(line) {
				joined[len(joined)-1].b = ' '
				continue
			}
			if !yield(joined.trim()) {
				return
			}
			joined = nil
		}
		yield(joined.trim())
	}
}

// cutLine splits off a line. For systemd it ends in LF, CR or NUL, or a pair of CR and LF.
func cutLine(file text) (line, rest text) {
	line, rest = file.until(newlines + "\x00")
	if rest.hasPrefix("\r\n") || rest.hasPrefix("\n\r") {
		return line, rest[2:]
	}
	return line, rest.drop(1)
}

// isContinued reports whether a line ends in a backslash that is not itself escaped.
func isContinued(line text) bool {
	backslashes := len(line) - len(strings.TrimRight(line.String(), `\`))
	return backslashes%2 == 1
}

// An escaper reads the escape sequence that t starts with. It returns the
// meaning and the length, which is 0 if the sequence is refused.
type escaper func(t text) (meaning text, length int)

// nextWord splits off the word that t starts with, unquoted. It reports whether
// the quotes were closed and the escapes valid.
func nextWord(t text, escape escaper) (word, rest text, ok bool) {
	var quote byte
	for len(t) > 0 {
		c := t[0]
		if quote == 0 && c.in(whitespace) {
			break
		}
		length := 1
		switch {
		case c.b == '\\':
			var meaning text
			meaning, length = escape(t)
			if length == 0 {
				return nil, nil, false
			}
			word = append(word, meaning...)
		case quote == 0 && c.in(`"'`):
			quote = c.b
		case quote != 0 && c.b == quote:
			quote = 0
		default:
			word = append(word, c)
		}
		t = t.drop(length)
	}
	return word, t.skip(whitespace), quote == 0
}

// cEscape reads the escapes of C, and \s for a space.
func cEscape(t text) (text, int) {
	if t[1:].startsIn(`"'`) {
		return t[1:2], 2
	}
	if t.hasPrefix(`\s`) {
		return t[0].replacedBy(" "), 2
	}
	sequence := t[:min(len(t), len(`\U0010ffff`))].String()
	value, multibyte, tail, err := strconv.UnquoteChar(sequence, 0)
	if err != nil || value == 0 {
		return nil, 0
	}
	meaning := []byte{byte(value)}
	if multibyte {
		meaning = utf8.AppendRune(nil, value)
	}
	return t[0].replacedBy(string(meaning)), len(sequence) - len(tail)
}

// commandEscape is cEscape, but keeps a sequence that it does not know.
func commandEscape(t text) (text, int) {
	if meaning, length := cEscape(t); length > 0 {
		return meaning, length
	}
	return t[:min(2, len(t))], 2
}

// plainEscape takes the byte after the backslash as it is.
func plainEscape(t text) (text, int) { return t[1:min(2, len(t))], 2 }

// expand returns the arguments that one word of a command line becomes. $X as a
// whole word is split at spaces, and ${X} anywhere in a word is not.
func expand(word text, variable func(name string) text) []text {
	if word.hasPrefix("$") && !word[1:].startsIn("{$") {
		var words []text
		for rest := variable(word[1:].String()).skip(whitespace); len(rest) > 0; {
			word, rest, _ = nextWord(rest, plainEscape)
			words = append(words, word)
		}
		return words
	}
	var expanded text
	for len(word) > 0 {
		value, length := word[:1], 1
		if word.hasPrefix("$$") {
			length = 2
		} else if word.hasPrefix("${") {
			name, rest := word[2:].until("}:")
			length = len(word) - len(rest.drop(1))
			value = word[:length] // ${X:-default} stays as it is.
			if rest.hasPrefix("}") {
				value = variable(name.String())
			}
		}
		expanded = append(expanded, value...)
		word = word[length:]
	}
	return []text{expanded}
}
