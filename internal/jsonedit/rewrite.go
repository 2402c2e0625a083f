package jsonedit

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/splice"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Rewrite returns the text of root's source, spliced to mean want.
func Rewrite(root, want *tree.Node) (string, error) {
	w := &writer{Buffer: splice.NewBuffer(root.Source), source: root.Source, step: "  ", colon: ": ", separator: " "}
	w.learn(root)
	if root.Source.Has(tree.NoValue) {
		w.Insert(len(w.Text), w.render(want, "", true)+"\n")
	} else {
		w.value(root, want)
	}
	return w.String(), nil
}

type writer struct {
	*splice.Buffer
	source *tree.Source

	// How the file's author writes.
	step, colon, separator string
	// spreadLists is set where lists of scalars have a line for each item.
	spreadLists bool
}

// learn takes the author's spacing from the first entry and the first list of scalars.
func (w *writer) learn(root *tree.Node) {
	if len(root.Children) == 0 {
		return
	}
	first := root.Children[0]
	if w.StartsLine(int(first.Entry)) {
		w.step = strings.TrimPrefix(w.Indent(int(first.Entry)), w.Indent(int(root.Entry)))
	}
	if root.Kind == tree.Table {
		colon := w.Text[first.Name.End:first.Value.Start]
		if len(colon) <= len(" : ") && strings.Trim(colon, " ") == ":" {
			w.colon = colon
			// An author who puts no space after a colon puts none after a comma.
			_, w.separator, _ = strings.Cut(colon, ":")
		}
	}
	for _, leaf := range root.Leaves() {
		if isFlatList(leaf) && len(leaf.Children) > 0 {
			w.spreadLists = w.StartsLine(int(leaf.Children[0].Entry))
			break
		}
	}
}

func isContainer(n *tree.Node) bool { return n.Kind == tree.Array || n.Kind == tree.Table }

// isFlatList judges a list by its first item.
func isFlatList(n *tree.Node) bool {
	return n.Kind == tree.Array && (len(n.Children) == 0 || !isContainer(n.Children[0]))
}

// spreads reports whether the container n takes several lines when it has the room.
func (w *writer) spreads(n *tree.Node) bool { return w.spreadLists || !isFlatList(n) }

// value turns old into want.
func (w *writer) value(old, want *tree.Node) {
	switch {
	case tree.Equal(old, want):
	case old.Kind == want.Kind && isContainer(old):
		w.container(old, want)
	case w.StartsLine(int(old.Entry)):
		w.Replace(int(old.Value.Start), int(old.Value.End), w.render(want, w.Indent(int(old.Entry)), true))
	default:
		w.Replace(int(old.Value.Start), int(old.Value.End), w.render(want, "", false))
	}
}

func (w *writer) container(old, want *tree.Node) {
	steps := tree.Align(old, want)
	items := make([]splice.Item, 0, len(steps))
	for _, step := range steps {
		if step.Old == nil {
			items = append(items, w.newItem(old, step.New))
			continue
		}
		// A key that goes must not uncover an earlier occurrence of itself.
		for n := step.Old; n != nil; n = n.Shadowed {
			entry := tree.Span{Start: n.Entry, End: n.Value.End}
			items = append(items, splice.Item{Old: entry, Remove: step.New == nil})
		}
		if step.New != nil {
			w.value(step.Old, step.New)
		}
	}
	w.EditList(splice.List{
		Brackets: old.Value, Step: w.step, Separator: w.separator,
		Expand: w.StartsLine(int(old.Entry)) && w.spreads(want), Collapse: true,
	}, items)
}

func (w *writer) newItem(parent, n *tree.Node) splice.Item {
	item := splice.Item{New: func(indent string, ownLine bool) string {
		if parent.Kind == tree.Array {
			return w.render(n, indent, ownLine)
		}
		return tree.Quote(n.Key) + w.colon + w.render(n, indent, ownLine)
	}}
	// The first comment in a file would stop whatever reads it as plain JSON.
	if w.source.Has(tree.Comment) && n.Source != w.source {
		above, beside := n.Comments()
		for _, comment := range above {
			item.Above = append(item.Above, "//"+comment[1:])
		}
		if beside != "" {
			item.Beside = "//" + beside[1:]
		}
	}
	return item
}

// render spells a new value, on one line unless spread is set.
func (w *writer) render(n *tree.Node, indent string, spread bool) string {
	var out strings.Builder
	w.write(&out, n, indent, spread)
	return out.String()
}

func (w *writer) write(out *strings.Builder, n *tree.Node, indent string, spread bool) {
	if len(n.Children) == 0 {
		out.WriteString(n.JSON())
		return
	}
	inner := indent + w.step
	brackets := "[]"
	if n.Kind == tree.Table {
		brackets = "{}"
	}
	spread = spread && w.spreads(n)
	out.WriteByte(brackets[0])
	for i, child := range n.Children {
		if i > 0 {
			out.WriteByte(',')
		}
		if spread {
			out.WriteByte('\n')
			out.WriteString(inner)
		} else if i > 0 {
			out.WriteString(w.separator)
		}
		if n.Kind == tree.Table {
			out.WriteString(tree.Quote(child.Key))
			out.WriteString(w.colon)
		}
		w.write(out, child, inner, spread)
	}
	if spread {
		out.WriteByte('\n')
		out.WriteString(indent)
	}
	out.WriteByte(brackets[1])
}
