package engine

import (
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// These are the repairs that drivers build their fixes from. Each reads its file
// again, and does nothing where another fix has taken its cause away.

// Retext returns the repair that gives a file the text that change makes of it.
func Retext(name string, change func(*document.Document) ([]byte, error)) Step {
	return func(l *Launch) (*Result, error) {
		f, err := l.Open(name)
		if err != nil || f.Fault != nil {
			return nil, err
		}
		content, err := change(f.Doc)
		return &Result{Writes: []Write{Restarting(name, content)}}, err
	}
}

// Recode returns the repair that saves a file as UTF-8 without a byte-order mark.
func Recode(name string) Step {
	return Retext(name, func(doc *document.Document) ([]byte, error) { return []byte(doc.Source().Text), nil })
}

// Reshape returns the repair that gives a file the tree that change makes of it.
func Reshape(name string, change func(root *tree.Node) (*tree.Node, error)) Step {
	return Retext(name, func(doc *document.Document) ([]byte, error) {
		root, err := change(doc.Root())
		if err != nil {
			return nil, err
		}
		if doc, err = doc.Become(root); err != nil {
			return nil, err
		}
		return doc.Bytes(), nil
	})
}

// Copying returns a repair that is refused if it would show a copied value to more users.
func Copying(repair Step, copied Copy) Step {
	return func(l *Launch) (*Result, error) {
		if err := l.checkCopies([]Copy{copied}); err != nil {
			return nil, err
		}
		return repair(l)
	}
}

// Replace returns the repair that replaces a value or an item in its file, or for nil deletes it.
func (l *Launch) Replace(n, value *tree.Node) Step {
	return l.repairNode(n, func(_, old *tree.Node) *tree.Node { return value.InPlaceOf(old) })
}

// Rename returns the repair that renames a key in its file, unless the name is taken.
func (l *Launch) Rename(n *tree.Node, name string) Step {
	return l.repairNode(n, func(table, old *tree.Node) *tree.Node {
		if table.Get(name) != nil {
			return old
		}
		return old.Named(name)
	})
}

// Respell is Rename for a key that the daemon ignores as it is spelt. It is nil where
// bringing the value to life could strand what the daemon has made without it.
func (l *Launch) Respell(n *tree.Node, name string) Step {
	for keys := range tree.NewTable(n.Named(name)).Leaves() {
		if l.Anchors.match(keys) || l.Protected.match(keys) {
			return nil
		}
	}
	return l.Rename(n, name)
}

func (l *Launch) repairNode(n *tree.Node, replace func(parent, old *tree.Node) *tree.Node) Step {
	if n.Source == nil {
		return nil
	}
	original, err := l.Open(n.Source.Name)
	if err != nil || original.Doc == nil {
		return nil
	}
	return Reshape(original.Name, func(root *tree.Node) (*tree.Node, error) {
		keys := original.Doc.Root().PathTo(n)
		if keys == nil {
			return root, nil
		}
		was, parent := original.Doc.Root().Get(keys...), root.Get(keys[:len(keys)-1]...)
		return root.With(keys[:len(keys)-1], parent.Map(func(child *tree.Node) *tree.Node {
			// Other fixes may have changed what is inside a table.
			isUnchanged := child.Is(tree.Table) || tree.Equal(child, was)
			if child.Key == was.Key && isUnchanged {
				return replace(parent, child)
			}
			return child
		}))
	})
}

// UnusedName returns name, or that name with a number if the node has such a file.
func (l *Launch) UnusedName(name string) string {
	unused := name
	for i := 1; rootfs.Exists(l.Node, unused); i++ {
		unused = fmt.Sprintf("%s.%d", name, i)
	}
	return unused
}
