package loading

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Locate implements [engine.Driver.Locate].
func Locate(key []string, value *tree.Node) ([]string, *tree.Node, *engine.Finding) {
	setting, stray := schema.Locate(key)
	switch {
	case stray != nil:
		return nil, nil, engine.UnknownKey(codeUnknownKey, key[:stray.Depth+1], value, hintFor(key, stray))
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

var binDirSetting = []string{"cri", "cni", "bin_dir"}

func hintFor(key []string, stray *schema.Stray) string {
	for _, layout := range []schema.Layout{3, 2} {
		for _, plugin := range schema.PluginKeys(layout).Members {
			below := plugin.Find(key[stray.Depth], schema.AnyRelease)
			if below != nil && schema.IsCRIPlugin(plugin.Name) && stray.Meant == "" {
				return "; did you mean " + tree.FormatPath(append([]string{"plugins", plugin.Name}, below...)) + "?"
			}
		}
	}
	if stray.Meant == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", stray.Meant)
}

// apply returns the settings in effect with changes, whose paths are in schema.ModelLayout.
func (p *Prediction) apply(config *tree.Node, changes []tree.Change) (*tree.Node, error) {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c tree.Change) bool {
		enablesCDI := slices.Equal(c.Path, schema.EnableCDISetting[schema.ModelLayout]) && c.New.True()
		return enablesCDI && p.Follows(schema.CDIAlwaysOn)
	})
	want, err := p.Layout.Apply(config, changes)
	if err != nil {
		return nil, p.Unsupported("%s cannot take that: %v", p.Title, err)
	}
	// containerd 2.0 has version 3's tables, and still only one folder.
	binDirs := p.Layout.Path(schema.BinDirsSetting...)
	if dirs := want.Get(binDirs...).Items(); len(dirs) == 1 && !p.Follows(schema.ConvertsBinDir) {
		want = tree.Put(want.Without(binDirs...), p.Layout.Path(binDirSetting...), dirs[0])
	}
	return want, p.checkOptions(want)
}

// checkOptions refuses a new option that runc's shim would ignore. Other shims have options of their own.
func (p *Prediction) checkOptions(want *tree.Node) error {
	for _, runtime := range want.Get(p.key(schema.RuntimesSetting)...).Members() {
		for _, option := range runtime.Get("options").Members() {
			isNew := p.runtimes().Get(runtime.Key, "options", option.Key) == nil
			isKnown := schema.OptionKeys.Member(option.Key, schema.AnyRelease) != nil
			if isNew && !isKnown && schema.IsRuncShim(schema.ShimOf(runtime)) {
				key := []string{"runtimes", runtime.Key, "options", option.Key}
				hint := suggest.Hint(option.Key, schema.OptionKeys.Names(schema.AnyRelease))
				return engine.Refuse("runc's shim has no such option", *engine.UnknownKey(codeUnknownKey, key, option, hint))
			}
		}
	}
	return nil
}
