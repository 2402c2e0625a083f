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
	// unknown stands for text that the files do not settle. No argument can hold it.
	unknown = 0

	whitespace = " \t\r\n"
	newlines   = "\r\n"
)

var errTooLong = fmt.Errorf("longer than the limit of %d MiB", maxText>>20)

// char is a byte that remembers where it stands.
type char struct {
	file         *string
	line, column int32
	b            byte
}

func (c char) position() tree.Position {
	return tree.Position{File: *c.file, Line: int(c.line), Column: int(c.column)}
}

func (c char) in(set string) bool { return strings.IndexByte(set, c.b) >= 0 }

// spelling returns s as text that stands where c does.
func (c char) spelling(s string) text {
	t := make(text, len(s))
	for i := range t {
		t[i], t[i].b = c, s[i]
	}
	return t
}

// unsettled returns unknown text that stands where c does.
func (c char) unsettled() text { return c.spelling(string(rune(unknown))) }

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
	t, next := make(text, len(content)), char{file: &name, line: 1}
	for i, b := range content {
		if next.b = b; utf8.RuneStart(b) {
			next.column++
		}
		if t[i] = next; b == '\n' {
			next.line, next.column = next.line+1, 0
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

// word stands at fallback if t is empty.
func (t text) word(fallback tree.Position) Word {
	if len(t) == 0 {
		return Word{Position: fallback}
	}
	return Word{t.String(), t[0].position()}
}

func (t text) hasPrefix(s string) bool { return len(t) >= len(s) && t[:len(s)].String() == s }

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

func (t text) skip(set string) text {
	for t.startsIn(set) {
		t = t[1:]
	}
	return t
}

func (t text) trim() text {
	for t = t.skip(whitespace); len(t) > 0 && t[len(t)-1].in(whitespace); {
		t = t[:len(t)-1]
	}
	return t
}

// name splits t after the variable name that it starts with, if any.
func (t text) name() (string, text) {
	if t.startsIn("0123456789") {
		return "", t
	}
	rest := t.skip("_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	return t[:len(t)-len(rest)].String(), rest
}

// assignment reads NAME=value.
func (t text) assignment() (name string, value text, ok bool) {
	name, rest := t.name()
	return name, rest.drop(1), name != "" && rest.hasPrefix("=")
}
