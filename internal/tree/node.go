// Package tree holds the values of a configuration file, whatever its format.
//
// A node that was parsed remembers where it stands in its file, so a tree
// assembled from several files still knows the origin of every value. Nodes are
// immutable once built and are shared freely between trees. A nil *Node is an
// absent value, and every method accepts it.
//
// The TOML text "[debug]\nlevel = 'info'" is a table with the member debug, whose member
// level is a string: root.Get("debug", "level") has the Text "info", and a Position on line 2.
package tree

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a value.
type Kind uint8

// The kinds of value.
const (
	Absent Kind = iota
	Null
	Bool
	Int
	Float
	String
	Time
	Array
	Table
)

// String names the kind as a message would: "a table".
func (k Kind) String() string {
	return [...]string{
		"nothing", "null", "a boolean", "an integer", "a decimal number",
		"a string", "a date or time", "a list", "a table",
	}[k]
}

// Style says how a node is written. Each format defines its own values.
type Style uint8

// Node is one value.
type Node struct {
	// Key is the node's name in its table.
	Key string
	// Text is a scalar's value: "true", a decimal integer, a number that
	// strconv.ParseFloat reads, an unescaped string, or RFC 3339 text.
	Text string
	// Children are a table's members, with distinct keys, or an array's items.
	Children []*Node
	// Shadowed is the value that this one replaced, such as an earlier
	// occurrence of a repeated JSON key. It is no part of the node's meaning.
	Shadowed *Node

	// Source is the file that the offsets refer to, or nil.
	Source *Source
	// Entry is where the node's entry starts: its whole key, header or dash.
	Entry int32
	// Name is the last segment of the key, and Value the value or table header.
	Name, Value Span

	Kind  Kind
	Style Style
	// Edited marks a copy whose children are no longer those in Source.
	Edited bool
	// Ordered marks a table whose order has meaning, so that writing it moves
	// members that stand in another order.
	Ordered bool

	index map[string]int
}

// indexedSize is the size from which a map finds a key faster than a scan.
const indexedSize = 64

// NewString returns a string.
func NewString(s string) *Node { return &Node{Kind: String, Text: s} }

// NewBool returns a boolean.
func NewBool(b bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewInt returns an integer.
func NewInt(i int64) *Node { return &Node{Kind: Int, Text: strconv.FormatInt(i, 10)} }

// NewArray returns an array of items.
func NewArray(items ...*Node) *Node { return &Node{Kind: Array, Children: items} }

// NewStrings returns an array of strings.
func NewStrings(items []string) *Node {
	array := &Node{Kind: Array, Children: make([]*Node, len(items))}
	for i, item := range items {
		array.Children[i] = NewString(item)
	}
	return array
}

// NewTable returns a table of members with distinct keys, leaving out nil ones.
func NewTable(members ...*Node) *Node { return (&Node{Kind: Table}).WithChildren(members) }

// Named returns n under another key.
func (n *Node) Named(key string) *Node {
	if n == nil || n.Key == key {
		return n
	}
	named := *n
	named.Key = key
	return &named
}

// WithChildren returns a copy of the table or array n that holds children,
// leaving out nil ones. The copy keeps n's key and position.
func (n *Node) WithChildren(children []*Node) *Node {
	return n.adopting(slices.Clone(children))
}

// adopting is WithChildren for a list that nobody else has.
func (n *Node) adopting(children []*Node) *Node {
	edited := *n
	edited.Children, edited.Edited = slices.DeleteFunc(children, func(child *Node) bool { return child == nil }), true
	edited.reindex()
	return &edited
}

func (n *Node) reindex() {
	n.index = nil
	if n.Kind != Table || len(n.Children) < indexedSize {
		return
	}
	n.index = make(map[string]int, len(n.Children))
	for i, member := range n.Children {
		if member != nil {
			n.index[member.Key] = i
		}
	}
}

// Append adds a child to a node that is still being built.
func (n *Node) Append(child *Node) {
	n.Children = append(n.Children, child)
	if n.index != nil {
		n.index[child.Key] = len(n.Children) - 1
	} else if len(n.Children) >= indexedSize {
		n.reindex()
	}
}

// Copy returns a table with n's members that is still being built. Anything else gives an empty one.
func (n *Node) Copy() *Node {
	if !n.Is(Table) {
		return NewTable()
	}
	return n.WithChildren(n.Children)
}

// SetMember adds or replaces a member of a table that is still being built. Unlike [Put] it copies nothing.
func (n *Node) SetMember(member *Node) {
	if i := n.Find(member.Key); i >= 0 {
		n.Children[i] = member
	} else {
		n.Append(member)
	}
}

// Find returns the place in Children of the member with this key, or of the
// item that key numbers. It returns -1 if there is none.
func (n *Node) Find(key string) int {
	switch {
	case n.Is(Array):
		if i, ok := arrayIndex(key); ok && i < len(n.Children) {
			return i
		}
	case n == nil:
	case n.index != nil:
		if i, ok := n.index[key]; ok {
			return i
		}
	default:
		// A parser mostly asks for the latest member.
		for i := len(n.Children) - 1; i >= 0; i-- {
			if member := n.Children[i]; member != nil && isSameKey(member.Key, key) {
				return i
			}
		}
	}
	return -1
}

// isSameKey looks at the last byte first, since the keys of one table often start alike.
func isSameKey(a, b string) bool {
	last := len(a) - 1
	return len(a) == len(b) && (last < 0 || (a[last] == b[last] && a == b))
}

func arrayIndex(key string) (int, bool) {
	if key == "" || key[0] < '0' || key[0] > '9' {
		return 0, false
	}
	i, err := strconv.ParseUint(key, 10, 31)
	return int(i), err == nil
}

// Get returns the value at path, where a decimal segment numbers an array item.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		i := n.Find(key)
		if i < 0 {
			return nil
		}
		n = n.Children[i]
	}
	return n
}

// Type returns n's kind, which is Absent for nil.
func (n *Node) Type() Kind {
	if n == nil {
		return Absent
	}
	return n.Kind
}

// Is reports whether n has the kind k.
func (n *Node) Is(k Kind) bool { return n.Type() == k }

// Members returns a table's members, or nil for any other value.
func (n *Node) Members() []*Node {
	if !n.Is(Table) {
		return nil
	}
	return n.Children
}

// Items returns an array's items, or nil for any other value.
func (n *Node) Items() []*Node {
	if !n.Is(Array) {
		return nil
	}
	return n.Children
}

// Str returns a string's text, or "" for any other value.
func (n *Node) Str() string {
	if !n.Is(String) {
		return ""
	}
	return n.Text
}

// Strings returns the strings of an array.
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.Items() {
		if item.Is(String) {
			texts = append(texts, item.Text)
		}
	}
	return texts
}

// True reports whether n is the boolean true.
func (n *Node) True() bool { return n.Is(Bool) && n.Text == "true" }

// Int returns an integer that fits in 64 bits.
func (n *Node) Int() (int64, bool) {
	if !n.Is(Int) {
		return 0, false
	}
	i, err := strconv.ParseInt(n.Text, 10, 64)
	return i, err == nil
}

// Leaves yields each value under n that is not a table, with its path. The path
// is valid until the next value.
func (n *Node) Leaves() iter.Seq2[[]string, *Node] { return n.LeavesTo(math.MaxInt) }

// LeafCount returns the number of n's leaves.
func (n *Node) LeafCount() (count int) {
	for range n.Leaves() {
		count++
	}
	return count
}

// LeavesTo is Leaves, except that it yields the tables whose paths have this length whole.
func (n *Node) LeavesTo(depth int) iter.Seq2[[]string, *Node] {
	return func(yield func([]string, *Node) bool) { n.leaves(make([]string, 0, 8), depth, yield) }
}

func (n *Node) leaves(path []string, depth int, yield func([]string, *Node) bool) bool {
	if n != nil && (n.Kind != Table || len(path) == depth) {
		return yield(path, n)
	}
	for _, member := range n.Members() {
		if !member.leaves(append(path, member.Key), depth, yield) {
			return false
		}
	}
	return true
}

// Ref hides a node, so that a public type can be defined on it.
type Ref struct{ node *Node }

// RefTo wraps n.
func RefTo(n *Node) Ref { return Ref{n} }

// Node unwraps r.
func (r Ref) Node() *Node { return r.node }

// Spelling returns the key that a table has for a name in any case, or else the name.
func (n *Node) Spelling(name string) string {
	if n.Get(name) != nil {
		return name
	}
	for _, member := range n.Members() {
		if strings.EqualFold(member.Key, name) {
			return member.Key
		}
	}
	return name
}
