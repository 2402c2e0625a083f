package podman

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Parse reads containers.conf or a drop-in. The name is for messages.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	return engine.Parse(name, src, tree.TOML)
}

// Decode returns what a document declares. It ignores unknown keys, and returns a
// [*runtimeconfig.SourceError] for a value of the wrong type.
func Decode(doc *runtimeconfig.Document) (*Config, error) {
	return engine.Read(doc, func(d *document.Document) (*Config, error) { return model.DecodeNew[Config](viewOf(d.Root())) })
}

// Update returns the document with the changes that change makes to its [Config].
// Everything else survives, unknown keys and comments included.
func Update(doc *runtimeconfig.Document, change func(*Config) error) (*runtimeconfig.Document, error) {
	if err := argument.NotNil("change", change); err != nil {
		return nil, err
	}
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) {
		root, view := d.Root(), viewOf(d.Root())
		want, err := model.Update(view, change)
		if err != nil {
			return nil, err
		}
		for _, c := range tree.Moved(view, want) {
			root = with(root, c.Path, c.New, nil)
		}
		return d.Become(root)
	})
}

// Settings are keyed as in Config, where a runtime is a table. A file has its parts in two:
//
//	engine.runtimes.NAME.paths  is  engine.runtimes.NAME
//	engine.runtimes.NAME.flags  is  engine.runtimes_flags.NAME
var (
	runtimesKey  = []string{"engine", "runtimes"}
	partsByTable = map[string]string{"runtimes": "paths", "runtimes_flags": "flags"}
)

func runtimeKey(name string, part ...string) []string {
	return slices.Concat(runtimesKey, []string{name}, part)
}

// settingAt returns the setting that a file has at a key, whose first two names may be in any case.
func settingAt(key []string) []string {
	key = slices.Clone(key)
	for i := range key[:min(len(key), 2)] {
		key[i] = strings.ToLower(key[i])
	}
	if len(key) > 2 && key[0] == "engine" && partsByTable[key[1]] != "" {
		return slices.Concat(runtimeKey(key[2], partsByTable[key[1]]), key[3:])
	}
	return key
}

// keyOf is the inverse of settingAt.
func keyOf(setting []string) []string {
	switch {
	case len(setting) < 4 || !tree.HasPrefix(setting, runtimesKey):
		return setting
	case setting[3] == "flags":
		return []string{"engine", "runtimes_flags", setting[2]}
	}
	return setting[:3]
}

// entryDepth is that of an entry of a map, which is one value, since a later file replaces it whole.
const entryDepth = 3

// viewOf returns a file's tree as Config has it.
func viewOf(root *tree.Node) *tree.Node {
	view := tree.NewTable().Edit()
	for key, value := range root.LeavesTo(entryDepth) {
		list, _ := cutAttribute(value)
		view.Put(settingAt(key), list)
	}
	return view.Done()
}

// cutAttribute takes {append = ...} out of a list, and returns the last such item, or nil.
func cutAttribute(value *tree.Node) (rest, attribute *tree.Node) {
	if !value.Is(tree.Array) {
		return value, nil
	}
	return value.Map(func(item *tree.Node) *tree.Node {
		if len(item.Members()) != 1 || !item.Get("append").Is(tree.Bool) {
			return item
		}
		attribute = item
		return nil
	}), attribute
}

// spelling returns where a file has, or would have, a setting.
func spelling(root *tree.Node, setting []string) []string {
	key := slices.Clone(keyOf(setting))
	for i := range key[:min(len(key), 2)] {
		key[i] = root.Get(key[:i]...).Spelling(key[i])
	}
	return key
}

// with returns a file's tree with a setting changed, or for nil removed. A list keeps its attribute, unless it gets another.
func with(root *tree.Node, setting []string, value, attribute *tree.Node) *tree.Node {
	key := spelling(root, setting)
	_, present := cutAttribute(root.Get(key...))
	if attribute = cmp.Or(attribute, present); attribute != nil && value.Is(tree.Array) {
		value = value.WithChildren(append(slices.Clip(value.Items()), attribute))
	}
	edited := tree.Put(root, key, value)
	for value == nil && len(key) > 1 && edited != root && len(edited.Get(key[:len(key)-1]...).Members()) == 0 {
		key = key[:len(key)-1]
		edited = edited.Without(key...)
	}
	return edited
}

// locate implements [engine.Driver.Locate].
func locate(key []string, value *tree.Node) ([]string, *tree.Node, *engine.Stray) {
	setting := settingAt(key)
	if depth, known := model.Stray[Config](setting); known != nil {
		return nil, nil, engine.StrayAt(min(depth, len(key)-1), setting[depth], known)
	}
	// A runtime goes whole, with its flags.
	if tree.HasSuffix(setting, []string{"paths"}) && merge.IsDeletion(value) {
		setting = setting[:len(setting)-1]
	}
	list, _ := cutAttribute(value)
	return setting, list, nil
}
