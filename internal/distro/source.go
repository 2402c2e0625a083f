package distro

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// source is a TOML file that becomes containerd's when its placeholders are filled in.
type source struct {
	input, rendered *document.Document
	placeholders    []string
}

func (d *Distribution) readSource(fsys fs.FS, name string, usual map[string]string) (Generator, error) {
	content, err := rootfs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	input, err := document.ParseLenient(name, content, tree.TOML)
	if err != nil {
		return nil, err
	}
	// The last rendering shows what the placeholders stand for on this node.
	values := maps.Clone(usual)
	if last, err := readDocument(fsys, d.ConfigPath, tree.TOML); err == nil {
		for path, value := range input.Root().Leaves() {
			if filled := last.Root().Get(path...).Str(); usual[value.Str()] != "" && filled != "" {
				values[value.Str()] = filled
			}
		}
	}
	var pairs []string
	for placeholder, value := range values {
		pairs = append(pairs, placeholder, value)
	}
	rendered, err := document.ParseLenient(d.ConfigPath, []byte(strings.NewReplacer(pairs...).Replace(string(content))), tree.TOML)
	if err != nil {
		return nil, err
	}
	return source{input, rendered, slices.Collect(maps.Keys(usual))}, nil
}

func (s source) Render() map[string]*document.Document {
	return map[string]*document.Document{s.rendered.Source().Name: s.rendered}
}

func (s source) Carry(r Request) ([]Write, error) {
	content, err := Transfer(s.input, tree.Diff(s.rendered.Root(), r.Want[s.rendered.Source().Name]), s.placeholders)
	return []Write{{Path: s.input.Source().Name, Content: content, Needs: r.Needs}}, err
}

// Transfer makes in input the changes that were made to a rendering of it. The
// placeholders that input has stay, and new text that looks like one is escaped.
func Transfer(input *document.Document, changes []tree.Change, placeholders []string) ([]byte, error) {
	changes = slices.Clone(changes)
	for i, c := range changes {
		escaped := tree.Change{New: marked(c.New, placeholders)}
		for _, key := range c.Path {
			escaped.Path = append(escaped.Path, mark(key, placeholders))
		}
		if input.Root().Get(c.Path...) != nil {
			escaped.Path = c.Path
		}
		kept := input.Root().Get(c.Path...).Items()
		for j, item := range c.New.Items() {
			if k := slices.IndexFunc(c.Old.Items(), func(old *tree.Node) bool { return tree.Equal(old, item) }); k >= 0 && k < len(kept) {
				escaped.New.Children[j] = kept[k]
			}
		}
		changes[i] = escaped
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

// marker is no character, so TOML can only spell it as an escape in a basic
// string. That escape then gives way to one for the character after it.
const marker = '\ufffe'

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
