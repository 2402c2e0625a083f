package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
)

// Locate returns where [ModelLayout] keeps what a file of any version has at path. The table of an
// unknown plugin, and the options of a runtime, may have any keys.
func Locate(path []string) (setting []string, stray *engine.Stray) {
	path = slices.Clone(path)
	if path[0] = strings.ToLower(path[0]); path[0] == "plugins" && len(path) > 1 {
		path[1] = Version1PluginID(path[1])
	}
	layout := LayoutAt(path)
	proper, stray := properSpelling(path, layout)
	// containerd 2 takes a runtime's new keys from the old table too.
	if setting := layout.Follow(path, ModelLayout); stray != nil && layout == 2 && IsInRuntimes(setting) {
		if converted, newStray := properSpelling(layout.Follow(path, 3), 3); newStray == nil {
			proper, layout, stray = converted, 3, nil
		}
	}
	if stray != nil {
		return nil, stray
	}
	return layout.Follow(proper, ModelLayout), nil
}

func properSpelling(path []string, layout Layout) (proper []string, stray *engine.Stray) {
	table := Keys(layout)
	for depth, key := range path {
		member := table.Member(key, AnyRelease)
		switch {
		case !table.IsGroup():
		case member != nil:
			key = member.Name
		case table.takesUnlisted(key):
		default:
			return nil, table.strayAt(depth, key)
		}
		proper, table = append(proper, key), member
	}
	return proper, nil
}

// strayAt looks for a key that a table lacks among its own names, and then in the CRI plugins' tables.
func (f *Field) strayAt(depth int, key string) *engine.Stray {
	stray := engine.StrayAt(depth, key, slices.Values(f.allNames()))
	for _, plugin := range slices.Concat(PluginKeys(3).Members, PluginKeys(2).Members) {
		if below := plugin.Find(key, AnyRelease); below != nil && IsCRIPlugin(plugin.Name) && len(stray.Meant) == 0 {
			stray.Meant = append([]string{"plugins", plugin.Name}, below...)
		}
	}
	return stray
}

// takesUnlisted reports whether some release reads a key of this table that keys.go does not list.
func (f *Field) takesUnlisted(key string) bool {
	switch {
	case f.Name == "plugins":
		return suggest.Closest(key, slices.Values(f.allNames())) == ""
	case strings.HasPrefix(f.Name, pluginPrefix):
		return slices.Contains(f.allNames(), key)
	}
	return f.Open
}

const pluginPrefix = "io.containerd."

func (f *Field) allNames() []string {
	if f.Name == "plugins" {
		f = PluginKeys(NewestLayout)
	}
	return slices.Collect(f.Names(AnyRelease))
}
