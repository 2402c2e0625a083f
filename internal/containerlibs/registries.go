package containerlibs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// entry is the table that is in force for a prefix.
type entry struct {
	prefix string
	file   *engine.File
	// index counts the tables before it in its file.
	index int
	table *tree.Node
	// replaced is the entry of an earlier file, or nil.
	replaced *entry
}

// entries are by their prefixes.
type entries map[string]entry

func (f *Files) entries() entries {
	all := entries{}
	for _, file := range f.registries {
		for i, table := range tablesIn(file) {
			e := entry{prefix: prefixOf(table), file: file, index: i, table: table}
			earlier, replaces := all[e.prefix]
			if replaces {
				e.replaced = &earlier
			}
			// Within one file, the first table for a prefix counts.
			if earlier.file != file {
				all[e.prefix] = e
			}
		}
	}
	return all
}

func rootOf(file *engine.File) *tree.Node {
	if file.Doc == nil {
		return nil
	}
	return file.Doc.Root()
}

// tablesIn returns a file's [[registry]] tables, or those that its lists in the old format stand for.
func tablesIn(file *engine.File) []*tree.Node {
	if get(rootOf(file), "registries") == nil {
		return get(rootOf(file), "registry").Items()
	}
	converted := tree.NewTable().Edit()
	for _, list := range []struct{ name, key string }{{"block", "blocked"}, {"insecure", "insecure"}} {
		for _, item := range get(rootOf(file), "registries", list.name, "registries").Items() {
			location := strings.TrimRight(item.Text, "/")
			converted.Put([]string{location, "location"}, item)
			converted.Put([]string{location, list.key}, tree.NewBool(true))
		}
	}
	return append(converted.Done().Members(), get(rootOf(file), "registry").Items()...)
}

func locationIn(table *tree.Node) string { return strings.TrimRight(get(table, "location").Str(), "/") }

func prefixOf(table *tree.Node) string {
	return cmp.Or(strings.TrimRight(get(table, "prefix").Str(), "/"), locationIn(table))
}

func isWildcard(prefix string) bool { return strings.HasPrefix(prefix, "*.") }

// rest returns what follows a prefix in a name, if the prefix matches.
func rest(name, prefix string) (after string, matches bool) {
	after, matches = strings.CutPrefix(name, prefix)
	if isWildcard(prefix) {
		var subdomain string
		subdomain, after, matches = strings.Cut(name, prefix[1:])
		matches = matches && !strings.Contains(subdomain, "/")
	}
	return after, matches && (after == "" || strings.ContainsAny(after[:1], ":/@"))
}

// find returns the entry that an image or a host follows. It may be zero.
func (all entries) find(name string) (best entry) {
	for prefix, e := range all {
		isBetter := len(prefix) > len(best.prefix) || (len(prefix) == len(best.prefix) && prefix < best.prefix)
		if _, matches := rest(name, prefix); matches && isBetter {
			best = e
		}
	}
	return best
}

// findWithout returns the entry that a prefix would follow if its own were removed from its file.
func (all entries) findWithout(own entry) entry {
	if own.replaced != nil {
		return *own.replaced
	}
	delete(all, own.prefix)
	defer func() { all[own.prefix] = own }()
	return all.find(own.prefix)
}

// update takes in a rewritten drop-in, which is taken to win for one prefix.
func (all entries) update(file *engine.File, won string) {
	for i, table := range slices.Backward(tablesIn(file)) {
		e := entry{prefix: prefixOf(table), file: file, index: i, table: table}
		earlier, replaces := all[e.prefix]
		switch {
		case replaces && earlier.file.Name == file.Name:
			e.replaced = earlier.replaced
		case e.prefix != won:
			continue
		case replaces:
			e.replaced = &earlier
		}
		all[e.prefix] = e
	}
}
