package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// PlaceFunc returns the new path and value of what stands at path. A nil path or
// value drops it, except that the members of a table that scatters are still asked about.
type PlaceFunc func(path []string, n *tree.Node) ([]string, *tree.Node)

// Rearrange returns a tree in layout l with each setting where place puts it.
// Nodes keep their positions, so a document can move their headers and comments.
func (l Layout) Rearrange(root *tree.Node, place PlaceFunc) (*tree.Node, error) {
	r := rearrangement{l, place, root.WithChildren(nil).Edit()}
	for _, member := range root.Members() {
		key := member.Key
		if strings.EqualFold(key, "plugins") {
			key = "plugins"
		}
		if _, err := r.move([]string{key}, member); err != nil {
			return nil, err
		}
	}
	return r.out.Done(), nil
}

type rearrangement struct {
	layout Layout
	place  PlaceFunc
	out    *tree.Builder
}

// move puts n in its place, which it returns.
func (r rearrangement) move(path []string, n *tree.Node) ([]string, error) {
	to, placed := r.place(path, n)
	switch {
	case placed == nil:
		return nil, nil
	case r.layout.Scatters(path):
		return to, r.scatter(path, to, placed)
	case to == nil:
		return nil, nil
	}
	return to, r.put(to, placed)
}

// put sets a value, or adds a table's members to those already there.
func (r rearrangement) put(path []string, n *tree.Node) error {
	if !n.Is(tree.Table) || !r.out.Get(path...).Is(tree.Table) {
		return r.out.Set(path, n)
	}
	for _, member := range n.Members() {
		if err := r.put(append(slices.Clip(path), member.Key), member); err != nil {
			return err
		}
	}
	return nil
}

// scatter moves a table member by member. Its header goes with the first of its
// values, unless one of them goes where the table itself does.
func (r rearrangement) scatter(path, to []string, table *tree.Node) error {
	if !table.Is(tree.Table) {
		return table.Position().Errorf("%s is %s, not a table", tree.FormatPath(path), table.Kind)
	}
	var home []string
	for _, member := range table.Members() {
		moved, err := r.move(append(slices.Clip(path), member.Key), member)
		if err != nil {
			return err
		}
		if moved != nil && !member.Is(tree.Table) {
			if parent := moved[:len(moved)-1]; home == nil || slices.Equal(parent, to) {
				home = parent
			}
		}
	}
	if home == nil {
		home = to
	}
	there := r.out.Get(home...)
	isRuntime := tree.HasSuffix(path[:len(path)-1], []string{"runtimes"})
	isEmptied := there == nil && len(table.Members()) > 0 && !isRuntime
	hasOwnHeader := there != nil && there.Source != nil
	if len(home) == 0 || isEmptied || hasOwnHeader {
		return nil
	}
	return r.out.Set(home, table.WithChildren(there.Members()))
}

// WithoutEmptied returns the table now without the tables that have lost all that
// they had in old. An empty runtime is still a runtime, and stays.
func WithoutEmptied(old, now *tree.Node) *tree.Node {
	if old == now || len(old.Members()) == 0 || !now.Is(tree.Table) {
		return now
	}
	return now.Map(func(n *tree.Node) *tree.Node {
		before := old.Get(n.Key)
		n = WithoutEmptied(before, n)
		isEmptied := len(before.Members()) > 0 && n.Is(tree.Table) && len(n.Children) == 0
		if isEmptied && now.Key != "runtimes" {
			return nil
		}
		return n
	})
}
