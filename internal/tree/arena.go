package tree

// Arena hands a parser its nodes in batches, which spares most allocations.
type Arena struct {
	Source *Source
	// Expected is a guess at the number of nodes, by which the batches are sized.
	Expected int
	free     []Node
	made     int
	slots    []*Node
}

// New returns a node of the arena's source.
func (a *Arena) New(kind Kind) *Node {
	if len(a.free) == 0 {
		a.free = make([]Node, min(max(a.Expected-a.made, a.made/8, 1), nodeBatch))
	}
	n := &a.free[0]
	a.free, a.made = a.free[1:], a.made+1
	n.Kind, n.Source = kind, a.Source
	return n
}

// IsFull reports whether the arena has made more nodes than a file may have.
func (a *Arena) IsFull() bool { return a.made > MaxValues }

// Append is Node.Append that takes the room for a few children from a batch.
func (a *Arena) Append(parent, child *Node) {
	if size := max(4, 4*len(parent.Children)); len(parent.Children) == cap(parent.Children) && size <= slotBatch/4 {
		if len(a.slots) < size {
			a.slots = make([]*Node, max(size, min(a.Expected, slotBatch)))
		}
		parent.Children, a.slots = append(a.slots[:0:size], parent.Children...), a.slots[size:]
	}
	parent.Append(child)
}

// Either batch just fills one of the allocator's size classes.
const (
	nodeBatch = 78
	slotBatch = 64
)
