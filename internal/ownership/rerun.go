package ownership

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// isSettled reports whether the owner asks for what it asked before, and the daemon loads all
// that already. The files may then differ from what the edits would write today, as after
// an upgrade or a migration, and are left alone.
func (t *tenure) isSettled(final *view, now claims, read map[string]bool) bool {
	isRaw := func(c *review.Change) bool { return read[c.Path] && t.plan.Written[c.Path] != review.Predicted }
	asked, askedBefore := now.where(isAsked), t.had.where(isAsked)
	changed := now.where(isChange)
	switch {
	case t.plan.Reverts, len(t.had)+len(t.lostRecords()) == 0, slices.ContainsFunc(t.plan.Changes, isRaw):
		return false
	case final.Summary().Outcome != t.disk.Summary().Outcome, t.movesToDropIn():
		return false
	case !t.hasOnlyNeeds(t.Owner, t.had) && !t.asksTheSame(askedBefore, asked):
		// A ledger from the first release does not say what was asked.
		return false
	case t.plan.Adopt && len(changed.where(t.had.wrote)) < len(changed):
		return false
	}
	matters := func(c ledger.Claim) bool { return !t.onlyReorders(c, asked) }
	return !slices.ContainsFunc(changesBetween(t.disk, final), matters)
}

// movesToDropIn reports whether the plan takes the owner's settings to a drop-in that it has not written yet.
func (t *tenure) movesToDropIn() bool {
	dropIn, _ := rootfs.Resolve(t.Node, t.plan.DropIn)
	isChanged := func(c *review.Change) bool { return c.Path == dropIn }
	isRecorded := func(r ledger.Record) bool { return r.Path == dropIn }
	return slices.ContainsFunc(t.plan.Changes, isChanged) && !slices.ContainsFunc(t.plan.Book.Records(t.Owner), isRecorded)
}

func (t *tenure) asksTheSame(before, now claims) bool {
	isIn := func(list claims) func(ledger.Claim) bool {
		drivers := list.where(t.disk.isOnCgroupDriver)
		return func(c ledger.Claim) bool {
			other := list.find(ledger.Asked, c.Key)
			// The cgroup driver is asked of whichever runtimes there are.
			if len(drivers) > 0 && t.disk.isOnCgroupDriver(c) {
				other = cmp.Or(other, &drivers[0])
			}
			// What a release has no setting for, nobody can ask of it.
			return t.disk.keyOf(c.Key) == nil || (other != nil && tree.Equal(other.Value.AsList(), c.Value.AsList()))
		}
	}
	return len(before.where(isIn(now))) == len(before) && len(now.where(isIn(before))) == len(now)
}

// onlyReorders reports whether a change only moves the owner's items of a list past other
// people's. That is what withdrawing them and adding them again does.
func (t *tenure) onlyReorders(change ledger.Claim, asked claims) bool {
	own := asked.find(ledger.Asked, change.Key)
	if own == nil || !change.Value.Is(tree.Array) || len(change.Value.Items()) != len(change.Previous.Items()) {
		return false
	}
	mine, old, now := own.Value.Strings(), change.Previous.Strings(), change.Value.Strings()
	keepsOwnOrder := slices.Equal(common(old, mine), common(now, mine))
	keepsOthersOrder := slices.Equal(except(old, mine), except(now, mine))
	return len(old) > 0 && keepsOwnOrder && keepsOthersOrder
}

// settle takes the daemon's files out of the plan.
func (t *tenure) settle(read map[string]bool) {
	t.isUnchanged = true
	maps.Copy(t.plan.Settled, read)
	for _, r := range t.lostRecords() {
		if _, isWritten := t.plan.Written[r.Path]; !isWritten {
			t.plan.Settled[r.Path] = true // its settings have moved
		}
	}
	for name, authorship := range t.plan.Written {
		if read[name] || t.written[name] {
			t.plan.Settled[name] = authorship == review.Predicted
		}
	}
	t.plan.Changes = slices.DeleteFunc(t.plan.Changes, func(c *review.Change) bool { return t.plan.Settled[c.Path] })
}
