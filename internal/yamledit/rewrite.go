package yamledit

import (
	"regexp"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/splice"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Rewrite returns the text of root's source, spliced to mean want.
func Rewrite(root, want *tree.Node) (string, error) {
	w := newWriter(root)
	if err := w.document(root, want); err != nil {
		return "", err
	}
	if text := w.String(); !w.blockScalars || means(text, want) {
		return text, nil
	}

	// A block scalar has no closing mark, so what comes to follow it can change
	// its value. Write no new ones.
	w = newWriter(root)
	w.quoteLines = true
	if err := w.document(root, want); err != nil {
		return "", err
	}
	// One that now ends the file may need the line break that the file lacked.
	text := w.String()
	for _, candidate := range []string{text, text + w.Text[len(w.source.Text):]} {
		if means(candidate, want) {
			return candidate, nil
		}
	}
	// One that used to end the file must not take in the break that it gains.
	last := root
	for len(last.Children) > 0 {
		last = last.Children[len(last.Children)-1]
	}
	if last.Style&blockScalar != 0 {
		w.Insert(int(last.Value.Start)+1, "-")
	}
	return w.String(), nil
}

func means(text string, want *tree.Node) bool {
	got, err := Parse(&tree.Source{Text: text})
	return err == nil && tree.Equal(got, want)
}

type writer struct {
	*splice.Buffer
	habits
	source *tree.Source
	// quoteLines writes text of several lines in quotes, not as a block scalar.
	quoteLines bool
}

func newWriter(root *tree.Node) *writer {
	return &writer{Buffer: splice.NewBuffer(root.Source), habits: learn(root), source: root.Source}
}

// marker matches the line that starts or ends a document.
var marker = regexp.MustCompile(`(?m)^(---|\.\.\.)`)

func (w *writer) document(root, want *tree.Node) error {
	start, end := int(root.Value.Start), int(root.Value.End)
	// With neither text nor a marker of its own, the document would give way to the next.
	mayVanish := want.Kind == tree.Table && (marker.MatchString(w.Text[:start]) || !marker.MatchString(w.Text[end:]))
	keepsLayout := !isBlock(root) || len(want.Children) > 0 || mayVanish
	switch {
	case len(root.Children) == 0 && tree.Equal(root, want):
	case start == len(w.source.Text):
		w.Insert(len(w.Text), w.lines(want, nil, ""))
	case start == end:
		w.Insert(w.LineStart(start), w.lines(want, nil, ""))
	case isCollection(root) && root.Kind == want.Kind && keepsLayout:
		return w.collection(root, want)
	default:
		if w.StartsLine(start) {
			w.Delete(w.LineStart(start), w.NextLine(end))
		} else {
			w.Delete(start, end)
		}
		w.Insert(w.NextLine(end), w.lines(want, nil, ""))
	}
	return nil
}

func isCollection(n *tree.Node) bool { return n.Is(tree.Array) || n.Is(tree.Table) }

// isBlock reports whether the parsed node n is laid out by indentation.
func isBlock(n *tree.Node) bool { return len(n.Children) > 0 && n.Style&(flow|alias) == 0 }

// value changes old, a child of parent, into want.
func (w *writer) value(parent, old, want *tree.Node) error {
	sameCollection := isCollection(old) && old.Kind == want.Kind
	switch {
	case old == want:
		return nil
	case old.Style&(alias|aliased|inherited) != 0 || !sameCollection:
		if tree.Equal(old, want) {
			return nil
		}
	case !w.changesLayout(parent, old, want):
		return w.collection(old, want)
	}
	if err := checkUnshared(parent, old); err != nil {
		return err
	}
	switch {
	case old.Style&alias != 0:
		return old.Position().Errorf("cannot edit through an alias: its text belongs to the anchor")
	case old.Style&tagged != 0 && old.Kind != want.Kind:
		return old.Position().Errorf("cannot change the type of a value that has a tag")
	case parent.Style&flow != 0:
		w.replaceInline(old, w.inline(want, old, true))
	default:
		w.replace(parent, old, want)
	}
	return nil
}

// changesLayout reports whether a collection is better written afresh.
func (w *writer) changesLayout(parent, old, want *tree.Node) bool {
	if isBlock(old) {
		return len(want.Children) == 0 && old.Style&merging == 0
	}
	// An empty block collection can only be written in brackets, so these do not
	// show that the author prefers them.
	start, end := int(old.Value.Start), int(old.Value.End)
	followsKey := strings.HasSuffix(w.Text[:start], ": ") || strings.HasSuffix(w.Text[:start], "- ")
	isPlaceholder := isBlock(parent) && end-start == len("{}") && followsKey
	return isPlaceholder && len(want.Children) > 0 && !isFlatList(want)
}

func (w *writer) collection(old, want *tree.Node) error {
	if old.Style&irregular != 0 || old.Style&(flow|merging) == flow|merging {
		if tree.Equal(old, want) {
			return nil
		}
		return old.Position().Errorf(
			`cannot edit a table with a "?" key, or a flow table with a merge key, an omitted value or no braces`)
	}
	steps := tree.Align(old, want)
	for _, step := range steps {
		if step.Old == nil || step.New != nil {
			continue
		}
		if step.Old.Shadowed != nil {
			at := step.Old.Position()
			return at.Errorf("cannot remove a key that an anchor would then supply through a merge key")
		}
		if err := checkUnshared(old, step.Old); err != nil {
			return err
		}
	}
	if old.Style&flow != 0 {
		return w.flowCollection(old, steps)
	}
	return w.blockCollection(old, steps)
}

// checkUnshared refuses to change or remove n, a child of parent, if its text also
// counts elsewhere or stands elsewhere.
func checkUnshared(parent, n *tree.Node) error {
	switch {
	case n.Style&inherited != 0:
		return parent.Position().Errorf("cannot edit %s here: a merge key takes it from the anchor on line %d",
			tree.Quote(n.Key), n.Position().Line)
	case n.Style&aliased != 0:
		return n.Position().Errorf("cannot edit this anchor: its aliases would change too")
	case n.Style&alias != 0:
		return nil
	}
	for _, child := range n.Children {
		if child.Style&inherited == 0 {
			if err := checkUnshared(n, child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) flowCollection(old *tree.Node, steps []tree.Step) error {
	items := make([]splice.Item, len(steps))
	for i, step := range steps {
		if step.Old == nil {
			items[i].Above, items[i].Beside = comments(step.New)
			items[i].New = func(string, bool) string { return w.flowEntry(old, step.New, old) }
			continue
		}
		items[i] = splice.Item{Old: tree.Span{Start: step.Old.Entry, End: step.Old.Value.End}, Remove: step.New == nil}
		if step.New != nil {
			if err := w.value(old, step.Old, step.New); err != nil {
				return err
			}
		}
	}
	w.EditList(splice.List{Brackets: old.Value, Step: w.step, Separator: " "}, items)
	return nil
}

func (w *writer) replaceInline(old *tree.Node, text string) {
	if start := old.Value.Start; start == old.Value.End || w.Text[start-1] == ':' {
		text = " " + text
	}
	w.Replace(int(old.Value.Start), int(old.Value.End), text)
}
