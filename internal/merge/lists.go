package merge

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// identifier returns what tells an item from the others in its list, or "" if nothing does.
type identifier func(item *tree.Node) string

// identifiers are by the key of their list.
var identifiers = map[string]identifier{
	// CDI
	"devices":        member("name"),
	"mounts":         member("containerPath"),
	"deviceNodes":    member("path"),
	"netDevices":     member("hostInterfaceName"),
	"env":            variable,
	"hooks":          (*tree.Node).Fingerprint,
	"additionalGids": (*tree.Node).Fingerprint,
	// Docker
	"exec-opts":           variable,
	"storage-opts":        variable,
	"labels":              variable,
	"registry-mirrors":    (*tree.Node).Str,
	"insecure-registries": (*tree.Node).Str,
	// containerd
	"imports":          (*tree.Node).Str,
	"disabled_plugins": (*tree.Node).Str,
	"required_plugins": (*tree.Node).Str,
	"endpoint":         (*tree.Node).Str,
}

// member identifies a table by one of its values.
func member(key string) identifier {
	return func(item *tree.Node) string {
		// YAML lets people write a device's name as a number.
		if id := item.Get(key); id != nil {
			return id.Text
		}
		return ""
	}
}

// variable identifies "NAME=value" by its name.
func variable(item *tree.Node) string {
	name, _, _ := strings.Cut(item.Str(), "=")
	return name
}

// asTables returns the values that several files have under key, each as a table to
// merge member by member. It returns false if they differ in kind, or one has no members.
func asTables(key string, values ...*tree.Node) ([]*tree.Node, bool) {
	kind := cmp.Or(values...).Type()
	tables := make([]*tree.Node, len(values))
	for i, value := range values {
		if value != nil && value.Kind != kind {
			return nil, false
		}
		tables[i] = asTable(key, value)
		if tables[i] == nil {
			return nil, false
		}
	}
	return tables, true
}

// asTable returns nil for a value that merges only as a whole.
func asTable(key string, value *tree.Node) *tree.Node {
	switch {
	case value == nil:
		return tree.NewTable()
	case value.Kind == tree.Table:
		return value
	case value.Kind == tree.Array && identifiers[key] != nil:
		return byIdentity(value, identifiers[key])
	}
	return nil
}

// byIdentity returns a list's items as a table, or nil if one has no identity.
// A repeated identity is numbered, so ["A=1", "A=2"] has the keys "A" and "A #2", and
// its second item merges with the second "A" of another list.
func byIdentity(list *tree.Node, identify identifier) *tree.Node {
	table := tree.NewTable()
	seen := make(map[string]int, len(list.Children))
	for _, item := range list.Children {
		id := identify(item)
		if id == "" {
			return nil
		}
		seen[id]++
		if seen[id] > 1 {
			id += " #" + strconv.Itoa(seen[id])
		}
		table.Append(item.Named(id))
	}
	return table
}

// MarkOrder returns the root of the named file with its tables marked where their
// order has meaning: containerd tries the hosts of a hosts.toml from the top.
func MarkOrder(name string, root *tree.Node) *tree.Node {
	hosts := root.Get("host")
	if path.Base(name) != "hosts.toml" || !hosts.Is(tree.Table) {
		return root
	}
	hosts = hosts.WithChildren(hosts.Children)
	hosts.Ordered = true
	marked, _ := root.With([]string{"host"}, hosts)
	return marked
}
