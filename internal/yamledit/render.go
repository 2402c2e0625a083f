package yamledit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/splice"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The functions here render a node n. Their argument like is the parsed node, if
// any, that plays n's part nearby and shows how the author would write it.

// model returns the node that child is to look like, given the one for its parent.
func (w *writer) model(child, like *tree.Node) *tree.Node {
	model := like.Get(child.Key)
	if items := like.Items(); len(items) > 0 {
		model = items[len(items)-1]
	} else if members := like.Members(); model == nil && len(members) > 0 {
		// A new string takes the quotes that its sibling has by choice.
		last := members[len(members)-1]
		if last.Is(tree.String) && child.Is(tree.String) && fitsPlain(last.Text, true) {
			model = last
		}
	}
	for _, n := range []*tree.Node{child, model} {
		if n != nil && n.Source == w.source {
			return n
		}
	}
	return nil
}

func isFlatList(n *tree.Node) bool {
	return n.Kind == tree.Array && !slices.ContainsFunc(n.Children, isCollection)
}

// isBlockValue reports whether n is to be laid out by indentation.
func (w *writer) isBlockValue(n, like *tree.Node) bool {
	switch {
	case len(n.Children) == 0:
		return false
	case like.Is(n.Kind) && len(like.Children) > 0 && like.Style&alias == 0:
		return isBlock(like)
	}
	return !w.flowLists || !isFlatList(n)
}

// lines returns n as whole lines.
func (w *writer) lines(n, like *tree.Node, indent string) string {
	if len(n.Children) == 0 {
		return w.inline(n, like, false) + "\n"
	}
	var out strings.Builder
	for _, child := range n.Children {
		out.WriteString(w.entry(n, child, like, indent))
	}
	return out.String()
}

// entry returns the lines of n, a child of the block collection parent.
func (w *writer) entry(parent, n, parentLike *tree.Node, indent string) string {
	lead := "-"
	if parent.Kind == tree.Table {
		lead = w.key(n.Key, false) + ":"
	}
	like := w.model(n, parentLike)
	head, body := w.blockValue(parent, n, like, indent)
	above, beside := comments(n)
	if n.Source == parent.Source && n.Entry == parent.Entry && !fromYAML(n) {
		// The segments of a dotted key share one line and its comments.
		above = nil
	}
	return splice.Line(indent, lead+head, above, beside) + body
}

// blockValue returns what follows n's colon or dash on the same line, and the
// lines after that. For a list under a key, these are "" and "- a\n- b\n".
func (w *writer) blockValue(parent, n, like *tree.Node, indent string) (head, body string) {
	gap := " "
	if parent.Kind == tree.Array {
		gap = cmp.Or(dashGap(like), w.dashGap)
	}
	switch {
	case n.Kind == tree.String && !w.quoteLines && fitsLiteral(n.Text):
		w.blockScalars = true
		return literal(n.Text, indent+w.step)
	case !w.isBlockValue(n, like):
		return gap + w.inline(n, like, false), ""
	case parent.Kind == tree.Array:
		inner := indent + " " + gap
		head, body, _ = strings.Cut(w.lines(n, like, inner), "\n")
		return gap + head[len(inner):], body
	case n.Kind == tree.Array:
		return "", w.lines(n, like, indent+w.listStep)
	}
	return "", w.lines(n, like, indent+w.step)
}

// inline returns n on one line.
func (w *writer) inline(n, like *tree.Node, inFlow bool) string {
	if !isCollection(n) {
		return w.scalar(n, like, inFlow)
	}
	entries := make([]string, len(n.Children))
	for i, child := range n.Children {
		entries[i] = w.flowEntry(n, child, like)
	}
	if n.Kind == tree.Array {
		return "[" + strings.Join(entries, ", ") + "]"
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (w *writer) flowEntry(parent, n, parentLike *tree.Node) string {
	text := w.inline(n, w.model(n, parentLike), true)
	if parent.Kind == tree.Table {
		return w.key(n.Key, true) + ": " + text
	}
	return text
}

// comments is Node.Comments, but for a value that goes on below its key, whose own
// comment stands on the key's line.
func comments(n *tree.Node) (above []string, beside string) {
	above, beside = n.Comments()
	if !fromYAML(n) || !continuesBelowKey(n) {
		return above, beside
	}
	end := n.Value.Start
	if n.Style&blockScalar != 0 {
		end = n.Value.End
	}
	within := n.Source.CommentsIn(int(n.Entry), int(end))
	if len(within) > 0 && !strings.Contains(n.Source.Text[n.Entry:within[0].Start], "\n") {
		return above, n.Source.Slice(within[0])
	}
	return above, ""
}

func continuesBelowKey(n *tree.Node) bool {
	return n.Style&(flow|alias) == 0 && (isCollection(n) || n.Style&blockScalar != 0)
}

func fromYAML(n *tree.Node) bool { return n != nil && n.Source != nil && n.Source.Format == tree.YAML }
