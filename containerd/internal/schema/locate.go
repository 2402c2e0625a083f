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
		if stray := strayPlugin(path[1:]); stray != nil {
			return nil, stray
		}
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

// strayPlugin finds a plugin's name that no third party's can be: a short one, which does not tell the
// plugin's type, and a built-in one with its quotes in the wrong place. The path starts at that name.
func strayPlugin(path []string) *engine.Stray {
	known := PluginKeys(NewestLayout)
	if known.Member(Version1PluginID(path[0]), AnyRelease) != nil {
		return nil
	}
	for id := range known.Names(AnyRelease) {
		if rest, found := strings.CutPrefix(strings.Join(path, ".")+".", id+"."); found {
			below := strings.FieldsFunc(rest, func(r rune) bool { return r == '.' })
			return &engine.Stray{Depth: 1, Meant: append([]string{"plugins", id}, below...)}
		}
	}
	if IsShortPluginID(path[0]) {
		return engine.StrayAt(1, FullPluginID(path[0]), known.Names(AnyRelease))
	}
	return nil
}

// Scattered returns the keys of the table at a path of a file, if [ModelLayout] does not keep them
// together and by themselves.
func Scattered(path []string) []string {
	switch {
	case !strings.EqualFold(path[0], "plugins"):
		return nil
	case len(path) == 1:
		return []string{PluginCRI, PluginCRIRuntime, PluginCRIImages, PluginNRI}
	}
	path = slices.Concat([]string{"plugins", Version1PluginID(path[1])}, path[2:])
	layout := LayoutAt(path)
	setting, table := layout.Follow(path, ModelLayout), Keys(layout).At(path, AnyRelease)
	isMixed := layout.Scatters(path) || ModelLayout.Scatters(setting)
	if !isMixed || !table.IsGroup() || IsInRuntimes(setting) {
		return nil
	}
	return slices.Compact(table.allNames())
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
