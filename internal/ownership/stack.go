package ownership

import (
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The values that owners have written to one key form a stack. Only the top one is in the
// files, and each knows the value that it replaced. With the default runtime at first runc:
//
//	level 2  second wrote youki, previous crun
//	level 1  first  wrote crun,  previous runc
//
// When first leaves, second's previous value becomes runc, and the files stay as they are.
// The items of a list have no levels: an owner only adds or removes each.

// isStacked reports whether a claim is on a whole value.
func isStacked(c ledger.Claim) bool {
	return (c.Kind == ledger.Wrote || c.Kind == ledger.Inherited) && !isOnItem(c)
}

// above returns the claim that is next above one in its stack, or nil.
func (all owners) above(c ledger.Claim) (next *ledger.Claim) {
	for _, owner := range slices.Sorted(maps.Keys(all)) {
		for i, other := range all[owner] {
			isAbove := isStacked(other) && slices.Equal(other.Key, c.Key) && other.Level > c.Level
			if isAbove && (next == nil || other.Level < next.Level) {
				next = &all[owner][i]
			}
		}
	}
	return next
}

// stack puts another owner's new claims on top of their stacks.
func (all owners) stack(list claims) {
	for i := range list {
		for isStacked(list[i]) && all.hasAtOrAbove(list[i]) {
			list[i].Level++
		}
	}
}

func (all owners) hasAtOrAbove(c ledger.Claim) bool {
	c.Level--
	return all.above(c) != nil
}

// unstack takes a claim out from under others, and reports whether there are any.
func (all owners) unstack(c ledger.Claim) bool {
	next := all.above(c)
	// Any other value is that of a person, who wrote between the two.
	if next != nil && tree.Equal(next.Previous.Node, c.Value.Node) {
		next.Previous = c.Previous
	}
	return next != nil
}

// forgetRemoval keeps those who removed a runtime from bringing it back, once its creator has let go of it.
func (all owners) forgetRemoval(runtime []string) {
	removedIt := func(c ledger.Claim) bool { return c.Kind == ledger.Wrote && slices.Equal(c.Key, runtime) }
	for owner, list := range all {
		all[owner] = slices.DeleteFunc(list, removedIt)
	}
}

// forgetLost drops what owners once wrote of the runtimes that another one now creates anew.
func (all owners) forgetLost(changes claims) {
	for _, c := range changes {
		isInIt := func(old ledger.Claim) bool {
			removedIt := old.Kind == ledger.Wrote && slices.Equal(old.Key, c.Key)
			return c.Kind == ledger.Created && isChange(old) && tree.HasPrefix(old.Key, c.Key) && !removedIt
		}
		for owner, list := range all {
			all[owner] = slices.DeleteFunc(list, isInIt)
		}
	}
}

// passUp ends one of the owner's claims if another owner has replaced what it wrote, and reports whether it did.
func (t *tenure) passUp(c ledger.Claim) bool {
	if !isOnItem(c) {
		return isStacked(c) && t.heirs.unstack(c)
	}
	undoesIt := func(later ledger.Claim) bool { return undoes(later, c) }
	heir := t.heirs.first(undoesIt)
	if heir == "" || t.disk.holds(c) {
		return false
	}
	t.heirs[heir] = slices.DeleteFunc(t.heirs[heir], undoesIt)
	return true
}

// giveTo makes one of the owner's claims an heir's, in the place of any that the heir has lower in that stack.
func (t *tenure) giveTo(heir string, c ledger.Claim) {
	isOnSame := func(own ledger.Claim) bool {
		isSameItem := isOnItem(c) && claims{c}.wrote(own)
		return isChange(own) && slices.Equal(own.Key, c.Key) && (isSameItem || (isStacked(c) && isStacked(own)))
	}
	earlier := t.heirs[heir].where(isOnSame)
	t.heirs[heir] = append(slices.DeleteFunc(t.heirs[heir], isOnSame), c)
	for _, own := range earlier.where(isStacked) {
		t.heirs.unstack(own)
	}
}
