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

// readSource renders a TOML file that becomes containerd's when its placeholders are filled in
// with these values.
func (d *Distribution) readSource(fsys fs.FS, name string, values map[string]string) (*Rendering, error) {
	content, err := rootfs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	input, err := document.ParseLenient(name, content, tree.TOML)
	if err != nil {
		return nil, err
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
	carry := func(r Request) ([]Write, error) {
		changes := tree.Diff(rendered.Root(), r.Want[d.ConfigPath])
		content, err := Transfer(input, changes, slices.Collect(maps.Keys(values)))
		return []Write{{Path: name, Content: content, Needs: r.Needs}}, err
	}
	return &Rendering{Files: filesOf(rendered), Inputs: []*document.Document{input}, Carry: carry}, nil
}
