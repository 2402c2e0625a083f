package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// transaction is one run under the lock. It stores what it is about to do in the
// journal first, and each step can be repeated, so the next run can go on from
// wherever this one dies. The journal goes through these phases:
//
//	success:                idle -> writing -> written -> idle
//	a write fails:          idle -> writing -> undoing -> idle
//	the activation fails:   idle -> writing -> written -> undoing -> written -> idle
//
// Where there is nothing to activate, written is skipped.
type transaction struct {
	disk      disk
	activator activator
	journal   journal
	result    Result
}

func newTransaction(root *Root, activator activator) (*transaction, error) {
	disk, err := openDisk(root)
	if err != nil {
		return nil, err
	}
	journal, err := disk.loadJournal()
	return &transaction{disk: disk, activator: activator, journal: journal}, err
}

// recover finishes the journal's change where it can, and otherwise undoes it.
func (t *transaction) recover(ctx context.Context) error {
	if t.journal.Phase == idle {
		return nil
	}
	t.result.Recovered = t.hasWorkLeft()
	err := t.recoverFiles()
	if err == nil {
		err = t.conclude(ctx)
	}
	if err != nil {
		return fmt.Errorf("recovering an interrupted change: %w", err)
	}
	return nil
}

// hasWorkLeft is false without a journal, and for one that only waits for another daemon's restart.
func (t *transaction) hasWorkLeft() bool {
	if t.journal.Phase == written {
		return t.activator.anyIsOurs(t.journal.Pending)
	}
	return t.journal.Phase != idle
}

// recoverFiles leaves the journal's files all new or all old.
func (t *transaction) recoverFiles() (err error) {
	for _, c := range t.journal.Files {
		t.disk.removeLeftovers(c.Path)
	}
	switch t.journal.Phase {
	case writing:
		if t.finish() != nil {
			_, err = t.undo()
		}
	case undoing:
		_, err = t.restore()
	}
	return err
}

// finish writes what a crash left unwritten. It fails, before it writes, if
// someone has since given a file a content that lacks our change.
func (t *transaction) finish() error {
	var rest []*change
	for _, c := range t.journal.Files {
		current, err := t.disk.read(c.Path)
		if err != nil {
			return err
		}
		if c.accountsFor(current) {
			rest = append(rest, c)
		} else if !c.isIn(current) {
			return stale(c.Path)
		}
	}
	for _, c := range rest {
		if err := t.write(c); err != nil {
			return err
		}
	}
	return nil
}

// commit carries out a plan.
func (t *transaction) commit(ctx context.Context, plan *runtimeconfig.Plan) error {
	if err := plan.Verify(t.disk.root); err != nil {
		return err
	}
	if plan.Empty() {
		return nil
	}
	changes, err := t.disk.changes(plan)
	if err != nil {
		return err
	}
	pending, err := t.activator.pendingFor(plan)
	if err != nil {
		return err
	}
	earlier := t.journal.Pending
	t.journal = journal{Phase: writing, Files: changes, Pending: slices.Concat(earlier, pending)}
	if touched, err := t.writeAll(ctx); err != nil {
		// The daemon has not been told, so it needs nothing for this change.
		t.journal.Pending = earlier
		t.journal.Files = changes[:touched]
		return t.abort(err)
	}
	if len(pending) == 0 {
		// The change is final: it is not rolled back if an earlier run's activation fails.
		t.journal.Files = nil
		t.result.Pending = max(t.result.Pending, plan.Activation())
	}
	return t.conclude(ctx)
}

// writeAll saves the journal and writes its files. It returns how many of them it
// may have touched.
func (t *transaction) writeAll(ctx context.Context) (touched int, err error) {
	if err := t.openJournal(); err != nil {
		return 0, err
	}
	for i, c := range t.journal.Files {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		err := t.write(c)
		if errors.Is(err, runtimeconfig.ErrStale) {
			return i, err
		}
		if err != nil {
			return i + 1, err // It may have failed after the rename.
		}
	}
	return len(t.journal.Files), nil
}

// openJournal stores the journal for the first time. A change that has no ledger to write
// goes on without, if the state folder is out of reach and holds no earlier journal.
func (t *transaction) openJournal() error {
	err := t.save()
	if t.disk.root.canDoWithoutState(err) {
		isLedger := func(c *change) bool { return isUnder(c.Path, t.disk.state) }
		if earlier, _ := t.disk.storedJournal(); earlier != nil || slices.ContainsFunc(t.journal.Files, isLedger) {
			return fmt.Errorf("%w; make the state folder writable, or choose another (-state)", err)
		}
		t.disk.state, err = "", nil
	}
	t.result.NoJournal = t.disk.state == ""
	return err
}

// write makes one change, unless it is made already. If the file cannot be replaced,
// it is written in place, and the journal first says so: a crash may then tear it.
func (t *transaction) write(c *change) error {
	err := t.disk.write(c)
	retryInPlace := mayBeMountPoint(err) && c.isUpdate() && !c.InPlace
	if !retryInPlace {
		return err
	}
	c.InPlace = true
	if err := t.save(); err != nil {
		return err
	}
	return t.disk.write(c)
}

// conclude activates the written files if that is ours to do, and closes the journal.
func (t *transaction) conclude(ctx context.Context) error {
	if t.activator.anyIsOurs(t.journal.Pending) {
		done, err := t.activate(ctx)
		if errors.Is(err, errNoVerdict) {
			return t.leaveToNextRun(err)
		} else if err != nil {
			return t.rollBack(context.WithoutCancel(ctx), err)
		}
		t.result.Activated = max(t.result.Activated, done)
		t.journal.Files = nil
		t.journal.Pending = t.activator.withoutOurs(t.journal.Pending)
	}
	return t.close()
}

func (t *transaction) activate(ctx context.Context) (runtimeconfig.Activation, error) {
	// If the restart kills this process, a new invocation ID tells the next run that it took place.
	t.activator.noteInvocations(t.journal.Pending)
	t.journal.Phase = written
	_ = t.save() // A full disk must not keep the daemon down, and the stored journal has the activations.
	return t.activator.run(ctx, t.journal.Pending)
}

// leaveToNextRun keeps the journal as a crash would, and returns cause.
func (t *transaction) leaveToNextRun(cause error) error {
	for _, p := range t.journal.Pending {
		t.result.Pending = max(t.result.Pending, p.activation())
	}
	return fmt.Errorf("%w; the files stay, and the next run checks the daemon", cause)
}

// rollBack takes back files that the daemon did not accept, restarts it, and
// returns cause together with how that went.
func (t *transaction) rollBack(ctx context.Context, cause error) error {
	if len(t.journal.Files) > 0 {
		t.activator.escalate(t.journal.Pending)
		kept, err := t.undo()
		if err != nil {
			return fmt.Errorf("%w; %w", cause, err)
		}
		if len(kept) == 0 {
			cause = fmt.Errorf("%w; %w", cause, ErrRolledBack)
		}
		cause = withKept(cause, kept)
		if _, err := t.activate(ctx); errors.Is(err, errNoVerdict) {
			return t.leaveToNextRun(fmt.Errorf("%w, but then: %w", cause, err))
		} else if err != nil {
			t.result.Pending = runtimeconfig.Restart
			cause = fmt.Errorf("%w, but then: %w", cause, err)
		}
	}
	// A daemon that is broken for other reasons must not block the run that repairs it.
	t.journal.Pending = t.activator.withoutOurs(t.journal.Pending)
	return errors.Join(cause, t.close())
}

// abort takes back files that the daemon has not been told of, and returns cause.
func (t *transaction) abort(cause error) error {
	kept, err := t.undo()
	if err != nil {
		return fmt.Errorf("%w; %w", cause, err)
	}
	return errors.Join(withKept(cause, kept), t.close())
}

// withKept adds to cause the files that could not be restored, if any.
func withKept(cause error, kept []string) error {
	if len(kept) == 0 {
		return cause
	}
	return fmt.Errorf("%w; the files were restored except %q, which someone else has changed", cause, kept)
}

// undo reverses the journal's changes and their order, and then calls restore.
func (t *transaction) undo() (kept []string, err error) {
	t.journal.Phase = undoing
	slices.Reverse(t.journal.Files)
	for _, c := range t.journal.Files {
		c.reverse()
	}
	_ = t.save() // On a full disk the stored journal stays, from which recovery also works.
	return t.restore()
}

// restore writes the files of a reversed journal. It returns those that it kept
// as they are, because someone else has written them since.
func (t *transaction) restore() (kept []string, err error) {
	for _, c := range t.journal.Files {
		current, err := t.disk.read(c.Path)
		if err == nil {
			c.rebase(current)
			err = t.write(c)
		}
		if errors.Is(err, runtimeconfig.ErrStale) {
			kept = append(kept, c.Path)
		} else if err != nil {
			return nil, fmt.Errorf("restoring the files is left to the next run: %w", err)
		}
	}
	t.journal.Files = nil
	return kept, nil
}

// close removes the journal, unless it holds activations that another run must make.
func (t *transaction) close() error {
	t.journal.Pending = slices.DeleteFunc(t.journal.Pending, t.activator.hasRestarted)
	t.journal.Phase = idle
	for _, p := range t.journal.Pending {
		t.journal.Phase = written
		t.result.Pending = max(t.result.Pending, p.activation())
	}
	if err := t.save(); err != nil {
		return fmt.Errorf("the files are in order, and only closing the journal is left to the next run: %w", err)
	}
	return nil
}

func (t *transaction) save() error { return t.disk.saveJournal(t.journal) }
