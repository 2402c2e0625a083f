package containerd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// adviseUnused explains each declaration that does nothing. One that a later
// file overrides is no fault, and neither is one that says what holds anyway.
// None has a fix: only a person knows whether the node should have the setting.
func (p *prediction) adviseUnused(declared []declaration) (findings runtimeconfig.Findings) {
	displaced := map[identity]displacement{}
	for _, d := range p.displaced {
		if d.lost != nil && d.lost.Source != nil {
			displaced[identify(d.lost)] = d
		}
	}
	order := map[*tree.Source]int{}
	for i, l := range p.layers {
		order[l.doc.Source()] = i
	}
	// The settings of one table are reported together.
	var tables []*tree.Node
	dead := map[*tree.Node][]declaration{}
	for _, d := range declared {
		switch winner := p.config.Get(d.key...); {
		case d.inEffect, tree.HasPrefix(d.path, []string{"plugins", "io"}):
		case d.unknown():
			findings = append(findings, p.adviseUnknownKey(d))
		case d.path[0] == "version" || slices.Contains(outlineLists, d.path[0]) || d.field != nil && d.field.kind != tree.Absent && d.field.kind != d.node().Kind:
		case d.path[0] != "plugins" && isZero(d.node()), p.holdsAnyway(d):
		case d.key != nil && winner != nil && (order[winner.Source] > d.order || p.originOf(d.key).Kind == runtimeconfig.FromFlag):
		case displaced[identify(d.node())].cause == byOtherSpelling:
		default:
			table := d.nodes[min(2, len(d.nodes)-2)]
			if dead[table] == nil {
				tables = append(tables, table)
			}
			dead[table] = append(dead[table], d)
		}
	}
	for _, table := range tables {
		findings = append(findings, p.adviseDead(table, dead[table], displaced)...)
	}
	return findings
}

func (p *prediction) holdsAnyway(d declaration) bool {
	if d.key == nil || p.value(d.key...) == nil {
		return d.field.isDefault(d.node())
	}
	return tree.Equal(stringAsList(p.value(d.key...)), stringAsList(d.node()))
}

// adviseDead explains the settings of one table of one file that are not in effect.
func (p *prediction) adviseDead(table *tree.Node, dead []declaration, displaced map[identity]displacement) (findings runtimeconfig.Findings) {
	var ignored []declaration
	for _, d := range dead {
		name := fmt.Sprintf("%s = %s", shortKey(d.path), show(d.path, d.node()))
		var hider displacement
		for _, n := range d.nodes {
			hider = cmp.Or(hider, displaced[identify(n)])
		}
		var f finding
		switch {
		case hider.cause == byChance:
			continue
		case hider.by != nil && hider.cause == byLaterTable:
			f = problem(codeHidden, d.node().Position(), "%s does nothing: on %s the table in %s replaces this one whole", name, p.name(), hider.by.Source.Name).
				see(hider.by).remedy("Move it to %s, or delete it.", hider.by.Source.Name)
		case hider.by != nil:
			f = problem(codeHidden, d.node().Position(), "%s does nothing: %s prefers %s at %s", name, p.name(), hider.by.Key, hider.by.Position()).
				see(hider.by).remedy("Keep the CRI settings in the tables of one config version.")
		case p.droppedInConversion(d):
			f = problem(codeDropped, d.node().Position(), "%s does nothing: %s converts it only from a table that also declares runtimes", name, p.name()).
				remedy("Move it to [plugins.%q], where it takes effect, or delete it.", pluginCRIImages)
		default:
			ignored = append(ignored, d)
			continue
		}
		findings = append(findings, f.as(runtimeconfig.SeverityWarning))
	}
	if len(ignored) > 0 {
		findings = append(findings, p.adviseIgnored(table, ignored).as(runtimeconfig.SeverityWarning))
	}
	return findings
}

func (p *prediction) droppedInConversion(d declaration) bool {
	version, _ := p.layers[d.order].settings.Get("version").Int()
	converted := convertsEachFile.has(p.release) && version < int64(p.layout) || p.convertsMerged()
	return converted && len(d.key) == 3 && d.key[1] == pluginCRIImages && d.path[2] == "containerd"
}

// adviseIgnored explains a table that the release does not read under the governing version.
func (p *prediction) adviseIgnored(table *tree.Node, ignored []declaration) finding {
	const shown = 5
	first, version := ignored[0], p.version
	if convertsEachFile.has(p.release) {
		version = p.layers[first.order].settings.Get("version")
	}
	governing := "without a version"
	if version != nil {
		governing = "under version " + version.Text
		if version.Source != table.Source {
			governing += ", which " + version.Source.Name + " sets for all files"
		}
	}
	var names []string
	var nodes []*tree.Node
	for _, d := range ignored {
		names, nodes = append(names, shortKey(d.path)), append(nodes, d.node())
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("%d more", len(names)-shown))
	}
	f := problem(codeWrongTable, firstPosition(table, first.node()), "%s ignores [%s] %s, and with it %s",
		p.name(), tree.FormatPath(first.path[:min(2, len(first.path)-1)]), governing, strings.Join(names, ", ")).see(version).see(nodes...)
	home := first.key
	if len(home) == 0 || p.schema.at(home[:min(2, len(home))], p.release) == nil {
		return f.remedy("Delete it: this release has no place for it.")
	}
	if p.usesShortNames() {
		home = p.layout.follow(home, 1)
	}
	return f.remedy("Move the settings to [%s], or give the files the version that they are written for.", tree.FormatPath(home[:min(2, len(home)-1)]))
}
