package ledger

import (
	"bytes"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Signature starts the comment at the top of a drop-in that the library makes.
const Signature = "# Written by go-runtimeconfig"

// Correct replaces what the records have left of a daemon's file, whose content on disk is
// current. The records of later owners follow, so that their own reverts stay exact.
func (w *Withdrawal) Correct(current, content []byte) {
	name := w.Record.Path
	changes := tree.Moved(rootOf(name, w.Content), rootOf(name, content))
	follow := func(text []byte, takesAdditions bool) []byte {
		doc := open(name, text)
		if text == nil || doc == nil {
			return text
		}
		root := doc.Root()
		for _, c := range changes {
			if value := root.Get(c.Path...); value != nil {
				root = tree.Put(root, c.Path, following(c, value))
			} else if takesAdditions && c.Old == nil {
				root = tree.Put(root, c.Path, c.New.Detached())
			}
		}
		if followed, err := doc.Become(root); err == nil {
			return w.Record.tidy(text, followed.Bytes())
		}
		return text
	}
	for owner, later := range w.rebased {
		// What is added to an owner's drop-in would otherwise pass for a person's, and outlive it.
		isOwnDropIn := later.Before == nil && IsSigned(later.After)
		later.Before, later.After = follow(later.Before, false), follow(later.After, isOwnDropIn)
		w.rebased[owner] = later
	}
	w.Content, w.Record.Activates = w.Record.tidy(current, content), true
}

// following returns what a change makes of a value that another version of the file has in its place.
// A list loses the items that the change takes out, whatever others it has.
func following(c tree.Change, value *tree.Node) *tree.Node {
	if c.Old != nil && tree.Equal(value, c.Old) {
		return c.New
	}
	items := without(value.Strings(), without(c.Old.Strings(), c.New.Strings()))
	switch {
	case len(items) == len(value.Strings()):
		return value
	case len(items) == 0:
		return nil
	}
	return tree.NewStrings(items)
}

func (r Record) undoTidily(current []byte, needs [][]string) ([]byte, []tree.Position, error) {
	content, kept, err := r.undo(current, needs)
	return r.tidy(current, content), kept, err
}

// rootOf returns nil for a file that is no document.
func rootOf(name string, content []byte) *tree.Node {
	if doc := open(name, content); doc != nil {
		return doc.Root()
	}
	return nil
}

// tidy clears away what has only held the owner's settings in a daemon's file, which has gone
// from old to content. A table goes with its last value, and a file that an owner made goes
// if nothing of anyone's is left in it.
func (r Record) tidy(old, content []byte) []byte {
	if content == nil || Same(content, r.Before) || Same(content, old) {
		return content
	}
	was, left := open(r.Path, old), open(r.Path, content)
	if was == nil || left == nil {
		return content
	}
	before := rootOf(r.Path, r.Before)
	root := withoutEmptied(left.Root(), was.Root(), before)
	isSupport := func(member *tree.Node) bool {
		key := []string{member.Key}
		return slices.ContainsFunc(r.Supports, func(s Support) bool { return slices.Equal(s.Path, key) && !s.isHostTable() })
	}
	// A config version is left with nothing to support.
	if r.Before == nil && len(root.Children) == 1 && isSupport(root.Children[0]) {
		root = root.WithChildren(nil)
	}
	if tidied, err := left.Become(root); err == nil {
		left, content = tidied, tidied.Bytes()
	}
	isSigned, comments := IsSigned(content), len(left.Source().Comments)
	isBare := len(left.Root().Children) == 0 && (comments == 0 || (isSigned && comments == 1))
	if isBare && (r.Before == nil || isSigned) {
		return nil
	}
	return content
}

// IsSigned reports whether a file starts with the [Signature].
func IsSigned(content []byte) bool { return bytes.HasPrefix(content, []byte(Signature)) }

// withoutEmptied returns a table without those in it that had members in old, and have none now.
// One that was empty in before stays, and so does a runtime, which exists without any.
func withoutEmptied(table, old, before *tree.Node) *tree.Node {
	if !table.Is(tree.Table) {
		return table
	}
	return table.Map(func(member *tree.Node) *tree.Node {
		was, original := old.Get(member.Key), before.Get(member.Key)
		member = withoutEmptied(member, was, original)
		isEmptied := member.Is(tree.Table) && len(member.Children) == 0 && len(was.Members()) > 0
		wasEmpty := original != nil && len(original.Children) == 0
		if isEmptied && !wasEmpty && !strings.EqualFold(table.Key, "runtimes") {
			return nil
		}
		return member
	})
}
