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
		// A typical entry takes 16 bytes or more, with its layout.
		a.free = make([]Node, min(max(len(a.Source.Text)/16, a.made, 4), 36))
	}
	n := &a.free[0]
	a.free, a.made = a.free[1:], a.made+1
	n.Kind, n.Source = kind, a.Source
	if kind == Table {
		n.Children = make([]*Node, 0, 4)
	}
	return n
}
