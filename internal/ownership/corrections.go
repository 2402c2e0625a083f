package ownership

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// corrections returns what the withdrawal of the records has left undone, or has overdone: the
// changes that take base to the daemon as it is, less the owner's own claims. The records
// are intact if nobody has touched their files, and can then be trusted beyond the claims.
func (t *tenure) corrections(own claims, areIntact bool) (changes []tree.Change) {
	set := func(key []string, value *tree.Node) { changes = append(changes, tree.Change{Path: key, New: value}) }
	var keys [][]string
	for _, c := range own {
		switch {
		case c.IsFlag:
		case !t.base.isRuntime(c.Key):
			keys = append(keys, c.Key)
		case t.remainsIn(t.base)(c):
			set(c.Key, c.Previous.Node)
		}
	}
	for _, c := range changesBetween(t.disk, t.base) {
		isClaimed := func(other ledger.Claim) bool { return slices.Equal(other.Key, c.Key) }
		if !areIntact || t.heirs.first(isClaimed) != "" {
			keys = append(keys, c.Key)
		}
	}
	slices.SortFunc(keys, slices.Compare)

	isChanged := changedFiles(t.disk, t.base)
	for _, key := range slices.CompactFunc(keys, slices.Equal) {
		if want, isWrong := t.correction(own, key, isChanged); isWrong {
			set(key, want)
		}
	}
	return changes
}

// correction returns the value that a setting should have in base, and whether it has another.
func (t *tenure) correction(own claims, key []string, isChanged func(engine.Setting) bool) (*tree.Node, bool) {
	runtime := t.disk.runtimeOf(key)
	goesWithRuntime := own.creates(t.disk, key) || own.find(ledger.Wrote, t.disk.runtimeKey(runtime)) != nil
	isFlags := t.disk.isByFlag(key) && t.base.isByFlag(key)
	if goesWithRuntime || isFlags || t.base.keyOf(key) == nil {
		return nil, false
	}
	want, got := t.without(own, key, (*view).declared), t.base.get(key)
	isOnKey := func(c ledger.Claim) bool { return slices.Equal(c.Key, key) }
	isOwn := slices.ContainsFunc(own.where(isOnKey), t.remainsIn(t.base))
	isReliedOn := t.heirs.holderOf(t.disk, key) != ""
	// A value may come to light in a file that the owner's hid, or go with an import.
	isRevealed := got.Origin.Kind == runtimeconfig.FromFile && !isChanged(got)
	wasImported := got.Origin.Kind != runtimeconfig.FromFile && !isChanged(t.disk.get(key))
	switch {
	case t.base.has(key, want) && !isOwn:
		return nil, false
	case (isRevealed || wasImported) && !isOwn && !isReliedOn:
		return nil, false
	case t.base.isRuntime(key):
		return want, (want == nil) != (t.base.runtime(runtime) == nil)
	}
	return want, want != nil || t.base.declared(key) != nil
}

// without returns the value that a setting would have without the owner's claims, as valueIn reads it.
func (t *tenure) without(own claims, key []string, valueIn func(*view, []string) *tree.Node) *tree.Node {
	value, returnsItems := stored(valueIn(t.disk, key)).Node, false
	for _, c := range own {
		if !slices.Equal(c.Key, key) || !t.disk.holds(c) {
			continue
		}
		if !isOnItem(c) {
			value = c.Previous.Node
			continue
		}
		added, removed := itemsOf(c)
		items := append(except(value.AsList().Strings(), added), removed...)
		returnsItems = returnsItems || len(removed) > 0 || len(items) == 0
		value = listOf(items)
	}
	// The records know better where the items stood, and whether the list was there empty.
	if got := valueIn(t.base, key); got.Is(tree.Array) && returnsItems && hasSameItems(got, value) {
		return got
	}
	return value
}

func hasSameItems(a, b *tree.Node) bool {
	return len(a.Items()) == len(b.Items()) && len(common(a.Strings(), b.Strings())) == len(a.Items())
}
