package runtimeconfig

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Change is a difference at one path. Old is absent for an addition, and New for
// a removal.
//
// Its text and its JSON form have secrets masked, so both are safe to log, and
// [Document.Patch] refuses a change that has come back from JSON with a mask in it.
type Change struct {
	Path Path  `json:"path"`
	Old  Value `json:"old,omitzero"`
	New  Value `json:"new,omitzero"`
}

// Diff returns the changes that turn a into b, by meaning: format, layout,
// comments, key order and table style do not count. A list changes as a whole,
// unless it is a list of tables that keeps its length.
func Diff(a, b *Document) []Change {
	var changes []Change
	for _, c := range tree.Diff(a.root(), b.root()) {
		changes = append(changes, Change{c.Path, valueOf(c.Old), valueOf(c.New)})
	}
	return changes
}

// Patch returns the document with all the changes made in order, or an error if
// one's Old is not the value that it finds.
func (d *Document) Patch(changes ...Change) (*Document, error) {
	if err := d.required("document"); err != nil {
		return nil, err
	}
	edit := d.root().Edit()
	for _, c := range changes {
		if c.isMasked() {
			key := secret.Path(c.Path)
			return nil, fmt.Errorf("%s: the change of %s has lost a secret to its JSON form", d.Name(), key)
		}
		if found := edit.Get(c.Path...); !c.expects(found) {
			where := found.Position()
			where.File = d.Name()
			return nil, where.Errorf("%s is %s, where the change expects %s",
				secret.Path(c.Path), valueOf(found).redacted(c.Path), c.Old.redacted(c.Path))
		}
		if err := edit.Set(c.Path, c.New.node()); err != nil {
			return nil, err
		}
	}
	return d.become(edit.Done())
}

// expects reports whether found is the change's old value. Fingerprints also match
// a date or an infinity with the string that the change's JSON form made of it.
func (c Change) expects(found *tree.Node) bool {
	old := c.Old.node()
	if found == nil || old == nil {
		return found == old
	}
	return tree.Equal(found, old) || found.Fingerprint() == old.Fingerprint()
}

// isMasked reports whether a mask stands in the change where a secret was.
func (c Change) isMasked() bool {
	return strings.Contains(c.Path.String()+c.Old.node().JSON()+c.New.node().JSON(), secret.Mask)
}

func (c Change) redacted() Change {
	return Change{c.Path.redacted(), c.Old.redacted(c.Path), c.New.redacted(c.Path)}
}

// String formats c as "+ path = new", "- path = old" or "~ path = old -> new".
func (c Change) String() string {
	c = c.redacted()
	switch {
	case !c.Old.Exists():
		return fmt.Sprintf("+ %s = %s", c.Path, c.New)
	case !c.New.Exists():
		return fmt.Sprintf("- %s = %s", c.Path, c.Old)
	}
	return fmt.Sprintf("~ %s = %s -> %s", c.Path, c.Old, c.New)
}

// MarshalJSON returns c with its secrets masked.
func (c Change) MarshalJSON() ([]byte, error) {
	type plain Change
	return json.Marshal(plain(c.redacted()))
}
