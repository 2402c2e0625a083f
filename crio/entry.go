package crio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// entry is what CRI-O replaces as one: a value, or a whole handler or workload.
// A nil entry is an absent one.
type entry struct {
	path []string
	// value has only the keys that the release reads, under their proper names.
	value *tree.Node
	// written is the value as its file has it.
	written *tree.Node
	origin  runtimeconfig.Origin
	// file is nil for a default, a flag or a variable.
	file *engine.File
	// replaced is the entry that held the path before.
	replaced *entry
}

func (e *entry) get(keys ...string) *tree.Node {
	if e == nil {
		return nil
	}
	return e.value.Get(keys...)
}

func (e *entry) name() string { return e.path[len(e.path)-1] }

func (e *entry) isBuiltIn() bool { return e.origin.Kind == runtimeconfig.FromDefault }

// position is that of the member with the given key, else of the entry.
func (e *entry) position(keys ...string) tree.Position {
	return cmp.Or(e.get(keys...).Position(), tree.Position(e.origin.Position))
}

// member returns a part of the entry as an entry of its own.
func (e *entry) member(keys ...string) *entry {
	member := &entry{path: slices.Concat(e.path, keys), value: e.get(keys...), origin: e.origin, file: e.file}
	member.origin.Position = runtimeconfig.Position(e.position(keys...))
	return member
}

func inFile(path []string) []string { return append([]string{topTable}, path...) }

func formatKey(path []string) string { return tree.FormatPath(inFile(path)) }

// spellings returns every path in a file's tree that CRI-O takes for path.
func spellings(root *tree.Node, path []string) [][]string {
	return spell(root, schema, inFile(path), false)
}

// spelling returns the path to use in a file's tree, whether or not it has the value.
func spelling(root *tree.Node, path []string) []string {
	if present := spellings(root, path); len(present) > 0 {
		return present[len(present)-1]
	}
	return spell(root, schema, inFile(path), true)[0]
}

// spell returns the paths in a table, whose key is k, that mean path. With invent, a
// path goes on in its proper spelling from where the table lacks it.
func spell(table *tree.Node, k *key, path []string, invent bool) (paths [][]string) {
	if len(path) == 0 {
		return [][]string{nil}
	}
	next, _ := k.member(path[0])
	for _, name := range namesOf(table, k, path[0]) {
		for _, rest := range spell(table.Get(name), next, path[1:], invent) {
			paths = append(paths, append([]string{name}, rest...))
		}
	}
	if paths == nil && invent {
		return [][]string{path}
	}
	return paths
}

// namesOf returns the members of a table that CRI-O takes for name. Case counts only in a map.
func namesOf(table *tree.Node, k *key, name string) []string {
	ignoresCase := k != nil && !k.isMap()
	return slices.DeleteFunc(slices.Collect(table.Keys()), func(written string) bool {
		return written != name && (!ignoresCase || !strings.EqualFold(written, name))
	})
}
