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
	m := merger{deletesByMember: true}
	return m.merge(nil, after, current, before), m.conflicts
}

type merger struct {
	// deletesByMember is for a table that they deleted and we changed. In place of a
	// conflict over the whole table, the members that we left alone go.
	deletesByMember bool
	conflicts       []Conflict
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
	tables, hasMembers := asTables(key, base, ours, theirs)
	deletedWhole := theirs == nil && !m.deletesByMember
	if !hasMembers || ours == nil || deletedWhole {
		m.conflicts = append(m.conflicts, Conflict{slices.Clone(path), base, ours, theirs})
		return ours
	}
	result := ours.WithChildren(m.mergeMembers(path, ours.Kind, tables[0], tables[1], tables[2]))
	if theirs == nil && len(result.Children) == 0 {
		return nil
	}
	return result
}

// mergeMembers merges three tables, which stand for values of the given kind. A
// member that is deleted is nil in the result.
func (m *merger) mergeMembers(path []string, kind tree.Kind, base, ours, theirs *tree.Node) []*tree.Node {
	// The leading side decides the order. That is ours, unless only they reordered a list.
	leading, other := ours, theirs
	if kind == tree.Array && sameOrder(base, ours) && !sameOrder(base, theirs) {
		leading, other = theirs, ours
	}
	// Where both sides add at one place, the other side's members wait for the leading side's.
	var merged, waiting []*tree.Node
	for _, step := range tree.Align(leading, other) {
		key := cmp.Or(step.Old, step.New).Key
		member := m.merge(append(path, key), base.Get(key), ours.Get(key), theirs.Get(key)).Named(key)
		switch {
		case step.Old == nil: // only on the other side
			waiting = append(waiting, member)
		case step.New == nil: // only on the leading side
			merged = append(merged, member)
		default:
			merged = append(merged, waiting...)
			merged = append(merged, member)
			waiting = nil
		}
	}
	return append(merged, waiting...)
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
