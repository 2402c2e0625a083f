package hosts

import (
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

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
