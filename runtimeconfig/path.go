package runtimeconfig

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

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
	for rest, more := text, text != ""; more; {
		parts := pathKey.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("path %q: expected a key at column %d; quote a key that holds more than letters, digits, - and _", text, len(text)-len(rest)+1)
		}
		key := parts[1]
		switch key[0] {
		case '\'':
			key = key[1 : len(key)-1]
		case '"':
			var err error
			if key, err = strconv.Unquote(key); err != nil {
				return nil, fmt.Errorf("path %q: bad escape in %s", text, parts[1])
			}
		}
		path = append(append(path, key), strings.FieldsFunc(parts[2], func(r rune) bool { return r == '[' || r == ']' })...)
		rest, more = rest[len(parts[0]):], parts[3] != ""
	}
	return path, nil
}

// String spells p in TOML's dotted-key syntax.
func (p Path) String() string { return tree.FormatPath(p) }
