package runtimeconfig

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/merge"
)

// Merge returns base with overlay's values on top. The result keeps base's layout
// and comments, and new keys bring theirs from overlay.
//
// Tables merge by key, and so do the lists whose items have an identity: CDI
// devices by name, mounts by container path, device nodes by path and env by
// variable; Docker's exec-opts, storage-opts and labels by key. Imports, plugin
// lists, mirrors and hooks merge as ordered sets. Any other list, such as
// arguments, is replaced whole.
//
// In overlay, null deletes a key. So does the table { "$delete" = true }, since
// TOML has no null; with a name beside it, it deletes that item of a list.
//
// For containerd files of different versions, use that package's Merge.
func Merge(base, overlay *Document) (*Document, error) { return MergeWith(base, overlay, nil) }

// MergeWith is [Merge] with a choice of how lists merge.
func MergeWith(base, overlay *Document, opts *MergeOptions) (*Document, error) {
	if err := cmp.Or(base.required("base"), overlay.required("overlay")); err != nil {
		return nil, err
	}
	opts = cmp.Or(opts, &MergeOptions{})
	return base.become(merge.Overlay(base.root(), overlay.root(), merge.Choosing(opts.Lists, opts.ListsByKey)))
}

// MergeOptions say how lists merge. Nil is the zero value.
type MergeOptions struct {
	// Lists is the policy for every list that ListsByKey does not name.
	Lists ListPolicy
	// ListsByKey has the policies for lists with these keys, such as "pod_annotations", in any table.
	ListsByKey map[string]ListPolicy
}

// ListPolicy is what becomes of a list that both sides of a merge have.
type ListPolicy uint8

// The list policies.
const (
	// MergeLists merges the lists whose items have an identity, as [Merge] describes, and replaces the others.
	MergeLists = ListPolicy(merge.ByIdentity)
	// ReplaceLists takes the overlay's list.
	ReplaceLists = ListPolicy(merge.Replace)
	// AppendToLists puts the overlay's new items after the base's.
	AppendToLists = ListPolicy(merge.Append)
	// PrependToLists puts the overlay's items first.
	PrependToLists = ListPolicy(merge.Prepend)
)

// Merge3 returns ours with the changes from base to theirs, treating lists as
// [Merge] does. Where both sides changed a value in different ways, ours stands
// and a conflict is listed.
func Merge3(base, ours, theirs *Document) (*Document, []Conflict, error) {
	if err := cmp.Or(base.required("base"), ours.required("ours"), theirs.required("theirs")); err != nil {
		return nil, nil, err
	}
	want, found := merge.ThreeWay(base.root(), ours.root(), theirs.root())
	var conflicts []Conflict
	for _, c := range found {
		conflicts = append(conflicts, Conflict{c.Path, valueOf(c.Base), valueOf(c.Ours), valueOf(c.Theirs)})
	}
	merged, err := ours.become(want)
	return merged, conflicts, err
}

// Conflict is a value that both sides of a merge changed. Its path names an item
// of a list by its identity, such as a device's name. Its text and its JSON form
// have secrets masked.
type Conflict struct {
	Path   Path  `json:"path"`
	Base   Value `json:"base,omitzero"`
	Ours   Value `json:"ours,omitzero"`
	Theirs Value `json:"theirs,omitzero"`
}

func (c Conflict) redacted() Conflict {
	return Conflict{c.Path.redacted(), c.Base.redacted(c.Path), c.Ours.redacted(c.Path), c.Theirs.redacted(c.Path)}
}

// String shows the path and the three values.
func (c Conflict) String() string {
	c = c.redacted()
	return fmt.Sprintf("%s: base %s, ours %s, theirs %s", c.Path, c.Base, c.Ours, c.Theirs)
}

// MarshalJSON returns c with its secrets masked.
func (c Conflict) MarshalJSON() ([]byte, error) {
	type plain Conflict
	return json.Marshal(plain(c.redacted()))
}
