package loading

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// onUnknownKey explains a key that this release does not have.
func (a *advice) onUnknownKey(d declaration) {
	if len(a.findings) >= tree.ManyStrays {
		return
	}
	n := d.node()
	other := cmp.Or(d.table.LastMember(n.Key), schema.RetiredAt(schema.LayoutAt(d.path).Follow(d.path, 2)))
	if other != nil && !a.Follows(other.Releases) {
		a.onKeyOfOtherRelease(n, schema.ShortKey(d.path), d.table, other)
		return
	}
	f := problem(codeUnknownKey, n, "%s ignores the unknown key %s", a.Title, schema.ShortKey(d.path))
	home := a.properPath(d)
	switch {
	case len(home) == 1:
		f.Message += ", which is a key of the top level"
		a.warn(f.Do("Move it above the file's first table."))
	case home != nil:
		f.Message += "; did you mean " + tree.FormatPath(home) + "?"
		a.warn(f.Do("Move it there."))
	default:
		a.warn(a.suggestKey(f.Do("Correct or delete it."), n, d.nodes[len(d.nodes)-2], d.table))
	}
}

// onKeyOfOtherRelease is only a note where the value makes no difference.
func (a *advice) onKeyOfOtherRelease(n *tree.Node, name string, table, field *schema.Field) {
	f := problem(codeRemovedKey, n, "%s no longer has %s", a.Title, name).Do("Delete it.")
	isHarmless := field.IsDefault(n) || table.IsLastDefault(field.Name, n) || (n.IsZero() && !a.knowsRelease())
	if field.Releases.ComesAfter(a.release) {
		f = problem(codeNewerKey, n, "%s does not have %s yet", a.Title, name).Do("Upgrade containerd to use it.")
		// A switch that does not exist yet is off, whatever its default will be.
		isHarmless = n.IsZero() || (field.IsDefault(n) && !n.True())
	} else if field.Instead != "" {
		f = f.Do("Instead, %s.", field.Instead)
	}
	if isHarmless {
		a.add(f.Info())
	} else {
		a.warn(f)
	}
}

// suggestKey adds to a finding the key that n is a misspelling of, if there is one.
func (p *Prediction) suggestKey(f engine.Finding, n, parent *tree.Node, table *schema.Field) engine.Finding {
	meant := suggest.Closest(n.Key, table.Names(p.release))
	if meant == "" {
		return f
	}
	f.Message += fmt.Sprintf("; did you mean %q?", meant)
	if !isDeclared(parent.Get(meant)) && table.Member(meant, p.release).Kind == n.Kind {
		f = f.Fixed(p.Respell(n, meant))
	}
	return f.Do("Rename it to %s.", meant)
}

// properPath returns where a key that stands in the wrong table belongs, or nil.
func (p *Prediction) properPath(d declaration) []string {
	name := d.node().Key
	if d.table.Member("options", p.release).Member(name, p.release) != nil {
		return slices.Concat(d.path[:len(d.path)-1], []string{"options", name})
	}
	if schema.FileKeys.Member(name, p.release) != nil {
		return []string{name}
	}
	// The path is shown in the layout that the files are written in, if the release reads that.
	shown := min(p.Layout, max(schema.LayoutAt(d.path), schema.Layout(integer(p.version))))
	for _, layout := range []schema.Layout{2, 3} {
		for _, plugin := range schema.PluginKeys(layout).Members {
			if below := plugin.Find(name, p.release); below != nil && schema.IsCRIPlugin(plugin.Name) {
				return layout.Follow(append([]string{"plugins", plugin.Name}, below...), shown)
			}
		}
	}
	return nil
}

// onUnknownPlugins finds the tables and list items whose plugin's name is misspelt.
func (a *advice) onUnknownPlugins() {
	for _, table := range a.config.Get("plugins").Members() {
		a.onPluginName(table, table.Key)
	}
	for _, item := range a.config.Get("disabled_plugins").Items() {
		if a.isFullName(item.Text) || strings.HasPrefix(item.Text, noPluginMark) {
			a.onPluginName(item, item.Text)
		}
	}
	for _, l := range a.layers {
		if unquoted := schema.GetAnyCase(l.root, "plugins", "io", "containerd"); unquoted != nil {
			a.warn(problem(codeUnknownPlugin, unquoted,
				"without quotes, the dots in a plugin's name make nested tables, which no plugin reads").
				Do("Put the name in quotes, as in [plugins.%q].", schema.PluginCRI))
		}
	}
}

// onPluginName checks the id in a table's key or a list's item. One that resembles
// no known id may belong to a custom build.
func (a *advice) onPluginName(n *tree.Node, id string) {
	known := schema.PluginKeys(schema.NewestLayout)
	if known.Member(id, schema.AnyRelease) != nil || a.hasPlugin(id) {
		return
	}
	f := problem(codeUnknownPlugin, n, "%s has no plugin %s", a.Title, id)
	meant := suggest.Closest(id, known.Names(a.release))
	switch {
	case strings.HasPrefix(id, noPluginMark):
		a.warn(f.Do("Files without a version name a plugin by its last word."))
	case meant != "":
		f.Message += fmt.Sprintf("; did you mean %q?", meant)
		// To correct an item of disabled_plugins would switch a running plugin off.
		if isTable := n.Key == id; isTable {
			f = f.Fixed(a.Respell(n, meant))
		}
		a.warn(f.Do("Correct the name."))
	default:
		a.add(f.Do("Delete it, unless this build of containerd has that plugin.").Info())
	}
}
