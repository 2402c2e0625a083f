package hosts

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/certsd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	fileName         = certsd.FileName
	fallbackRegistry = certsd.Fallback
)

// foldersOf returns the folder that is or would be a registry's own, and the one
// that containerd now reads for it, if any.
func foldersOf(node fs.FS, roots []string, registry string) (own, inForce string) {
	for _, root := range roots {
		for _, name := range certsd.FolderNames(registry) {
			dir := path.Join("/", root, name)
			entries, err := rootfs.ReadDir(node, dir)
			switch {
			case rootfs.IsMissing(err), rootfs.IsUnseen(err) && root != roots[0]:
				continue
			case name == fallbackRegistry:
				own = cmp.Or(own, path.Join("/", root, registry))
			default:
				own = cmp.Or(own, dir)
			}
			// An empty folder is what taking back this edit leaves in a draft.
			if len(entries) > 0 {
				return own, dir
			}
		}
	}
	return cmp.Or(own, path.Join("/", roots[0], registry)), ""
}

// filesIn returns the files that match a pattern in the registries' folders.
func filesIn(l *engine.Launch, roots []string, pattern string) (names []string) {
	for _, root := range roots {
		found, _ := rootfs.Glob(l.Node, path.Join(l.Absolute(root), "*", pattern))
		names = append(names, found...)
	}
	state := rootfs.StateFolder(l.Node) + "/"
	return slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, state) })
}

// unseenAmong returns the roots that are not mounted.
func unseenAmong(l *engine.Launch, roots []string) []string {
	return slices.DeleteFunc(slices.Clone(roots), func(root string) bool {
		return !rootfs.HidesMatches(l.Node, l.Absolute(root)+"/*")
	})
}

// settingsIn returns what containerd takes from a folder, as the tree of a hosts.toml
// that means the same in any other folder.
func settingsIn(node fs.FS, dir string) (*tree.Node, error) {
	name := path.Join(dir, fileName)
	src, err := rootfs.ReadFile(node, name)
	if err != nil && !rootfs.IsMissing(err) {
		return nil, err
	}
	if len(src) == 0 {
		return certificatesIn(node, dir)
	}
	doc, err := document.ParseLenient(name, src, tree.TOML)
	if err != nil {
		return nil, err
	}
	withAbsoluteFiles := func(host *tree.Node) *tree.Node {
		return host.Map(func(setting *tree.Node) *tree.Node {
			if setting.Key == "ca" || setting.Key == "client" {
				return absolute(setting, dir)
			}
			return setting
		})
	}
	server := withAbsoluteFiles(doc.Root())
	return tree.Put(server, []string{"host"}, server.Get("host").Map(withAbsoluteFiles)), nil
}

// absolute starts each relative path in a value at dir.
func absolute(n *tree.Node, dir string) *tree.Node {
	if n.Str() == "" || path.IsAbs(n.Text) {
		return n.Map(func(item *tree.Node) *tree.Node { return absolute(item, dir) })
	}
	return tree.NewString(path.Join(dir, n.Text)).Named(n.Key)
}

// certificatesIn takes the files of a folder in Docker's layout, which containerd
// reads only while there is no hosts.toml.
func certificatesIn(node fs.FS, dir string) (*tree.Node, error) {
	entries, err := rootfs.ReadDir(node, dir)
	found := map[string][]*tree.Node{}
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
		case path.Ext(file) == ".crt":
			found["ca"] = append(found["ca"], tree.NewString(file))
		case path.Ext(file) == ".cert":
			pair := tree.NewString(file)
			if key := strings.TrimSuffix(file, ".cert") + ".key"; rootfs.Exists(node, key) {
				pair = tree.NewStrings([]string{file, key})
			}
			found["client"] = append(found["client"], pair)
		}
	}
	settings := tree.NewTable()
	for key, files := range found {
		settings.Append(tree.NewArray(files...).Named(key))
	}
	return settings, err
}
