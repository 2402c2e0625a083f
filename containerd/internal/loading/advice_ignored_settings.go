package loading

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// adviseUnused explains each declaration that does nothing. One that a later
// file overrides is no fault, and neither is one that says what holds anyway.
// None has a fix: only a person knows whether the node should have the setting.
func (p *Prediction) adviseUnused(declared []declaration) (findings []engine.Finding) {
	displaced := map[tree.Place]displacement{}
	for _, d := range p.displaced {
		if d.lost != nil && d.lost.Source != nil {
			displaced[d.lost.Place()] = d
		}
	}
	order := map[*tree.Source]int{}
	for i, l := range p.layers {
		order[l.Doc.Source()] = i
	}
	// The settings of one table are reported together.
	var tables []*tree.Node
	dead := map[*tree.Node][]declaration{}
	for _, d := range declared {
		switch winner := p.config.Get(d.key...); {
		case d.inEffect, tree.HasPrefix(d.path, []string{"plugins", "io"}):
		case d.unknown():
			findings = append(findings, p.adviseUnknownKey(d))
		case d.path[0] == "version" || slices.Contains(structuralLists, d.path[0]) || d.field != nil && d.field.Kind != tree.Absent && d.field.Kind != d.node().Kind:
		case d.path[0] != "plugins" && d.node().IsZero(), p.holdsAnyway(d):
		case d.key != nil && winner != nil && (order[winner.Source] > d.order || p.originOf(d.key).Kind == runtimeconfig.FromFlag):
		case displaced[d.node().Place()].cause == byOtherSpelling:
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

func (p *Prediction) holdsAnyway(d declaration) bool {
	if d.key == nil || p.value(d.key...) == nil {
		return d.field.IsDefault(d.node())
	}
	return tree.Equal(p.value(d.key...).AsList(), d.node().AsList())
}

// adviseDead explains the settings of one table of one file that are not in effect.
func (p *Prediction) adviseDead(table *tree.Node, dead []declaration, displaced map[tree.Place]displacement) (findings []engine.Finding) {
	var ignored []declaration
	for _, d := range dead {
		name := fmt.Sprintf("%s = %s", schema.ShortKey(d.path), engine.Show(d.path, d.node()))
		var hider displacement
		for _, n := range d.nodes {
			hider = cmp.Or(hider, displaced[n.Place()])
		}
		var f engine.Finding
		switch {
		case hider.cause == byChance:
			continue
		case hider.by != nil && hider.cause == byLaterTable:
			f = engine.Problem(codeHidden, d.node().Position(), "%s does nothing: on %s the table in %s replaces this one whole", name, p.Title, hider.by.Source.Name).
				See(hider.by).Do("Move it to %s, or delete it.", hider.by.Source.Name)
		case hider.by != nil:
			f = engine.Problem(codeHidden, d.node().Position(), "%s does nothing: %s prefers %s at %s", name, p.Title, hider.by.Key, hider.by.Position()).
				See(hider.by).Do("Keep the CRI settings in the tables of one config version.")
		case p.droppedInConversion(d):
			f = engine.Problem(codeDropped, d.node().Position(), "%s does nothing: %s converts it only from a table that also declares runtimes", name, p.Title).
				Do("Move it to [plugins.%q], where it takes effect, or delete it.", schema.PluginCRIImages)
		default:
			ignored = append(ignored, d)
			continue
		}
		findings = append(findings, f.Warning())
	}
	if len(ignored) > 0 {
		findings = append(findings, p.adviseIgnored(table, ignored).Warning())
	}
	return findings
}

func (p *Prediction) droppedInConversion(d declaration) bool {
	version, _ := p.layers[d.order].settings.Get("version").Int()
	converted := p.Follows(schema.ConvertsEachFile) && version < int64(p.Layout) || p.convertsMerged()
	return converted && len(d.key) == 3 && d.key[1] == schema.PluginCRIImages && d.path[2] == "containerd"
}

// adviseIgnored explains a table that the release does not read under the governing version.
func (p *Prediction) adviseIgnored(table *tree.Node, ignored []declaration) engine.Finding {
	const shown = 5
	first, version := ignored[0], p.version
	if p.Follows(schema.ConvertsEachFile) {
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
		names, nodes = append(names, schema.ShortKey(d.path)), append(nodes, d.node())
	}
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("%d more", len(names)-shown))
	}
	f := engine.Problem(codeWrongTable, tree.FirstPosition(table, first.node()), "%s ignores [%s] %s, and with it %s",
		p.Title, tree.FormatPath(first.path[:min(2, len(first.path)-1)]), governing, strings.Join(names, ", ")).See(version).See(nodes...)
	home := first.key
	if len(home) == 0 || p.schema.At(home[:min(2, len(home))], p.release) == nil {
		return f.Do("Delete it: this release has no place for it.")
	}
	if p.usesShortNames() {
		home = p.Layout.Follow(home, 1)
	}
	return f.Do("Move the settings to [%s], or give the files the version that they are written for.", tree.FormatPath(home[:min(2, len(home)-1)]))
}
