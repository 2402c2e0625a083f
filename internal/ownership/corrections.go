package ownership

import (
	"slices"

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
		runtime := t.disk.runtimeKey(t.disk.runtimeOf(key))
		if own.find(ledger.Created, runtime) != nil || own.find(ledger.Wrote, runtime) != nil || t.base.keyOf(key) == nil {
			continue // it goes, or comes back, with its runtime
		}
		want, got := t.without(own, key), t.base.get(key)
		isReliedOn := t.heirs.holderOf(t.disk, key) != ""
		isOwn := slices.ContainsFunc(own, func(c ledger.Claim) bool { return slices.Equal(c.Key, key) && t.remainsIn(t.base)(c) })
		// A value may come to light in a file that the owner's hid, or go with an import.
		isRevealed := got.Origin.Kind == runtimeconfig.FromFile && !isChanged(got)
		wasImported := !isChanged(t.disk.get(key)) && got.Origin.Kind != runtimeconfig.FromFile
		switch {
		case t.base.has(key, want) && !isOwn:
		case (isRevealed || wasImported) && !isOwn && !isReliedOn:
		case t.base.isRuntime(key) && (want != nil) == (t.base.runtime(t.base.runtimeOf(key)) != nil):
		case want != nil || t.base.declared(key) != nil:
			set(key, want)
		}
	}
	return changes
}

// without returns the value that the files would give a setting without the owner's claims.
func (t *tenure) without(own claims, key []string) *tree.Node {
	value, returnsItems := stored(t.disk.declared(key)).Node, false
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
	if got := t.base.declared(key); got.Is(tree.Array) && returnsItems && hasSameItems(got, value) {
		return got
	}
	return value
}

func hasSameItems(a, b *tree.Node) bool {
	return len(a.Items()) == len(b.Items()) && len(common(a.Strings(), b.Strings())) == len(a.Items())
}
