package containerd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file follows what the daemon does to an old layout at each start, slips
// included. Migrate is the one that loses nothing.

// convertFile converts what is converted before the files are merged.
func (p *prediction) convertFile(settings *tree.Node) *tree.Node {
	version, _ := settings.Get("version").Int()
	if containerd2.has(p.release) && version < 2 {
		settings = p.renamePlugins(settings, fullPluginID)
	}
	if convertsEachFile.has(p.release) && version < int64(p.layout) {
		settings = p.convertServers(p.convertPlugins(settings))
	}
	return settings
}

// convertMerged converts what is converted afterwards, by the last version declared.
func (p *prediction) convertMerged(config *tree.Node) *tree.Node {
	switch {
	case p.usesShortNames():
		return p.renamePlugins(config, func(name string) string {
			if strings.Contains(name, ".") {
				return ""
			}
			return p.pluginWithShortName(name)
		})
	case p.convertsMerged():
		return p.convertPlugins(config)
	case convertsEachFile.has(p.release):
		// Nothing reads what is still in the sockets' old tables.
		for _, table := range socketTables {
			config = tree.Put(config, []string{table}, config.Get(table).Map(func(value *tree.Node) *tree.Node {
				if table != "debug" || serverKey(table, value) != nil {
					return nil
				}
				return value
			}))
		}
	}
	return config
}

func (p *prediction) convertsMerged() bool {
	return containerd2.has(p.release) && !convertsEachFile.has(p.release) && p.version != nil && !p.isNewerThan(2)
}

// usesShortNames reports whether plugins go by their last word, and by nothing else.
func (p *prediction) usesShortNames() bool {
	return containerd1.has(p.release) && (p.version == nil || p.version.Text == "1")
}

func (p *prediction) pluginWithShortName(name string) string {
	for id := range p.schema.member("plugins", p.release).names(p.release) {
		if shortPluginID(id) == name {
			return id
		}
	}
	return version1PluginID(name)
}

// unnamed surrounds a name that stands for no plugin, so that it matches none.
const unnamed = `"`

// renamePlugins renames plugins wherever they are named. The name "" stands for no plugin.
func (p *prediction) renamePlugins(config *tree.Node, rename func(string) string) *tree.Node {
	for _, key := range pluginLists {
		config = tree.Put(config, []string{key}, config.Get(key).Map(func(item *tree.Node) *tree.Node {
			renamed := *item
			renamed.Text = cmp.Or(rename(item.Text), unnamed+item.Text+unnamed)
			return &renamed
		}))
	}
	plugins := config.Get("plugins")
	return tree.Put(config, []string{"plugins"}, plugins.Map(func(table *tree.Node) *tree.Node {
		id := rename(table.Key)
		if rival := plugins.Get(id); rival != nil && rival != table && containerd2.has(p.release) {
			p.displaced = append(p.displaced, displacement{table, rival, byChance})
			return nil
		} else if id == "" {
			return nil
		}
		return table.Named(id)
	}))
}

// renamedPlugins lists those whose table moves whole in version 3.
var renamedPlugins = slices.DeleteFunc(slices.Clone(placements), func(row placement) bool {
	return len(row.v2) != 2 || len(row.v3) != 2 || row.v2[1] == row.v3[1] || row.v2[1] == pluginCRI
})

func (p *prediction) convertPlugins(config *tree.Node) *tree.Node {
	plugins := config.Get("plugins")
	return p.convertCRI(tree.Put(config, []string{"plugins"}, plugins.Map(func(table *tree.Node) *tree.Node {
		for _, row := range renamedPlugins {
			if row.v2[1] == table.Key && plugins.Get(row.v3[1]) == nil {
				return table.Named(row.v3[1])
			}
		}
		return table
	})))
}

// convertCRI shares the old CRI table out among three plugins.
func (p *prediction) convertCRI(config *tree.Node) *tree.Node {
	plugins := config.Get("plugins")
	old := plugins.Get(pluginCRI)
	if old == nil || !p.convertible(old) {
		return config
	}
	stream := p.schema.at([]string{"plugins", pluginCRI}, p.release)
	images := p.convertImages(old, plugins.Get(pluginCRIImages))
	runtime := p.convertRuntime(old, plugins.Get(pluginCRIRuntime))
	old = old.Map(func(member *tree.Node) *tree.Node {
		if f := stream.member(member.Key, p.release); f == nil || f.name != member.Key {
			return nil
		}
		return member
	})

	others := slices.DeleteFunc(slices.Clone(plugins.Children), func(table *tree.Node) bool { return isCRIPlugin(table.Key) })
	return tree.Put(config, []string{"plugins"}, plugins.WithChildren(append(others, old, images.Named(pluginCRIImages), runtime.Named(pluginCRIRuntime))))
}

// convertible reports whether the values that the conversion takes on trust have their types.
func (p *prediction) convertible(old *tree.Node) bool {
	tables := append([]*tree.Node{old, old.Get("containerd"), old.Get("containerd", "runtimes")}, old.Get("containerd", "runtimes").Members()...)
	for _, n := range tables {
		if n != nil && !n.Is(tree.Table) {
			p.failType(n, tree.Table, nil)
			return false
		}
	}
	if dir := old.Get("cni", "bin_dir"); dir != nil && !dir.Is(tree.String) {
		p.failType(dir, tree.String, nil)
		return false
	}
	return true
}

// leavesRuntimePlugin lists the settings of the old table that do not go to the runtime plugin.
var leavesRuntimePlugin = slices.DeleteFunc(slices.Clone(placements), func(row placement) bool {
	return len(row.v2) < 3 || row.v2[1] != pluginCRI || row.v3[1] == pluginCRIRuntime
})

// convertImages lets the old table beat the new one.
func (p *prediction) convertImages(old, images *tree.Node) *tree.Node {
	moved := old.WithChildren(nil)
	for _, row := range leavesRuntimePlugin {
		value, key := old.Get(row.v2[2:]...), row.v3[2:]
		if value == nil || row.v3[1] != pluginCRIImages || row.v2[2] == "containerd" && old.Get("containerd", "runtimes") == nil {
			continue
		}
		if rival := images.Get(key...); rival != nil {
			p.displaced = append(p.displaced, displacement{rival, value, byOtherLayout})
			images = tree.Put(images, key, nil)
		}
		moved.Append(tree.Put(nil, key[1:], value).Named(key[0]))
	}
	if images == nil {
		return moved
	}
	return tree.DeepMerge(moved, images)
}

// convertRuntime lets the new table beat the old one, key by key in the top two levels.
func (p *prediction) convertRuntime(old, runtime *tree.Node) *tree.Node {
	if runtime != nil && conversionOverwrites.has(p.release) {
		p.displaced, runtime = append(p.displaced, displacement{runtime, old, byOtherLayout}), nil
	}
	cni := p.fillIn(runtime.Get("cni"), old.Get("cni"))
	if dir := old.Get("cni", "bin_dir"); dir != nil && convertsBinDir.has(p.release) {
		dirs := dir.WithChildren([]*tree.Node{tree.NewString(dir.Text)})
		dirs.Kind, dirs.Text = tree.Array, ""
		p.displaced = append(p.displaced, displacement{cni.Get("bin_dirs"), dir, byOtherLayout})
		cni = tree.Put(tree.Put(cni, []string{"bin_dir"}, runtime.Get("cni", "bin_dir")), []string{"bin_dirs"}, dirs)
	}
	containerd := p.fillIn(runtime.Get("containerd"), withoutLeavers(old.Get("containerd")))
	if old.Get("containerd") != nil {
		containerd = tree.Put(containerd, []string{"runtimes"}, containerd.Get("runtimes").Map(func(r *tree.Node) *tree.Node {
			if mode := r.Get("sandbox_mode"); mode != nil && r.Get("sandboxer") == nil {
				return r.Map(func(member *tree.Node) *tree.Node {
					if member == mode {
						return mode.Named("sandboxer")
					}
					return member
				})

			}
			return r
		}))
	}
	return tree.Put(tree.Put(p.fillIn(runtime, withoutLeavers(old)), []string{"cni"}, cni), []string{"containerd"}, containerd)
}

func withoutLeavers(table *tree.Node) *tree.Node {
	return table.Map(func(member *tree.Node) *tree.Node {
		if slices.ContainsFunc(leavesRuntimePlugin, func(row placement) bool {
			return row.v2[len(row.v2)-1] == member.Key && row.v2[len(row.v2)-2] == table.Key
		}) {
			return nil
		}
		return member
	})

}

// fillIn adds to a table the members of old that it lacks.
func (p *prediction) fillIn(table, old *tree.Node) *tree.Node {
	switch {
	case !old.Is(tree.Table):
		return table
	case !table.Is(tree.Table):
		return old
	}
	return tree.MergeMembers([]*tree.Node{table, old}, func(values []*tree.Node) *tree.Node {
		if key := values[0].Key; len(values) > 1 && key != "cni" && key != "containerd" {
			p.displaced = append(p.displaced, displacement{values[1], values[0], byOtherLayout})
		}
		return values[0]
	})
}

// convertServers moves the top-level sockets to the plugins of version 4 that have no table yet.
func (p *prediction) convertServers(settings *tree.Node) *tree.Node {
	converted := settings.Edit()
	for _, table := range socketTables {
		for _, value := range settings.Get(table).Members() {
			if value.IsZero() {
				continue
			}
			if key := serverKey(table, value); key != nil && settings.Get(key[:2]...) == nil {
				_ = converted.Set(key, value) // Nothing is in the way.
			}
		}
	}
	return converted.Done()
}

var socketTables = []string{"grpc", "ttrpc", "debug", "metrics"}

// serverKey returns where version 4 keeps a value of a top-level table, or nil if it stays.
func serverKey(table string, value *tree.Node) []string {
	if key := configLayout(3).follow([]string{table, value.Key}, 4); key[0] != table {
		return key
	}
	return nil
}
