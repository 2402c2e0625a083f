package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// ChangesVersion reports whether a change is to a file's config version.
func ChangesVersion(c tree.Change) bool { return keysAgree([]string{"version"}, c.Path) }

// Relabel returns the layout of a file that is given another version, or an error
// if that would change what its settings mean.
func Relabel(root, version *tree.Node) (Layout, error) {
	from, known, fileErr := LayoutOf(root)
	to, _, versionErr := LayoutOf(tree.NewTable(version))
	if err := cmp.Or(fileErr, versionErr); err != nil {
		return 0, err
	}
	for path, leaf := range root.Leaves() {
		if version == nil || !slices.Equal(from.Follow(path, to), path) {
			return 0, leaf.Position().Errorf("the file's settings depend on its version: use Migrate to change it")
		}
	}
	renamesPlugins := (from == 1) != (to == 1)
	if known && renamesPlugins && len(PluginIDsIn(root)) > 0 {
		return 0, fmt.Errorf("%s: version %d names plugins differently: use Migrate", root.Position().File, to)
	}
	return to, nil
}

// WithVersion returns root declaring l, at the top if it declared none.
func WithVersion(root *tree.Node, l Layout) *tree.Node {
	path := AsSpelt(root, "version")
	version := tree.NewInt(int64(l)).Named(path[0])
	if root.Has(path...) {
		return tree.Put(root, path, version)
	}
	return root.WithChildren(append([]*tree.Node{version}, root.Members()...))
}

// LayoutOf returns the version that a file declares, or else the one that its
// tables belong to. known is false if nothing tells; the layout is then 2, which
// every release reads.
func LayoutOf(root *tree.Node) (l Layout, known bool, err error) {
	declared := GetAnyCase(root, "version")
	version, isInteger := declared.Int()
	switch {
	case declared != nil && !isInteger:
		return 0, false, declared.Position().Errorf("version is %s, not an integer", declared.Kind)
	case version < 0 || version > int64(NewestLayout):
		return 0, false, declared.Position().
			Errorf("version %d is not a config version from 1 to %d", version, NewestLayout)
	case version > 0:
		return Layout(version), true, nil
	}
	var signs []Layout
	plugins := GetAnyCase(root, "plugins")
	for _, id := range PluginIDsIn(root) {
		if sign := layoutOfPlugin(id, plugins.Get(id)); sign != 0 {
			signs = append(signs, sign)
		}
	}
	if signs == nil {
		return 2, false, nil
	}
	// containerd converts upwards from the oldest layout, but version 4 has the CRI tables of 3.
	if oldest := slices.Min(signs); oldest < 3 {
		return oldest, true, nil
	}
	return slices.Max(signs), true, nil
}

// layoutOfPlugin returns the version that a plugin's table points to, or 0.
func layoutOfPlugin(id string, table *tree.Node) Layout {
	path := []string{"plugins", id}
	switch {
	case IsShortPluginID(id):
		return 1
	case id == PluginCRI:
		if slices.ContainsFunc(table.Members(), IsOldCRISetting) {
			return 2
		}
	case strings.HasPrefix(id, "io.containerd.server.v1."):
		return 4
	case !slices.Equal(Layout(3).Follow(path, 2), path):
		return 3
	case !slices.Equal(Layout(2).Follow(path, 3), path):
		return 2
	}
	return 0
}

// IsOldCRISetting reports whether a member of [PluginCRI]'s table belongs there only up
// to version 2. The stream server's settings are in that table in every version.
func IsOldCRISetting(member *tree.Node) bool {
	return Layout(3).Counterpart([]string{"plugins", PluginCRI, member.Key}, 2) == nil
}

// LayoutAt returns the oldest layout that a path of a file can belong to.
func LayoutAt(path []string) Layout {
	if len(path) < 2 || path[0] != "plugins" {
		return 2
	}
	return cmp.Or(layoutOfPlugin(path[1], nil), 2)
}
