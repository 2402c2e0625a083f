package ownership

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// heldRuntimes returns the runtimes that the owner created, and that stay whole because
// someone has built on them.
func (t *tenure) heldRuntimes() (held []string, err error) {
	for _, c := range t.had {
		name := t.disk.runtimeOf(c.Key)
		if c.Kind != ledger.Created || cmp.Or(t.disk.runtime(name), t.source.runtime(name)) == nil {
			continue
		}
		heir, addition := t.heirOf(name), t.additionTo(name)
		staysForHeir := heir != "" && !t.plan.RemoveHeld
		switch {
		case t.plan.Reverts && !staysForHeir && t.isOthersDefault(name):
			return nil, t.refuseToTakeDefault(name)
		case t.plan.RemoveHeld:
			continue
		case staysForHeir:
			t.remarks[name] = t.staysWhole(name, c.Key, heir+" relies on it").Info()
		case addition != nil:
			t.remarks[name] = t.staysWhole(name, addition, "someone has set "+addition[len(addition)-1]+" in it").Warning()
		default:
			continue
		}
		held = append(held, name)
	}
	return held, nil
}

func (t *tenure) staysWhole(runtime string, at []string, reason string) engine.Finding {
	return engine.Problem(codeKept, t.disk.place(at), "the runtime %q stays whole, since %s", runtime, reason).
		Do("To remove it all the same, revert with Policy.RemoveHeld (-remove-held).")
}

// heirOf returns another owner who relies on a runtime, or "".
func (t *tenure) heirOf(name string) string {
	return t.others.first(func(c ledger.Claim) bool {
		isAsDefault := slices.Equal(c.Key, t.disk.defaultKey) && c.Value.Str() == name
		removedIt := t.disk.isRuntime(c.Key) && c.Kind == ledger.Wrote
		isInIt := t.disk.runtimeOf(c.Key) == name && !t.disk.isOnCgroupDriver(c)
		return isAsDefault || (isInIt && !removedIt)
	})
}

// additionTo returns the key of a value in one of the owner's runtimes that is not the owner's, or nil.
func (t *tenure) additionTo(name string) []string {
	for _, v := range []*view{t.disk, t.source} {
		for below, value := range v.runtime(name).Leaves() {
			key := slices.Concat(v.runtimeKey(name), below)
			isOwn := func(c ledger.Claim) bool { return slices.Equal(c.Key, key) && tree.Equal(c.Value.Node, value) }
			isNodesDriver := func(c ledger.Claim) bool { return isOwn(c) && v.isOnCgroupDriver(c) }
			isAccountedFor := slices.ContainsFunc(t.had, isOwn) || t.others.first(isNodesDriver) != ""
			if !isAccountedFor && !v.has(key, nil) && !t.hasRecordOf(name, below, value) {
				return key
			}
		}
	}
	return nil
}

// hasRecordOf reports whether the owner added a value to a runtime in the distribution's input.
// There are no claims on that file, and a boot script may have copied it over the daemon's.
func (t *tenure) hasRecordOf(runtime string, key []string, value *tree.Node) bool {
	input, _ := rootfs.Resolve(t.Node, t.Distribution().Input)
	isIn := func(content []byte) bool {
		doc := document.Guess(input, content)
		hasValue := func(table []string) bool { return tree.Equal(doc.Root().Get(table...).Get(key...), value) }
		return doc != nil && slices.ContainsFunc(appendTables(nil, nil, doc.Root(), runtime), hasValue)
	}
	return slices.ContainsFunc(recordsOf(t.Launch, t.plan.Book, t.Owner), func(r ledger.Record) bool {
		return r.Path == input && isIn(r.After) && !isIn(r.Before)
	})
}

// pathsOf returns where a file declares a runtime: tables, or the lines of a template.
func pathsOf(name string, content []byte, runtime string) (paths [][]string) {
	for _, line := range distro.RuntimeLines(string(content), runtime) {
		paths = append(paths, []string{line})
	}
	if doc := document.Guess(name, content); doc != nil {
		paths = appendTables(paths, nil, doc.Root(), runtime)
	}
	return paths
}

// appendTables finds a runtime in any layout: every daemon has them in a table called runtimes.
func appendTables(paths [][]string, at []string, table *tree.Node, runtime string) [][]string {
	if strings.EqualFold(table.Key, "runtimes") && table.Get(runtime) != nil {
		return append(paths, append(slices.Clone(at), runtime))
	}
	for _, member := range table.Members() {
		paths = appendTables(paths, append(at, member.Key), member, runtime)
	}
	return paths
}
