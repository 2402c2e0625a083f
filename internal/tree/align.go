package tree

import (
	"slices"
	"sort"
)

// Step pairs a child of an old container with its successor in a wanted one.
// Old is nil for an insertion and New for a removal.
type Step struct{ Old, New *Node }

// Align lists the steps that turn the children of old into those of want, two
// tables or two arrays. Old children come in their own order. A new child follows
// its predecessor in want, and one that must move is removed and inserted.
func Align(old, want *Node) []Step {
	// partner[j] is the place in old of want's child j, or -1.
	var partner []int
	if old.Kind == Array {
		partner = pairItems(old.Children, want.Children)
	} else {
		partner = make([]int, len(want.Children))
		for j, member := range want.Children {
			partner[j] = j
			if hasStayed := j < len(old.Children) && old.Children[j] == member; !hasStayed {
				partner[j] = old.Find(member.Key)
			}
		}
		if want.Ordered {
			keepIncreasing(partner)
		}
	}
	successor := make([]int, len(old.Children))
	for j, i := range partner {
		if i >= 0 {
			successor[i] = j + 1
		}
	}
	steps := make([]Step, 0, max(len(old.Children), len(want.Children)))
	insertFrom := func(j int) {
		for ; j < len(partner) && partner[j] < 0; j++ {
			steps = append(steps, Step{New: want.Children[j]})
		}
	}
	insertFrom(0)
	for i, child := range old.Children {
		if next := successor[i]; next == 0 {
			steps = append(steps, Step{Old: child})
		} else {
			steps = append(steps, Step{child, want.Children[next-1]})
			insertFrom(next)
		}
	}
	return steps
}

// pairItems pairs list items by ever weaker evidence, keeping their order.
func pairItems(old, want []*Node) []int {
	partner := slices.Repeat([]int{-1}, len(want))
	head, oldEnd, wantEnd := 0, len(old), len(want)
	for ; head < min(oldEnd, wantEnd) && Equal(old[head], want[head]); head++ {
		partner[head] = head
	}
	for head < min(oldEnd, wantEnd) && Equal(old[oldEnd-1], want[wantEnd-1]) {
		oldEnd, wantEnd = oldEnd-1, wantEnd-1
		partner[wantEnd] = oldEnd
	}
	if head == min(oldEnd, wantEnd) {
		return partner
	}
	taken := make([]bool, len(old))
	for _, likeness := range []func(*Node) string{(*Node).Fingerprint, (*Node).Likeness} {
		waiting := map[string][]int{}
		for i := head; i < oldEnd; i++ {
			if !taken[i] {
				key := likeness(old[i])
				waiting[key] = append(waiting[key], i)
			}
		}
		for j := head; j < wantEnd; j++ {
			if key := likeness(want[j]); partner[j] < 0 && len(waiting[key]) > 0 {
				partner[j], waiting[key] = waiting[key][0], waiting[key][1:]
				taken[partner[j]] = true
			}
		}
	}
	matched := slices.Clone(partner)
	keepIncreasing(partner)
	// What is left between two pairs was changed in place.
	next := head
	for j := head; j < wantEnd; j++ {
		if matched[j] < 0 && next < oldEnd && !taken[next] {
			partner[j] = next
		}
		next = max(next, partner[j]+1)
	}
	return partner
}

// Likeness returns a text that an item of a list is likely to keep when it is
// edited, such as a CDI device's name.
func (n *Node) Likeness() string {
	for _, key := range []string{"name", "containerPath", "path", "base"} {
		if text := n.Get(key).Str(); text != "" {
			return key + "=" + text
		}
	}
	return n.Fingerprint()
}

// keepIncreasing sets to -1 every place outside a longest increasing subsequence.
func keepIncreasing(places []int) {
	var tails []int
	previous := make([]int, len(places))
	for j, place := range places {
		if place < 0 {
			continue
		}
		length := sort.Search(len(tails), func(k int) bool { return places[tails[k]] > place })
		if previous[j] = -1; length > 0 {
			previous[j] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, j)
		}
		tails[length] = j
	}
	if len(tails) == 0 {
		return
	}
	for j, kept := len(places)-1, tails[len(tails)-1]; j >= 0; j-- {
		if j == kept {
			kept = previous[j]
		} else {
			places[j] = -1
		}
	}
}
