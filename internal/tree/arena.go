package tree

// Arena hands a parser its nodes in batches, which spares most allocations.
type Arena struct {
	Source *Source
	free   []Node
	made   int
	slots  []*Node
}

// New returns a node of the arena's source.
func (a *Arena) New(kind Kind) *Node {
	if len(a.free) == 0 {
		// A typical entry takes 20 bytes or more, with its layout.
		a.free = make([]Node, min(max(len(a.Source.Text)/20, a.made, 4), 36))
	}
	n := &a.free[0]
	a.free, a.made = a.free[1:], a.made+1
	n.Kind, n.Source = kind, a.Source
	return n
}

// Append is Node.Append that takes the room for a few children from a batch.
func (a *Arena) Append(parent, child *Node) {
	if size := max(4, 4*len(parent.Children)); len(parent.Children) == cap(parent.Children) && size <= slotBatch/4 {
		if len(a.slots) < size {
			a.slots = make([]*Node, max(size, min(len(a.Source.Text)/12, slotBatch)))
		}
		parent.Children, a.slots = append(a.slots[:0:size], parent.Children...), a.slots[size:]
	}
	parent.Append(child)
}

const slotBatch = 64
