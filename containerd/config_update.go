package containerd

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Parse reads a configuration file or a hosts.toml. It takes any syntax that some
// release takes; [Daemon.Inspect] says whether a given one does.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	return engine.Parse(name, src, tree.TOML)
}

// Decode returns what one file declares, without defaults or imports. It reads the
// tables of the file's version, which in a file that declares none is told from
// its plugins' names.
func Decode(doc *runtimeconfig.Document) (*Config, error) {
	return engine.Read(doc, func(d *document.Document) (*Config, error) {
		l, _, err := layoutOf(d.Root())
		if err != nil {
			return nil, err
		}
		return decodeConfig(d.Root(), l)
	})
}

// Update returns doc with the changes that change makes to what it declares, each in
// the table that the file's version uses. Other keys and all comments stay. A file
// that shows no version gains "version = 2" with its first plugin, unless change sets one.
//
// Update knows one file and no release. On containerd 1, for one, a file that
// declares any runtime must declare runc too: [Daemon.Configure] sees to that.
func Update(doc *runtimeconfig.Document, change func(*Config) error) (*runtimeconfig.Document, error) {
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) { return update(d, change) })
}

func update(doc *document.Document, change func(*Config) error) (*document.Document, error) {
	root := doc.Root()
	l, known, err := layoutOf(root)
	if err != nil {
		return nil, err
	}
	changes, _, err := configChanges(root, l, change)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(changes, changesVersion); i >= 0 {
		if l, err = relabel(root, l, known, changes[i].New); err != nil {
			return nil, err
		}
		known = true
	}
	want, err := l.apply(root, changes)
	if err != nil {
		return nil, err
	}
	if !known && !tree.Equal(pluginMentions(root), pluginMentions(want)) && !slices.ContainsFunc(pluginIDsIn(want), isShortPluginID) {
		want = withVersion(want, l)
	}
	return doc.Become(want)
}

func changesVersion(c tree.Change) bool { return keysAgree([]string{"version"}, c.Path) }

// relabel returns the layout of a file in layout l that is given another version,
// unless that would change what its settings mean.
func relabel(root *tree.Node, l configLayout, known bool, version *tree.Node) (configLayout, error) {
	to, _, err := layoutOf(tree.NewTable(version))
	if err != nil {
		return 0, err
	}
	for path, leaf := range root.Leaves() {
		if version == nil || !slices.Equal(l.follow(path, to), path) {
			return 0, leaf.Position().Errorf("the file's settings depend on its version: use Migrate to change it")
		}
	}
	if known && (l == 1) != (to == 1) && len(pluginIDsIn(root)) > 0 {
		return 0, fmt.Errorf("%s: version %d names plugins differently: use Migrate", root.Position().File, to)
	}
	return to, nil
}

func pluginMentions(root *tree.Node) *tree.Node {
	return tree.NewTable(getAnyCase(root, "plugins"), tree.NewStrings(pluginIDsIn(root)).Named("ids"))
}

// withVersion returns root declaring l, at the top if it declared none.
func withVersion(root *tree.Node, l configLayout) *tree.Node {
	version, members := tree.NewInt(int64(l)).Named(asSpelt(root, "version")[0]), slices.Clone(root.Members())
	if i := root.Find(version.Key); i >= 0 {
		members[i] = version
		return root.WithChildren(members)
	}
	return root.WithChildren(slices.Insert(members, 0, version))
}

// decodeConfig is Decode for a tree in layout l.
func decodeConfig(root *tree.Node, l configLayout) (*Config, error) {
	view, err := l.modelView(root)
	if err != nil {
		return nil, err
	}
	return model.DecodeNew[Config](view)
}

// configChanges returns what change alters in a tree in layout l, and the result. Both are
// in modelLayout, so apply can take each change to a file of any version.
func configChanges(root *tree.Node, l configLayout, change func(*Config) error) ([]tree.Change, *tree.Node, error) {
	view, err := l.modelView(root)
	if err != nil {
		return nil, nil, err
	}
	updated, err := model.Update(view, change)
	return tree.Diff(view, updated), updated, err
}

// modelView returns the settings that l reads from root, arranged as Config is.
func (l configLayout) modelView(root *tree.Node) (*tree.Node, error) {
	if l == 3 {
		root = withBinDirs(root)
	}
	return l.rearrange(root, func(path []string, n *tree.Node) ([]string, *tree.Node) {
		setting := l.counterpart(path, modelLayout)
		if l <= 2 && slices.Equal(setting, binDirsSetting) && n.Is(tree.String) {
			n = n.AsList()
		}
		return setting, n
	})
}

// apply makes changes, whose paths are those of modelLayout, to a tree in layout l.
func (l configLayout) apply(root *tree.Node, changes []tree.Change) (*tree.Node, error) {
	edit := configEdit{l, root, root.Edit()}
	for _, c := range changes {
		if err := edit.change(c.Path, c.Old, c.New); err != nil {
			return nil, err
		}
	}
	want := withoutEmptied(root, edit.want.Done())
	if version := want.Get("version"); version != nil && root.Get("version") == nil {
		want = withVersion(want.Without("version"), l)
	}
	return want, nil
}

type configEdit struct {
	layout configLayout
	root   *tree.Node
	want   *tree.Builder
}

func (e configEdit) change(setting []string, old, value *tree.Node) error {
	path := asSpelt(e.root, e.layout.path(setting...)...)
	switch {
	case slices.Equal(setting, binDirsSetting):
		return e.changeBinDirs(path, value)
	case value == nil && tree.HasPrefix(setting, []string{"cri", "runtimes"}):
	case modelLayout.scatters(setting) && len(old.Members())+len(value.Members()) > 0:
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

var binDirsSetting = []string{"cri", "cni", "bin_dirs"}

// changeBinDirs writes the CNI folders as bin_dir where the version has nothing
// else, or where the file has chosen that.
func (e configEdit) changeBinDirs(path []string, dirs *tree.Node) error {
	single := asSpelt(e.root, e.layout.path("cri", "cni", "bin_dir")...)
	switch chosen := e.layout == 3 && e.root.Get(single...).Str() != ""; {
	case e.layout <= 2 && len(dirs.Items()) > 1:
		return fmt.Errorf("config version %d holds one CNI bin_dir, not %d", e.layout, len(dirs.Items()))
	case e.layout <= 2 || chosen && len(dirs.Items()) == 1:
		return e.want.Set(single, dirs.Get("0"))
	case chosen:
		e.want.Delete(single)
	}
	return e.want.Set(path, dirs)
}

// withBinDirs returns a version 3 tree with its bin_dir, if set, as bin_dirs.
func withBinDirs(root *tree.Node) *tree.Node {
	cni := asSpelt(root, configLayout(3).path("cri", "cni")...)
	single := asSpelt(root, append(cni, "bin_dir")...)
	dir := root.Get(single...)
	if !dir.Is(tree.String) {
		return root
	}
	root = root.Without(single...)
	if dir.Text != "" {
		// bin_dir was found there, so cni is a table.
		root, _ = root.With(asSpelt(root, append(cni, "bin_dirs")...), dir.AsList())
	}
	return root
}
