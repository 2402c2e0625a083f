package runtimeconfig

import (
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// withdraw takes the owner's earlier changes out of the draft. It returns the
// node's ledgers, or nil for a plan without an owner.
func (d *Draft) withdraw() (*ledger.Book, error) {
	if d.owner == "" {
		return nil, nil
	}
	if err := ledger.CheckOwner(d.owner); err != nil {
		return nil, err
	}
	book, err := ledger.Open(d.disk)
	if err != nil {
		return nil, err
	}
	for _, record := range book.Records(d.owner) {
		file, err := d.touch(record.Path)
		if err != nil {
			return nil, err
		}
		if file.withdrawal, err = book.Withdraw(d.owner, record, file.onDisk); err != nil {
			return nil, err
		}
		if file.onDisk == nil {
			file.mode = record.Mode
		}
		d.show(file, file.withdrawal.Content)
	}
	return book, nil
}

// spareOtherDaemons puts back the owner's earlier changes to daemons that this
// plan does not guard, since nothing would check that they still start.
func (d *Draft) spareOtherDaemons() error {
	guarded := d.guardedNames()
	for _, file := range d.order {
		if file.withdrawal == nil {
			continue
		}
		record := file.withdrawal.Record
		other := slices.IndexFunc(record.Daemons, func(name string) bool { return !slices.Contains(guarded, name) })
		switch {
		case other < 0:
		case !file.written && (len(guarded) > 0 || !d.reverts):
			file.withdrawal, file.content = nil, file.onDisk
		case record.Activates || !file.written:
			return fmt.Errorf("%s changed %s for %s, so a plan that takes that back must name the daemon", d.owner, file.path, record.Daemons[other])
		}
	}
	return nil
}

func (d *Draft) guardedNames() []string {
	var names []string
	for _, daemon := range d.guarded {
		names = append(names, string(daemon.Name()))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// settle gives each file its final content, and returns those that differ from the disk.
// A file is made before anything refers to it, and removed after.
func (d *Draft) settle(book *ledger.Book) (changes []*draftFile) {
	var made map[string]bool
	if book != nil {
		made = book.MadeFolders()
	}
	for _, file := range d.order {
		if w := file.withdrawal; w != nil {
			file.content = w.Settle(file.onDisk, file.content)
			// A reload does not make a daemon forget what is taken away.
			if w.Record.Activates && !ledger.Same(w.Content, file.onDisk) {
				file.activation = Restart
			}
		}
		file.folders = d.foldersMadeFor(file.path, made)
		if file.differs() {
			changes = append(changes, file)
		}
	}
	actions := []Action{ActionCreate, ActionUpdate, ActionRemove}
	slices.SortStableFunc(changes, func(a, b *draftFile) int {
		return slices.Index(actions, a.change().Action) - slices.Index(actions, b.change().Action)
	})
	return changes
}

func (f *draftFile) differs() bool { return !ledger.Same(f.onDisk, f.content) }

func (f *draftFile) change() FileChange {
	change := FileChange{Path: f.path, Action: ActionUpdate, Old: f.onDisk, New: f.content, Mode: f.mode, Narrowed: f.narrowed}
	switch {
	case f.onDisk == nil:
		change.Action = ActionCreate
	case f.content == nil:
		change.Action, change.Folders = ActionRemove, f.folders
	}
	return change
}

// foldersMadeFor returns the folders above a file that some owner made, or that
// are still to be made, the deepest first.
func (d *Draft) foldersMadeFor(name string, made map[string]bool) []string {
	var folders []string
	for folder := path.Dir(name); folder != "/" && (made[folder] || !rootfs.Exists(d.disk, folder)); folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

func (d *Draft) record(book *ledger.Book, file *draftFile, mends bool) {
	record := ledger.Record{
		Path: file.path, Before: file.onDisk, After: file.content, Mode: file.mode, Daemons: d.guardedNames(), Mends: mends,
		Activates: file.activation != NoActivation, Needs: file.needs, Supports: file.supports, Folders: file.folders,
	}
	if w := file.withdrawal; w != nil {
		if file.written && ledger.Same(file.onDisk, file.content) && slices.EqualFunc(w.Record.Needs, file.needs, slices.Equal) {
			return
		}
		book.Commit(w)
		record.Before, record.Mends = w.Content, mends || w.Record.Mends
	}
	if file.written {
		book.Push(d.owner, record)
	}
}

// ledgerChanges enters the settled files in book, and returns what that changes on disk.
func (d *Draft) ledgerChanges(book *ledger.Book, mends bool) ([]FileChange, error) {
	if book == nil {
		return nil, nil
	}
	for _, file := range d.order {
		d.record(book, file, mends)
	}
	ledgers, err := book.Changed()
	if err != nil {
		return nil, err
	}
	var changes []FileChange
	for _, l := range ledgers {
		name, err := rootfs.Resolve(d.disk, l.Path)
		if err != nil {
			return nil, err
		}
		file, err := readDraftFile(d.disk, name)
		if err != nil {
			return nil, err
		}
		// A ledger holds whole files, secrets included.
		file.content, file.mode = l.Content, 0o600
		if file.differs() {
			changes = append(changes, file.change())
		}
	}
	return changes, nil
}
