package containerd

import (
	"cmp"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/hosts"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/certsd"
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
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) {
		updated, _, err := updateHosts(d, change)
		return updated, err
	})
}

// updateHosts also returns the URLs of the mirrors that change has asked for.
func updateHosts(doc *document.Document, change func(*Hosts) error) (*document.Document, []string, error) {
	h, err := decodeHosts(doc.Root())
	if err != nil {
		return nil, nil, err
	}
	if err := change(model.MakeMaps(h)); err != nil {
		return nil, nil, err
	}
	updated, err := h.writeTo(doc)
	return updated, h.asked, err
}

// writeTo returns doc changed to declare h, unless containerd would pass over the result.
func (h *Hosts) writeTo(doc *document.Document) (*document.Document, error) {
	if err := h.validate(); err != nil {
		return nil, tree.Position{File: doc.Source().Name}.Errorf("%v", err)
	}
	want, err := h.onto(doc.Root())
	if err != nil {
		return nil, err
	}
	updated, err := doc.Become(want)
	if err != nil || updated == doc {
		return updated, err
	}
	if err := checkHostHeaders(updated.Root()); err != nil {
		return nil, err
	}
	return updated, nil
}

func decodeHosts(root *tree.Node) (*Hosts, error) {
	mirrors := root.Get("host")
	if mirrors != nil && !mirrors.Is(tree.Table) {
		return nil, mirrors.Position().Errorf("host is %s, not a table", mirrors.Kind)
	}
	h := &Hosts{}
	if err := model.Decode(hostView(root), &h.Server); err != nil {
		return nil, err
	}
	for _, n := range mirrors.Members() {
		mirror := &Host{}
		if err := model.Decode(hostView(n), mirror); err != nil {
			return nil, err
		}
		mirror.URL = n.Key
		h.Mirrors = append(h.Mirrors, mirror)
	}
	return h, nil
}

// onto returns root changed to declare h.
func (h *Hosts) onto(root *tree.Node) (*tree.Node, error) {
	root, err := h.Server.onto(root)
	if err != nil {
		return nil, err
	}
	old := root.Get("host")
	mirrors := make([]*tree.Node, len(h.Mirrors))
	for i, mirror := range h.Mirrors {
		// A mirror's URL is its table's key, so a stray "server" in that table stays as it is.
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
	table := cmp.Or(old, tree.NewTable()).WithChildren(mirrors)
	table.Ordered = true
	return root.With([]string{"host"}, table)
}

// onto returns a host's table, which may be nil, changed to declare h.
func (h *Host) onto(table *tree.Node) (*tree.Node, error) {
	view := hostView(table)
	updated, err := model.Update(view, func(old *Host) error { *old = *h; return nil })
	if err != nil {
		return nil, err
	}
	want := table.Edit()
	for _, c := range tree.Diff(view, updated) {
		if c.Path[0] == "client" {
			c = tree.Change{Path: c.Path[:1], New: clientValue(h.Client)}
		}
		if err := want.Set(c.Path, c.New); err != nil {
			return nil, err
		}
	}
	return want.Done(), nil
}

// hostView returns a host's table with one form for each setting that has several.
func hostView(table *tree.Node) *tree.Node {
	if !table.Is(tree.Table) {
		return cmp.Or(table, tree.NewTable())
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
		if !certsd.HasHeader(n) {
			return tree.Position{File: n.Source.Name}.Errorf(
				`containerd 2 ignores the mirror %q unless each mirror is a [host."URL"] table: rewrite the file so`,
				secret.Text(n.Key))
		}
	}
	return nil
}

// ConfigureHosts returns an edit that is [UpdateHosts] for the hosts.toml that the
// daemon reads for a registry, such as "docker.io" or "registry.example:5000", or
// "_default" for all that have none. A new file starts with the mirrors and
// certificates that applied to the registry until then.
//
// containerd reads the file at each pull. Only if config_path must first be set
// does the plan need a restart. A node on which the file would have no effect is refused.
func (d Daemon) ConfigureHosts(registry string, change func(*Hosts) error) runtimeconfig.Edit {
	return d.engine().Run(func(l *engine.Launch) (*engine.Result, error) {
		if err := argument.NotNil("change", change); err != nil {
			return nil, err
		}
		return hosts.Configure(l, registry, hostsEditor(change))
	})
}

func hostsEditor(change func(*Hosts) error) hosts.Editor {
	edit := func(doc *document.Document) (*document.Document, []string, error) { return updateHosts(doc, change) }
	return hosts.Editor{Fill: fillHosts, Change: edit}
}

// fillHosts returns an empty hosts.toml filled with the settings of another, and none of its comments.
func fillHosts(empty *document.Document, other *tree.Node) (*document.Document, error) {
	inherited, err := decodeHosts(other)
	if err != nil {
		return nil, err
	}
	return inherited.writeTo(empty)
}
