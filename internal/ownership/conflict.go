package ownership

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const codeConflict = review.CodeConflict

// contested returns those of an owner's claims whose loss is a conflict: one for each setting, and
// none inside a runtime that is lost whole.
func (v *view) contested(list claims) (lost claims) {
	for _, c := range list {
		isKnown := func(other ledger.Claim) bool { return tree.HasPrefix(c.Key, other.Key) }
		if c.Kind != ledger.Inherited && !v.holds(c) && !slices.ContainsFunc(lost, isKnown) {
			lost = append(lost, c)
		}
	}
	return lost
}

func (v *view) conflict(c ledger.Claim, loser, verb, winner string) engine.Finding {
	setting := v.get(c.Key)
	wanted := engine.Show(c.Key, c.Value.Node)
	if v.isRuntime(c.Key) && c.Kind != ledger.Wrote {
		wanted = "defined"
	}
	return engine.Problem(codeConflict, v.place(c.Key),
		"%s %s %s from %s, who wants it %s", winner, verb, setting.Name, loser, wanted).
		Do("Have only one of the two ask for it.").Warning()
}

// checkConflicts reports each value that the plan takes from another owner, or refuses if it may not.
func (t *tenure) checkConflicts(final *view) error {
	var conflicts []engine.Finding
	mustRefuse := false
	for _, owner := range slices.Sorted(maps.Keys(t.others)) {
		for _, c := range final.contested(t.others[owner].where(t.disk.holds)) {
			conflicts = append(conflicts, final.conflict(c, owner, "takes", cmp.Or(t.Owner, "a one-off plan")))
			takesBack := t.had.find(ledger.Asked, c.Key) != nil || t.had.find(ledger.Wrote, c.Key) != nil
			mustRefuse = mustRefuse || t.plan.RefuseConflicts || (t.plan.Yields && takesBack)
		}
	}
	if !mustRefuse {
		t.draft.Report(engine.Public(conflicts)...)
		return nil
	}
	for i, f := range conflicts {
		conflicts[i] = f.As(runtimeconfig.SeverityError)
		conflicts[i].Position = runtimeconfig.Position{File: f.File} // its line is in text that is never written
	}
	const reason = "the plan would take a value from another owner"
	return &runtimeconfig.RefusedError{Reason: reason, Findings: engine.Public(conflicts)}
}

// Concedes implements [engine.Tenure].
func (t *tenure) Concedes(key []string) bool {
	if !t.plan.Yields {
		return false
	}
	own := cmp.Or(t.had.find(ledger.Asked, key), t.had.find(ledger.Wrote, key))
	winner := t.others.holderOf(t.disk, key)
	if own == nil || t.disk.holds(*own) || winner == "" {
		return false
	}
	if t.conceded.find(ledger.Asked, key) == nil {
		t.conceded = append(t.conceded, newClaim(ledger.Asked, key, own.Value.Node, nil))
	}
	t.draft.Report(t.disk.conflict(*own, t.Owner, "has taken", winner).Finding)
	return true
}
