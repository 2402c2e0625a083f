package tree

// Arena hands a parser its nodes in batches, which spares most allocations.
type Arena struct {
	Source *Source
	free   []Node
	made   int
}

// New returns a node of the arena's source.
func (a *Arena) New(kind Kind) *Node {
	if len(a.free) == 0 {
		// Few entries are shorter than 32 bytes with their layout.
		a.free = make([]Node, min(max(len(a.Source.Text)/32, a.made, 4), 128))
	}
	n := &a.free[0]
	a.free, a.made = a.free[1:], a.made+1
	n.Kind, n.Source = kind, a.Source
	if kind == Table {
		n.Children = make([]*Node, 0, 4)
	}
	return n
}
