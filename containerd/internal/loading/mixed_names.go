package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// pluginTables returns the files' plugin tables that have short names, and those that have full ones.
// Under a later version than 1, no release reads a short name.
func (p *Prediction) pluginTables() (short, full []*tree.Node) {
	for _, l := range p.layers {
		for _, table := range schema.GetAnyCase(l.root, "plugins").Members() {
			switch {
			case !schema.IsShortPluginID(table.Key):
				full = append(full, table)
			case integer(p.version) < 2:
				short = append(short, table)
			}
		}
	}
	return short, full
}

// newlyMixedNames objects to an edit that puts short and full names side by side. That may work today,
// but a version line then stops containerd 1, and an upgrade lets one table displace the other.
func (p *Prediction) newlyMixedNames(before *Prediction) []engine.Finding {
	oldShort, oldFull := before.pluginTables()
	short, full := p.pluginTables()
	wasMixed := len(oldShort) > 0 && len(oldFull) > 0
	if wasMixed || len(short) == 0 || len(full) == 0 {
		return nil
	}
	// No one table suits all releases, so an edit for an unknown one may add containerd 2's. It is judged on each.
	isSecondName := func(table *tree.Node) bool { return tree.NewTable(full...).Has(schema.Version1PluginID(table.Key)) }
	if !p.knowsRelease() && len(oldFull) == 0 && !slices.ContainsFunc(short, isSecondName) {
		return nil
	}
	return []engine.Finding{engine.Problem(codeTwoNames, tree.FirstPosition(slices.Concat(oldShort, oldFull)...),
		"the edit would mix short and full plugin names, %s and %s, which a version line or an upgrade would break",
		short[0].Key, full[0].Key).
		Do("Migrate the file to version %d first. Tables that are ignored today then take effect.", min(p.Layout, 3))}
}

// layoutOfOtherNames returns the layout that the release reads in place of the files' own tables,
// if it ignores those for their kind of name. Otherwise it returns 0.
func (p *Prediction) layoutOfOtherNames() schema.Layout {
	short, full := p.pluginTables()
	ignoresShort := p.version == nil && p.Layout == 3 && p.knowsRelease()
	switch {
	case len(short) == 0 && len(full) > 0 && p.usesShortNames():
		return 1
	case len(short) > 0 && len(full) == 0 && ignoresShort:
		return 3
	}
	return 0
}
