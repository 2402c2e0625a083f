package containerd

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// DecodeHosts returns what a hosts.toml declares.
func DecodeHosts(doc *runtimeconfig.Document) (*Hosts, error) {
	return engine.Read(doc, func(d *document.Document) (*Hosts, error) { return decodeHosts(d.Root()) })
}

// UpdateHosts returns a hosts.toml with the changes that change makes. Mirrors are
// known by their URL, and one that moves takes its comments along. A result that
// containerd would pass over, as for an unknown capability, is an error.
func UpdateHosts(doc *runtimeconfig.Document, change func(*Hosts) error) (*runtimeconfig.Document, error) {
	if err := argument.NotNil("change", change); err != nil {
		return nil, err
	}
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) { return updateHosts(d, change) })
}

func updateHosts(inner *document.Document, change func(*Hosts) error) (*document.Document, error) {
	hosts, err := decodeHosts(inner.Root())
	if err != nil {
		return nil, err
	}
	if err := change(model.MakeMaps(hosts)); err != nil {
		return nil, err
	}
	if err := hosts.validate(); err != nil {
		return nil, tree.Position{File: inner.Source().Name}.Errorf("%v", err)
	}
	want, err := hosts.onto(inner.Root())
	if err != nil {
		return nil, err
	}
	updated, err := inner.Become(want)
	if err != nil {
		return nil, err
	}
	if updated != inner {
		if err := checkHostHeaders(updated.Root()); err != nil {
			return nil, err
		}
	}
	return updated, nil
}

func decodeHosts(root *tree.Node) (*Hosts, error) {
	hosts, mirrors := &Hosts{}, root.Get("host")
	if mirrors != nil && !mirrors.Is(tree.Table) {
		return nil, mirrors.Position().Errorf("host is %s, not a table", mirrors.Kind)
	}
	if err := model.Decode(hostView(root), &hosts.Server); err != nil {
		return nil, err
	}
	for _, n := range mirrors.Members() {
		mirror := &Host{}
		if err := model.Decode(hostView(n), mirror); err != nil {
			return nil, err
		}
		mirror.URL = n.Key
		hosts.Mirrors = append(hosts.Mirrors, mirror)
	}
	return hosts, nil
}

// onto returns root changed to declare h.
func (h *Hosts) onto(root *tree.Node) (*tree.Node, error) {
	root, err := h.Server.onto(root)
	if err != nil {
		return nil, err
	}
	old, mirrors := root.Get("host"), make([]*tree.Node, len(h.Mirrors))
	for i, mirror := range h.Mirrors {
		settings := *mirror
		settings.URL = old.Get(mirror.URL, "server").Str()
		if mirrors[i], err = settings.onto(old.Get(mirror.URL)); err != nil {
			return nil, err
		}
		mirrors[i] = mirrors[i].Named(mirror.URL)
	}
	if len(mirrors) == 0 && (old == nil || len(old.Children) > 0) {
		return root.Without("host"), nil
	}
	if old == nil {
		old = tree.NewTable()
	}
	table := old.WithChildren(mirrors)
	table.Ordered = true
	return root.With([]string{"host"}, table)
}

// onto returns a host's table, which may be nil, changed to declare h.
func (h *Host) onto(table *tree.Node) (*tree.Node, error) {
	view, want := hostView(table), table.Edit()
	updated, err := model.Update(view, func(old *Host) error { *old = *h; return nil })
	if err != nil {
		return nil, err
	}
	for _, c := range tree.Diff(view, updated) {
		if c.Path[0] == "client" {
			c.Path, c.New = c.Path[:1], clientValue(h.Client)
		}
		if err := want.Set(c.Path, c.New); err != nil {
			return nil, err
		}
	}
	return want.Done(), nil
}

// hostView returns a host's table with one form for each setting that has several.
func hostView(table *tree.Node) *tree.Node {
	if table == nil {
		return tree.NewTable()
	}
	if !table.Is(tree.Table) {
		return table
	}
	return table.Map(func(n *tree.Node) *tree.Node {
		switch n.Key {
		case "ca":
			return n.AsList()
		case "header":
			return n.Map((*tree.Node).AsList)
		case "client":
			return n.AsList().Map(keyPairView)
		}
		return n
	})

}

func keyPairView(n *tree.Node) *tree.Node {
	switch {
	case n.Is(tree.String):
		return tree.NewTable(n.Named("cert"))
	case len(n.Items()) == 2:
		return tree.NewTable(n.Children[0].Named("cert"), n.Children[1].Named("key"))
	}
	return n
}

func clientValue(pairs []KeyPair) *tree.Node {
	if pairs == nil {
		return nil
	}
	list := tree.NewArray()
	for _, pair := range pairs {
		if pair.Key == "" {
			list.Append(tree.NewString(pair.Cert))
		} else {
			list.Append(tree.NewStrings([]string{pair.Cert, pair.Key}))
		}
	}
	return list
}

// checkHostHeaders refuses a mirror that is written without a [header], since
// containerd 2 finds mirrors by their headers alone.
func checkHostHeaders(root *tree.Node) error {
	for _, n := range root.Get("host").Members() {
		if !strings.HasPrefix(n.Source.Text[n.Entry:], "[") {
			return tree.Position{File: n.Source.Name}.Errorf("containerd 2 ignores the mirror %q unless each mirror is a [host.\"URL\"] table: rewrite the file so", secret.Text(n.Key))
		}
	}
	return nil
}
