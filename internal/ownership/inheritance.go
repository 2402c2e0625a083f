package ownership

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// parentOf says what decides a new runtime's inheritance.
func parentOf(r runtimeconfig.Runtime) string { return fmt.Sprintf("%q as %q", r.Inherit, r.Type) }

// markInherited tells the values that a created runtime started with from those that its intent states.
func markInherited(changes claims, runtime []string, r runtimeconfig.Runtime) claims {
	for i, c := range changes {
		if len(c.Key) <= len(runtime) || !tree.HasPrefix(c.Key, runtime) {
			continue
		}
		named := namedPart(r, c.Key[len(runtime):], c.Value.Node)
		if named == nil {
			changes[i].Kind = ledger.Inherited
		} else if rest := except(c.Value.Strings(), named.Strings()); len(rest) > 0 {
			changes = append(changes, newClaim(ledger.Inherited, c.Key, tree.NewStrings(rest), nil))
		}
	}
	return changes
}

// Inheritance implements [engine.Tenure]. It is all that the runtime has and the owner did not
// ask for: had anyone else added to it, it would not have been withdrawn.
func (t *tenure) Inheritance(p engine.Prediction, source string, r runtimeconfig.Runtime) *tree.Node {
	key := t.disk.runtimeKey(r.Name)
	created := t.had.find(ledger.Created, key)
	if created == nil || (created.Parent != "" && created.Parent != parentOf(r)) {
		return nil
	}
	v := t.disk
	if source != "" {
		v = t.source
	}
	present := v.runtime(r.Name)
	if present == nil {
		return nil
	}
	present = t.mended(r.Name, present)
	table := tree.NewTable()
	for below, value := range present.Leaves() {
		portable := slices.Concat(key, below)
		if asked := t.had.find(ledger.Asked, portable); asked != nil {
			value = listOf(except(value.Strings(), asked.Value.Strings()))
		}
		if local := p.Local(portable); local != nil && value != nil {
			table = tree.Put(table, local[len(p.Summary().RuntimesKey)+1:], value)
		}
	}
	return table
}

// mended returns a runtime with the values that someone has deleted, if it does not work without them.
func (t *tenure) mended(name string, runtime *tree.Node) *tree.Node {
	key := t.disk.runtimeKey(name)
	deleted := t.had.where(func(c ledger.Claim) bool {
		isInside := len(c.Key) > len(key) && tree.HasPrefix(c.Key, key)
		return isChange(c) && isInside && runtime.Get(c.Key[len(key):]...) == nil
	})
	if len(deleted) == 0 || t.disk.works(name) {
		return runtime
	}
	for _, c := range deleted {
		runtime = tree.Put(runtime, c.Key[len(key):], c.Value.Node)
	}
	return runtime
}
