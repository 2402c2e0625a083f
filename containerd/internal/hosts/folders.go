package hosts

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const (
	fileName = "hosts.toml"
	// fallbackRegistry is the folder for every registry that has none of its own.
	fallbackRegistry = "_default"
)

// foldersOf returns the folder that is or would be a registry's own, and the one
// that containerd now reads for it, if any.
func foldersOf(node fs.FS, roots []string, registry string) (own, inForce string) {
	names := []string{registry, fallbackRegistry}
	// containerd first tries "registry.example:5000" as "registry.example_5000_".
	if i := strings.LastIndexByte(registry, ':'); i > 0 {
		names = slices.Insert(names, 0, registry[:i]+"_"+registry[i+1:]+"_")
	}
	for _, root := range roots {
		for _, name := range names {
			dir := path.Join("/", root, name)
			entries, err := rootfs.ReadDir(node, dir)
			switch {
			case rootfs.IsMissing(err):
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
	return names
}
