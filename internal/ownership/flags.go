package ownership

import (
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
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

// correctFlags gives the flags the values that they have now, less the own claims.
func (w *withdrawal) correctFlags(own claims) error {
	var changes []tree.Change
	for _, key := range w.flagsAtStake() {
		want := w.without(own.where(isOnFlag), key, (*view).given)
		isInFile := w.disk.declared(key) != nil || w.base.declared(key) != nil
		if !isInFile && !w.base.has(key, want) {
			changes = append(changes, tree.Change{Path: key, New: want})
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

// flagsAtStake returns the keys of the flags that owners have changed, and of those that the records
// have: the line that one brings back may have the flags of an owner who has left since.
func (w *withdrawal) flagsAtStake() (keys [][]string) {
	all := slices.Concat(append(slices.Collect(maps.Values(w.heirs)), w.had)...)
	for _, c := range all.where(isOnFlag) {
		keys = append(keys, c.Key)
	}
	if len(keys) == 0 {
		return nil
	}
	for _, c := range changesBetween(w.disk, w.base) {
		isOwn := func(own ledger.Claim) bool { return isChange(own) && tree.HasPrefix(c.Key, own.Key) }
		// Where a drop-in has gone, the unit's own flags come to light, and may be newer.
		isFromRecord := w.files[w.base.fileOf(c.Key)] != nil
		if w.base.isByFlag(c.Key) && isFromRecord && !slices.ContainsFunc(w.had, isOwn) {
			keys = append(keys, c.Key)
		}
	}
	slices.SortFunc(keys, slices.Compare)
	return slices.CompactFunc(keys, slices.Equal)
}

// fileOf returns the path, without links, of the file that decides a setting.
func (v *view) fileOf(portable []string) string {
	name, _ := rootfs.Resolve(v.node, v.place(portable).File)
	return name
}
