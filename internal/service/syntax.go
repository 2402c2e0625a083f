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
		for seenMark := false; len(file) > 0; {
			var line text
			line, file = file.until(newlines + "\x00")
			if file.hasPrefix("\r\n") || file.hasPrefix("\n\r") {
				file = file[1:]
			}
			if file = file.drop(1); line.skip(whitespace).startsIn("#;") {
				continue
			}
			if !seenMark && line.hasPrefix(byteOrderMark) {
				line, seenMark = line[len(byteOrderMark):], true
			}
			joined = append(joined, line...)
			if backslashes := len(line) - len(strings.TrimRight(line.String(), `\`)); backslashes%2 == 1 {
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

// An escaper reads the escape sequence that t starts with. It returns the
// meaning and the length, which is 0 if the sequence is refused.
type escaper func(t text) (meaning text, length int)

// nextWord splits off the word that t starts with, unquoted. It reports whether
// the quotes were closed and the escapes valid.
func nextWord(t text, escape escaper) (word, rest text, ok bool) {
	var quote byte
	for len(t) > 0 && (quote != 0 || !t[0].in(whitespace)) {
		length := 1
		switch c := t[0]; {
		case c.b == '\\':
			var meaning text
			if meaning, length = escape(t); length == 0 {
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
		return t[0].spelling(" "), 2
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
	return t[0].spelling(string(meaning)), len(sequence) - len(tail)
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

// expand returns the arguments that one word of a command line becomes.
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
			if value = word[:length]; rest.hasPrefix("}") {
				value = variable(name.String())
			}
		}
		expanded, word = append(expanded, value...), word[length:]
	}
	return []text{expanded}
}

// assignments yields the variables of a file that EnvironmentFile names.
func assignments(file text) iter.Seq2[string, text] {
	return func(yield func(string, text) bool) {
		for file = file.skip(whitespace); len(file) > 0; file = file.skip(whitespace) {
			if file.startsIn("#;") {
				for _, file = file.until(newlines + `\`); file.hasPrefix(`\`); {
					_, file = file.drop(2).until(newlines + `\`)
				}
				continue
			}
			key, rest := file[1:].until(newlines + "=")
			if key, file = file[:1+len(key)], rest; !file.hasPrefix("=") {
				continue
			}
			var value text
			value, file = environmentValue(file[1:])
			if name, extra := key.trim().name(); len(extra) == 0 && !yield(name, value) {
				return
			}
		}
	}
}

// environmentValue reads any number of quoted parts, then bare text to the end of the line.
func environmentValue(t text) (value, rest text) {
	for t = t.skip(" \t"); t.startsIn(`"'`); t = t.drop(1).skip(" \t") {
		quote := t[0].b
		for t = t[1:]; len(t) > 0 && t[0].b != quote; t = t.drop(1) {
			if quote == '"' && t[0].b == '\\' && (len(t) == 1 || t[1].in("\"\\`$\n")) {
				if t = t[1:]; len(t) == 0 || t[0].b == '\n' {
					continue
				}
			}
			value = append(value, t[0])
		}
	}
	kept := len(value)
	for ; len(t) > 0 && !t[0].in(newlines); t = t.drop(1) {
		escaped := t[0].b == '\\'
		if escaped {
			if t, kept = t[1:], len(value); len(t) == 0 || t[0].in(newlines) {
				continue
			}
		}
		if value = append(value, t[0]); escaped || !t[0].in(whitespace) {
			kept = len(value)
		}
	}
	return value[:kept], t
}
