package ledger

import (
	"bytes"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// followCopy returns the record that explains a file's current content. That is
// another of the owner's if a boot script has copied its file over this one: the
// content then has values of that record's, and is closer to what it wrote.
func (b *Book) followCopy(owner string, r Record, current []byte) Record {
	if current == nil || r.After == nil || Same(current, r.After) {
		return r
	}
	now, own := open(r.Path, current), open(r.Path, r.After)
	if now == nil || own == nil {
		return r
	}
	distance := len(tree.Moved(own.Root(), now.Root()))
	isThere := func(c tree.Change) bool { return c.New != nil && tree.Equal(c.New, now.Root().Get(c.Path...)) }
	for _, source := range b.Records(owner) {
		if source.Before == nil || source.After == nil {
			continue
		}
		before, after := open(source.Path, source.Before), open(source.Path, source.After)
		if before == nil || after == nil {
			continue
		}
		hasItsChanges := slices.ContainsFunc(tree.Moved(before.Root(), after.Root()), isThere)
		if hasItsChanges && len(tree.Moved(after.Root(), now.Root())) < distance {
			r.Before, r.After, r.Supports = source.Before, source.After, source.Supports
			break
		}
	}
	return r
}

// IsIn reports whether a file's current content still has all of a record's changes.
func (r Record) IsIn(current []byte) bool {
	if Same(r.Before, r.After) || bytes.Equal(current, r.After) {
		return true
	}
	before, after, now := r.parse(r.Before), r.parse(r.After), r.parse(current)
	if before == nil || after == nil || now == nil {
		added := without(splitLines(r.After), splitLines(r.Before))
		return r.After != nil && len(without(added, splitLines(current))) == 0
	}
	merged, conflicts := merge.ThreeWay(before.Root(), now.Root(), after.Root())
	return len(conflicts) == 0 && tree.Equal(merged, now.Root())
}
