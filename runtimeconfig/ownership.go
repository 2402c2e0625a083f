package runtimeconfig

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// withdraw opens the node's ledgers, and takes the owner's earlier changes out of the draft.
func (d *Draft) withdraw() error {
	book, err := ledger.Open(d.disk)
	d.plan().Book = book
	if d.owner == "" {
		return nil // such a plan only warns of conflicts, and its caller may not be root
	}
	if rootfs.IsUnseen(err) {
		return unseenState(d.owner, d.disk.StateFolder())
	}
	if err := cmp.Or(ledger.CheckOwner(d.owner), err); err != nil {
		return err
	}
	for _, damage := range book.Damaged {
		if damage.IsOf(d.owner) {
			reason := "what " + d.owner + " did on this node is not known"
			return &RefusedError{Reason: reason, Findings: Findings{damageFinding(damage)}}
		}
		d.Report(damageFinding(damage))
	}
	return d.withdrawRecords()
}

// removeHeld withdraws the records again, now with the units that people have edited.
func (d *Draft) removeHeld() error {
	if d.owner == "" {
		return nil
	}
	d.plan().Book.RemovesHeld = true
	return d.withdrawRecords()
}

func (d *Draft) withdrawRecords() error {
	book := d.plan().Book
	for _, record := range book.Records(d.owner) {
		file, err := d.touch(record.Path)
		if err != nil {
			return err
		}
		if file.written {
			continue
		}
		w, err := book.Withdraw(d.owner, record, file.onDisk)
		if err != nil {
			return err
		}
		if file.onDisk == nil {
			file.mode = record.Mode
		}
		d.startFile(file, w)
	}
	return nil
}

// startFrom implements [review.Plan.StartFrom].
func (d *Draft) startFrom(w *ledger.Withdrawal) error {
	file, err := d.touch(w.Record.Path)
	if err == nil && !file.written {
		d.startFile(file, w)
	}
	return err
}

func (d *Draft) startFile(file *draftFile, w *ledger.Withdrawal) {
	file.withdrawal = w
	d.show(file, w.Content)
}

func damageFinding(damage ledger.Damage) Finding {
	return Finding{
		Code: codeDamagedLedger, Severity: SeverityWarning, Position: Position{File: damage.Path},
		Message: damage.Cause.Error(),
		Remedy:  "Restore the file from a backup. Or delete it, and run its owner again with adoption (-adopt).",
	}
}

// checkDamage refuses to take changes out of a file that a damaged ledger names, since its owner may need them.
func (d *Draft) checkDamage(changes []*draftFile) error {
	for _, file := range changes {
		if file.withdrawal == nil || ledger.Same(file.withdrawal.Content, file.onDisk) {
			continue
		}
		for _, damage := range d.plan().Book.Damaged {
			if damage.Mentions(file.path) {
				reason := "another owner may need what would be taken out of " + file.path
				return &RefusedError{Reason: reason, Findings: Findings{damageFinding(damage)}}
			}
		}
	}
	return nil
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
		case !file.written && (len(guarded) > 0 || !d.plan().Reverts):
			file.withdrawal, file.content = nil, file.onDisk
		case record.Activates || !file.written:
			return fmt.Errorf("%s changed %s for %s, so a plan that takes that back must name the daemon",
				d.owner, file.path, record.Daemons[other])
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
func (d *Draft) settle() (changes []*draftFile) {
	var made map[string]bool
	if d.owner != "" {
		made = d.plan().Book.MadeFolders()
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
	change := FileChange{Path: f.path, Action: ActionUpdate, Old: f.onDisk, New: f.content}
	change.Mode, change.Narrowed = f.mode, f.narrowed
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
	isOurs := func(folder string) bool { return made[folder] || !rootfs.Exists(d.disk, folder) }
	for folder := path.Dir(name); folder != "/" && isOurs(folder); folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

func (d *Draft) record(file *draftFile) {
	plan := d.plan()
	record := ledger.Record{
		Path: file.path, Before: file.onDisk, After: file.content, Mode: file.mode, Daemons: d.guardedNames(),
		Mends: plan.Mends, Activates: file.activation != NoActivation, Needs: file.needs, Supports: file.supports,
		Folders: file.folders,
	}
	w := file.withdrawal
	if w != nil {
		record.Before, record.Mends = w.Content, plan.Mends || w.Record.Mends
	}
	record.Leads = record.PutsMirrorFirst()
	if w != nil {
		record = w.Carry(record, file.written)
	}
	adopts := false
	isAdoptable := !plan.Claimed[file.path] && !slices.Contains(plan.NotAdoptable, file.path)
	if plan.Adopt && file.written && isAdoptable {
		record.Before, adopts = plan.Book.Adopt(d.owner, record)
	}
	if w != nil {
		asksTheSame := file.written && w.Record.HasNeeds(file.needs)
		isOnlyHeld := !file.written && w.IsHeld()
		if (asksTheSame || isOnlyHeld) && !file.differs() && !adopts {
			return
		}
		plan.Book.Commit(w)
	}
	if file.written || (w != nil && w.IsHeld()) {
		plan.Book.Push(d.owner, record)
	}
}

// recordHoldings replaces the owner's claims on the guarded daemons.
func (d *Draft) recordHoldings() {
	plan, guarded := d.plan(), d.guardedNames()
	hasRecords := func(daemon string) bool {
		isForIt := func(r ledger.Record) bool { return slices.Contains(r.Daemons, daemon) }
		return slices.ContainsFunc(plan.Book.Records(d.owner), isForIt)
	}
	if plan.Anchor != "" && !slices.ContainsFunc(guarded, hasRecords) {
		unchanged := ledger.Record{Path: plan.Anchor, Before: []byte{}, After: []byte{}, Mode: 0o644, Daemons: guarded}
		plan.Book.Keep(d.owner, unchanged)
	}
	holdings := slices.DeleteFunc(slices.Clone(plan.Book.Holdings(d.owner)), func(h ledger.Holding) bool {
		return slices.Contains(guarded, h.Daemon)
	})
	holdings = slices.DeleteFunc(append(holdings, plan.Holdings...), func(h ledger.Holding) bool {
		return len(h.Claims) == 0 && !hasRecords(h.Daemon)
	})
	slices.SortStableFunc(holdings, func(a, b ledger.Holding) int { return cmp.Compare(a.Daemon, b.Daemon) })
	plan.Book.SetHoldings(d.owner, holdings)
}

// ledgerChanges enters the settled files in the book, and returns what that changes on disk.
func (d *Draft) ledgerChanges() ([]FileChange, error) {
	if d.owner == "" {
		return nil, nil
	}
	for _, file := range d.order {
		d.record(file)
	}
	d.recordHoldings()
	ledgers, err := d.plan().Book.Changed()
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
