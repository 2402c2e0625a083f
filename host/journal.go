package host

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const (
	journalName    = "journal"
	journalVersion = 1
)

// journal is the stored record of the change in progress. Its JSON form is permanent.
type journal struct {
	Version int   `json:"version"`
	Phase   phase `json:"phase"`
	// Files are in the order of writing.
	Files []*change `json:"files,omitempty"`
	// Pending are the activations not yet made, by this run or an earlier one.
	Pending []pendingActivation `json:"activations,omitempty"`
}

// phase is how far the journal's change has come.
type phase string

const (
	// idle is never stored: it is the absence of a journal.
	idle phase = ""
	// writing means that some of the files may be written.
	writing phase = "writing"
	// undoing is like writing, but the files have been reversed for a rollback.
	undoing phase = "undoing"
	// written means that only activations are left. Files are kept in case one fails.
	written phase = "written"
)

func (d disk) journalPath() string { return path.Join(d.state, journalName) }

func (d disk) loadJournal() (journal, error) {
	stored, err := d.storedJournal()
	if err != nil || stored == nil {
		return journal{}, err
	}
	j, err := parseJournal(stored)
	if err != nil {
		return journal{}, fmt.Errorf("%s: %w", d.journalPath(), err)
	}
	return j, nil
}

// storedJournal returns nil if there is none. Unlike other reads it has no size
// limit, since a journal holds each file twice.
func (d disk) storedJournal() (content, error) {
	if d.state == "" {
		return nil, nil
	}
	file, err := rootfs.Open(d.root, d.journalPath())
	if rootfs.IsMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var size int64
	if info, err := file.Stat(); err == nil {
		size = min(info.Size(), rootfs.MaxLedgerSize)
	}
	stored := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = stored.ReadFrom(file)
	return stored.Bytes(), naming("read", d.journalPath(), err)
}

func parseJournal(stored []byte) (journal, error) {
	var j journal
	// A newer format may not fit the other fields, and its version is read all the same.
	err := json.Unmarshal(stored, &j)
	if j.Version > journalVersion {
		return j, fmt.Errorf("a newer program left a change unfinished (journal version %d, and %d is supported): "+
			"run that program again", j.Version, journalVersion)
	}
	if err == nil {
		err = j.validate()
	}
	if err != nil {
		const remedy = "check the daemon's configuration, then remove the journal"
		return j, fmt.Errorf("the journal is corrupt (%w): %s", err, remedy)
	}
	return j, nil
}

func (j journal) validate() error {
	if j.Version != journalVersion || !slices.Contains([]phase{writing, undoing, written}, j.Phase) {
		return errors.New("no known version and phase")
	}
	for _, c := range j.Files {
		if c == nil || !isNodePath(c.Path) {
			return errors.New("a file has no clean absolute path")
		}
	}
	return nil
}

func isNodePath(name string) bool { return name != "/" && path.IsAbs(name) && name == path.Clean(name) }

// saveJournal stores j, or removes the journal if j is idle. It touches nothing if
// the stored journal says the same.
func (d disk) saveJournal(j journal) error {
	stored, err := d.storedJournal()
	if err != nil || d.state == "" {
		return err
	}
	if j.Phase == idle {
		if stored == nil {
			return nil
		}
		return d.remove(d.journalPath())
	}
	j.Version = journalVersion
	text, err := ledger.Marshal(j)
	if err != nil {
		return err
	}
	if stored.equal(text) {
		return nil
	}
	if err := d.makeFolder(d.state); err != nil {
		return err
	}
	return d.replace(d.journalPath(), text, attributes{Mode: 0o600, UID: -1, GID: -1}, nil)
}
