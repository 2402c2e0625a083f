package loading

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file follows what the daemon does to an old layout at each start, slips
// included. Migrate is the one that loses nothing.

// convertFile converts what is converted before the files are merged.
func (p *Prediction) convertFile(settings *tree.Node) *tree.Node {
	version, _ := settings.Get("version").Int()
	if p.Follows(schema.Containerd2) && version < 2 {
		settings = p.renamePlugins(settings, schema.FullPluginID)
	}
	if p.Follows(schema.ConvertsEachFile) && version < int64(p.Layout) {
		settings = p.convertServers(p.convertPlugins(settings))
	}
	return settings
}

// convertMerged converts what is converted afterwards, by the last version declared.
func (p *Prediction) convertMerged(config *tree.Node) *tree.Node {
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
	case p.Follows(schema.ConvertsEachFile):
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

func (p *Prediction) convertsMerged() bool {
	return p.Follows(schema.Containerd2) && !p.Follows(schema.ConvertsEachFile) && p.version != nil && !p.isNewerThan(2)
}

// usesShortNames reports whether plugins go by their last word, and by nothing else.
func (p *Prediction) usesShortNames() bool {
	return p.Follows(schema.Containerd1) && (p.version == nil || p.version.Text == "1")
}

func (p *Prediction) pluginWithShortName(name string) string {
	for id := range p.schema.Member("plugins", p.release).Names(p.release) {
		if schema.ShortPluginID(id) == name {
			return id
		}
	}
	return schema.Version1PluginID(name)
}

// unnamed surrounds a name that stands for no plugin, so that it matches none.
const unnamed = `"`

// renamePlugins renames plugins wherever they are named. The name "" stands for no plugin.
func (p *Prediction) renamePlugins(config *tree.Node, rename func(string) string) *tree.Node {
	for _, key := range schema.PluginLists {
		config = tree.Put(config, []string{key}, config.Get(key).Map(func(item *tree.Node) *tree.Node {
			renamed := *item
			renamed.Text = cmp.Or(rename(item.Text), unnamed+item.Text+unnamed)
			return &renamed
		}))
	}
	plugins := config.Get("plugins")
	return tree.Put(config, []string{"plugins"}, plugins.Map(func(table *tree.Node) *tree.Node {
		id := rename(table.Key)
		if rival := plugins.Get(id); rival != nil && rival != table && p.Follows(schema.Containerd2) {
			p.displaced = append(p.displaced, displacement{table, rival, byChance})
			return nil
		} else if id == "" {
			return nil
		}
		return table.Named(id)
	}))
}

// renamedPlugins lists those whose table moves whole in version 3.
var renamedPlugins = slices.DeleteFunc(slices.Clone(schema.Placements), func(row schema.Placement) bool {
	return len(row.V2) != 2 || len(row.V3) != 2 || row.V2[1] == row.V3[1] || row.V2[1] == schema.PluginCRI
})

func (p *Prediction) convertPlugins(config *tree.Node) *tree.Node {
	plugins := config.Get("plugins")
	return p.convertCRI(tree.Put(config, []string{"plugins"}, plugins.Map(func(table *tree.Node) *tree.Node {
		for _, row := range renamedPlugins {
			if row.V2[1] == table.Key && plugins.Get(row.V3[1]) == nil {
				return table.Named(row.V3[1])
			}
		}
		return table
	})))
}

// convertCRI shares the old CRI table out among three plugins.
func (p *Prediction) convertCRI(config *tree.Node) *tree.Node {
	plugins := config.Get("plugins")
	old := plugins.Get(schema.PluginCRI)
	if old == nil || !p.convertible(old) {
		return config
	}
	stream := p.schema.At([]string{"plugins", schema.PluginCRI}, p.release)
	images := p.convertImages(old, plugins.Get(schema.PluginCRIImages))
	runtime := p.convertRuntime(old, plugins.Get(schema.PluginCRIRuntime))
	old = old.Map(func(member *tree.Node) *tree.Node {
		if f := stream.Member(member.Key, p.release); f == nil || f.Name != member.Key {
			return nil
		}
		return member
	})

	others := slices.DeleteFunc(slices.Clone(plugins.Children), func(table *tree.Node) bool { return schema.IsCRIPlugin(table.Key) })
	return tree.Put(config, []string{"plugins"}, plugins.WithChildren(append(others, old, images.Named(schema.PluginCRIImages), runtime.Named(schema.PluginCRIRuntime))))
}

// convertible reports whether the values that the conversion takes on trust have their types.
func (p *Prediction) convertible(old *tree.Node) bool {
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
var leavesRuntimePlugin = slices.DeleteFunc(slices.Clone(schema.Placements), func(row schema.Placement) bool {
	return len(row.V2) < 3 || row.V2[1] != schema.PluginCRI || row.V3[1] == schema.PluginCRIRuntime
})

// convertImages lets the old table beat the new one.
func (p *Prediction) convertImages(old, images *tree.Node) *tree.Node {
	moved := old.WithChildren(nil)
	for _, row := range leavesRuntimePlugin {
		value, key := old.Get(row.V2[2:]...), row.V3[2:]
		if value == nil || row.V3[1] != schema.PluginCRIImages || row.V2[2] == "containerd" && old.Get("containerd", "runtimes") == nil {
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
func (p *Prediction) convertRuntime(old, runtime *tree.Node) *tree.Node {
	if runtime != nil && p.Follows(schema.ConversionOverwrites) {
		p.displaced, runtime = append(p.displaced, displacement{runtime, old, byOtherLayout}), nil
	}
	cni := p.fillIn(runtime.Get("cni"), old.Get("cni"))
	if dir := old.Get("cni", "bin_dir"); dir != nil && p.Follows(schema.ConvertsBinDir) {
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
		if slices.ContainsFunc(leavesRuntimePlugin, func(row schema.Placement) bool {
			return row.V2[len(row.V2)-1] == member.Key && row.V2[len(row.V2)-2] == table.Key
		}) {
			return nil
		}
		return member
	})

}

// fillIn adds to a table the members of old that it lacks.
func (p *Prediction) fillIn(table, old *tree.Node) *tree.Node {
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
func (p *Prediction) convertServers(settings *tree.Node) *tree.Node {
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
	if key := schema.Layout(3).Follow([]string{table, value.Key}, 4); key[0] != table {
		return key
	}
	return nil
}
