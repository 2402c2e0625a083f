package containerd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func (p *prediction) adviseUnknownKey(d declaration) engine.Finding {
	n, name := d.node(), shortKey(d.path)
	if elsewhen := cmp.Or(d.table.lastMember(n.Key), retiredAt(layoutAt(d.path).follow(d.path, 2))); elsewhen != nil && !elsewhen.releases.has(p.release) {
		f := engine.Problem(codeRemovedKey, n.Position(), "%s no longer has %s", p.Title, name).Do("Delete it.")
		switch {
		case elsewhen.releases[0] > p.release:
			f = engine.Problem(codeNewerKey, n.Position(), "%s does not have %s yet", p.Title, name).Do("Upgrade containerd to use it.")
		case elsewhen.instead != "":
			f = f.Do("Instead, %s.", elsewhen.instead)
		}
		// A switch that does not exist yet is off, whatever its default will be.
		inert := elsewhen.isDefault(n) && (f.Code == codeRemovedKey || !n.True())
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
func (p *prediction) suggestKey(f engine.Finding, n, parent *tree.Node, table *field) engine.Finding {
	meant := suggest.Closest(n.Key, table.names(p.release))
	if meant == "" {
		return f
	}
	f.Message += fmt.Sprintf("; did you mean %q?", meant)
	if rival := parent.Get(meant); (rival == nil || rival.Source == nil) && table.member(meant, p.release).kind == n.Kind {
		f = f.Fixed(p.Respell(n, meant))
	}
	return f.Do("Rename it to %s.", meant)
}

// homeOf returns where a key that stands in the wrong table belongs, or nil.
func (p *prediction) homeOf(d declaration) []string {
	name, here := d.node().Key, d.path[:len(d.path)-1]
	if d.table.member("options", p.release).member(name, p.release) != nil {
		return slices.Concat(here, []string{"options", name})
	}
	if fileKeys.member(name, p.release) != nil {
		return []string{name}
	}
	for _, layout := range []configLayout{2, 3} {
		for _, plugin := range schemaOf(layout).member("plugins", anyRelease).members {
			if below := plugin.find(name, p.release); below != nil && isCRIPlugin(plugin.name) {
				return layout.follow(append([]string{"plugins", plugin.name}, below...), min(p.layout, max(layoutAt(d.path), p.governingLayout())))
			}
		}
	}
	return nil
}

// governingLayout returns the layout in which to show a person where a setting goes.
func (p *prediction) governingLayout() configLayout {
	version, _ := p.version.Int()
	return configLayout(max(version, 1))
}

// adviseUnknownPlugins finds the tables and list items whose plugin's name is misspelt.
// A name that resembles none may belong to a custom build.
func (p *prediction) adviseUnknownPlugins() (findings []engine.Finding) {
	known := schemaOf(newestLayout).member("plugins", anyRelease)
	check := func(n *tree.Node, id string, fix func(meant string) engine.Step) {
		if known.member(id, anyRelease) != nil || p.hasPlugin(id) {
			return
		}
		f := engine.Problem(codeUnknownPlugin, n.Position(), "%s has no plugin %s", p.Title, id)
		switch meant := suggest.Closest(id, known.names(p.release)); {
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
		if unquoted := getAnyCase(l.root, "plugins", "io", "containerd"); unquoted != nil {
			findings = append(findings, engine.Problem(codeUnknownPlugin, unquoted.Position(), "without quotes, the dots in a plugin's name make nested tables, which no plugin reads").
				Do("Put the name in quotes, as in [plugins.%q].", pluginCRI).Warning())
		}
	}
	return findings
}
