// Package merge combines trees. Tables merge by key, and the lists that it knows
// merge by what identifies their items. Any other list is one value.
package merge

import (
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// identifiers say, by the key of a list, what tells its items apart.
var identifiers = map[string]func(*tree.Node) string{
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

func member(key string) func(*tree.Node) string {
	return func(item *tree.Node) string {
		// YAML lets people write a device's name as a number.
		if id := item.Get(key); id != nil {
			return id.Text
		}
		return ""
	}
}

func variable(item *tree.Node) string {
	name, _, _ := strings.Cut(item.Str(), "=")
	return name
}

// keyed returns the values found under key as tables, if they all merge member by
// member. An absent value becomes an empty table.
func keyed(key string, values ...*tree.Node) ([]*tree.Node, bool) {
	tables, kind := make([]*tree.Node, len(values)), tree.Absent
	for i, value := range values {
		switch {
		case value == nil:
			tables[i] = tree.NewTable()
			continue
		case kind != tree.Absent && kind != value.Kind:
			return nil, false
		case value.Kind == tree.Table:
			tables[i] = value
		case value.Kind == tree.Array && identifiers[key] != nil:
			tables[i] = byIdentity(value, identifiers[key])
		}
		if kind = value.Kind; tables[i] == nil {
			return nil, false
		}
	}
	return tables, true
}

// byIdentity returns a list's items as a table, or nil if one has no identity.
// The second item of one identity answers to the second in another list.
func byIdentity(list *tree.Node, identify func(*tree.Node) string) *tree.Node {
	table := tree.NewTable()
	seen := make(map[string]int, len(list.Children))
	for _, item := range list.Children {
		id := identify(item)
		if id == "" {
			return nil
		}
		if seen[id]++; seen[id] > 1 {
			id += " #" + tree.NewInt(int64(seen[id])).Text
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
