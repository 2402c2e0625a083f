package merge

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Conflict is a value that both sides changed, in different ways. An item of a
// list is named in Path by its identity.
type Conflict struct {
	Path               []string
	Base, Ours, Theirs *tree.Node
}

// ThreeWay returns ours with the changes from base to theirs. Ours stands
// wherever there is a conflict.
func ThreeWay(base, ours, theirs *tree.Node) (*tree.Node, []Conflict) {
	var m merger
	return m.merge(nil, base, ours, theirs), m.conflicts
}

// Undo returns current without the changes that turned before into after. What
// others have changed since stays, even inside a table that those changes made.
func Undo(before, after, current *tree.Node) (*tree.Node, []Conflict) {
	m := merger{peel: true}
	return m.merge(nil, after, current, before), m.conflicts
}

type merger struct {
	// peel merges the deletion of a table member by member.
	peel      bool
	conflicts []Conflict
}

func (m *merger) merge(path []string, base, ours, theirs *tree.Node) *tree.Node {
	switch {
	case tree.Equal(base, theirs) || tree.Equal(ours, theirs):
		return ours
	case tree.Equal(base, ours):
		return theirs
	}
	key := ""
	if len(path) > 0 {
		key = path[len(path)-1]
	}
	tables, ok := keyed(key, base, ours, theirs)
	if !ok || ours == nil || theirs == nil && !m.peel {
		m.conflicts = append(m.conflicts, Conflict{slices.Clone(path), base, ours, theirs})
		return ours
	}
	// Their order of a list counts if we left its order alone.
	first, second := tables[1], tables[2]
	swapped := ours.Kind == tree.Array && sameOrder(tables[0], first) && !sameOrder(tables[0], second)
	if swapped {
		first, second = second, first
	}
	var merged, added []*tree.Node
	for _, step := range tree.Align(first, second) {
		name := cmp.Or(step.Old, step.New).Key
		n := m.merge(append(path, name), tables[0].Get(name), tables[1].Get(name), tables[2].Get(name)).Named(name)
		switch {
		case step.Old == nil:
			added = append(added, n)
		case step.New == nil:
			// Where both add at one place, the first side's come first.
			merged = append(merged, n)
		default:
			merged, added = append(append(merged, added...), n), nil
		}
	}
	result := ours.WithChildren(append(merged, added...))
	if theirs == nil && len(result.Children) == 0 {
		return nil
	}
	return result
}

// sameOrder reports whether the members that two tables share stand in one order.
func sameOrder(a, b *tree.Node) bool {
	last := -1
	for _, member := range a.Children {
		i := b.Find(member.Key)
		if i >= 0 && i < last {
			return false
		}
		last = max(last, i)
	}
	return true
}
