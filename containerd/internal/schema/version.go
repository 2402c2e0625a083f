package schema

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// ChangesVersion reports whether a change is to a file's config version.
func ChangesVersion(c tree.Change) bool { return keysAgree([]string{"version"}, c.Path) }

// Relabel returns the layout of a file in layout l that is given another version,
// unless that would change what its settings mean.
func Relabel(root *tree.Node, l Layout, known bool, version *tree.Node) (Layout, error) {
	to, _, err := LayoutOf(tree.NewTable(version))
	if err != nil {
		return 0, err
	}
	for path, leaf := range root.Leaves() {
		if version == nil || !slices.Equal(l.Follow(path, to), path) {
			return 0, leaf.Position().Errorf("the file's settings depend on its version: use Migrate to change it")
		}
	}
	if known && (l == 1) != (to == 1) && len(PluginIDsIn(root)) > 0 {
		return 0, fmt.Errorf("%s: version %d names plugins differently: use Migrate", root.Position().File, to)
	}
	return to, nil
}

// WithVersion returns root declaring l, at the top if it declared none.
func WithVersion(root *tree.Node, l Layout) *tree.Node {
	version, members := tree.NewInt(int64(l)).Named(AsSpelt(root, "version")[0]), slices.Clone(root.Members())
	if i := root.Find(version.Key); i >= 0 {
		members[i] = version
		return root.WithChildren(members)
	}
	return root.WithChildren(slices.Insert(members, 0, version))
}
