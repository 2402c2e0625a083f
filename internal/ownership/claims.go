package ownership

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// claims are one owner's, on one daemon.
type claims []ledger.Claim

func (list claims) find(kind ledger.ClaimKind, key []string) *ledger.Claim {
	i := slices.IndexFunc(list, func(c ledger.Claim) bool { return c.Kind == kind && slices.Equal(c.Key, key) })
	if i < 0 {
		return nil
	}
	return &list[i]
}

// where returns the claims that pass a test.
func (list claims) where(test func(ledger.Claim) bool) (passed claims) {
	for _, c := range list {
		if test(c) {
			passed = append(passed, c)
		}
	}
	return passed
}

// creates reports whether the list has created the runtime that a key is, or lies in.
func (list claims) creates(v *view, key []string) bool {
	name := v.runtimeOf(key)
	return name != "" && list.find(ledger.Created, v.runtimeKey(name)) != nil
}

// wrote reports whether the list has a change with the same key and value as c.
func (list claims) wrote(c ledger.Claim) bool {
	return slices.ContainsFunc(list, func(own ledger.Claim) bool {
		return isChange(own) && slices.Equal(own.Key, c.Key) && tree.Equal(own.Value.Node, c.Value.Node)
	})
}

func isAsked(c ledger.Claim) bool { return c.Kind == ledger.Asked }

// isChange reports whether a claim is on something that a revert takes back.
func isChange(c ledger.Claim) bool { return c.Kind != ledger.Asked }

func newClaim(kind ledger.ClaimKind, key []string, value, previous *tree.Node) ledger.Claim {
	return ledger.Claim{Kind: kind, Key: slices.Clone(key), Value: stored(value), Previous: stored(previous)}
}

func stored(n *tree.Node) ledger.Value {
	if n == nil {
		return ledger.Value{}
	}
	return ledger.Value{Node: n.Detached()}
}

// itemsOf returns the items that a claim on a list added and removed. Owners share a list
// item by item. Both are empty for any other claim, and for a list that only changed its order.
func itemsOf(c ledger.Claim) (added, removed []string) {
	if !c.Value.Is(tree.Array) && !c.Value.IsZero() {
		return nil, nil
	}
	return except(c.Value.Strings(), c.Previous.Strings()), except(c.Previous.Strings(), c.Value.Strings())
}

func except(items, unwanted []string) []string {
	sorted := slices.Sorted(slices.Values(unwanted))
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool {
		_, isUnwanted := slices.BinarySearch(sorted, item)
		return isUnwanted
	})
}

// listOf returns nil for no items.
func listOf(items []string) *tree.Node {
	if len(items) == 0 {
		return nil
	}
	return tree.NewStrings(items)
}

func common(a, b []string) []string { return except(a, except(a, b)) }

// holds reports whether the daemon loads what a claim says.
func (v *view) holds(c ledger.Claim) bool {
	if v.isRuntime(c.Key) {
		wasRemoved := c.Kind == ledger.Wrote
		return (v.runtime(v.runtimeOf(c.Key)) == nil) == wasRemoved
	}
	if v.isOnCgroupDriver(c) && v.runtime(v.runtimeOf(c.Key)) == nil {
		return true
	}
	if added, removed := itemsOf(c); len(added)+len(removed) > 0 && v.keyOf(c.Key) != nil {
		items := v.get(c.Key).Value.AsList().Strings()
		return len(except(added, items)) == 0 && len(common(removed, items)) == 0
	}
	return v.has(c.Key, c.Value.Node)
}

// writtenBetween returns the claims of an owner who took a daemon from base to final. What comes
// or goes with a file that the owner did not change, as through an import, is not the owner's.
func writtenBetween(base, final *view) (list claims) {
	isChanged := changedFiles(base, final)
	for _, c := range changesBetween(base, final) {
		if !c.IsFlag && !isChanged(base.get(c.Key)) && !isChanged(final.get(c.Key)) {
			continue
		}
		// The lists of a new runtime go with it.
		if name := final.runtimeOf(c.Key); name != "" && base.runtime(name) == nil {
			list = append(list, c)
		} else {
			list = append(list, byItem(c)...)
		}
	}
	return list
}

// changedFiles returns a test for whether a setting comes from a file that differs between two views.
func changedFiles(a, b *view) func(engine.Setting) bool {
	differs := map[string]bool{"": false}
	return func(s engine.Setting) bool {
		name := s.Origin.File
		if _, known := differs[name]; !known {
			differs[name] = !ledger.Same(contentOf(a.node, name), contentOf(b.node, name))
		}
		return differs[name]
	}
}

// byItem splits a claim on a list into one for each item that it adds or removes.
func byItem(c ledger.Claim) (list claims) {
	added, removed := itemsOf(c)
	for _, item := range added {
		list = append(list, newClaim(c.Kind, c.Key, tree.NewStrings([]string{item}), nil))
	}
	for _, item := range removed {
		list = append(list, newClaim(c.Kind, c.Key, nil, tree.NewStrings([]string{item})))
	}
	for i := range list {
		list[i].IsFlag = c.IsFlag
	}
	if list == nil {
		return claims{c}
	}
	return list
}

// isOnItem reports whether a claim adds or removes items of a list.
func isOnItem(c ledger.Claim) bool {
	added, removed := itemsOf(c)
	return len(added)+len(removed) > 0
}

// undoes reports whether later replaced what c wrote.
func undoes(later, c ledger.Claim) bool {
	isOnSame := later.Kind == ledger.Wrote && slices.Equal(later.Key, c.Key) && c.Kind != ledger.Created
	isOtherItem := isOnItem(c) && !tree.Equal(later.Value.Node, c.Previous.Node)
	return isOnSame && !isOtherItem && tree.Equal(later.Previous.Node, c.Value.Node)
}

// changesBetween returns what differs between two views, in the form of claims.
func changesBetween(base, final *view) (list claims) {
	for name := range final.settings.Get(final.runtimesKey...).Keys() {
		if base.runtime(name) == nil {
			list = append(list, newClaim(ledger.Created, final.runtimeKey(name), nil, nil))
		}
	}
	for name := range base.settings.Get(base.runtimesKey...).Keys() {
		if key := base.runtimeKey(name); final.runtime(name) == nil {
			list = append(list, newClaim(ledger.Wrote, key, nil, base.given(key)))
		}
	}
	for _, c := range tree.Moved(base.settings, final.settings) {
		name := final.runtimeOf(c.Path)
		isRemoved := name != "" && final.runtime(name) == nil
		isCreated := name != "" && base.runtime(name) == nil
		if isCreated || (!isRemoved && !final.has(c.Path, base.get(c.Path).Value)) {
			list = append(list, changeOf(base, final, c.Path))
		}
	}
	return list
}
