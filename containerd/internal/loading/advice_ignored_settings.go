package loading

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// onIgnoredSettings explains each declaration that does nothing. None has a fix: only
// a person knows whether the node should have the setting.
func (a *advice) onIgnoredSettings(declared []declaration) {
	displaced := map[tree.Place]displacement{}
	for _, d := range a.displaced {
		if isDeclared(d.lost) {
			displaced[d.lost.Place()] = d
		}
	}
	order := map[*tree.Source]int{}
	for i, l := range a.layers {
		order[l.Doc.Source()] = i
	}
	isOverridden := func(d declaration) bool {
		winner := a.config.Get(d.key...)
		if d.key == nil || winner == nil {
			return false
		}
		return order[winner.Source] > d.order || a.originOf(d.key).Kind == runtimeconfig.FromFlag
	}
	// The settings of one table are reported together.
	var tables []*tree.Node
	ignored := map[*tree.Node][]declaration{}
	for _, d := range declared {
		switch {
		case d.inEffect, d.hasUnquotedPlugin():
		case d.isUnknown():
			a.onUnknownKey(d)
		case d.isStructural(), d.hasWrongType(), displaced[d.node().Place()].cause == byOtherSpelling:
			// Other checks report these.
		case a.holdsAnyway(d), isOverridden(d):
			// These are no fault.
		default:
			table := d.nodes[min(2, len(d.nodes)-2)]
			if ignored[table] == nil {
				tables = append(tables, table)
			}
			ignored[table] = append(ignored[table], d)
		}
	}
	for _, table := range tables {
		a.onIgnoredIn(table, ignored[table], displaced)
	}
}

// holdsAnyway reports whether the daemon would do the same if it heeded a declaration.
func (p *Prediction) holdsAnyway(d declaration) bool {
	if d.path[0] != "plugins" && d.node().IsZero() {
		return true
	}
	if d.key == nil || p.value(d.key...) == nil {
		return d.field.IsDefault(d.node())
	}
	return tree.Equal(p.value(d.key...).AsList(), d.node().AsList())
}

// onIgnoredIn explains the settings of one table of one file that are not in effect.
func (a *advice) onIgnoredIn(table *tree.Node, ignored []declaration, displaced map[tree.Place]displacement) {
	var unread []declaration
	for _, d := range ignored {
		name := fmt.Sprintf("%s = %s", schema.ShortKey(d.path), engine.Show(d.path, d.node()))
		var outermost displacement
		for _, n := range d.nodes {
			outermost = cmp.Or(outermost, displaced[n.Place()])
		}
		by := outermost.by
		switch {
		case outermost.cause == byChance:
			// randomChoices reports it.
		case by != nil && outermost.cause == byLaterTable:
			a.warn(problem(codeHidden, d.node(),
				"%s does nothing: on %s the table in %s replaces this one whole", name, a.Title, by.Source.Name).
				See(by).Do("Move it to %s, or delete it.", by.Source.Name))
		case by != nil && by.Key == schema.PluginTaskRuntime:
			a.warn(problem(codeHidden, d.node(),
				"%s does nothing: %s replaces this table when it converts that of %s", name, a.Title, by.Key).
				See(by).Do("Delete that table, or migrate the file to version %d.", a.Layout))
		case by != nil:
			a.warn(problem(codeHidden, d.node(),
				"%s does nothing: %s prefers %s at %s", name, a.Title, by.Key, by.Position()).
				See(by).Do("Keep the CRI settings in the tables of one config version."))
		case a.isDroppedInConversion(d):
			a.warn(problem(codeDropped, d.node(),
				"%s does nothing: %s converts it only from a table that also declares runtimes", name, a.Title).
				Do("Move it to [plugins.%q], where it takes effect, or delete it.", schema.PluginCRIImages))
		default:
			unread = append(unread, d)
		}
	}
	if len(unread) > 0 {
		a.warn(a.unreadTable(table, unread))
	}
}

func (p *Prediction) isDroppedInConversion(d declaration) bool {
	isConverted := p.convertsFileOf(p.layers[d.order].version()) || p.convertsMerged()
	isImageSetting := len(d.key) == 3 && d.key[1] == schema.PluginCRIImages
	return isConverted && isImageSetting && d.path[2] == "containerd"
}

// unreadTable explains a table that the release does not read under the version in force.
func (p *Prediction) unreadTable(table *tree.Node, unread []declaration) engine.Finding {
	const maxShown = 5
	first := unread[0]
	version := p.version
	if p.Follows(schema.ConvertsEachFile) {
		version = p.layers[first.order].version()
	}
	inForce := "without a version"
	if version != nil {
		inForce = "under version " + version.Text
		if version.Source != table.Source {
			inForce += ", which " + version.Source.Name + " sets for all files"
		}
	}
	var names []string
	var nodes []*tree.Node
	for _, d := range unread {
		names = append(names, schema.ShortKey(d.path))
		nodes = append(nodes, d.node())
	}
	if len(names) > maxShown {
		names = append(names[:maxShown], fmt.Sprintf("%d more", len(names)-maxShown))
	}
	f := engine.Problem(codeWrongTable, tree.FirstPosition(table, first.node()),
		"%s ignores [%s] %s, and with it %s", p.Title, topTable(first.path), inForce, strings.Join(names, ", ")).
		See(version).See(nodes...)
	home := first.key
	if len(home) == 0 || p.fieldAt(home[:min(2, len(home))]) == nil {
		return f.Do("Delete it: this release has no place for it.")
	}
	if p.usesShortNames() {
		home = p.Layout.Follow(home, 1)
	}
	return f.Do("Move the settings to [%s], or give the files the version that they are written for.", topTable(home))
}

// topTable spells the plugin's table, or the top-level one, that a value is in.
func topTable(path []string) string { return tree.FormatPath(path[:min(2, len(path)-1)]) }
