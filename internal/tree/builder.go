package tree

import (
	"fmt"
	"slices"
)

// Builder derives a tree from another by many changes, copying each table at
// most once. The original is never modified.
type Builder struct {
	root  *Node
	owned map[*Node]struct{}
}

// Edit starts from n. If n is nil, it starts from an empty table.
func (n *Node) Edit() *Builder {
	if n == nil {
		n = NewTable()
	}
	return &Builder{root: n, owned: map[*Node]struct{}{}}
}

// With returns n with value at path; see Builder.Set.
func (n *Node) With(path []string, value *Node) (*Node, error) {
	b := n.Edit()
	err := b.Set(path, value)
	return b.Done(), err
}

// Without returns n with nothing at path.
func (n *Node) Without(path ...string) *Node {
	b := n.Edit()
	b.Delete(path)
	return b.Done()
}

// Get returns the value now at path. It is valid until the next change.
func (b *Builder) Get(path ...string) *Node {
	n := b.root.Get(path...)
	b.compact(n)
	return n
}

// Set puts value at path, making tables where a parent is missing or null. The
// number after an array's last item appends. A nil value deletes.
func (b *Builder) Set(path []string, value *Node) error {
	switch {
	case value == nil:
		b.Delete(path)
		return nil
	case len(path) == 0:
		b.root = value
		return nil
	case len(path) > MaxDepth:
		return fmt.Errorf("a path of %d keys is over the nesting limit of %d", len(path), MaxDepth)
	}
	b.root = b.own(b.root)
	parent := b.root
	for depth, key := range path {
		child := value
		if depth < len(path)-1 {
			child = b.own(parent.Get(key).Named(key))
			child.Key = key
		}
		if err := parent.put(key, child); err != nil {
			return parent.Position().Errorf("cannot set %s: %s %v", FormatPath(path), describePath(path[:depth]), err)
		}
		parent = child
	}
	return nil
}

// Put is [Put] for a path and a value that are not empty: anything in the way that is not a table gives way.
func (b *Builder) Put(path []string, value *Node) {
	b.root = b.own(b.root)
	parent := b.root
	for _, key := range path[:len(path)-1] {
		child := parent.Get(key)
		if !child.Is(Table) {
			child = &Node{Kind: Table, Key: key}
		}
		child = b.own(child)
		parent.SetMember(child)
		parent = child
	}
	parent.SetMember(value.Named(path[len(path)-1]))
}

func (n *Node) put(key string, child *Node) error {
	index, isIndex := arrayIndex(key)
	switch {
	case n.Kind == Table:
		child = child.Named(key)
	case n.Kind != Array || !isIndex:
		return fmt.Errorf("is %s, not a table", n.Kind)
	case index > len(n.Children):
		return fmt.Errorf("has only %d items", len(n.Children))
	}
	if i := n.Find(key); i >= 0 {
		n.Children[i] = child
	} else {
		n.Append(child)
	}
	return nil
}

// Delete removes the value at path, if there is one.
func (b *Builder) Delete(path []string) {
	if len(path) == 0 {
		b.root = b.root.WithChildren(nil)
		return
	}
	if b.root.Get(path...) == nil {
		return
	}
	b.root = b.own(b.root)
	parent := b.root
	for _, key := range path[:len(path)-1] {
		i := parent.Find(key)
		parent.Children[i] = b.own(parent.Children[i])
		parent = parent.Children[i]
	}
	key := path[len(path)-1]
	if i := parent.Find(key); parent.Kind == Array {
		parent.Children = slices.Delete(parent.Children, i, i+1)
	} else {
		// A hole keeps the index valid; compact closes it.
		parent.Children[i] = nil
		delete(parent.index, key)
	}
}

// Done returns the tree. Later changes do not affect it.
func (b *Builder) Done() *Node {
	b.compact(b.root)
	clear(b.owned)
	return b.root
}

func (b *Builder) own(n *Node) *Node {
	if _, ok := b.owned[n]; ok {
		return n
	}
	if n == nil || n.Kind == Null {
		n = &Node{Kind: Table}
	}
	n = n.WithChildren(n.Children)
	b.owned[n] = struct{}{}
	return n
}

func (b *Builder) compact(n *Node) {
	if _, ok := b.owned[n]; !ok {
		return
	}
	if slices.Contains(n.Children, nil) {
		*n = *n.WithChildren(n.Children)
	}
	for _, child := range n.Children {
		b.compact(child)
	}
}
