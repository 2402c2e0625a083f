package tree

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
)

// Put returns n with value at path, or without path if value is nil. Unlike With it
// cannot fail: anything in the way that is not a table gives way.
func Put(n *Node, path []string, value *Node) *Node {
	if len(path) == 0 {
		return value
	}
	if !n.Is(Table) {
		if value == nil {
			return n
		}
		n = &Node{Kind: Table}
	}
	i := n.Find(path[0])
	var old *Node
	if i >= 0 {
		old = n.Children[i]
	}
	member := Put(old, path[1:], value).Named(path[0])
	switch {
	case member == old:
		return n
	case i < 0:
		return n.adopting(append(slices.Clip(n.Children), member))
	}
	children := slices.Clone(n.Children)
	children[i] = member
	return n.adopting(children)
}

// Map returns n with each child replaced by f's result, or dropped for nil. If none
// changes, the result is n itself.
func (n *Node) Map(f func(*Node) *Node) *Node {
	if n == nil {
		return nil
	}
	var children []*Node
	for i, child := range n.Children {
		if mapped := f(child); mapped != child {
			if children == nil {
				children = slices.Clone(n.Children)
			}
			children[i] = mapped
		}
	}
	if children == nil {
		return n
	}
	return n.adopting(children)
}

// Detached returns a value without the position, comments and layout of its file.
func (n *Node) Detached() *Node {
	bare := &Node{Key: n.Key, Kind: n.Kind, Text: n.Text}
	for _, child := range n.Children {
		bare.Append(child.Detached())
	}
	return bare
}

// InPlaceOf returns n with the key, position and comments of old.
func (n *Node) InPlaceOf(old *Node) *Node {
	if n == nil {
		return nil
	}
	placed := old.WithChildren(n.Children)
	placed.Kind, placed.Text = n.Kind, n.Text
	return placed
}

// AsList returns a string as a list of that one string, and any other value as it is.
func (n *Node) AsList() *Node {
	if !n.Is(String) {
		return n
	}
	return NewStrings([]string{n.Text}).InPlaceOf(n)
}

// DeepMerge merges tables by key. Any other value replaces what came before it.
func DeepMerge(values ...*Node) *Node {
	first := len(values) - 1
	for first > 0 && values[first].Is(Table) && values[first-1].Is(Table) {
		first--
	}
	if first == len(values)-1 {
		return values[first]
	}
	return MergeMembers(values[first:], func(values []*Node) *Node { return DeepMerge(values...) })
}

// MergeMembers returns a table with each key of the tables, and the value that
// merge makes of theirs. It has the position of the first that a file holds.
func MergeMembers(tables []*Node, merge func(values []*Node) *Node) *Node {
	if len(tables) == 1 {
		only, i := tables[0], 0
		return only.Map(func(*Node) *Node {
			i++
			return merge(only.Children[i-1 : i])
		})
	}
	largest := slices.MaxFunc(tables, func(a, b *Node) int { return len(a.Children) - len(b.Children) })
	groups, places := make([][]*Node, 0, len(largest.Children)), make(map[string]int, len(largest.Children))
	for _, table := range tables {
		for i, member := range table.Children {
			if place, seen := places[member.Key]; seen {
				groups[place] = append(groups[place], member)
				continue
			}
			places[member.Key] = len(groups)
			groups = append(groups, table.Children[i:i+1:i+1])
		}
	}
	members := make([]*Node, len(groups))
	for i, values := range groups {
		members[i] = merge(values)
	}
	firstInFile := slices.IndexFunc(tables, func(t *Node) bool { return t.Source != nil })
	return tables[max(0, firstInFile)].adopting(members)
}

// IsZero reports whether n is absent, zero, or a table of nothing else.
func (n *Node) IsZero() bool {
	switch n.Type() {
	case Absent:
		return true
	case Table:
		return !slices.ContainsFunc(n.Children, func(member *Node) bool { return !member.IsZero() })
	case Array:
		return len(n.Children) == 0
	case String:
		return n.Text == ""
	default:
		return n.Text == "false" || n.Text == "0"
	}
}

// Keys yields the keys of a table.
func (n *Node) Keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, member := range n.Members() {
			if !yield(member.Key) {
				return
			}
		}
	}
}

// Has reports whether there is a value at path. The last key may also be the text
// of an item in a list, as in {"registry-mirrors", "https://mirror.example"}.
func (n *Node) Has(path ...string) bool {
	last := len(path) - 1
	return n.Get(path...) != nil || (last >= 0 && slices.Contains(n.Get(path[:last]...).Strings(), path[last]))
}

// Place tells the values of files apart, however they were moved, renamed or converted.
type Place struct {
	source      *Source
	name, value Span
}

// Place returns where in which file n was parsed.
func (n *Node) Place() Place { return Place{n.Source, n.Name, n.Value} }

// PathTo returns where a file's tree holds the value that descendant came from, or nil.
func (n *Node) PathTo(descendant *Node) []string {
	for i, child := range n.Children {
		key := child.Key
		if n.Is(Array) {
			key = strconv.Itoa(i)
		}
		if child.Place() == descendant.Place() {
			return []string{key}
		}
		if below := child.PathTo(descendant); below != nil {
			return slices.Insert(below, 0, key)
		}
	}
	return nil
}

// FirstPosition returns the position of the first of the nodes that a file holds.
func FirstPosition(nodes ...*Node) (position Position) {
	for _, n := range nodes {
		position = cmp.Or(position, n.Position())
	}
	return position
}
