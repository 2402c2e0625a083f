package ownership

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A daemon's flags share a line, so a record cannot take one back once anybody has changed
// another. Its claim can. Only a claim that is marked as a flag's ever changes a flag.

func isOnFlag(c ledger.Claim) bool { return c.IsFlag }

func (v *view) isByFlag(portable []string) bool { return engine.IsByFlag(v.get(portable).Origin) }

// given returns the value that a file, a flag or a variable gives a setting, or nil.
func (v *view) given(portable []string) *tree.Node {
	if v.isByFlag(portable) {
		return v.get(portable).Value
	}
	return v.declared(portable)
}

// stated returns the value of a claim's setting in the kind of place where its owner put it.
func (v *view) stated(c ledger.Claim) *tree.Node {
	if c.IsFlag && v.isByFlag(c.Key) {
		return v.get(c.Key).Value
	}
	return v.declared(c.Key)
}

// changeOf returns the claim on a setting that differs between two views.
func changeOf(base, final *view, key []string) ledger.Claim {
	c := newClaim(ledger.Wrote, key, final.declared(key), base.given(key))
	if final.isByFlag(key) && base.declared(key) == nil {
		c.Value, c.IsFlag = stored(final.given(key)), true
	}
	return c
}

// correctFlags gives each flag that an owner has changed the value that it has now, less the own claims.
func (w *withdrawal) correctFlags(own claims) error {
	flagged := w.had.where(isOnFlag)
	for _, list := range w.heirs {
		flagged = append(flagged, list.where(isOnFlag)...)
	}
	slices.SortFunc(flagged, func(a, b ledger.Claim) int { return slices.Compare(a.Key, b.Key) })
	var changes []tree.Change
	for _, c := range slices.CompactFunc(flagged, func(a, b ledger.Claim) bool { return slices.Equal(a.Key, b.Key) }) {
		want := w.without(own.where(isOnFlag), c.Key, (*view).given)
		isInFile := w.base.get(c.Key).Origin.Kind == runtimeconfig.FromFile
		if w.disk.isByFlag(c.Key) && !isInFile && !w.base.has(c.Key, want) {
			changes = append(changes, tree.Change{Path: c.Key, New: want})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return w.follow(func(l *engine.Launch) (*engine.Result, error) {
		l.IsMidway = true
		return l.SolveForFlags(changes)
	})
}
