package loading

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// This file follows what the daemon does to an old layout at each start, its mistakes
// included. Package migration does the same job and loses nothing.

// convertFile converts what is converted before the files are merged.
func (p *Prediction) convertFile(settings *tree.Node) *tree.Node {
	version := settings.Get("version")
	if p.Follows(schema.Containerd2) && integer(version) < 2 {
		settings = p.renamePlugins(settings, schema.FullPluginID)
	}
	if p.convertsFileOf(version) {
		settings = convertServers(p.convertPlugins(settings))
	}
	return settings
}

// convertMerged converts what is converted afterwards, by the last version declared.
func (p *Prediction) convertMerged(config *tree.Node) *tree.Node {
	switch {
	case p.usesShortNames():
		return p.renamePlugins(config, p.pluginWithShortName)
	case p.convertsMerged():
		return p.convertPlugins(config)
	case p.Follows(schema.ConvertsEachFile):
		// Nothing reads what is still in the sockets' old tables, except debug's log settings.
		for _, table := range schema.SocketTables {
			isUnread := func(value *tree.Node) bool { return table != "debug" || serverKey(table, value) != nil }
			config = with(config, table, without(config.Get(table), isUnread))
		}
	}
	return config
}

// convertsFileOf reports whether the release converts a file of this version on its own.
func (p *Prediction) convertsFileOf(version *tree.Node) bool {
	return p.Follows(schema.ConvertsEachFile) && integer(version) < int64(p.Layout)
}

// convertsMerged reports whether the release converts the files once they are merged.
func (p *Prediction) convertsMerged() bool {
	declaresOldVersion := p.version != nil && !p.isNewerThan(2)
	return declaresOldVersion && p.Follows(schema.Containerd2) && !p.Follows(schema.ConvertsEachFile)
}

// usesShortNames reports whether plugins go by their last word, and by nothing else.
func (p *Prediction) usesShortNames() bool {
	return p.Follows(schema.Containerd1) && (p.version == nil || p.version.Text == "1")
}

// pluginWithShortName returns the plugin that containerd 1 takes a name for, or "" for a full name.
func (p *Prediction) pluginWithShortName(name string) string {
	if !schema.IsShortPluginID(name) {
		return ""
	}
	for id := range p.knownPlugins().Names(p.release) {
		if schema.ShortPluginID(id) == name {
			return id
		}
	}
	return schema.Version1PluginID(name)
}

// noPluginMark surrounds a listed name that stands for no plugin, so that it matches none.
const noPluginMark = `"`

// renamePlugins renames plugins wherever they are named. The name "" stands for no plugin.
func (p *Prediction) renamePlugins(config *tree.Node, rename func(string) string) *tree.Node {
	for _, key := range schema.PluginLists {
		config = with(config, key, config.Get(key).Map(func(item *tree.Node) *tree.Node {
			renamed := *item
			renamed.Text = cmp.Or(rename(item.Text), noPluginMark+item.Text+noPluginMark)
			return &renamed
		}))
	}
	plugins := config.Get("plugins")
	return with(config, "plugins", plugins.Map(func(table *tree.Node) *tree.Node {
		id := rename(table.Key)
		if rival := plugins.Get(id); rival != nil && rival != table && p.Follows(schema.Containerd2) {
			p.displace(table, rival, byChance)
			return nil
		}
		if id == "" {
			return nil
		}
		return table.Named(id)
	}))
}

// convertPlugins takes the plugins' tables from version 2 to version 3.
func (p *Prediction) convertPlugins(config *tree.Node) *tree.Node {
	plugins := p.withoutShimManager(config.Get("plugins"))
	return with(config, "plugins", p.convertCRI(plugins.Map(func(table *tree.Node) *tree.Node {
		if id, isRenamed := schema.RenamedPlugins[table.Key]; isRenamed && plugins.Get(id) == nil {
			return table.Named(id)
		}
		return table
	})))
}

// withoutShimManager drops the shim manager's table where the conversion makes a new one of the task runtime's.
func (p *Prediction) withoutShimManager(plugins *tree.Node) *tree.Node {
	task, manager := plugins.Get(schema.PluginTaskRuntime), plugins.Get(schema.PluginShimManager)
	if task == nil || manager == nil {
		return plugins
	}
	p.displace(manager, task, byOtherLayout)
	return with(plugins, schema.PluginShimManager, nil)
}

// convertCRI shares the old CRI table out among three plugins.
func (p *Prediction) convertCRI(plugins *tree.Node) *tree.Node {
	old := plugins.Get(schema.PluginCRI)
	if old == nil || !p.checkConvertible(old) {
		return plugins
	}
	images := p.convertImages(old, plugins.Get(schema.PluginCRIImages)).Named(schema.PluginCRIImages)
	runtime := p.convertRuntime(old, plugins.Get(schema.PluginCRIRuntime)).Named(schema.PluginCRIRuntime)
	streamKeys := p.knownPlugins().Member(schema.PluginCRI, p.release)
	stream := without(old, func(member *tree.Node) bool {
		f := streamKeys.Member(member.Key, p.release)
		return f == nil || f.Name != member.Key
	})
	others := without(plugins, func(table *tree.Node) bool { return schema.IsCRIPlugin(table.Key) })
	return plugins.WithChildren(append(slices.Clip(others.Children), stream, images, runtime))
}

// checkConvertible reports whether the values that the conversion takes on trust have their types.
func (p *Prediction) checkConvertible(old *tree.Node) bool {
	runtimes := old.Get("containerd", "runtimes")
	for _, n := range append([]*tree.Node{old, old.Get("containerd"), runtimes}, runtimes.Members()...) {
		if n != nil && !n.Is(tree.Table) {
			p.failType(n, tree.Table, nil)
			return false
		}
	}
	if dir := old.Get("cni", "bin_dir"); dir != nil && !dir.Is(tree.String) && p.Follows(schema.ConvertsBinDir) {
		p.failType(dir, tree.String, nil)
		return false
	}
	return true
}

// convertImages lets the old table beat the new one.
func (p *Prediction) convertImages(old, images *tree.Node) *tree.Node {
	moved := old.WithChildren(nil)
	for _, move := range schema.MovesFromCRI {
		value := old.Get(move.From...)
		// The daemon looks into the containerd table only if that has runtimes.
		isOverlooked := move.From[0] == "containerd" && old.Get("containerd", "runtimes") == nil
		if value == nil || move.Plugin != schema.PluginCRIImages || isOverlooked {
			continue
		}
		if rival := images.Get(move.To...); rival != nil {
			p.displace(rival, value, byOtherLayout)
			images = tree.Put(images, move.To, nil)
		}
		moved.Append(tree.Put(nil, move.To[1:], value).Named(move.To[0]))
	}
	if images == nil {
		return moved
	}
	return tree.DeepMerge(moved, images)
}

// convertRuntime lets the new table beat the old one, key by key in the top two levels.
func (p *Prediction) convertRuntime(old, runtime *tree.Node) *tree.Node {
	if runtime != nil && p.Follows(schema.ConversionOverwrites) {
		p.displace(runtime, old, byOtherLayout)
		runtime = nil
	}
	cni := p.convertCNI(old.Get("cni"), runtime.Get("cni"))
	containerd := p.fillIn(runtime.Get("containerd"), withoutMoved(old.Get("containerd"), "containerd"))
	if old.Get("containerd") != nil {
		containerd = with(containerd, "runtimes", containerd.Get("runtimes").Map(withSandboxer))
	}
	return with(with(p.fillIn(runtime, withoutMoved(old)), "cni", cni), "containerd", containerd)
}

func (p *Prediction) convertCNI(old, current *tree.Node) *tree.Node {
	if old != nil && current != nil && !p.Follows(schema.MergesCNITables) {
		p.displace(old, current, byOtherLayout)
		return current
	}
	cni := p.fillIn(current, old)
	if dir := old.Get("bin_dir"); dir != nil && p.Follows(schema.ConvertsBinDir) {
		p.displace(cni.Get("bin_dirs"), dir, byOtherLayout)
		cni = with(cni, "bin_dir", current.Get("bin_dir"))
		cni = with(cni, "bin_dirs", dir.AsList())
	}
	return cni
}

// withoutMoved returns the table at a path in the old CRI table, less what goes to other plugins.
func withoutMoved(table *tree.Node, path ...string) *tree.Node {
	moved := make([]string, 0, usualDepth)
	for _, move := range schema.MovesFromCRI {
		if len(move.From) == len(path)+1 && tree.HasPrefix(move.From, path) {
			moved = append(moved, move.From[len(path)])
		}
	}
	return without(table, func(member *tree.Node) bool { return slices.Contains(moved, member.Key) })
}

// withSandboxer gives a runtime's sandbox_mode its new name, unless that is taken.
func withSandboxer(runtime *tree.Node) *tree.Node {
	return runtime.Map(func(member *tree.Node) *tree.Node {
		if member.Key == "sandbox_mode" && runtime.Get("sandboxer") == nil {
			return member.Named("sandboxer")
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
		isFilledApart := values[0].Key == "cni" || values[0].Key == "containerd"
		if len(values) > 1 && !isFilledApart {
			p.displace(values[1], values[0], byOtherLayout)
		}
		return values[0]
	})
}

// convertServers moves the top-level sockets to the plugins of version 4 that have no table yet.
func convertServers(settings *tree.Node) *tree.Node {
	converted := settings
	for _, table := range schema.SocketTables {
		for _, value := range settings.Get(table).Members() {
			if value.IsZero() {
				continue
			}
			if key := serverKey(table, value); key != nil && settings.Get(key[:2]...) == nil {
				converted = tree.Put(converted, key, value)
			}
		}
	}
	return converted
}

// serverKey returns where version 4 keeps a value of a top-level table, or nil if it stays.
func serverKey(table string, value *tree.Node) []string {
	if key := schema.Layout(3).Follow([]string{table, value.Key}, 4); key[0] != table {
		return key
	}
	return nil
}
