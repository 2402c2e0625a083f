package ledger

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Adopt returns what a file would have been without the values that a record needs, so that
// withdrawing the record takes them out. It leaves those that another owner wrote, and
// reports whether there were any others. A file of which nothing would be left did not exist.
func (b *Book) Adopt(owner string, r Record) ([]byte, bool) {
	before := open(r.Path, r.Before)
	if r.Before == nil || before == nil {
		return r.Before, false
	}
	if r.isOneUnit() {
		if b.isWrittenByOther(owner, r.Path, nil) {
			return r.Before, false
		}
		return nil, true
	}
	root := before.Root()
	for _, need := range r.Needs {
		if len(need) > 0 && !b.isWrittenByOther(owner, r.Path, need) {
			root = root.Without(need...)
		}
	}
	adopted, err := before.Become(withoutEmptied(root, before.Root(), nil))
	if err != nil || adopted == before {
		return r.Before, false
	}
	if len(adopted.Root().Children) == 0 && len(adopted.Source().Comments) == 0 {
		return nil, true
	}
	return adopted.Bytes(), true
}

func (b *Book) isWrittenByOther(owner, name string, path []string) bool {
	for other, r := range b.records[name] {
		before, after := rootOf(name, r.Before).Get(path...), rootOf(name, r.After).Get(path...)
		if other != owner && !tree.Equal(before, after) {
			return true
		}
	}
	return false
}
