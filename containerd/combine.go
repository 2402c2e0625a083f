package containerd

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// mergeLayers merges the files as the daemon does. It takes them all at once, so
// that the time is linear in their number.
func (p *prediction) mergeLayers() *tree.Node {
	all := []*tree.Node{{Kind: tree.Table}}
	for _, l := range p.layers {
		all = append(all, l.settings)
	}
	return with(p.mergeField(all[min(1, len(all)-1):], fileKeys), []string{"version"}, p.version)
}

// mergeField merges the values that the files give one top-level key.
func (p *prediction) mergeField(values []*tree.Node, f *field) *tree.Node {
	switch {
	case f.isGroup():
		return mergeMembers(values, func(values []*tree.Node) *tree.Node {
			return p.mergeField(values, f.member(values[0].Key, p.release))
		})
	case f.name == "plugins" && containerd2.has(p.release):
		return deepMerge(values)
	case f.kind == tree.Table:
		return mergeMembers(values, p.lastWhole)
	case f.kind == tree.Array:
		return p.concatenate(values)
	}
	for _, value := range slices.Backward(values) {
		if !isZero(value) {
			return value
		}
	}
	if f.builtin != nil {
		return nil
	}
	return values[len(values)-1]
}

// lastWhole lets the last value replace the others, tables included.
func (p *prediction) lastWhole(values []*tree.Node) *tree.Node {
	last := values[len(values)-1]
	for _, lost := range values[:len(values)-1] {
		p.displaced = append(p.displaced, displacement{lost, last, byLaterTable})
	}
	return last
}

func (p *prediction) concatenate(lists []*tree.Node) *tree.Node {
	if len(lists) == 1 {
		return lists[0]
	}
	var items []*tree.Node
	seen := map[string]bool{}
	for _, list := range lists {
		for _, item := range list.Children {
			if !seen[item.Text] || containerd1.has(p.release) {
				seen[item.Text], items = true, append(items, item)
			}
		}
	}
	return lists[len(lists)-1].WithChildren(items)
}

// deepMerge merges tables by key. Any other value replaces what came before it.
func deepMerge(values []*tree.Node) *tree.Node {
	first := len(values) - 1
	for first > 0 && values[first].Is(tree.Table) && values[first-1].Is(tree.Table) {
		first--
	}
	if first == len(values)-1 {
		return values[first]
	}
	return mergeMembers(values[first:], deepMerge)
}

// mergeMembers returns a table with each key of the tables, and the value that
// merge makes of theirs. It has the position of the first that a file holds.
func mergeMembers(tables []*tree.Node, merge func(values []*tree.Node) *tree.Node) *tree.Node {
	if len(tables) == 1 {
		only, i := tables[0], 0
		return mapChildren(only, func(*tree.Node) *tree.Node {
			i++
			return merge(only.Children[i-1 : i])
		})
	}
	var groups [][]*tree.Node
	places := map[string]int{}
	for _, table := range tables {
		for i, member := range table.Children {
			if place, seen := places[member.Key]; seen {
				groups[place] = append(groups[place], member)
			} else {
				places[member.Key], groups = len(groups), append(groups, table.Children[i:i+1:i+1])
			}
		}
	}
	members := make([]*tree.Node, len(groups))
	for i, values := range groups {
		members[i] = merge(values)
	}
	return tables[max(0, slices.IndexFunc(tables, func(t *tree.Node) bool { return t.Source != nil }))].WithChildren(members)
}
