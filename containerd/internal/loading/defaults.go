package loading

import (
	"cmp"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Model implements [engine.Prediction].
func (p *Prediction) Model() (*tree.Node, error) {
	loaded := p.withDefaults(anyDefault)
	if p.Follows(schema.HasNRI) {
		loaded = tree.Put(loaded, p.key(schema.DisableNRISetting), tree.NewBool(!p.servesNRI()))
	}
	view, err := p.Layout.ModelView(loaded)
	return tree.Put(view, schema.BinDirsSetting, p.binDirs()), err
}

// binDirs returns the folders of CNI plugins, whichever key names them.
func (p *Prediction) binDirs() *tree.Node {
	if single := p.config.Get(p.Layout.Path(binDirSetting...)...); single.Str() != "" {
		return single.AsList()
	}
	return cmp.Or(p.config.Get(p.Layout.Path(schema.BinDirsSetting...)...), tree.NewString(schema.DefaultBinDir)).AsList()
}

func (p *Prediction) servesNRI() bool {
	return p.Follows(schema.HasNRI) && !p.Get(schema.DisableNRISetting).True() && p.disabledBy(schema.PluginNRI) == nil
}

// statedDefault returns a key's default if that is worth explaining, or nil.
func statedDefault(f *schema.Field) *tree.Node { return f.Builtin }

// anyDefault also returns the default of a switch that is off, and of a number that is 0.
func anyDefault(f *schema.Field) *tree.Node {
	switch {
	case f.Builtin != nil:
		return f.Builtin
	case f.Kind == tree.Bool:
		return tree.NewBool(false).Named(f.Name)
	case f.Kind == tree.Int:
		return tree.NewInt(0).Named(f.Name)
	}
	return nil
}

// withDefaults returns the settings in effect, over the release's defaults.
func (p *Prediction) withDefaults(defaultOf func(*schema.Field) *tree.Node) *tree.Node {
	defaults := p.defaults(p.schema, p.config, defaultOf)
	if p.Follows(schema.CDIAlwaysOn) {
		defaults = tree.Put(defaults, p.key(schema.EnableCDISetting), tree.NewBool(true))
	}
	return tree.DeepMerge(defaults, p.config)
}

// defaults returns the built-in values of a table, and of the entries that config has in it.
func (p *Prediction) defaults(f *schema.Field, config *tree.Node, defaultOf func(*schema.Field) *tree.Node) *tree.Node {
	table := tree.NewTable()
	if !f.IsGroup() {
		for _, entry := range config.Members() {
			if f.Each.IsGroup() {
				table.Append(p.defaults(f.Each, entry, defaultOf).Named(entry.Key))
			}
		}
		return table
	}
	for _, m := range f.Members {
		isOtherReleases := f.Member(m.Name, p.release) != m
		switch {
		case isOtherReleases, m.Kind == tree.Table && m.DeprecatedIn != nil:
		case m.Kind == tree.Table:
			table.Append(p.defaults(m, config.Get(m.Name), defaultOf).Named(m.Name))
		case defaultOf(m) != nil:
			table.Append(defaultOf(m))
		}
	}
	return table
}
