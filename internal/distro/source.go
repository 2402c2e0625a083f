package distro

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// source is a TOML file that becomes containerd's when its placeholders are filled in.
type source struct {
	input, rendered *document.Document
	placeholders    []string
}

// readSource reads the input called name. usual gives each placeholder's usual value.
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
			isPlaceholder := usual[value.Str()] != ""
			if filled := last.Root().Get(path...).Str(); isPlaceholder && filled != "" {
				values[value.Str()] = filled
			}
		}
	}
	var pairs []string
	for placeholder, value := range values {
		pairs = append(pairs, placeholder, value)
	}
	text := strings.NewReplacer(pairs...).Replace(string(content))
	rendered, err := document.ParseLenient(d.ConfigPath, []byte(text), tree.TOML)
	if err != nil {
		return nil, err
	}
	return source{input, rendered, slices.Collect(maps.Keys(usual))}, nil
}

func (s source) Render() map[string]*document.Document {
	return map[string]*document.Document{s.rendered.Source().Name: s.rendered}
}

func (s source) Carry(r Request) ([]Write, error) {
	changes := tree.Diff(s.rendered.Root(), r.Want[s.rendered.Source().Name])
	content, err := Transfer(s.input, changes, s.placeholders)
	return []Write{{Path: s.input.Source().Name, Content: content, Needs: r.Needs}}, err
}
