package ownership

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// dropShadowed takes the owner's values out of files in which another file overrides them. The
// records miss them if they have been moved there, or copied with a list, and the daemon's
// settings do not show them. They would come back to life when the other file goes.
func (w *withdrawal) dropShadowed(own claims, held []string) error {
	var writes []engine.Write
	for _, f := range w.base.Files() {
		if f.Doc == nil || (w.base.isGenerated && f.Name == w.base.mainFile) {
			continue
		}
		root := f.Doc.Root()
		for _, c := range w.had {
			isHeld := slices.Contains(held, w.base.runtimeOf(c.Key))
			// Once those below it in its stack have left, a claim may change nothing.
			isNew := !c.Value.IsZero() && !tree.Equal(c.Value.Node, c.Previous.Node)
			isValue := c.Kind == ledger.Wrote && isNew && !isHeld && !c.IsFlag
			if isValue && (w.isShadowedIn(f, c) || (own.wrote(c) && w.hidesPrevious(f, c))) {
				root = w.withoutClaim(root, c)
			}
		}
		if doc, err := f.Doc.Become(root); err == nil && doc != f.Doc {
			writes = append(writes, engine.Restarting(f.Name, doc.Bytes()))
		}
	}
	return w.rewrite(writes)
}

// isShadowedIn reports whether a value like a claim's, in a file that does not decide the setting, is the owner's.
func (w *withdrawal) isShadowedIn(f *engine.File, c ledger.Claim) bool {
	decider := w.base.get(c.Key).Origin
	isWanted := func(other ledger.Claim) bool { return slices.Equal(other.Key, c.Key) && includes(other.Value.Node, c) }
	if decider.Kind != runtimeconfig.FromFile || decider.File == f.Name || w.heirs.first(isWanted) != "" {
		return false
	}
	// If the records have found the owner's own, another in a person's file is the person's.
	// So it is if another owner has written over the owner's own.
	wasFound := w.base.count(c) < w.disk.count(c) || w.isOverwritten(c, decider.File)
	return !wasFound || (isOnItem(c) && ledger.IsSigned(f.Doc.Bytes()))
}

// isOverwritten reports whether another owner's value stands in the place of a claim's, in a file that the owner wrote.
func (w *withdrawal) isOverwritten(c ledger.Claim, file string) bool {
	replaces := func(other ledger.Claim) bool {
		return other.Kind == ledger.Wrote && slices.Equal(other.Key, c.Key) && w.disk.holds(other)
	}
	return w.files[file] != nil && !isOnItem(c) && w.others.first(replaces) != ""
}

// hidesPrevious reports whether a claim's value in a file overrides the one that it replaced. To
// write that one in its place would go on overriding the other file.
func (w *withdrawal) hidesPrevious(f *engine.File, c ledger.Claim) bool {
	decides := w.base.get(c.Key).Origin.File == f.Name && w.remainsIn(w.base)(c)
	return decides && !isOnItem(c) && w.base.hasPrevious(c)
}

func (v *view) hasPrevious(c ledger.Claim) bool {
	return v.count(ledger.Claim{Key: c.Key, Value: c.Previous}) > 0
}

// withoutClaim returns a file's tree without a claim's value, and with the one that it replaced if no file has that.
func (w *withdrawal) withoutClaim(root *tree.Node, c ledger.Claim) *tree.Node {
	for _, key := range w.base.placesIn(root, c) {
		var value *tree.Node
		if rest := except(root.Get(key...).Strings(), c.Value.Strings()); isOnItem(c) && len(rest) > 0 {
			value = tree.NewStrings(rest)
		} else if !w.base.hasPrevious(c) {
			value = c.Previous.Node
		}
		root = tree.Put(root, key, value)
	}
	return root
}

// includes reports whether a value is a claim's, or a list with its item.
func includes(value *tree.Node, c ledger.Claim) bool {
	if added, _ := itemsOf(c); len(added) > 0 {
		return len(common(added, value.Strings())) > 0
	}
	return value != nil && tree.Equal(value, c.Value.Node)
}

// placesIn returns the keys under which a file's tree has a claim's value. Files differ in
// their tables, from one config version to the next, but hardly in a setting's own name.
func (v *view) placesIn(root *tree.Node, c ledger.Claim) (keys [][]string) {
	name, runtime := c.Key[len(c.Key)-1], v.runtimeOf(c.Key)
	for key, value := range root.Leaves() {
		isSameName := strings.EqualFold(key[len(key)-1], name) || slices.Equal(v.Portable(key), c.Key)
		if isSameName && includes(value, c) && (runtime == "" || slices.Contains(key, runtime)) {
			keys = append(keys, slices.Clone(key))
		}
	}
	return keys
}

// count returns how often the daemon's files have a claim's value.
func (v *view) count(c ledger.Claim) (n int) {
	for _, f := range v.Files() {
		if f.Doc != nil {
			n += len(v.placesIn(f.Doc.Root(), c))
		}
	}
	return n
}
