package host

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// content is a file's bytes. It is nil, not empty, where there is no file.
type content []byte

// existing returns data as the content of a file that exists, even if data is nil.
func existing(data []byte) content { return append(content{}, data...) }

func (c content) equal(other content) bool {
	return (c == nil) == (other == nil) && bytes.Equal(c, other)
}

// change takes one file from Old to New.
type change struct {
	Path string  `json:"path"`
	Old  content `json:"old"`
	New  content `json:"new"`
	// OldMode and NewMode are the permissions, where an update changes them.
	OldMode uint32 `json:"oldMode,omitempty"`
	NewMode uint32 `json:"newMode,omitempty"`
	// Attributes are for creating the file. One that exists keeps its own.
	Attributes attributes `json:"attributes"`
	// Folders go with the file if they are empty, deepest first.
	Folders []string `json:"folders,omitempty"`
	// InPlace is set for a mount point, which cannot be replaced.
	InPlace bool `json:"inPlace,omitempty"`
}

// attributes are what a file has besides its bytes.
type attributes struct {
	// Mode has the Unix permission bits, set-ID and sticky included.
	Mode uint32 `json:"mode"`
	// UID and GID are -1 for the writer's own.
	UID      int               `json:"uid"`
	GID      int               `json:"gid"`
	Extended map[string][]byte `json:"extended,omitempty"`
}

func stale(name string) error { return fmt.Errorf("%s: %w", name, runtimeconfig.ErrStale) }

// changes adds to a plan's files what is needed to take them back.
func (d disk) changes(plan *runtimeconfig.Plan) ([]*change, error) {
	var changes []*change
	for _, file := range plan.Files() {
		c := &change{Path: file.Path, Old: existing(file.Old), New: existing(file.New), Folders: file.Folders}
		var err error
		switch file.Action {
		case runtimeconfig.ActionCreate:
			c.Old = nil
			c.Folders = d.missingFolders(path.Dir(c.Path))
			c.Attributes, err = d.inherited(file)
		case runtimeconfig.ActionRemove:
			c.New = nil
			c.Attributes, err = d.attributes(c.Path)
		case runtimeconfig.ActionUpdate:
			c.Attributes, err = d.attributes(c.Path)
			if fs.FileMode(c.Attributes.Mode).Perm() != file.Mode.Perm() {
				c.OldMode, c.NewMode = c.Attributes.Mode, uint32(file.Mode.Perm())
			}
		}
		if err != nil {
			return nil, err
		}
		changes = append(changes, c)
	}
	return changes, nil
}

// inherited returns the attributes of a new file, which is staged elsewhere and
// so gets nothing from its folder by itself. They come from the nearest folder
// that exists.
func (d disk) inherited(created runtimeconfig.FileChange) (attributes, error) {
	const setGID, label = 0o2000, "security.selinux"
	nearest := path.Dir(created.Path)
	for range d.missingFolders(nearest) {
		nearest = path.Dir(nearest)
	}
	folder, err := d.attributes(nearest)
	file := attributes{Mode: uint32(created.Mode.Perm()), UID: -1, GID: -1}
	// A file that is private only for its secret is still the user's, whose daemon reads it.
	if passesOnOwner(folder, created.Mode) || (created.Narrowed && passesOnOwner(folder, 0o644)) {
		file.UID, file.GID = folder.UID, folder.GID
	} else if folder.Mode&setGID != 0 {
		file.GID = folder.GID
	}
	if value, ok := folder.Extended[label]; ok {
		file.Extended = map[string][]byte{label: value}
	}
	return file, err
}

// passesOnOwner reports whether what root makes in a user's folder is the user's,
// as a rootless daemon's files should be. What not everyone may read stays root's.
func passesOnOwner(folder attributes, mode fs.FileMode) bool {
	worldReadable := mode&0o004 != 0
	return os.Geteuid() == 0 && folder.UID != 0 && worldReadable
}

// reverse turns the change into the one that takes it back.
func (c *change) reverse() {
	c.Old, c.New = c.New, c.Old
	c.OldMode, c.NewMode = c.NewMode, c.OldMode
}

func (c *change) isUpdate() bool { return c.Old != nil && c.New != nil }

// accountsFor reports whether current is the file before, after or during the
// change. Any other content is someone else's.
func (c *change) accountsFor(current content) bool {
	if current.equal(c.Old) || current.equal(c.New) {
		return true
	}
	return c.InPlace && c.isTorn(current)
}

// isTorn reports whether current is a write in place that stopped halfway, in
// either direction: each byte is that of Old or that of New.
func (c *change) isTorn(current content) bool {
	size := max(len(c.Old), len(c.New))
	if len(current) < min(len(c.Old), len(c.New)) || len(current) > size {
		return false
	}
	before, after := padded(c.Old, size), padded(c.New, size)
	for i, b := range current {
		if b != before[i] && b != after[i] {
			return false
		}
	}
	return current != nil
}

// padded fills data up to size with blank lines, which mean nothing in any format that we write.
func padded(data content, size int) content {
	return append(existing(data), bytes.Repeat([]byte("\n"), max(size-len(data), 0))...)
}

// isIn reports whether someone else's content already has the whole change.
func (c *change) isIn(current content) bool {
	merged, ok := merge3(c.Path, c.Old, current, c.New)
	return ok && merged.equal(current)
}

// rebase makes an undoing change start from current, if that is our content with
// someone else's edits on top and the two can be told apart. If we added "a = 1"
// and they added "b = 2", the change then removes only "a = 1".
func (c *change) rebase(current content) {
	original := *c
	original.reverse()
	if c.accountsFor(current) || !c.isUpdate() || !original.isIn(current) {
		return
	}
	if merged, ok := merge3(c.Path, c.Old, current, c.New); ok {
		c.Old, c.New = current, merged
	}
}

// merge3 is a three-way merge in the format that name suggests. It fails
// on a conflict, and on text that does not parse, such as a template.
func merge3(name string, base, ours, theirs content) (content, bool) {
	format := runtimeconfig.TOML
	switch path.Ext(name) {
	case ".json":
		format = runtimeconfig.JSON
	case ".yaml", ".yml":
		format = runtimeconfig.YAML
	}
	var documents []*runtimeconfig.Document
	for _, text := range []content{base, ours, theirs} {
		document, err := runtimeconfig.Parse(name, text, format)
		if err != nil {
			return nil, false
		}
		documents = append(documents, document)
	}
	merged, conflicts, err := runtimeconfig.Merge3(documents[0], documents[1], documents[2])
	if err != nil || len(conflicts) > 0 {
		return nil, false
	}
	return existing(merged.Bytes()), true
}
