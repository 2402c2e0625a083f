package tree

import (
	"math"
	"slices"
	"strconv"
)

// Equal reports whether a and b mean the same. Layout and key order do not count.
func Equal(a, b *Node) bool {
	switch {
	case a == b:
		return true
	case a.Type() != b.Type() || len(a.Children) != len(b.Children):
		return false
	case a.Kind == Array:
		return slices.EqualFunc(a.Children, b.Children, Equal)
	case a.Kind == Table:
		for i, member := range a.Children {
			if !Equal(member, b.Counterpart(i, member.Key)) {
				return false
			}
		}
		return true
	case a.Kind == Float && a.Text != b.Text:
		x, errX := strconv.ParseFloat(a.Text, 64)
		y, errY := strconv.ParseFloat(b.Text, 64)
		bothNaN := math.IsNaN(x) && math.IsNaN(y)
		return errX == nil && errY == nil && (x == y || bothNaN)
	}
	return a.Text == b.Text
}

// Counterpart is Get for the key of another table's ith member. It is quick where both are in the same order.
func (n *Node) Counterpart(i int, key string) *Node {
	if i < len(n.Members()) && n.Children[i].Key == key {
		return n.Children[i]
	}
	return n.Get(key)
}

// Change is a difference at one path. Old or New is nil where there is no value.
type Change struct {
	Path     []string
	Old, New *Node
}

// Diff returns the changes that turn a into b. It looks inside the tables that
// both have, and inside the tables of lists of equal length; any other list
// changes as a whole.
func Diff(a, b *Node) []Change { return appendChanges(nil, make([]string, 0, 8), a, b) }

func appendChanges(changes []Change, path []string, a, b *Node) []Change {
	switch {
	case a == b:
	case a.Is(Table) && b.Is(Table):
		shared := 0
		for i, member := range a.Children {
			other := b.Counterpart(i, member.Key)
			if other != nil {
				shared++
			}
			changes = appendChanges(changes, append(path, member.Key), member, other)
		}
		for i := 0; shared < len(b.Children) && i < len(b.Children); i++ {
			if member := b.Children[i]; a.Counterpart(i, member.Key) == nil {
				changes = appendChanges(changes, append(path, member.Key), nil, member)
			}
		}
	case a.IsTableList() && b.IsTableList() && len(a.Children) == len(b.Children):
		for i, item := range a.Children {
			changes = appendChanges(changes, append(path, strconv.Itoa(i)), item, b.Children[i])
		}
	case !Equal(a, b):
		changes = append(changes, Change{slices.Clone(path), a, b})
	}
	return changes
}

// IsTableList reports whether n is an array of one or more tables and nothing else.
func (n *Node) IsTableList() bool {
	return len(n.Items()) > 0 && !slices.ContainsFunc(n.Children, func(item *Node) bool { return item.Kind != Table })
}

// Moved returns the settings that differ between a and b and lie under none of
// the allowed paths. A table that only one side has counts by its leaves, so an
// empty table equals none.
func Moved(a, b *Node, allowed ...[]string) []Change {
	var moved []Change
	prefixes := PrefixesOf(allowed...)
	keep := func(c Change) {
		if !prefixes.Cover(c.Path) {
			moved = append(moved, c)
		}
	}
	for _, c := range Diff(a, b) {
		if c.Old != nil && c.New != nil {
			keep(c)
			continue
		}
		for path, leaf := range c.Old.Leaves() {
			keep(Change{Path: slices.Concat(c.Path, path), Old: leaf})
		}
		for path, leaf := range c.New.Leaves() {
			keep(Change{Path: slices.Concat(c.Path, path), New: leaf})
		}
	}
	return moved
}
