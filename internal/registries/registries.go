// Package registries reads registries.conf and its drop-ins, as CRI-O does when it runs as root.
//
// Each [[registry]] table has a prefix, and an image follows the longest one that matches its name.
// A later file's table replaces an earlier one with the same prefix, whole. So a drop-in with
//
//	[[registry]]
//	location = "docker.io"
//	[[registry.mirror]]
//	location = "mirror.example"
//
// also takes away the "blocked = true" that the main file has for docker.io.
package registries

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	systemFile = "/etc/containers/registries.conf"
	// userFile, if it exists, is read in place of the system's file and its drop-ins.
	userFile = "/root/.config/containers/registries.conf"
)

// Paths say where the files are.
type Paths struct {
	Main string
	// Folders hold the drop-ins, and are read in order.
	Folders []string
	// Unseen is the folder of root's own files, if those may count and are not mounted.
	Unseen string
}

// Find returns a node's paths, given those that flags name, which may be "".
func Find(node fs.FS, main, folder string) Paths {
	paths := Paths{Main: cmp.Or(main, systemFile), Folders: []string{systemFile + ".d", userFile + ".d"}}
	if main == "" && rootfs.Exists(node, userFile) {
		paths = Paths{Main: userFile, Folders: []string{userFile + ".d"}}
	} else if rootfs.Hides(node, userFile+".d") {
		paths.Folders, paths.Unseen = paths.Folders[:1], path.Dir(userFile)
	}
	if folder != "" {
		paths.Folders = []string{folder}
	}
	return paths
}

// Entry is the table that is in force for a prefix.
type Entry struct {
	Prefix string
	File   string
	// Index counts the tables before it in its file.
	Index int
	Table *tree.Node
	// replaced is the entry of an earlier file, or nil.
	replaced *Entry
}

// Entries are by their prefixes.
type Entries map[string]Entry

// Read returns the entries in force. A file that cannot be parsed is an error, as it is to the daemon.
func Read(node fs.FS, paths Paths) (Entries, error) {
	names := []string{paths.Main}
	for _, folder := range paths.Folders {
		files, err := rootfs.ReadDir(node, folder)
		if err != nil && !rootfs.IsMissing(err) {
			return nil, err
		}
		for _, f := range files {
			if !f.IsDir() && path.Ext(f.Name()) == ".conf" {
				names = append(names, path.Join(folder, f.Name()))
			}
		}
	}
	entries := Entries{}
	for _, name := range names {
		text, err := rootfs.ReadFile(node, name)
		if err != nil && !rootfs.IsMissing(err) {
			return nil, err
		}
		doc, err := document.ParseLenient(name, text, tree.TOML)
		if err != nil {
			return nil, err
		}
		if doc.Source().Has(tree.InvalidUTF8) {
			return nil, tree.Position{File: name}.Errorf("the file has %s", tree.InvalidUTF8)
		}
		if err := entries.add(name, doc.Root(), name == paths.Main); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (entries Entries) add(file string, root *tree.Node, isMain bool) error {
	tables, old := root.Get("registry"), root.Get("registries")
	hasOld, hasNew := false, len(root.Without("registries").Members()) > 0
	for _, list := range old.Leaves() {
		hasOld = hasOld || !list.IsZero()
	}
	switch {
	case tables != nil && !tables.Is(tree.Array):
		return tables.Position().Errorf("registry is %s, and must be a list of [[registry]] tables", tables.Kind)
	case hasOld && (hasNew || !isMain):
		return old.Position().Errorf("the old format's [registries] tables are read only in the main file, and only alone")
	case hasOld:
		tables = converted(old)
	}
	seen := map[string]bool{}
	for i, table := range tables.Items() {
		prefix := strings.TrimRight(cmp.Or(table.Get("prefix").Str(), table.Get("location").Str()), "/")
		// Within one file, the first table for a prefix counts.
		if seen[prefix] {
			continue
		}
		e := Entry{Prefix: prefix, File: file, Index: i, Table: table}
		if earlier, ok := entries[prefix]; ok {
			e.replaced = &earlier
		}
		entries[prefix], seen[prefix] = e, true
	}
	return nil
}

// converted returns the tables that the lists of the old format stand for.
func converted(old *tree.Node) *tree.Node {
	byLocation := tree.NewTable()
	for _, list := range []struct{ name, key string }{{"block", "blocked"}, {"insecure", "insecure"}} {
		for _, location := range old.Get(list.name, "registries").Strings() {
			byLocation = tree.Put(byLocation, []string{location, "location"}, tree.NewString(location))
			byLocation = tree.Put(byLocation, []string{location, list.key}, tree.NewBool(true))
		}
	}
	return tree.NewArray(byLocation.Members()...)
}

// For returns the entry that the images of a host follow, unless a longer prefix names them. It may be zero.
func (entries Entries) For(host string) (best Entry) {
	name, _, _ := strings.Cut(host, ":")
	for prefix, e := range entries {
		domain, isWildcard := strings.CutPrefix(prefix, "*")
		matches := prefix == host || prefix == name || (isWildcard && strings.HasSuffix(name, domain))
		isLonger := len(prefix) > len(best.Prefix) || (len(prefix) == len(best.Prefix) && isWildcard)
		if matches && isLonger {
			best = e
		}
	}
	return best
}

// Without returns the entries that would be in force if one were removed from its file.
func (entries Entries) Without(e Entry) Entries {
	rest := maps.Clone(entries)
	delete(rest, e.Prefix)
	if e.replaced != nil {
		rest[e.Prefix] = *e.replaced
	}
	return rest
}
