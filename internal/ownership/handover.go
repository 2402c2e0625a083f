package ownership

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// bequeath gives the heirs the claims on what they rely on, keeps those on the runtimes that
// people hold, and returns the claims that are left to take back.
func (t *tenure) bequeath(held []string) (own claims) {
	for _, c := range t.had.where(isChange) {
		name := t.disk.runtimeOf(c.Key)
		isHeld, heir := slices.Contains(held, name), t.heirOf(name)
		if c.Kind == ledger.Created && t.disk.runtime(name) == nil {
			t.heirs.forgetRemoval(c.Key)
		}
		switch {
		case isHeld && heir == "":
			t.left = append(t.left, c)
		case isHeld:
			c.Parent = ""
			if !t.passUp(c) {
				t.giveTo(heir, c)
			}
		case t.disk.isRuntime(c.Key), t.had.creates(t.disk, c.Key), !t.bequeathValue(c):
			own = append(own, c)
		}
	}
	return own
}

// bequeathValue gives a claim on one setting or item to an owner who has replaced it or asks
// for it too, and reports whether there is one.
func (t *tenure) bequeathValue(c ledger.Claim) bool {
	added, removed := itemsOf(c)
	wantsIt := func(other ledger.Claim) bool {
		switch {
		case !slices.Equal(other.Key, c.Key):
			return false
		case len(added) > 0:
			return isAsked(other) && slices.Contains(other.Value.Strings(), added[0])
		case len(removed) > 0:
			// One who has replaced the owner's list would not have the older items back either.
			isUndone := func(own ledger.Claim) bool { return !own.Value.IsZero() && undoes(other, own) }
			return slices.ContainsFunc(t.had, isUndone)
		}
		return isAsked(other) && tree.Equal(other.Value.AsList(), c.Value.AsList())
	}
	heir := t.others.first(wantsIt)
	// The heir gets its value back when the owner who has replaced it leaves.
	if heir != "" && isStacked(c) && t.others.above(c) != nil && t.heirs[heir].find(ledger.Wrote, c.Key) == nil {
		t.giveTo(heir, c)
		return true
	}
	if t.passUp(c) {
		return true
	}
	if heir == "" || !t.disk.holds(c) {
		return false
	}
	t.giveTo(heir, c)
	t.remarks[tree.FormatPath(c.Key)] = engine.Problem(codeKept, t.disk.place(c.Key),
		"%s stays, since %s relies on it", t.disk.get(c.Key).Name, heir).Info()
	return true
}

// handOver enters the heirs' new claims in the book.
func (t *tenure) handOver() {
	for owner, list := range t.heirs {
		if reflect.DeepEqual(list, t.others[owner]) {
			continue
		}
		holding := t.holding(list)
		holdings := slices.DeleteFunc(slices.Clone(t.plan.Book.Holdings(owner)), func(h ledger.Holding) bool {
			return h.Daemon == holding.Daemon && h.Config == holding.Config
		})
		holdings = append(holdings, holding)
		slices.SortStableFunc(holdings, func(a, b ledger.Holding) int { return cmp.Compare(a.Daemon, b.Daemon) })
		t.plan.Book.SetHoldings(owner, holdings)
	}
}
