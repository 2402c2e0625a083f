package distro

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// baseTemplateSince is the containerd of the first k3s whose templates can include the base.
var baseTemplateSince = release.Of(1, 7, 3)

// carry takes a change to k3s's option, else to a drop-in, else to the template.
func (t *k3sTemplate) carry(r Request) ([]Write, error) {
	writes, err := t.carryDefault(r)
	if err != nil {
		return nil, err
	}
	want := r.Want[t.ConfigPath]
	if writes != nil {
		// The option sets the default, so the template or drop-in must not.
		setting := runtimeSetting(want, defaultKey)
		asBefore := tree.Change{Path: setting, New: t.next.Root().Get(setting...)}
		if want, err = withChanges(want, []tree.Change{asBefore}); err != nil {
			return nil, err
		}
	}
	carry := t.carryBlocks
	if folder := importedFolder(want); folder != "" && mergesDeeply(want, t.Containerd) {
		carry = (&dropIns{fsys: t.Node, folder: folder, root: t.next, deep: true}).carry
	}
	more, err := carry(Request{r.Owner, map[string]*tree.Node{t.ConfigPath: want}, r.Needs})
	return append(writes, more...), err
}

// carryBlocks appends what the base lacks. A table that the base has cannot be added to.
func (t *k3sTemplate) carryBlocks(r Request) ([]Write, error) {
	if t.extendsBase() && t.Containerd != 0 && t.Containerd < baseTemplateSince {
		return nil, nil // k3s would stop at the template's first line
	}
	want := r.Want[t.ConfigPath]
	additions := slices.DeleteFunc(tree.Diff(t.base.Root(), want), func(c tree.Change) bool { return c.Old != nil })
	extra, err := withChanges(tree.NewTable(), additions)
	if err != nil {
		return nil, err
	}
	blocks, err := t.blocksOf(nil, extra)
	if err != nil {
		return nil, err
	}
	for _, b := range t.blocks {
		i := indexOf(blocks, b.id)
		switch {
		case !appendable(t.base, b.toml()):
			// A block whose runtime k3s now declares itself stays, in case that ends.
			blocks = append(blocks, b)
		case i >= 0 && b.meansTheSame(blocks[i]):
			blocks[i] = b // with whatever people have written in it
		}
	}
	write := Write{Path: t.name, Support: []string{baseLine}}
	for _, need := range r.Needs {
		id, isRuntime := t.blockFor(need)
		// A runtime that the owner needs keeps the block that it had in the last rendering. One that
		// k3s has yet to find gets a block too, which brings the restart at which k3s looks.
		isYetToBeFound := t.found[need[len(need)-1]] != "" && t.last.Root().Get(need...) == nil
		lacksBlock := (indexOf(t.lastBlocks, id) >= 0 || isYetToBeFound) && indexOf(blocks, id) < 0
		if table := want.Get(need...); isRuntime && table != nil && lacksBlock {
			b, err := t.newBlock(need, table)
			if err != nil {
				return nil, err
			}
			blocks = append(blocks, b)
		}
		if i := indexOf(blocks, id); i >= 0 {
			for _, line := range blocks[i].lines {
				write.Needs = append(write.Needs, []string{strings.TrimSpace(line)})
			}
		}
	}
	if len(blocks)+len(t.blocks) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(blocks, func(a, b block) int { return strings.Compare(a.id, b.id) })
	write.Content = []byte(withBlocks(t.text, blocks))
	return []Write{write}, nil
}

// blockFor returns the id of the block that would hold a setting, and whether
// the setting is a whole runtime.
func (t *k3sTemplate) blockFor(setting []string) (id string, isRuntime bool) {
	runtimes := runtimeSetting(t.base.Root(), "runtimes")
	if len(setting) > len(runtimes) && tree.HasPrefix(setting, runtimes) {
		return runtimeID(setting[len(runtimes)]), len(setting) == len(runtimes)+1
	}
	return tableID(setting[:len(setting)-1]), false
}

// blocksOf makes a block of each runtime under table, and of each other table's values.
func (t *k3sTemplate) blocksOf(at []string, table *tree.Node) ([]block, error) {
	// own goes in this table's block, and the tables below get blocks of their own.
	own := table
	var below []*tree.Node
	if len(at) == 0 || !t.isRuntime(at) {
		isTable := func(n *tree.Node) bool { return n.Is(tree.Table) }
		own = table.WithChildren(slices.DeleteFunc(slices.Clone(table.Children), isTable))
		below = slices.DeleteFunc(slices.Clone(table.Children), func(n *tree.Node) bool { return !isTable(n) })
	}
	var blocks []block
	hasContent := len(at) > 0 && len(own.Children) > 0
	if hasContent && !t.declares(at) {
		b, err := t.newBlock(at, own)
		if err != nil {
			return nil, err
		}
		if appendable(t.base, b.toml()) {
			blocks = append(blocks, b)
		}
	}
	for _, member := range below {
		more, err := t.blocksOf(append(slices.Clip(at), member.Key), member)
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, more...)
	}
	return blocks, nil
}

func (t *k3sTemplate) isRuntime(at []string) bool {
	return isRuntime(t.base.Root(), at)
}

// newBlock writes a table, under the condition that k3s does not write it too.
func (t *k3sTemplate) newBlock(at []string, table *tree.Node) (block, error) {
	name := at[len(at)-1]
	switch {
	case t.isRuntime(at) && t.uses(".ExtraRuntimes"):
		return newBlock(runtimeID(name), at, table, unlessDetected(name))
	case t.isRuntime(at):
		return newBlock(runtimeID(name), at, table, "")
	case slices.Equal(at, runtimeSetting(t.base.Root())) && t.uses(".DefaultRuntime"):
		return newBlock(tableID(at), at, table, unlessDefault)
	default:
		return newBlock(tableID(at), at, table, "")
	}
}
