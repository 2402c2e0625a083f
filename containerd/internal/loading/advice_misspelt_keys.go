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

func (p *Prediction) adviseUnknownKey(d declaration) engine.Finding {
	n, name := d.node(), schema.ShortKey(d.path)
	if elsewhen := cmp.Or(d.table.LastMember(n.Key), schema.RetiredAt(schema.LayoutAt(d.path).Follow(d.path, 2))); elsewhen != nil && !elsewhen.Releases.Has(p.release) {
		f := engine.Problem(codeRemovedKey, n.Position(), "%s no longer has %s", p.Title, name).Do("Delete it.")
		switch {
		case elsewhen.Releases[0] > p.release:
			f = engine.Problem(codeNewerKey, n.Position(), "%s does not have %s yet", p.Title, name).Do("Upgrade containerd to use it.")
		case elsewhen.Instead != "":
			f = f.Do("Instead, %s.", elsewhen.Instead)
		}
		// A switch that does not exist yet is off, whatever its default will be.
		inert := elsewhen.IsDefault(n) && (f.Code == codeRemovedKey || !n.True())
		if inert || n.IsZero() && (f.Code == codeNewerKey || p.Release == 0) {
			return f.Info()
		}
		return f.Warning()
	}
	f := engine.Problem(codeUnknownKey, n.Position(), "%s ignores the unknown key %s", p.Title, name).Do("Correct or delete it.")
	switch home := p.homeOf(d); {
	case len(home) == 1:
		f.Message += ", which is a key of the top level"
		f = f.Do("Move it above the file's first table.")
	case home != nil:
		f.Message += "; did you mean " + tree.FormatPath(home) + "?"
		f = f.Do("Move it there.")
	default:
		f = p.suggestKey(f, n, d.nodes[len(d.nodes)-2], d.table)
	}
	return f.Warning()
}

// suggestKey adds to a finding the key that n is a misspelling of, if there is one.
func (p *Prediction) suggestKey(f engine.Finding, n, parent *tree.Node, table *schema.Field) engine.Finding {
	meant := suggest.Closest(n.Key, table.Names(p.release))
	if meant == "" {
		return f
	}
	f.Message += fmt.Sprintf("; did you mean %q?", meant)
	if rival := parent.Get(meant); (rival == nil || rival.Source == nil) && table.Member(meant, p.release).Kind == n.Kind {
		f = f.Fixed(p.Respell(n, meant))
	}
	return f.Do("Rename it to %s.", meant)
}

// homeOf returns where a key that stands in the wrong table belongs, or nil.
func (p *Prediction) homeOf(d declaration) []string {
	name, here := d.node().Key, d.path[:len(d.path)-1]
	if d.table.Member("options", p.release).Member(name, p.release) != nil {
		return slices.Concat(here, []string{"options", name})
	}
	if schema.FileKeys.Member(name, p.release) != nil {
		return []string{name}
	}
	for _, layout := range []schema.Layout{2, 3} {
		for _, plugin := range schema.Keys(layout).Member("plugins", schema.AnyRelease).Members {
			if below := plugin.Find(name, p.release); below != nil && schema.IsCRIPlugin(plugin.Name) {
				return layout.Follow(append([]string{"plugins", plugin.Name}, below...), min(p.Layout, max(schema.LayoutAt(d.path), p.governingLayout())))
			}
		}
	}
	return nil
}

// governingLayout returns the layout in which to show a person where a setting goes.
func (p *Prediction) governingLayout() schema.Layout {
	version, _ := p.version.Int()
	return schema.Layout(max(version, 1))
}

// adviseUnknownPlugins finds the tables and list items whose plugin's name is misspelt.
// A name that resembles none may belong to a custom build.
func (p *Prediction) adviseUnknownPlugins() (findings []engine.Finding) {
	known := schema.Keys(schema.NewestLayout).Member("plugins", schema.AnyRelease)
	check := func(n *tree.Node, id string, fix func(meant string) engine.Step) {
		if known.Member(id, schema.AnyRelease) != nil || p.hasPlugin(id) {
			return
		}
		f := engine.Problem(codeUnknownPlugin, n.Position(), "%s has no plugin %s", p.Title, id)
		switch meant := suggest.Closest(id, known.Names(p.release)); {
		case strings.HasPrefix(id, unnamed):
			f = f.Do("Files without a version name a plugin by its last word.")
		case meant != "":
			f.Message += fmt.Sprintf("; did you mean %q?", meant)
			f = f.Do("Correct the name.").Fixed(fix(meant))
		default:
			findings = append(findings, f.Do("Delete it, unless this build of containerd has that plugin.").Info())
			return
		}
		findings = append(findings, f.Warning())
	}
	for _, table := range p.config.Get("plugins").Members() {
		check(table, table.Key, func(meant string) engine.Step { return p.Respell(table, meant) })
	}
	for _, item := range p.config.Get("disabled_plugins").Items() {
		if p.isFullName(item.Text) || strings.HasPrefix(item.Text, unnamed) {
			check(item, item.Text, func(string) engine.Step { return nil })
		}
	}
	for _, l := range p.layers {
		if unquoted := schema.GetAnyCase(l.root, "plugins", "io", "containerd"); unquoted != nil {
			findings = append(findings, engine.Problem(codeUnknownPlugin, unquoted.Position(), "without quotes, the dots in a plugin's name make nested tables, which no plugin reads").
				Do("Put the name in quotes, as in [plugins.%q].", schema.PluginCRI).Warning())
		}
	}
	return findings
}
