package service

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// assignments yields the variables of a file that EnvironmentFile names. It skips
// lines without "=", and those whose key is no name, such as "export A=1".
func assignments(file text) iter.Seq2[string, text] {
	return func(yield func(string, text) bool) {
		for a := range rawAssignments(file) {
			if !yield(a.name, a.value) {
				return
			}
		}
	}
}

// rawAssignment has a value both as it is meant and as it is spelt.
type rawAssignment struct {
	name       string
	value, raw text
	// start is the offset of raw in its file.
	start int
}

func rawAssignments(file text) iter.Seq[rawAssignment] {
	return func(yield func(rawAssignment) bool) {
		for file = file.skip(whitespace); len(file) > 0; file = file.skip(whitespace) {
			if file.startsIn("#;") {
				file = skipComment(file)
				continue
			}
			// The first byte belongs to the key even if it is "=".
			tail, rest := file[1:].until(newlines + "=")
			key := file[:1+len(tail)]
			if !rest.hasPrefix("=") {
				file = rest
				continue
			}
			var value text
			value, file = environmentValue(rest[1:])
			spelt := rest[1 : len(rest)-len(file)]
			start := int(rest[0].offset) + 1 + len(spelt) - len(spelt.skip(" \t"))
			if name, extra := key.trim().name(); len(extra) == 0 && !yield(rawAssignment{name, value, spelt.trim(), start}) {
				return
			}
		}
	}
}

// skipComment skips to the end of the line. A backslash continues the comment on the next.
func skipComment(t text) text {
	_, t = t.until(newlines + `\`)
	for t.hasPrefix(`\`) {
		_, t = t.drop(2).until(newlines + `\`)
	}
	return t
}

// environmentValue reads any number of quoted parts, then bare text to the end of
// the line. So `"a" 'b' c "d" # e` is `abc "d" # e`.
func environmentValue(t text) (value, rest text) {
	for t = t.skip(" \t"); t.startsIn(`"'`); t = t.skip(" \t") {
		value, t = appendQuoted(value, t)
	}
	return appendBare(value, t)
}

// appendQuoted adds the quoted part that t starts with to value.
func appendQuoted(value, t text) (extended, rest text) {
	quote := t[0].b
	for t = t[1:]; len(t) > 0 && t[0].b != quote; t = t.drop(1) {
		// Only within double quotes does a backslash escape, and only a few bytes.
		mayEscape := quote == '"' && t[0].b == '\\'
		escapable := len(t) == 1 || t[1].in("\"\\`$\n")
		if mayEscape && escapable {
			t = t[1:]
			if len(t) == 0 || t[0].b == '\n' {
				continue
			}
		}
		value = append(value, t[0])
	}
	return value, t.drop(1)
}

// appendBare adds the rest of the line to value, without trailing blanks that are not escaped.
func appendBare(value, t text) (extended, rest text) {
	kept := len(value)
	for ; len(t) > 0 && !t[0].in(newlines); t = t.drop(1) {
		escaped := t[0].b == '\\'
		if escaped {
			kept = len(value)
			t = t[1:]
			if len(t) == 0 || t[0].in(newlines) {
				continue
			}
		}
		value = append(value, t[0])
		if escaped || !t[0].in(whitespace) {
			kept = len(value)
		}
	}
	return value[:kept], t
}

// isText reports whether systemd accepts an environment file. Comments may be in any encoding.
func isText(file text) bool {
	for _, value := range assignments(file) {
		if !utf8.ValidString(value.String()) {
			return false
		}
	}
	return !strings.Contains(file.String(), "\x00")
}
