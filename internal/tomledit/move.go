package tomledit

import (
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// moves tracks the nodes that leave one place in the document and turn up in another.
type moves struct {
	// leaving holds, by the offset of its entry, each line and section that is removed.
	leaving map[int32]departure
	// renamed tables keep their text and get a new header.
	renamed map[*tree.Node]bool
	// carried entries took their comments to the new place.
	carried map[int32]bool
}

// departure is a node that leaves its place.
type departure struct {
	node *tree.Node
	// renamable is false where the section's place in the text has meaning.
	renamable bool
}

func (m *moves) anyMoved() bool { return len(m.renamed)+len(m.carried) > 0 }

// departure tells a node that moves from a copy of one that stays.
func (w *writer) departure(n *tree.Node) (departure, bool) {
	if n.Source != w.source || !hasOwnText(n.Style) {
		return departure{}, false
	}
	if w.leaving == nil {
		w.moves = moves{map[int32]departure{}, map[*tree.Node]bool{}, map[int32]bool{}}
		w.findLeaving(w.root, w.want, true)
	}
	d, ok := w.leaving[n.Entry]
	return d, ok && d.node.Value == n.Value
}

// findLeaving records what old has and want lacks.
func (w *writer) findLeaving(old, want *tree.Node, renamable bool) {
	renamable = renamable && old.Kind == tree.Table
	switch {
	case old == want:
	case want.Is(old.Kind):
		for _, step := range tree.Align(old, want) {
			if step.Old != nil {
				isReordered := step.New == nil && want.Get(step.Old.Key) != nil
				w.findLeaving(step.Old, step.New, renamable && !isReordered)
			}
		}
	default:
		if hasOwnText(old.Style) {
			w.leaving[old.Entry] = departure{old, renamable && old.Style == header}
		}
		for _, child := range old.Children {
			w.findLeaving(child, nil, renamable)
		}
	}
}

// claim returns the section that n can take over by a new header, or nil.
func (w *writer) claim(n *tree.Node, s scope) *tree.Node {
	d, ok := w.departure(n)
	if !ok || !d.renamable || s.inList || w.renamed[d.node] {
		return nil
	}
	w.renamed[d.node] = true
	return d.node
}

// comments returns the comments to write with n: those from another file, or
// from the place that n is leaving.
func (w *writer) comments(n *tree.Node) (above []string, beside string) {
	if style := styleOf(n); style != 0 && !hasOwnText(style) {
		return nil, ""
	}
	if n.Source == w.source {
		if _, leaves := w.departure(n); !leaves || w.carried[n.Entry] {
			return nil, ""
		}
		w.carried[n.Entry] = true
	}
	above, beside = n.Comments()
	// Other formats allow characters in a comment that TOML does not.
	if strings.ContainsFunc(strings.Join(above, "")+beside, isControl) {
		return nil, ""
	}
	return above, beside
}

// hasOwnText reports whether a node of this style is a line or a section, and not just
// a part of its children's keys.
func hasOwnText(style tree.Style) bool { return style == flow || style == header }

func isControl(r rune) bool { return (r < ' ' && r != '\t') || r == 0x7f }
