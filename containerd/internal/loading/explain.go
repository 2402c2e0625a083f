package loading

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// declaration is a value in a file, or a table that no key of this release matches.
type declaration struct {
	// order is the file's place among the layers.
	order int
	// nodes lead from the top of the file to the value, and path is their keys in their proper spelling.
	nodes []*tree.Node
	path  []string
	// key is where the release keeps the setting, or nil.
	key []string
	// table describes what the value is in, and field the value itself.
	table, field *schema.Field
	inEffect     bool
}

func (d declaration) node() *tree.Node { return d.nodes[len(d.nodes)-1] }

// isUnknown reports whether the release has no such key.
func (d declaration) isUnknown() bool { return d.field == nil && d.table.IsGroup() && !d.table.Open }

// isStructural reports whether the value says which files and plugins are read, and how.
func (d declaration) isStructural() bool {
	return d.path[0] == "version" || slices.Contains(structuralLists, d.path[0])
}

func (d declaration) hasWrongType() bool {
	return d.field != nil && d.field.Kind != tree.Absent && d.field.Kind != d.node().Kind
}

// hasUnquotedPlugin reports whether the value is under a header such as [plugins.io.containerd.grpc.v1.cri].
func (d declaration) hasUnquotedPlugin() bool {
	return tree.HasPrefix(d.path, []string{"plugins", "io"})
}

// declarations lists what the files declare, in order.
func (p *Prediction) declarations() (all []declaration) {
	inEffect := map[tree.Place]bool{}
	for _, leaf := range p.config.Leaves() {
		inEffect[leaf.Place()] = true
	}
	var visit func(d declaration)
	visit = func(parent declaration) {
		for _, member := range parent.node().Members() {
			d := p.declare(parent, member)
			if member.Is(tree.Table) && !d.isUnknown() {
				visit(d)
				continue
			}
			d.key = schema.LayoutAt(d.path).Follow(d.path, p.Layout)
			d.inEffect = inEffect[member.Place()]
			if d.key != nil && member.Key == "bin_dir" && !p.Follows(schema.ConvertsBinDir) {
				d.key[len(d.key)-1] = member.Key
			}
			all = append(all, d)
		}
	}
	for i, l := range p.layers {
		all = slices.Grow(all, l.root.LeafCount())
		visit(declaration{order: i, nodes: []*tree.Node{l.root}, field: schema.FileKeys})
	}
	return all
}

func (p *Prediction) declare(parent declaration, member *tree.Node) declaration {
	d := declaration{order: parent.order, nodes: append(slices.Clip(parent.nodes), member), table: parent.field}
	number := p.release
	if schema.LayoutAt(parent.path) > p.Layout {
		// The whole table is another release's, and so are its keys.
		number = schema.NewestRelease
	}
	name := member.Key
	d.field = d.table.Member(name, number)
	if d.field != nil && d.table.IsGroup() {
		name = d.field.Name
	}
	d.path = append(slices.Clip(parent.path), name)
	if len(d.path) == 2 && d.path[0] == "plugins" {
		d.field = schema.PluginKeys(schema.LayoutAt(d.path)).Member(schema.Version1PluginID(name), schema.AnyRelease)
	}
	return d
}

// Describe implements [engine.Prediction].
func (p *Prediction) Describe() (*runtimeconfig.Effective, []engine.Finding) {
	declared := p.declarations()
	loaded := &runtimeconfig.Effective{
		Default:  p.Get(schema.DefaultRuntimeSetting).Str(),
		Runtimes: map[string]runtimeconfig.LoadedRuntime{},
		Socket:   p.Absolute(cmp.Or(p.Get(schema.SocketSetting).Str(), schema.DefaultSocket)),
		Settings: p.explainSettings(declared),
		CDI: runtimeconfig.CDI{
			Supported: p.Follows(schema.HasCDI),
			Enabled:   p.Follows(schema.CDIAlwaysOn) || p.Get(schema.EnableCDISetting).True(),
			SpecDirs:  p.Get(schema.SpecDirsSetting).Strings(),
		},
		NRI: runtimeconfig.NRI{
			Supported: p.Follows(schema.HasNRI),
			Enabled:   p.servesNRI(),
		},
		PauseImage: secret.Text(p.Get(schema.PauseImageSetting).Str()),
	}
	if systemd, known := p.usesSystemd(p.defaultRuntime()); known {
		loaded.CgroupDriver = engine.CgroupDriver(systemd)
	}
	for _, runtime := range p.runtimes().Members() {
		loaded.Runtimes[runtime.Key] = runtimeconfig.LoadedRuntime{
			Type:          schema.ShimOf(runtime),
			Binary:        runtime.Get("options", "BinaryName").Str(),
			SystemdCgroup: runtime.Get("options", "SystemdCgroup").True(),
			Position:      runtimeconfig.Position(runtime.Position()),
		}
	}
	networks, faults := p.networks()
	loaded.Networks = networks
	return loaded, append(p.advise(declared), faults...)
}

// explainSettings lists the values in effect, and the defaults that matter.
func (p *Prediction) explainSettings(declared []declaration) []runtimeconfig.Setting {
	lost := map[string][]runtimeconfig.Assignment{}
	for _, d := range slices.Backward(declared) {
		if !d.inEffect && !d.isUnknown() && d.key != nil {
			name := tree.FormatPath(d.key)
			lost[name] = append(lost[name], engine.Assign(d.key, d.node(), engine.OriginOf(d.node())))
		}
	}
	all := p.withDefaults(statedDefault)
	settings := make([]runtimeconfig.Setting, 0, all.LeafCount())
	for key, value := range all.Leaves() {
		if value.IsZero() && p.schema.IsDeprecatedAt(key, p.release) {
			continue
		}
		key = slices.Clone(key)
		settings = append(settings, runtimeconfig.Setting{
			Key:        key,
			Aliases:    p.aliases(key, value),
			Assignment: engine.Assign(key, value, p.originOf(key)),
			Shadows:    lost[tree.FormatPath(key)],
		})
	}
	slices.SortFunc(settings, func(a, b runtimeconfig.Setting) int { return slices.Compare(a.Key, b.Key) })
	return settings
}

// aliases returns where the other config versions keep a key, the newest first.
func (p *Prediction) aliases(key []string, value *tree.Node) (aliases []runtimeconfig.Path) {
	// One folder and a list of it are the same default, though not the same value.
	if !isDeclared(value) && strings.HasPrefix(value.Key, "bin_dir") {
		return nil
	}
	for _, layout := range slices.Backward(schema.FileLayouts) {
		if layout == p.Layout {
			continue
		}
		if alias := p.Layout.Counterpart(key, layout); alias != nil && !slices.Equal(alias, key) {
			aliases = append(aliases, alias)
		}
	}
	return slices.CompactFunc(aliases, slices.Equal)
}
