package runtimeconfig

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Path leads to a value, key by key. In a list, a decimal key numbers an item
// from 0. The empty path is the whole document.
type Path []string

// pathKey matches a key, any indexes in brackets, and what ends it.
var pathKey = regexp.MustCompile(`^[ \t]*([\w-]+|'[^'\n]*'|"(?:[^"\\\n]|\\.)*")((?:\[\d+\])*)[ \t]*(\.|$)`)

// ParsePath reads a path in TOML's dotted-key syntax, such as
// plugins."io.containerd.cri.v1.images".snapshotter. An item of a list is
// devices.0 or devices[0].
func ParsePath(text string) (Path, error) {
	path := Path{}
	rest := text
	for more := text != ""; more; {
		column := len(text) - len(rest) + 1
		match := pathKey.FindStringSubmatch(rest)
		if match == nil {
			const hint = "quote a key that holds more than letters, digits, - and _"
			return nil, fmt.Errorf("path %q: expected a key at column %d; %s", masked(text), column, hint)
		}
		spelling, indexes, separator := match[1], match[2], match[3]
		key, err := unquoteKey(spelling)
		if err != nil {
			return nil, fmt.Errorf("path %q: bad escape in the key at column %d", masked(text), column)
		}
		path = append(path, key)
		path = append(path, strings.FieldsFunc(indexes, isBracket)...)
		rest = rest[len(match[0]):]
		more = separator == "."
	}
	return path, nil
}

// masked returns a caller's text without its secrets, such as the password in a mirror's URL.
func masked(text string) string { return secret.Redact(nil, tree.NewString(text)).Text }

// unquoteKey reads a bare, 'literal' or "escaped" key.
func unquoteKey(spelling string) (string, error) {
	switch spelling[0] {
	case '\'':
		return spelling[1 : len(spelling)-1], nil
	case '"':
		return strconv.Unquote(spelling)
	}
	return spelling, nil
}

func isBracket(r rune) bool { return r == '[' || r == ']' }

// String spells p in TOML's dotted-key syntax.
func (p Path) String() string { return tree.FormatPath(p) }

// redacted masks the user and password in each key that is a URL, such as a mirror's.
func (p Path) redacted() Path {
	keys := make(Path, len(p))
	for i, key := range p {
		keys[i] = tree.MaskUserinfo(key)
	}
	return keys
}
