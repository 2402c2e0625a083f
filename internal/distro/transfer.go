package distro

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Transfer makes in input the changes that were made to a rendering of it. The
// placeholders that input has stay, and new text that looks like one is escaped:
// "${RUNTIME}" is written "\u0024{RUNTIME}", which means the same and is not replaced.
func Transfer(input *document.Document, changes []tree.Change, placeholders []string) ([]byte, error) {
	changes = slices.Clone(changes)
	for i, c := range changes {
		changes[i] = forInput(input.Root(), c, placeholders)
	}
	want, err := withChanges(input.Root(), changes)
	if err != nil {
		return nil, err
	}
	edited, err := input.Become(want)
	if err != nil {
		return nil, err
	}
	text := string(edited.Bytes())
	for _, placeholder := range placeholders {
		first, _ := utf8.DecodeRuneInString(placeholder)
		text = strings.ReplaceAll(text, fmt.Sprintf(`\u%04x%c`, marker, first), fmt.Sprintf(`\u%04x`, first))
	}
	return []byte(text), nil
}

// forInput turns a change of the rendering into one of the input, with markers in its new text.
func forInput(input *tree.Node, c tree.Change, placeholders []string) tree.Change {
	change := tree.Change{Path: c.Path, New: marked(c.New, placeholders)}
	current := input.Get(c.Path...)
	if current == nil {
		change.Path = nil
		for _, key := range c.Path {
			change.Path = append(change.Path, mark(key, placeholders))
		}
	}
	// An item that stays in a list keeps its spelling, which may have a placeholder.
	spelt := current.Items()
	for i, item := range c.New.Items() {
		was := slices.IndexFunc(c.Old.Items(), func(old *tree.Node) bool { return tree.Equal(old, item) })
		if was >= 0 && was < len(spelt) {
			change.New.Children[i] = spelt[was]
		}
	}
	return change
}

// marker makes the TOML writer escape a character that it otherwise would not.
// U+FFFE is no character, so the writer must use a basic string and spell it as an
// escape. Transfer then replaces `\ufffe$` by `\u0024`.
const marker = '\ufffe'

// mark puts a marker before each placeholder in text.
func mark(text string, placeholders []string) string {
	var out strings.Builder
	for i, r := range text {
		if slices.ContainsFunc(placeholders, func(p string) bool { return strings.HasPrefix(text[i:], p) }) {
			out.WriteRune(marker)
		}
		out.WriteRune(r)
	}
	return out.String()
}

// marked returns a copy of n, free of its file's comments and spelling, with a
// marker before each placeholder.
func marked(n *tree.Node, placeholders []string) *tree.Node {
	if n == nil {
		return nil
	}
	plain := &tree.Node{Kind: n.Kind, Key: mark(n.Key, placeholders), Text: mark(n.Text, placeholders)}
	for _, child := range n.Children {
		plain.Append(marked(child, placeholders))
	}
	return plain
}
