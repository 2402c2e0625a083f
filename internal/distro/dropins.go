package distro

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// ourFile names our drop-ins. It sorts after the others, whose names need not start with a number.
const ourFile = "zz-runtimeconfig"

// dropIns is a generated file that takes in a folder of drop-ins.
type dropIns struct {
	fsys   fs.FS
	folder string
	root   *document.Document
	// merged holds the drop-ins' CRI settings, if the distribution merges those itself.
	merged *document.Document
	// deep is set if a drop-in adds to a plugin's table, and does not replace it.
	deep bool
}

var sandboxImage = slices.Concat(criTable2, []string{"sandbox_image"})

// readDropIns returns nil if someone has taken the file over by removing its ManagedMark.
func (d *Distribution) readDropIns(fsys fs.FS, containerd release.Number) (Generator, error) {
	content, err := d.readGenerated(fsys)
	if err != nil {
		return nil, err
	}
	firstLine, _, _ := strings.Cut(string(content), "\n")
	if strings.TrimSuffix(firstLine, "\r") != d.ManagedMark {
		return nil, nil
	}
	g := &dropIns{fsys: fsys, folder: d.Input}
	if g.root, err = document.ParseLenient(d.ConfigPath, content, tree.TOML); err != nil {
		return nil, err
	}
	g.deep = mergesDeeply(g.root.Root(), containerd)
	if slices.Contains(g.root.Root().Get("imports").Strings(), d.Merged) {
		return g, g.merge(d.Merged)
	}
	return g, nil
}

// merge follows k0s with containerd 1: a drop-in that has CRI settings is laid over
// containerd's defaults and the pause image, and any other is imported.
func (g *dropIns) merge(name string) error {
	last, err := readDocument(g.fsys, name, tree.TOML)
	if err != nil {
		return err
	}
	settings := []tree.Change{
		{Path: []string{"version"}, New: tree.NewInt(2)},
		{Path: sandboxImage, New: last.Root().Get(sandboxImage...)},
		{Path: runtimeSetting(nil, "runtimes", "runc", "runtime_type"), New: tree.NewString("io.containerd.runc.v2")},
	}
	var imports []string
	files, _ := rootfs.Glob(g.fsys, g.folder+"/*.toml")
	for _, file := range files {
		doc, err := readDocument(g.fsys, file, tree.TOML)
		if err != nil {
			return err
		}
		if doc.Root().Get(criTable2...) == nil {
			imports = append(imports, file)
		} else {
			settings = append(settings, tree.Moved(nil, doc.Root())...)
		}
	}
	merged, err := withChanges(tree.NewTable(), settings)
	if err != nil {
		return err
	}
	root, err := g.root.Root().With([]string{"imports"}, tree.NewStrings(append(imports, name)))
	if err != nil {
		return err
	}
	if g.root, err = g.root.Become(root); err != nil {
		return err
	}
	g.merged, err = last.Become(merged)
	g.deep = true
	return err
}

func (g *dropIns) Render() map[string]*document.Document {
	files := map[string]*document.Document{g.root.Source().Name: g.root}
	if g.merged != nil {
		files[g.merged.Source().Name] = g.merged
	}
	return files
}

func (g *dropIns) Carry(r Request) ([]Write, error) {
	want := r.Want[g.root.Source().Name]
	changes := tree.Moved(g.root.Root(), want, []string{"imports"})
	if g.merged != nil {
		// The pause image is k0s's setting: once merged, ours could not be told from its own.
		changes = append(changes, tree.Moved(g.merged.Root(), r.Want[g.merged.Source().Name], sandboxImage)...)
	}
	for i, c := range changes {
		// Where a drop-in replaces a plugin's table, it must repeat the whole of it.
		inPlugin := len(c.Path) > 2 && c.Path[0] == "plugins"
		if inPlugin && !g.deep {
			changes[i] = tree.Change{Path: c.Path[:2], New: want.Get(c.Path[:2]...)}
		}
	}
	name := path.Join(g.folder, ourFile+".toml")
	if len(changes) == 0 && !rootfs.Exists(g.fsys, name) {
		return nil, nil
	}
	doc, err := readDocument(g.fsys, name, tree.TOML)
	if err != nil {
		return nil, err
	}
	version := []string{"version"}
	changes = slices.Insert(changes, 0, tree.Change{Path: version, New: want.Get(version...)})
	content, err := Transfer(doc, changes, nil)
	write := Write{Path: name, Content: content, Needs: r.Needs, Support: version, Supported: []string{"plugins"}}
	return []Write{write}, err
}

// importedFolder returns the last folder whose TOML files root imports, or "".
func importedFolder(root *tree.Node) string {
	for _, pattern := range slices.Backward(root.Get("imports").Strings()) {
		folder, ok := strings.CutSuffix(pattern, "/*.toml")
		if ok && path.IsAbs(folder) && !strings.Contains(folder, "*") {
			return folder
		}
	}
	return ""
}
