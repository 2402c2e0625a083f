// Package ledger remembers what each owner changed on a node, and takes it back.
//
// For each file that it changed, an owner has a record of the content before and
// after. The records of one file form a stack. When an owner leaves from the
// middle, the records above are rewritten as if it had never come, and so they
// inherit whatever of its changes they need.
//
// Beside its records an owner has claims, which name its settings by their meaning. The
// engine uses them to finish what the records cannot, as after a migration.
//
// Throughout, nil content is a file that does not exist.
package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// FolderIn returns the part of a state folder that holds a ledger for each owner.
func FolderIn(state string) string { return path.Join(state, rootfs.LedgerFolder) }

// version is that of the stored form, which docs/stored-formats.md describes.
const version = 1

type stored struct {
	Version int      `json:"version"`
	Owner   string   `json:"owner"`
	Files   []Record `json:"files"`
	// Settings are ignored, and dropped, by the first release, which so can share a node with this one.
	Settings []Holding `json:"settings,omitempty"`
}

// Record is one owner's change to one file.
type Record struct {
	Path string `json:"path"`
	// Level orders the records of one file, the earliest lowest.
	Level  int    `json:"level"`
	Before []byte `json:"before"`
	After  []byte `json:"after"`
	// Mode is for bringing back a file that the owner removed.
	Mode fs.FileMode `json:"mode"`
	// Daemons are those that the plan was checked against. Taking the change back
	// has to be checked against them too.
	Daemons []string `json:"daemons,omitempty"`
	// Mends is set if one of those daemons did not work before the change.
	Mends bool `json:"mends,omitempty"`
	// Leads is set if the owner put its mirrors before those of others in a hosts.toml.
	Leads bool `json:"leads,omitempty"`
	// Activates is set if a daemon has to be told of a change to the file.
	Activates bool       `json:"activates"`
	Needs     [][]string `json:"needs,omitempty"`
	Supports  []Support  `json:"supports,omitempty"`
	// Inherited are the paths of what the owner has only from an earlier one, and never asked for.
	Inherited [][]string `json:"inherited,omitempty"`
	// Folders were made for the file, the deepest first.
	Folders []string `json:"folders,omitempty"`
}

// Support keeps the value at Path for as long as others have additions under For.
type Support struct {
	Path []string `json:"path"`
	For  []string `json:"for"`
}

// Same reports whether two files have the same content, or are both missing.
func Same(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// Book is the ledgers of all owners.
type Book struct {
	folder string
	// records maps a path to its records, by owner.
	records  map[string]map[string]Record
	holdings map[string][]Holding
	changed  map[string]bool
	// Damaged are the ledgers that could not be decoded.
	Damaged []Damage
	// RemovesHeld has withdrawals take out the units that people have edited.
	RemovesHeld bool
}

// Damage is a ledger that is corrupt.
type Damage struct {
	Path    string
	Cause   error
	content []byte
}

// IsOf reports whether the damaged ledger is this owner's.
func (d Damage) IsOf(owner string) bool { return path.Base(d.Path) == fileOf(owner) }

// Mentions reports whether what is left of the ledger names a file.
func (d Damage) Mentions(name string) bool {
	return bytes.Contains(d.content, []byte(tree.Quote(name)))
}

// errNewer is in the error for a ledger that a later release wrote. That is no damage.
var errNewer = errors.New("from a newer release")

// isNoFile reports whether reading failed on something that no caller could read, such as a folder.
func isNoFile(err error) bool {
	causes := []error{fs.ErrNotExist, syscall.EISDIR, rootfs.ErrNotRegular, rootfs.ErrLinkLoop, rootfs.ErrTooLarge}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

// Open reads every ledger on a node.
func Open(node fs.FS) (*Book, error) {
	book := &Book{records: map[string]map[string]Record{}, holdings: map[string][]Holding{}, changed: map[string]bool{}}
	book.folder = FolderIn(rootfs.StateFolder(node))
	entries, err := rootfs.ReadDir(node, book.folder)
	if err != nil && !rootfs.IsMissing(err) {
		return nil, err
	}
	for _, entry := range entries {
		if path.Ext(entry.Name()) != ".json" {
			continue
		}
		name := path.Join(book.folder, entry.Name())
		content, err := rootfs.ReadFile(node, name)
		if err != nil && !isNoFile(err) {
			return nil, err
		}
		var ledger stored
		if err == nil {
			ledger, err = decode(name, content)
		}
		if errors.Is(err, errNewer) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if err != nil {
			book.Damaged = append(book.Damaged, Damage{name, err, content})
			continue
		}
		book.holdings[ledger.Owner] = ledger.Settings
		for _, r := range ledger.Files {
			book.put(ledger.Owner, r)
		}
	}
	clear(book.changed)
	return book, nil
}

func decode(name string, content []byte) (stored, error) {
	var ledger stored
	// A newer form may fail to decode, and its version says why.
	err := json.Unmarshal(content, &ledger)
	switch {
	case ledger.Version > version:
		return ledger, fmt.Errorf("the ledger has version %d, %w; this one reads up to %d",
			ledger.Version, errNewer, version)
	case err != nil:
		return ledger, fmt.Errorf("the ledger is corrupt: %w", err)
	case ledger.Version < 1, fileOf(ledger.Owner) != path.Base(name), !ledger.isWhole():
		return ledger, errors.New("the ledger is corrupt: its version, owner, files or settings are missing or wrong")
	}
	return ledger, nil
}

func (s stored) isWhole() bool {
	isBadRecord := func(r Record) bool { return r.Path != "/"+rootfs.Name(r.Path) || r.Level < 1 }
	isBadClaim := func(c Claim) bool { return len(c.Key) == 0 || !slices.Contains(claimKinds, c.Kind) }
	isBadHolding := func(h Holding) bool { return slices.ContainsFunc(h.Claims, isBadClaim) }
	hasFault := slices.ContainsFunc(s.Files, isBadRecord) || slices.ContainsFunc(s.Settings, isBadHolding)
	return len(s.Files) > 0 && !hasFault
}

func fileOf(owner string) string { return url.QueryEscape(owner) + ".json" }

// CheckOwner refuses a name that cannot name a ledger.
func CheckOwner(owner string) error {
	isPrintable := tree.CheckText(owner) == nil && !strings.ContainsFunc(owner, tree.NeedsEscape)
	if !isPrintable || len(url.QueryEscape(owner)) > 200 {
		return fmt.Errorf("owner %q is too long or is not plain text", owner)
	}
	return nil
}

func (b *Book) put(owner string, r Record) {
	if b.records[r.Path] == nil {
		b.records[r.Path] = map[string]Record{}
	}
	b.records[r.Path][owner], b.changed[owner] = r, true
}

// Owners returns the names of the owners that had a ledger when the book was opened, sorted.
func (b *Book) Owners() []string { return slices.Sorted(maps.Keys(b.holdings)) }

// Records returns an owner's records, by path.
func (b *Book) Records(owner string) []Record {
	var records []Record
	for _, owners := range b.records {
		if r, ok := owners[owner]; ok {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(x, y Record) int { return cmp.Compare(x.Path, y.Path) })
	return records
}

// Push puts an owner's record on top of its file's stack. A record that changes
// nothing is kept only if it needs something that another owner may have written.
func (b *Book) Push(owner string, r Record) {
	if !Same(r.Before, r.After) || (len(r.Needs) > 0 && len(b.records[r.Path]) > 0) {
		b.Keep(owner, r)
	}
}

// Keep is Push for a record that is kept in any case, since a ledger needs one to exist.
func (b *Book) Keep(owner string, r Record) {
	r.Level = 1
	for _, other := range b.records[r.Path] {
		r.Level = max(r.Level, other.Level+1)
	}
	b.put(owner, r)
}

// MadeFolders returns the folders that any owner made.
func (b *Book) MadeFolders() map[string]bool {
	made := map[string]bool{}
	for _, owners := range b.records {
		for _, r := range owners {
			for _, folder := range r.Folders {
				made[folder] = true
			}
		}
	}
	return made
}

// File is the new content of a ledger.
type File struct {
	Path    string
	Content []byte
}

// Changed returns the ledgers that have to be written or removed.
func (b *Book) Changed() ([]File, error) {
	var files []File
	for _, owner := range slices.Sorted(maps.Keys(b.changed)) {
		file := File{Path: path.Join(b.folder, fileOf(owner))}
		if records := b.Records(owner); len(records) > 0 {
			content, err := Marshal(stored{version, owner, records, b.holdings[owner]})
			if err != nil {
				return nil, err
			}
			if len(content) > rootfs.MaxLedgerSize {
				const format = "%s would be larger than the limit of %d MiB; share the files among several owners"
				return nil, fmt.Errorf(format, file.Path, rootfs.MaxLedgerSize>>20)
			}
			file.Content = content
		}
		files = append(files, file)
	}
	return files, nil
}
