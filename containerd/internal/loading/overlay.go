package loading

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Locate implements [engine.Driver.Locate].
func Locate(key []string, value *tree.Node) ([]string, *tree.Node, *engine.Stray) {
	setting, stray := schema.Locate(key)
	switch {
	case stray != nil:
		return nil, nil, stray
	case merge.IsDeletion(value) && schema.Scattered(key) != nil:
		return []string{}, deletionsIn(key, value), nil
	case setting[0] == "version":
		return nil, nil, nil // the node's files keep theirs
	case tree.HasPrefix(setting, binDirSetting) || slices.Equal(setting, schema.BinDirsSetting):
		if value.Is(tree.String) && value.Text == "" {
			return nil, nil, nil // that is how a file says that the other spelling counts
		}
		return schema.BinDirsSetting, value.AsList(), nil
	}
	return setting, value, nil
}

// deletionsIn returns the model that deletes the settings of a file's table, wherever it keeps each.
func deletionsIn(table []string, deletion *tree.Node) *tree.Node {
	deletions := tree.NewTable()
	for _, name := range schema.Scattered(table) {
		if setting, value, _ := Locate(append(slices.Clip(table), name), deletion); len(setting) > 0 {
			deletions = tree.Put(deletions, setting, value)
		} else if value != nil {
			deletions = tree.DeepMerge(deletions, value)
		}
	}
	if len(table) == 1 {
		return tree.Put(deletions, []string{"plugins"}, deletion) // those that the model leaves in their place
	}
	return deletions
}

var binDirSetting = []string{"cri", "cni", "bin_dir"}

// apply returns the settings in effect with changes, whose paths are in schema.ModelLayout.
func (p *Prediction) apply(config *tree.Node, changes []tree.Change) (*tree.Node, error) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c tree.Change) bool {
		enablesCDI := slices.Equal(c.Path, schema.EnableCDISetting[schema.ModelLayout]) && c.New.True()
		return enablesCDI && p.Follows(schema.CDIAlwaysOn)
	})
	want, err := p.Layout.Apply(config, changes)
	switch {
	case err != nil && !p.knowsRelease():
		return nil, p.Unsupported("the release is not given, and %s cannot take that: %v", p.Title, err)
	case err != nil:
		return nil, p.Unsupported("%s cannot take that: %v", p.Title, err)
	}
	// containerd 2.0 has version 3's tables, and still only one folder. Later ones refuse both keys together.
	binDir, binDirs := p.Layout.Path(binDirSetting...), p.Layout.Path(schema.BinDirsSetting...)
	dirs := want.Get(binDirs...)
	switch {
	case dirs == config.Get(binDirs...) || !dirs.Is(tree.Array):
	case len(dirs.Items()) == 1 && !p.Follows(schema.ConvertsBinDir):
		want = tree.Put(want.Without(binDirs...), binDir, dirs.Items()[0])
	case want.Get(binDir...).Str() != "":
		want = want.Without(binDir...)
	}
	// No file has the built-in runc, so it is no part of a table that is deleted.
	if runc := p.runtimes().Get(schema.Runc); slices.ContainsFunc(changes, deletesRuntimes) && !p.declaresRunc() {
		want = tree.Put(want, p.key(schema.RuntimesSetting, schema.Runc), runc)
	}
	return want, cmp.Or(p.checkOptions(want), p.checkPluginKeys(want))
}

func deletesRuntimes(c tree.Change) bool {
	return c.New == nil && tree.HasPrefix(schema.RuntimesSetting[schema.ModelLayout], c.Path)
}

func (p *Prediction) declaresRunc() bool {
	return !tree.Equal(p.runtimes().Get(schema.Runc), schema.BuiltinRunc)
}

// checkPluginKeys refuses a new value for a key that only other releases have. A prediction passes it on,
// since the tables of most plugins are open.
func (p *Prediction) checkPluginKeys(want *tree.Node) error {
	for _, plugin := range want.Get("plugins").Members() {
		keys := p.fieldAt([]string{"plugins", plugin.Key})
		for _, value := range plugin.Members() {
			isNew := !tree.Equal(value, p.config.Get("plugins", plugin.Key, value.Key))
			isOtherReleases := keys.Member(value.Key, p.release) == nil && keys.Member(value.Key, schema.AnyRelease) != nil
			if isNew && isOtherReleases && keys.Open {
				return p.Unsupported("%s has no %s", p.Title, value.Key)
			}
		}
	}
	return nil
}

// checkOptions refuses a new option that runc's shim would ignore. Other shims have options of their own.
func (p *Prediction) checkOptions(want *tree.Node) error {
	for _, runtime := range want.Get(p.key(schema.RuntimesSetting)...).Members() {
		for _, option := range runtime.Get("options").Members() {
			isNew := p.runtimes().Get(runtime.Key, "options", option.Key) == nil
			isKnown := schema.OptionKeys.Member(option.Key, schema.AnyRelease) != nil
			if isNew && !isKnown && schema.IsRuncShim(schema.ShimOf(runtime)) {
				key := []string{"runtimes", runtime.Key, "options", option.Key}
				stray := engine.StrayAt(0, option.Key, schema.OptionKeys.Names(schema.AnyRelease))
				return engine.Refuse("runc's shim has no such option", p.UnknownKey(option.Position(), key, stray.Meant))
			}
		}
	}
	return nil
}
