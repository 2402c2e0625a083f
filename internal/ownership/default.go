package ownership

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// isOthersDefault reports whether a runtime would be the default without the owner.
func (t *tenure) isOthersDefault(name string) bool {
	standard := t.disk.get(t.disk.defaultKey).Value
	own := t.had.find(ledger.Wrote, t.disk.defaultKey)
	isWanted := func(c ledger.Claim) bool { return isAsked(c) && slices.Equal(c.Key, own.Key) && t.disk.holds(c) }
	if own != nil && t.disk.holds(*own) && t.others.above(*own) == nil && t.others.first(isWanted) == "" {
		standard = own.Previous.Node
	}
	return standard.Str() == name
}

func (t *tenure) refuseToTakeDefault(runtime string) error {
	who := cmp.Or(t.others.holderOf(t.disk, t.disk.defaultKey), "someone")
	return t.refuseDefault("the revert would take away the default runtime", "%s has made %q the default runtime", who, runtime)
}

func (t *tenure) refuseDefault(reason, format string, args ...any) error {
	cause := engine.Problem(t.Codes.UndefinedDefault, t.disk.place(t.disk.defaultKey), format, args...).
		Do("Name another default first.")
	return t.PublishError(engine.Refuse(reason, cause))
}

// checkReturningDefault looks at the runtime that becomes the default again as the owner's choice
// goes. The library does not choose another in its place, which might isolate containers less.
func (t *tenure) checkReturningDefault(final *view) error {
	name, key := final.defaultName(), final.defaultKey
	returns := name != t.disk.defaultName() && t.had.find(ledger.Wrote, key) != nil && !t.isAsked(key)
	if !returns || final.declared(key) == nil || !final.hasErrorAbout(name) {
		return nil
	}
	wasRemoved := final.runtime(name) == nil && !final.IsBuiltIn(name)
	isExact := slices.ContainsFunc(t.plan.Changes, func(c *review.Change) bool { return c.RestoresFault })
	switch {
	case wasRemoved && !isExact:
		return t.refuseDefault("the earlier default runtime is gone", "%q would be the default again, and is not defined", name)
	case final.Summary().Outcome == runtimeconfig.Runs:
		t.draft.Report(engine.Problem(review.CodeRestoresFault, t.disk.place(key),
			"%q is the default again, as it was before %s came, and has an error", name, t.Owner).
			Do("Correct that error, or name another default.").Warning().Finding)
	}
	return nil
}
