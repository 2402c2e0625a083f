package distro

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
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

func (g *dropIns) carry(r Request) ([]Write, error) {
	want := r.Want[g.root.Source().Name]
	changes := tree.Moved(g.root.Root(), want, []string{"imports"})
	if g.merged != nil {
		// The pause image is k0s's setting: once merged, ours could not be told from its own.
		merged := g.merged.Root()
		changes = append(changes, tree.Moved(merged, r.Want[g.merged.Source().Name], pauseImageSetting(merged))...)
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

// withImports returns root with the settings of the files in the folder that it imports.
func withImports(fsys fs.FS, root *tree.Node) *tree.Node {
	folder := importedFolder(root)
	if folder == "" {
		return root
	}
	files, _ := rootfs.Glob(fsys, folder+"/*.toml")
	for _, file := range files {
		if doc, err := readDocument(fsys, file, tree.TOML); err == nil {
			root = tree.DeepMerge(root, doc.Root())
		}
	}
	return root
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
