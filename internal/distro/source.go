package distro

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// readSource renders a TOML file that becomes containerd's when its placeholders are filled in
// with these values.
func (d *Distribution) readSource(s Start, name string, values map[string]string) (*Rendering, error) {
	content, err := rootfs.ReadFile(s.Node, name)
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
	r := &Rendering{Files: filesOf(rendered), Inputs: []*document.Document{input}, Carry: carry}
	// What a plan takes out of the input is no loss.
	last, lastErr := readDocument(s.Node, d.ConfigPath, tree.TOML)
	onDisk, diskErr := readDocument(cmp.Or(s.Disk, s.Node), name, tree.TOML)
	if lastErr == nil && diskErr == nil && versionOf(last.Root()) == versionOf(rendered.Root()) {
		r.Losses = d.lossesOf(last.Root(), tree.DeepMerge(onDisk.Root(), rendered.Root()))
	}
	return r, nil
}
