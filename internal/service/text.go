package service

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	// maxText bounds a file, and all that its variables expand to.
	maxText = 1 << 20
	// unknown is the byte that stands for text that the files do not settle. It is
	// NUL, which no real argument can hold.
	unknown = 0

	whitespace = " \t\r\n"
	newlines   = "\r\n"
	digits     = "0123456789"
	letters    = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var errTooLong = fmt.Errorf("longer than the limit of %d MiB", maxText>>20)

// char is a byte that remembers its position.
type char struct {
	file         *string
	line, column int32
	offset       int32
	b            byte
}

func (c char) position() tree.Position {
	return tree.Position{File: *c.file, Line: int(c.line), Column: int(c.column)}
}

func (c char) in(set string) bool { return strings.IndexByte(set, c.b) >= 0 }

// replacedBy returns s as text with the position of c.
func (c char) replacedBy(s string) text {
	t := make(text, len(s))
	for i := range t {
		t[i] = c
		t[i].b = s[i]
	}
	return t
}

// asUnknown returns unknown text with the position of c.
func (c char) asUnknown() text { return c.replacedBy(string(rune(unknown))) }

// text is a string whose bytes keep their positions through quoting and expansion.
type text []char

func readText(fsys fs.FS, name string) (text, error) {
	content, err := rootfs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	if len(content) > maxText {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errTooLong}
	}
	t := make(text, len(content))
	next := char{file: &name, line: 1}
	for i, b := range content {
		next.b, next.offset = b, int32(i)
		if utf8.RuneStart(b) {
			next.column++
		}
		t[i] = next
		if b == '\n' {
			next.line++
			next.column = 0
		}
	}
	return t, nil
}

func (t text) String() string {
	s := make([]byte, len(t))
	for i, c := range t {
		s[i] = c.b
	}
	return string(s)
}

// word returns t as a Word, whose position is fallback if t is empty.
func (t text) word(fallback tree.Position) Word {
	if len(t) == 0 {
		return Word{Position: fallback}
	}
	return Word{t.String(), t[0].position()}
}

func (t text) hasPrefix(s string) bool { return len(t) >= len(s) && t[:len(s)].String() == s }

// is reports whether t spells s.
func (t text) is(s string) bool { return len(t) == len(s) && t.hasPrefix(s) }

// startsIn reports whether the first byte of t is in set.
func (t text) startsIn(set string) bool { return len(t) > 0 && t[0].in(set) }

// unknownAt returns the place of the first unknown byte, or -1.
func (t text) unknownAt() int {
	return slices.IndexFunc(t, func(c char) bool { return c.b == unknown })
}

func (t text) isKnown() bool { return t.unknownAt() < 0 }

// until splits t before the first byte that is in set.
func (t text) until(set string) (before, rest text) {
	if i := slices.IndexFunc(t, func(c char) bool { return c.in(set) }); i >= 0 {
		return t[:i:i], t[i:]
	}
	return t, nil
}

// drop returns t without its first n bytes, or as many as it has.
func (t text) drop(n int) text { return t[min(n, len(t)):] }

// skip returns t without its leading bytes that are in set.
func (t text) skip(set string) text {
	for t.startsIn(set) {
		t = t[1:]
	}
	return t
}

func (t text) trim() text {
	t = t.skip(whitespace)
	for len(t) > 0 && t[len(t)-1].in(whitespace) {
		t = t[:len(t)-1]
	}
	return t
}

// name splits t after the variable name that it starts with, if any.
func (t text) name() (string, text) {
	if t.startsIn(digits) {
		return "", t
	}
	rest := t.skip("_" + digits + letters)
	return t[:len(t)-len(rest)].String(), rest
}

// assignment reads NAME=value.
func (t text) assignment() (name string, value text, ok bool) {
	name, rest := t.name()
	return name, rest.drop(1), name != "" && rest.hasPrefix("=")
}
