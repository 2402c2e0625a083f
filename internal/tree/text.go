package tree

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Quote returns s in double quotes, in a form that JSON, TOML 1.0 and YAML all
// read back as s.
func Quote(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return `"` + s + `"`
	}
	var b strings.Builder
	b.WriteByte('"')
	for _, r := range s {
		short := strings.IndexRune("\"\\\n\r\t", r)
		switch {
		case short >= 0:
			b.WriteByte('\\')
			b.WriteByte(`"\nrt`[short])
		case NeedsEscape(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	b.WriteByte('"')
	return b.String()
}

// NeedsEscape reports whether some format refuses r in a quoted string, or reads
// it as a line break.
func NeedsEscape(r rune) bool {
	const lineSeparator, paragraphSeparator, byteOrderMark = 0x2028, 0x2029, 0xfeff
	isControl := r < ' ' || (r >= 0x7f && r <= 0x9f)
	isNoCharacter := r == 0xfffe || r == 0xffff
	return isControl || isNoCharacter || r == lineSeparator || r == paragraphSeparator || r == byteOrderMark
}

// IsBareKey reports whether TOML can spell key without quotes.
func IsBareKey(key string) bool {
	return key != "" && !strings.ContainsFunc(key, func(r rune) bool {
		isLetter := ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z')
		isDigit := '0' <= r && r <= '9'
		return !isLetter && !isDigit && r != '_' && r != '-'
	})
}

// FormatPath spells path as a TOML dotted key.
func FormatPath(path []string) string {
	spelt := make([]string, len(path))
	for i, key := range path {
		spelt[i] = key
		if !IsBareKey(key) {
			spelt[i] = Quote(key)
		}
	}
	return strings.Join(spelt, ".")
}

func describePath(path []string) string {
	if len(path) == 0 {
		return "the document"
	}
	return FormatPath(path)
}

// HasPrefix reports whether path is prefix or lies under it.
func HasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// HasSuffix reports whether path ends in the keys of suffix.
func HasSuffix(path, suffix []string) bool {
	return len(path) >= len(suffix) && slices.Equal(path[len(path)-len(suffix):], suffix)
}

// JSON returns n as compact JSON, secrets included. What JSON has no form for
// (times, infinities, NaN) becomes a string, and an absent value null.
func (n *Node) JSON() string { return string(n.appendJSON(nil, false)) }

// Fingerprint returns a text that equal values share, whatever their key order.
func (n *Node) Fingerprint() string { return string(n.appendJSON(nil, true)) }

func (n *Node) appendJSON(b []byte, sorted bool) []byte {
	switch n.Type() {
	case Absent, Null:
		return append(b, "null"...)
	case Array, Table:
		return n.appendContainer(b, sorted)
	case Bool, Int, Float:
		if n.IsFinite() {
			return append(b, n.Text...)
		}
	case String, Time:
	}
	return append(b, Quote(n.Text)...)
}

func (n *Node) appendContainer(b []byte, sorted bool) []byte {
	brackets := "[]"
	if n.Kind == Table {
		brackets = "{}"
	}
	children := n.Children
	if sorted && n.Kind == Table {
		byKey := func(x, y *Node) int { return strings.Compare(x.Key, y.Key) }
		children = slices.SortedFunc(slices.Values(children), byKey)
	}
	b = append(b, brackets[0])
	for i, child := range children {
		if i > 0 {
			b = append(b, ',')
		}
		if n.Kind == Table {
			b = append(append(b, Quote(child.Key)...), ':')
		}
		b = child.appendJSON(b, sorted)
	}
	return append(b, brackets[1])
}

// IsFinite reports whether n is anything but "inf", "-inf" or "nan".
func (n *Node) IsFinite() bool { return !n.Is(Float) || !strings.Contains(n.Text, "n") }

// CheckText returns an error unless s is UTF-8, as every format demands.
func CheckText(s string) error {
	if !utf8.ValidString(s) {
		return fmt.Errorf("text of %d bytes is not valid UTF-8", len(s))
	}
	return nil
}

var entryLine = regexp.MustCompile(`^\s*[\w"'][^=]*=`)

// IsEntryLine reports whether a line of text looks like TOML's "key = value".
func IsEntryLine(line string) bool { return entryLine.MatchString(line) }
