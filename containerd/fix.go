package containerd

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A fix reads the files again, since other fixes may have changed them. It does
// nothing where its cause has gone, and steps aside where it would do harm.

// fixing makes a fix of an edit that starts from a fresh prediction.
func (p *prediction) fixing(edit func(*runtimeconfig.Draft, *prediction) error) runtimeconfig.Edit {
	if p.node == nil {
		return nil
	}
	d, number := p.daemon, p.release
	return d.edit(func(draft *runtimeconfig.Draft) error {
		l, err := d.launch(draft)
		if err != nil {
			return err
		}
		now, err := l.predict(number, nil)
		if err != nil {
			return err
		}
		if err = edit(draft, now); isRefusal(err) {
			draft.Report(problem(codeFixSkipped, tree.Position{File: l.configPath}, "a fix was left out: %v", err).
				remedy("Follow that finding's remedy by hand.").as(runtimeconfig.SeverityWarning))
			return nil
		}
		return err
	})
}

// fixSettings returns a fix that puts other settings into effect.
func (p *prediction) fixSettings(want func(*prediction) *tree.Node) runtimeconfig.Edit {
	return p.fixing(func(draft *runtimeconfig.Draft, now *prediction) error {
		if now.unreadable {
			return now.refuseAsIs()
		}
		s := &solution{targets: []target{{now, want(now), now.outcome}}}
		if err := s.search(0, nil); err != nil {
			return err
		}
		return s.commit(draft, nil)
	})
}

// fixValue returns a fix that replaces a value or an item in its file, or for nil deletes it.
func (p *prediction) fixValue(n, value *tree.Node) runtimeconfig.Edit {
	return p.fixNode(n, func(_, old *tree.Node) *tree.Node { return inPlaceOf(old, value) })
}

// fixKey returns a fix that renames a key in its file, unless the name is taken.
func (p *prediction) fixKey(n *tree.Node, name string) runtimeconfig.Edit {
	return p.fixNode(n, func(table, old *tree.Node) *tree.Node {
		if table.Get(name) != nil {
			return old
		}
		return old.Named(name)
	})
}

// anchors are the keys on which a node's containers, images and clients rest, or that can bring such keys.
var anchors = []string{
	"root", "state", "address", "version", "imports", "disabled_plugins", "required_plugins", "default_runtime_name",
	"snapshotter", "root_path", "runtimes", "runtime_root", "systemd_cgroup", "systemdcgroup",
}

// fixSpelling is fixKey for a key that does nothing as it is spelt. It is nil where
// bringing the value to life could strand what the daemon has made without it.
func (p *prediction) fixSpelling(n *tree.Node, name string) runtimeconfig.Edit {
	isAnchor := func(key string) bool { return slices.Contains(anchors, strings.ToLower(key)) }
	for path := range tree.NewTable(n.Named(name)).Leaves() {
		if slices.ContainsFunc(path, isAnchor) {
			return nil
		}
	}
	return p.fixKey(n, name)
}

func (p *prediction) fixNode(n *tree.Node, replace func(parent, old *tree.Node) *tree.Node) runtimeconfig.Edit {
	if n.Source == nil {
		return nil
	}
	original := p.read[n.Source.Name].doc.Root()
	return p.fixing(func(draft *runtimeconfig.Draft, now *prediction) error {
		path := pathTo(original, n)
		f, err := now.open(n.Source.Name)
		if err != nil || f.doc == nil || path == nil {
			return err
		}
		was, parent := original.Get(path...), f.doc.Root().Get(path[:len(path)-1]...)
		root, err := f.doc.Root().With(path[:len(path)-1], mapChildren(parent, func(child *tree.Node) *tree.Node {
			if child.Key != was.Key || !child.Is(tree.Table) && !tree.Equal(child, was) {
				return child
			}
			return replace(parent, child)
		}))
		if err != nil {
			return err
		}
		after, err := now.predict(now.release, rewrites{f: root})
		if err != nil {
			return err
		}
		if health(after.outcome) < health(now.outcome) {
			return refusal("it would break "+now.name(), after.faults...)
		}
		return f.save(draft, root, runtimeconfig.WriteOptions{})
	})
}

// pathTo returns where a file's tree holds what n came from, or nil.
func pathTo(root, n *tree.Node) []string {
	for i, child := range root.Children {
		key := child.Key
		if root.Is(tree.Array) {
			key = strconv.Itoa(i)
		}
		if identify(child) == identify(n) {
			return []string{key}
		}
		if below := pathTo(child, n); below != nil {
			return slices.Insert(below, 0, key)
		}
	}
	return nil
}

func (p *prediction) fixByteOrderMark(name string) runtimeconfig.Edit {
	return p.fixing(func(draft *runtimeconfig.Draft, _ *prediction) error {
		content, err := rootfs.ReadFile(draft, name)
		if err != nil {
			return err
		}
		return draft.Write(name, bytes.TrimPrefix(content, []byte("\ufeff")), runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
	})
}

// restoreRunc wants runc declared: as a replaced table had it, or else with the other runtimes' cgroup driver.
func (p *prediction) restoreRunc() *tree.Node {
	if p.runtimes().Get(runcName) != nil {
		return p.config
	}
	key := p.key(runtimesSetting, runcName)
	runc := tree.NewTable(builtinRunc.Get("runtime_type"))
	if lost := p.displacedRuntimes(runcName); len(lost) > 0 && lost[len(lost)-2].Is(tree.Table) {
		f := p.schema.at(key, p.release)
		runc = deepMerge([]*tree.Node{runc, p.heritable(p.quietly().decode(lost[len(lost)-2], f, nil), f, false)})
	} else if p.allUseSystemd() {
		runc = with(runc, []string{"options", "SystemdCgroup"}, tree.NewBool(true))
	}
	return with(p.config, key, runc)
}

// allUseSystemd reports whether some runtime has the systemd cgroup driver, and none has another.
func (p *prediction) allUseSystemd() (all bool) {
	for _, runtime := range p.runtimes().Members() {
		systemd, known := p.usesSystemd(runtime)
		if known && !systemd {
			return false
		}
		all = all || systemd
	}
	return all
}

// modernize wants a key of the first shim replaced with an option of a runtime.
func (p *prediction) modernize(legacy, runtime, option string) *tree.Node {
	for _, table := range [][]string{{"plugins", pluginCRI}, {"plugins", pluginCRI, "containerd"}, p.key(runtimesSetting, runtime)} {
		key, successor := slices.Concat(table, []string{legacy}), p.key(runtimesSetting, runtime, "options", option)
		if value := p.config.Get(key...); !isZero(value) {
			want := with(p.config, key, nil)
			if isZero(want.Get(successor...)) {
				want = with(want, successor, value)
			}
			return want
		}
	}
	return p.config
}
