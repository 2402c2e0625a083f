package ownership

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// adopt adds to an owner's changes what it asks for, the files declare, and nobody wrote.
func (t *tenure) adopt(final *view, asked, changes claims) claims {
	isFree := func(c ledger.Claim) bool {
		wroteIt := func(other ledger.Claim) bool {
			isOtherItem := isOnItem(c) && !tree.Equal(other.Value.Node, c.Value.Node)
			return isChange(other) && slices.Equal(other.Key, c.Key) && !isOtherItem && final.holds(other)
		}
		return final.declared(c.Key) != nil && !slices.ContainsFunc(changes, wroteIt) && t.heirs.first(wroteIt) == ""
	}
	for _, c := range asked {
		name := final.runtimeOf(c.Key)
		switch {
		case changes.creates(final, c.Key), final.IsBuiltIn(name):
		case c.Key[0] == t.ImportsKey: // an import may serve other files too
		case !final.isRuntime(c.Key):
			changes = append(changes, byItem(newClaim(ledger.Wrote, c.Key, c.Value.Node, nil)).where(isFree)...)
		case isFree(c):
			changes = changes.where(func(own ledger.Claim) bool { return final.runtimeOf(own.Key) != name })
			changes = append(changes, newClaim(ledger.Created, c.Key, nil, nil))
			for below, value := range final.runtime(name).Leaves() {
				changes = append(changes, newClaim(ledger.Wrote, slices.Concat(c.Key, below), value, nil))
			}
		}
	}
	return changes
}
