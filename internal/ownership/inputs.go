package ownership

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// A distribution makes the daemon's files from inputs, which the daemon's own settings do not
// always show, and in which an edit cannot always reach a value.

// sourceView returns the daemon as it will be once a boot script has copied its source over
// the main file. It is nil on a node without such a script.
func sourceView(l *engine.Launch) (*view, error) {
	d := l.Distribution()
	if l.Provisioner == nil || d.Method != distro.Copy || l.Lacks(d.Input) {
		return nil, nil
	}
	copied := l.On(l.Node)
	copied.StatedPath = d.Input
	return newView(copied, l.Node)
}

// identity returns the main file's name in a ledger.
func (v *view) identity() string { return distro.Identity(v.node, v.mainFile) }

// dropFromInputs takes what the records have missed out of a boot script's source, or a distribution's drop-ins.
func (w *withdrawal) dropFromInputs(own claims) error {
	var names []string
	d := w.Distribution()
	switch {
	case w.source != nil:
		names = []string{d.Input}
	case w.disk.isGenerated && d.Method == distro.DropIns:
		names, _ = rootfs.Glob(w.node, d.Input+"/*.toml")
	case w.disk.isGenerated && d.Method == distro.NodeConfigs:
		return w.dropFromNodeConfigs(own, d.Input)
	}
	var writes []engine.Write
	for _, name := range names {
		doc := document.Guess(name, contentOf(w.node, name))
		if doc == nil {
			continue
		}
		root := doc.Root()
		for _, c := range own {
			if c.Kind == ledger.Created {
				root = withoutRuntime(root, w.disk.runtimeOf(c.Key))
			} else if !c.Value.IsZero() && w.files[name] == nil && w.remainsIn(w.base)(c) {
				root = w.withoutClaim(root, c)
			}
		}
		if edited, err := doc.Become(root); err == nil && edited != doc {
			writes = append(writes, engine.Restarting(name, edited.Bytes()))
		}
	}
	return w.rewrite(writes)
}

// dropFromNodeConfigs takes the owner's runtimes out of other owners' drop-ins, which may have their cgroup driver.
func (w *withdrawal) dropFromNodeConfigs(own claims, folder string) error {
	names, _ := rootfs.Glob(w.node, folder+"/*.yaml")
	var writes []engine.Write
	for _, name := range names {
		content := contentOf(w.node, name)
		edited := distro.EditOwnNodeConfig(name, content, func(root *tree.Node) *tree.Node {
			for _, c := range own {
				if c.Kind == ledger.Created {
					root = withoutRuntime(root, w.disk.runtimeOf(c.Key))
				}
			}
			return root
		})
		if !ledger.Same(content, edited) {
			writes = append(writes, engine.Restarting(name, edited))
		}
	}
	return w.rewrite(writes)
}

func withoutRuntime(root *tree.Node, runtime string) *tree.Node {
	for _, table := range appendTables(nil, nil, root, runtime) {
		root = root.Without(table...)
	}
	return root
}
