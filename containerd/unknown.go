package containerd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func (p *prediction) adviseUnknownKey(d declaration) runtimeconfig.Finding {
	n, name := d.node(), shortKey(d.path)
	if elsewhen := cmp.Or(d.table.lastMember(n.Key), retiredAt(layoutAt(d.path).follow(d.path, 2))); elsewhen != nil && !elsewhen.releases.has(p.release) {
		f := problem(codeRemovedKey, n.Position(), "%s no longer has %s", p.name(), name).remedy("Delete it.")
		switch {
		case elsewhen.releases[0] > p.release:
			f = problem(codeNewerKey, n.Position(), "%s does not have %s yet", p.name(), name).remedy("Upgrade containerd to use it.")
		case elsewhen.instead != "":
			f = f.remedy("Instead, %s.", elsewhen.instead)
		}
		// A switch that does not exist yet is off, whatever its default will be.
		inert := elsewhen.isDefault(n) && (f.Code == codeRemovedKey || !n.True())
		if inert || isZero(n) && (f.Code == codeNewerKey || p.launch.release == 0) {
			return f.as(runtimeconfig.SeverityInfo)
		}
		return f.as(runtimeconfig.SeverityWarning)
	}
	f := problem(codeUnknownKey, n.Position(), "%s ignores the unknown key %s", p.name(), name).remedy("Correct or delete it.")
	switch home := p.homeOf(d); {
	case len(home) == 1:
		f.Message += ", which is a key of the top level"
		f = f.remedy("Move it above the file's first table.")
	case home != nil:
		f.Message += "; did you mean " + tree.FormatPath(home) + "?"
		f = f.remedy("Move it there.")
	default:
		f = p.suggestKey(f, n, d.nodes[len(d.nodes)-2], d.table)
	}
	return f.as(runtimeconfig.SeverityWarning)
}

// suggestKey adds to a finding the key that n is a misspelling of, if there is one.
func (p *prediction) suggestKey(f finding, n, parent *tree.Node, table *field) finding {
	meant := suggest.Closest(n.Key, table.names(p.release))
	if meant == "" {
		return f
	}
	f.Message += fmt.Sprintf("; did you mean %q?", meant)
	if rival := parent.Get(meant); (rival == nil || rival.Source == nil) && table.member(meant, p.release).kind == n.Kind {
		f = f.fix(p.fixSpelling(n, meant))
	}
	return f.remedy("Rename it to %s.", meant)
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
func (p *prediction) adviseUnknownPlugins() (findings runtimeconfig.Findings) {
	known := schemaOf(newestLayout).member("plugins", anyRelease)
	check := func(n *tree.Node, id string, fix func(meant string) runtimeconfig.Edit) {
		if known.member(id, anyRelease) != nil || p.hasPlugin(id) {
			return
		}
		f := problem(codeUnknownPlugin, n.Position(), "%s has no plugin %s", p.name(), id)
		switch meant := suggest.Closest(id, known.names(p.release)); {
		case strings.HasPrefix(id, unnamed):
			f = f.remedy("Files without a version name a plugin by its last word.")
		case meant != "":
			f.Message += fmt.Sprintf("; did you mean %q?", meant)
			f = f.remedy("Correct the name.").fix(fix(meant))
		default:
			findings = append(findings, f.remedy("Delete it, unless this build of containerd has that plugin.").as(runtimeconfig.SeverityInfo))
			return
		}
		findings = append(findings, f.as(runtimeconfig.SeverityWarning))
	}
	for _, table := range p.config.Get("plugins").Members() {
		check(table, table.Key, func(meant string) runtimeconfig.Edit { return p.fixSpelling(table, meant) })
	}
	for _, item := range p.config.Get("disabled_plugins").Items() {
		if p.isFullName(item.Text) || strings.HasPrefix(item.Text, unnamed) {
			check(item, item.Text, func(string) runtimeconfig.Edit { return nil })
		}
	}
	for _, l := range p.layers {
		if unquoted := getAnyCase(l.root, "plugins", "io", "containerd"); unquoted != nil {
			findings = append(findings, problem(codeUnknownPlugin, unquoted.Position(), "without quotes, the dots in a plugin's name make nested tables, which no plugin reads").
				remedy("Put the name in quotes, as in [plugins.%q].", pluginCRI).as(runtimeconfig.SeverityWarning))
		}
	}
	return findings
}
