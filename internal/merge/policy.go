package merge

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// ListPolicy is what becomes of a list that both sides have.
type ListPolicy uint8

// The policies. Package runtimeconfig documents them.
const (
	ByIdentity ListPolicy = iota
	Replace
	Append
	Prepend
)

// Lists returns the policy for the lists that have a key. Nil merges all by identity.
type Lists func(key string) ListPolicy

// Choosing returns the policies of a caller's options.
func Choosing[Policy ~uint8](standard Policy, byKey map[string]Policy) Lists {
	return func(key string) ListPolicy {
		if policy, ok := byKey[key]; ok {
			return ListPolicy(policy)
		}
		return ListPolicy(standard)
	}
}

// join returns the list that a policy other than ByIdentity makes. An item that both have is there
// once, and the overlay's version of it counts. Base may be nil.
func (policy ListPolicy) join(key string, base, overlay *tree.Node) *tree.Node {
	if base == nil || policy == Replace {
		return overlay.Map(withoutDeletion)
	}
	identity := func(item *tree.Node) string {
		if identify := identifiers[key]; identify != nil && identify(item) != "" {
			return identify(item)
		}
		return item.Fingerprint()
	}
	upper := map[string]*tree.Node{}
	for _, item := range overlay.Children {
		upper[identity(item)] = item
	}
	var lower []*tree.Node
	placed := map[string]bool{}
	for _, item := range base.Children {
		id := identity(item)
		if upper[id] == nil {
			lower = append(lower, item)
		} else if policy == Append {
			lower, placed[id] = append(lower, upper[id]), true
		}
	}
	added := slices.DeleteFunc(slices.Clone(overlay.Children), func(item *tree.Node) bool { return placed[identity(item)] })
	items := slices.Concat(lower, added)
	if policy == Prepend {
		items = slices.Concat(added, lower)
	}
	return base.WithChildren(slices.DeleteFunc(items, IsDeletion))
}

func withoutDeletion(item *tree.Node) *tree.Node {
	if item.Get(deleteKey).True() {
		return nil
	}
	return item
}
