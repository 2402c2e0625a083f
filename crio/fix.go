package crio

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// fix edits a file as the draft has it by then, unless another fix has removed it.
func (d Daemon) fix(name string, edit func(*runtimeconfig.Draft, *document.Document) error) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		draft.Guard(d)
		content, err := rootfs.ReadFile(draft, name)
		if rootfs.IsMissing(err) {
			return nil
		} else if err != nil {
			return err
		}
		f := parseFile(name, content)
		if f.fault != nil {
			return f.fault
		}
		return edit(draft, f.doc)
	}
}

func (d Daemon) fixTree(name string, edit func(root *tree.Node) (*tree.Node, error)) runtimeconfig.Edit {
	return d.fix(name, func(draft *runtimeconfig.Draft, doc *document.Document) error {
		want, err := edit(doc.Root())
		if err == nil {
			doc, err = doc.Become(want)
		}
		if err != nil {
			return err
		}
		return draft.Write(name, doc.Bytes(), runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
	})
}

func (d Daemon) fixEncoding(name string) runtimeconfig.Edit {
	return d.fix(name, func(draft *runtimeconfig.Draft, doc *document.Document) error {
		return draft.Write(name, []byte(doc.Source().Text), runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
	})
}

func (d Daemon) fixDelete(name string, path []string) runtimeconfig.Edit {
	return d.fixTree(name, func(root *tree.Node) (*tree.Node, error) { return without(root, path), nil })
}

// fixRename leaves a misspelt key alone if the file also has the right one.
func (d Daemon) fixRename(name string, path []string, meant string) runtimeconfig.Edit {
	target := append(slices.Clone(path[:len(path)-1]), meant)
	return d.fixTree(name, func(root *tree.Node) (*tree.Node, error) {
		place := spelling(root, path)
		table := root.Get(place[:len(place)-1]...)
		if root.Get(place...) == nil || len(spellings(root, target)) > 0 {
			return root, nil
		}
		members := slices.Clone(table.Children)
		members[table.Find(place[len(place)-1])] = root.Get(place...).Named(meant)
		return root.With(place[:len(place)-1], table.WithChildren(members))
	})
}

// fixAdd copies the members that a handler lacks from another. It is nil if
// that would show them to more readers.
func (p *prediction) fixAdd(to, from *entry, keys []string) runtimeconfig.Edit {
	if p.isPrivate(from) && !p.isPrivate(to) {
		return nil
	}
	return p.daemon.fixTree(to.file.name, func(root *tree.Node) (*tree.Node, error) {
		edit := root.Edit()
		for _, key := range keys {
			place := spelling(root, handlerPath(to.name(), key))
			if value := from.get(key); value != nil && isBlank(root.Get(place...)) {
				if err := edit.Set(place, detached(value)); err != nil {
					return nil, err
				}
			}
		}
		return edit.Done(), nil
	})
}

func (d Daemon) fixMove(name, to string) runtimeconfig.Edit {
	return d.fix(name, func(draft *runtimeconfig.Draft, doc *document.Document) error {
		target := to
		for i := 1; rootfs.Exists(draft, target); i++ {
			target = fmt.Sprintf("%s.%d", to, i)
		}
		if err := draft.Write(target, doc.Bytes(), runtimeconfig.WriteOptions{Mode: modeFor(isPrivate(draft, name))}); err != nil {
			return err
		}
		return draft.Remove(name, runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
	})
}

// without removes a setting from a file's tree, in every spelling. The tables
// that only its own header or dotted key made go too, unless they are a handler.
func without(root *tree.Node, path []string) *tree.Node {
	for _, place := range spellings(root, path) {
		for len(place) > 1 && len(place) != len(inFile(handlerPath("", ""))) {
			parent := root.Get(place[:len(place)-1]...)
			if len(parent.Children) > 1 || parent.Entry != parent.Children[0].Entry {
				break
			}
			place = place[:len(place)-1]
		}
		root = root.Without(place...)
	}
	return root
}

// detached returns a value without the comments and layout of its file.
func detached(n *tree.Node) *tree.Node {
	bare := &tree.Node{Key: n.Key, Kind: n.Kind, Text: n.Text}
	for _, child := range n.Children {
		bare.Append(detached(child))
	}
	return bare
}

// isPrivate reports whether an entry's text is in a file that not everyone may read.
func (p *prediction) isPrivate(e *entry) bool {
	return p.node != nil && e.origin.File != "" && isPrivate(p.node, e.origin.File)
}

func isPrivate(node fs.FS, name string) bool {
	name, err := rootfs.Resolve(node, name)
	for needed := fs.FileMode(0o004); err == nil && name != "/"; name, needed = path.Dir(name), 0o001 {
		var info fs.FileInfo
		if info, err = rootfs.Stat(node, name); err == nil && info.Mode()&needed == 0 {
			return true
		}
	}
	return err != nil
}

func modeFor(private bool) fs.FileMode {
	if private {
		return 0o600
	}
	return 0o644
}
