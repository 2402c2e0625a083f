// Package jsonedit parses JSON into a tree and splices changes back into its text.
//
// It also reads what people put into JSON files and daemons may refuse, such as
// comments and trailing commas, and records each as a quirk. It brings none of them
// into a file that lacks it.
//
// Objects and arrays are edited entry by entry, and new text follows the author's
// spacing. Setting b to 2 in the first line gives the second:
//
//	{"a":1 /* one */}
//	{"a":1,"b":2 /* one */}
package jsonedit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Parse reads source and fills in its comments and quirks. A file without a
// value is an empty table.
func Parse(source *tree.Source) (*tree.Node, error) {
	p := parser{arena: tree.Arena{Source: source}, source: source, text: source.Text}
	// Every value but the first follows a comma or an opening bracket.
	p.arena.Expected = 1 + strings.Count(p.text, ",") + strings.Count(p.text, "{") + strings.Count(p.text, "[")
	if !utf8.ValidString(p.text) {
		source.Note(tree.InvalidUTF8, invalidUTF8At(p.text))
	}
	p.skipSpace()
	if p.at == len(p.text) {
		source.Note(tree.NoValue, 0)
		return p.arena.New(tree.Table), nil
	}
	root, err := p.value(1)
	p.skipSpace()
	if p.at < len(p.text) {
		source.Note(tree.TrailingText, p.at)
	}
	return root, err
}

func invalidUTF8At(text string) int {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i
		}
	}
	return len(text)
}

// parser finds the structure. It leaves escapes and odd numbers to encoding/json,
// which is what the daemons use.
type parser struct {
	arena  tree.Arena
	source *tree.Source
	text   string
	at     int
}

// skipSpace skips white space and comments, and returns the next byte or 0.
func (p *parser) skipSpace() byte {
	for p.at < len(p.text) {
		switch c := p.text[p.at]; c {
		case ' ', '\t', '\r', '\n':
			p.at++
		default:
			if c != '/' || !p.skipComment() {
				return c
			}
		}
	}
	return 0
}

func (p *parser) skipComment() bool {
	start := p.at
	rest := p.text[start:]
	if strings.HasPrefix(rest, "//") {
		line, _, _ := strings.Cut(rest, "\n")
		p.at += len(strings.TrimSuffix(line, "\r"))
	} else if block, ok := strings.CutPrefix(rest, "/*"); ok && strings.Contains(block, "*/") {
		p.at += strings.Index(block, "*/") + len("/**/")
	} else {
		return false
	}
	p.source.Note(tree.Comment, start)
	p.source.Comments = append(p.source.Comments, tree.SpanOf(start, p.at))
	return true
}

// expected names one character at most, since what follows may be a secret.
func (p *parser) expected(what string) error {
	found, _ := utf8.DecodeRuneInString(p.text[p.at:])
	cause := fmt.Sprintf("expected %s, not %q", what, found)
	if p.at == len(p.text) {
		cause = "expected " + what + ", but the file ends"
	} else if found == '#' {
		cause = `JSON has no "#" comments`
	}
	return p.source.Errorf(p.at, "%s", cause)
}

func (p *parser) value(depth int) (n *tree.Node, err error) {
	first := p.skipSpace()
	start := p.at
	switch first {
	case '{':
		n, err = p.container(p.arena.New(tree.Table), '}', depth)
	case '[':
		n, err = p.container(p.arena.New(tree.Array), ']', depth)
	case '"':
		n = p.arena.New(tree.String)
		n.Text, err = p.quoted()
	default:
		n, err = p.literal()
	}
	if err != nil {
		return nil, err
	}
	if p.arena.IsFull() {
		return nil, p.source.Errorf(start, "%s", tree.TooMany)
	}
	n.Entry, n.Value = int32(start), tree.SpanOf(start, p.at)
	return n, nil
}

func (p *parser) container(n *tree.Node, closer byte, depth int) (*tree.Node, error) {
	if depth > tree.MaxDepth {
		return nil, p.source.Errorf(p.at, "%s", tree.TooDeep)
	}
	p.at++
	for p.skipSpace() != closer {
		if err := p.entry(n, depth); err != nil {
			return nil, err
		}
		if next := p.skipSpace(); next == ',' {
			comma := p.at
			p.at++
			if p.skipSpace() == closer {
				p.source.Note(tree.TrailingComma, comma)
			}
		} else if next != closer {
			return nil, p.expected(fmt.Sprintf("',' or %q", closer))
		}
	}
	p.at++
	// A repeated key has taken the place of its first occurrence.
	if !slices.IsSortedFunc(n.Children, byOffset) {
		n = n.WithChildren(slices.SortedFunc(slices.Values(n.Children), byOffset))
		n.Edited = false
	}
	return n, nil
}

func byOffset(a, b *tree.Node) int { return int(a.Entry - b.Entry) }

// entry reads an item of an array or a member of an object.
func (p *parser) entry(parent *tree.Node, depth int) error {
	if parent.Kind == tree.Array {
		item, err := p.value(depth + 1)
		p.arena.Append(parent, item)
		return err
	}
	start := p.at
	if p.skipSpace() != '"' {
		return p.expected("a key in double quotes")
	}
	key, err := p.quoted()
	if err != nil {
		return err
	}
	name := tree.SpanOf(start, p.at)
	if p.skipSpace() != ':' {
		return p.expected("':' after the key")
	}
	p.at++
	member, err := p.value(depth + 1)
	if err != nil {
		return err
	}
	member.Key, member.Name, member.Entry = key, name, name.Start
	if earlier := parent.Find(key); earlier >= 0 {
		p.source.Note(tree.RepeatedKey, start)
		member.Shadowed = parent.Children[earlier]
		parent.Children[earlier] = member
	} else {
		p.arena.Append(parent, member)
	}
	return nil
}

func (p *parser) quoted() (string, error) {
	start := p.at
	// A plain string is ASCII without escapes, so its text is its value.
	plain := true
	end := start + 1
	for ; end < len(p.text) && p.text[end] != '"' && p.text[end] != '\n'; end++ {
		if c := p.text[end]; c == '\\' {
			plain = false
			end++
		} else if c < ' ' || c >= utf8.RuneSelf {
			plain = false
		}
	}
	if end >= len(p.text) || p.text[end] == '\n' {
		return "", p.source.Errorf(start, "the string is not closed on its line")
	}
	p.at = end + 1
	if plain {
		return p.text[start+1 : end], nil
	}
	var text string
	if json.Unmarshal([]byte(p.text[start:p.at]), &text) != nil {
		return "", p.source.Errorf(start, "the string holds a control character or a bad escape")
	}
	return text, nil
}

func (p *parser) literal() (*tree.Node, error) {
	word := p.text[p.at:]
	if end := strings.IndexAny(word, ",]} \t\r\n/#:\"[{"); end >= 0 {
		word = word[:end]
	}
	n := p.arena.New(tree.Int)
	n.Text = word
	switch {
	case word == "":
		return nil, p.expected("a value")
	case word == "true" || word == "false":
		n.Kind = tree.Bool
	case word == "null":
		n.Kind, n.Text = tree.Null, ""
	case word[0] != '0' && strings.Trim(word, "0123456789") == "":
		// Most numbers are plain digits, and need no further check.
	case !json.Valid([]byte(word)):
		return nil, p.source.Errorf(p.at, "not a number, true, false, null or a quoted string")
	case strings.ContainsAny(word, ".eE"):
		n.Kind = tree.Float
	case word == "-0":
		n.Text = "0"
	}
	p.at += len(word)
	return n, nil
}
