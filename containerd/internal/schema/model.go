package schema

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// ModelView returns the settings that l reads from root, in [ModelLayout].
func (l Layout) ModelView(root *tree.Node) (*tree.Node, error) {
	if l == 3 {
		root = WithBinDirs(root)
	}
	return l.Rearrange(root, func(path []string, n *tree.Node) ([]string, *tree.Node) {
		setting := l.Counterpart(path, ModelLayout)
		if l <= 2 && slices.Equal(setting, BinDirsSetting) && n.Is(tree.String) {
			n = n.AsList()
		}
		return setting, n
	})
}

// Apply makes changes, whose paths are those of ModelLayout, to a tree in layout l.
func (l Layout) Apply(root *tree.Node, changes []tree.Change) (*tree.Node, error) {
	edit := configEdit{l, root, root.Edit()}
	for _, c := range changes {
		if err := edit.change(c.Path, c.Old, c.New); err != nil {
			return nil, err
		}
	}
	want := WithoutEmptied(root, edit.want.Done())
	if version := want.Get("version"); version != nil && root.Get("version") == nil {
		want = WithVersion(want.Without("version"), l)
	}
	return want, nil
}

// configEdit turns root into want, one change of a setting at a time.
type configEdit struct {
	layout Layout
	root   *tree.Node
	want   *tree.Builder
}

func (e configEdit) change(setting []string, old, value *tree.Node) error {
	path := AsSpelt(e.root, e.layout.Path(setting...)...)
	switch {
	case slices.Equal(setting, BinDirsSetting):
		return e.changeBinDirs(path, value)
	case value == nil && IsInRuntimes(setting):
		// A runtime goes whole, with the keys that the model lacks.
	case ModelLayout.Scatters(setting) && len(old.Members())+len(value.Members()) > 0:
		for _, c := range tree.Diff(tree.NewTable(old.Members()...), tree.NewTable(value.Members()...)) {
			if err := e.change(slices.Concat(setting, c.Path), c.Old, c.New); err != nil {
				return err
			}
		}
		return nil
	case path == nil:
		return fmt.Errorf("config version %d has no %s", e.layout, setting[len(setting)-1])
	}
	return e.want.Set(path, value)
}

// BinDirsSetting is the one setting whose type differs: a string up to version 2, then a list.
var BinDirsSetting = []string{"cri", "cni", "bin_dirs"}

// changeBinDirs writes the CNI folders as bin_dir where the version has nothing
// else, or where the file has chosen that.
func (e configEdit) changeBinDirs(path []string, dirs *tree.Node) error {
	single := AsSpelt(e.root, e.layout.Path("cri", "cni", "bin_dir")...)
	fileHasSingle := e.layout == 3 && e.root.Get(single...).Str() != ""
	switch {
	case e.layout <= 2 && len(dirs.Items()) > 1:
		return fmt.Errorf("config version %d holds one CNI bin_dir, not %d", e.layout, len(dirs.Items()))
	case e.layout <= 2, fileHasSingle && len(dirs.Items()) == 1:
		return e.want.Set(single, dirs.Get("0"))
	case fileHasSingle:
		e.want.Delete(single)
	}
	return e.want.Set(path, dirs)
}

// WithBinDirs returns a version 3 tree with its bin_dir, if set, as bin_dirs.
func WithBinDirs(root *tree.Node) *tree.Node {
	cni := AsSpelt(root, Layout(3).Path("cri", "cni")...)
	single := AsSpelt(root, append(cni, "bin_dir")...)
	dir := root.Get(single...)
	if !dir.Is(tree.String) {
		return root
	}
	root = root.Without(single...)
	if dir.Text != "" {
		// bin_dir was found there, so cni is a table.
		root, _ = root.With(AsSpelt(root, append(cni, "bin_dirs")...), dir.AsList())
	}
	return root
}
