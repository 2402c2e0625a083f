package tomledit

import (
	"cmp"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/splice"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// flowValue turns a scalar, array or inline table into want.
func (w *writer) flowValue(old, want *tree.Node) {
	switch {
	case tree.Equal(old, want):
	case old.Kind == want.Kind && (old.Kind == tree.Array || old.Kind == tree.Table):
		list := splice.List{Brackets: old.Value, Step: w.itemStep(), Separator: " "}
		w.EditList(list, w.flowItems(nil, old, want, ""))
	case old.Kind == tree.String && want.Kind == tree.String:
		wasLiteral := w.Text[old.Value.Start] == '\''
		w.Replace(int(old.Value.Start), int(old.Value.End), quote(want.Text, wasLiteral))
	default:
		w.Replace(int(old.Value.Start), int(old.Value.End), w.value(want))
	}
}

// itemStep returns how far the author indents a list's items below its key.
func (w *writer) itemStep() string {
	if w.listStep != "" {
		return w.listStep
	}
	for _, leaf := range w.root.Leaves() {
		if items := leaf.Items(); leaf.Style == flow && len(items) > 0 && w.StartsLine(int(items[0].Entry)) {
			w.listStep = stepBetween(w.Buffer, leaf, items[0])
			break
		}
	}
	w.listStep = cmp.Or(w.listStep, w.keyStep, "  ")
	return w.listStep
}

// flowItems lists the entries of an array or inline table. The members of a
// dotted table inside it are entries too, whose keys start with prefix.
func (w *writer) flowItems(items []splice.Item, old, want *tree.Node, prefix string) []splice.Item {
	for _, step := range tree.Align(old, want) {
		switch {
		case step.Old == nil:
		case step.Old.Style == dotted && len(step.New.Members()) > 0:
			items = w.flowItems(items, step.Old, step.New, prefix+w.source.Slice(step.Old.Name)+".")
			continue
		case step.Old.Style == dotted || step.New == nil:
			items = appendRemoved(items, step.Old)
		default:
			w.flowValue(step.Old, step.New)
			items = append(items, splice.Item{Old: entrySpan(step.Old)})
			continue
		}
		if step.New != nil {
			text := w.value(step.New)
			if old.Kind == tree.Table {
				text = prefix + w.key(step.New.Key) + w.equals() + text
			}
			item := splice.Item{New: func(string, bool) string { return text }}
			item.Above, item.Beside = w.comments(step.New)
			items = append(items, item)
		}
	}
	return items
}

func appendRemoved(items []splice.Item, n *tree.Node) []splice.Item {
	if n.Style == flow {
		return append(items, splice.Item{Old: entrySpan(n), Remove: true})
	}
	for _, child := range n.Children {
		items = appendRemoved(items, child)
	}
	return items
}

func entrySpan(n *tree.Node) tree.Span { return tree.Span{Start: n.Entry, End: n.Value.End} }
