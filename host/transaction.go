package host

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// transaction is one holder of the lock. What it is about to do is in the journal
// first, and each step can be repeated, so the next holder can go on from
// wherever this one dies.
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
func (t *transaction) recover(ctx context.Context) (err error) {
	if t.journal.Phase == idle {
		return nil
	}
	t.result.Recovered = t.journal.Phase != written || t.activator.owes(t.journal.Debts)
	for _, c := range t.journal.Files {
		t.disk.sweep(c.Path)
	}
	switch {
	case t.journal.Phase == writing && t.finish() != nil:
		_, err = t.undo()
	case t.journal.Phase == undoing:
		_, err = t.restore()
	}
	if err == nil {
		err = t.conclude(ctx)
	}
	if err != nil {
		return fmt.Errorf("recovering an interrupted change: %w", err)
	}
	return nil
}

// finish writes what a crash left unwritten. It fails, before it writes, if
// someone has since given a file a content that lacks our change.
func (t *transaction) finish() error {
	var rest []*change
	for _, c := range t.journal.Files {
		switch current, err := t.disk.read(c.Path); {
		case err != nil:
			return err
		case c.owns(current):
			rest = append(rest, c)
		case !c.isIn(current):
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
	if err := plan.Verify(t.disk.root); err != nil || plan.Empty() {
		return err
	}
	changes, err := t.disk.changes(plan)
	if err != nil {
		return err
	}
	debts, err := t.activator.incur(plan)
	if err != nil {
		return err
	}
	earlier := t.journal.Debts
	t.journal = journal{Phase: writing, Files: changes, Debts: slices.Concat(earlier, debts)}
	if touched, err := t.writeAll(ctx); err != nil {
		// The daemon has not been told, so it needs nothing for this change.
		t.journal.Files, t.journal.Debts = changes[:touched], earlier
		return t.abort(err)
	}
	if len(debts) == 0 {
		// The change is final, whatever becomes of an earlier run's debts.
		t.journal.Files = nil
		t.result.Pending = max(t.result.Pending, plan.Activation())
	}
	return t.conclude(ctx)
}

// writeAll returns how many of the files it may have touched.
func (t *transaction) writeAll(ctx context.Context) (touched int, err error) {
	if err := t.save(); err != nil {
		return 0, err
	}
	for i, c := range t.journal.Files {
		if err := ctx.Err(); err != nil {
			return i, err
		}
		if err := t.write(c); errors.Is(err, runtimeconfig.ErrStale) {
			return i, err
		} else if err != nil {
			return i + 1, err
		}
	}
	return len(t.journal.Files), nil
}

// write makes one change, unless it is made already.
func (t *transaction) write(c *change) error {
	err := t.disk.write(c)
	if c.isUpdate() && !c.InPlace && mayBeMountPoint(err) {
		c.InPlace = true
		if err = t.save(); err == nil {
			err = t.disk.write(c)
		}
	}
	return err
}

// conclude activates the written files if that is ours to do, and closes the journal.
func (t *transaction) conclude(ctx context.Context) error {
	if t.activator.owes(t.journal.Debts) {
		done, err := t.activate(ctx)
		if err != nil {
			return t.rollBack(context.WithoutCancel(ctx), err)
		}
		t.result.Activated = max(t.result.Activated, done)
		t.journal.Files, t.journal.Debts = nil, t.activator.others(t.journal.Debts)
	}
	return t.close()
}

func (t *transaction) activate(ctx context.Context) (runtimeconfig.Activation, error) {
	// Should we die of the restart, the stamps tell the next run that it took place.
	t.activator.stamp(t.journal.Debts)
	t.journal.Phase = written
	_ = t.save() // A full disk must not keep the daemon down, and the earlier journal has the debts.
	return t.activator.pay(ctx, t.journal.Debts)
}

// rollBack takes back files that the daemon did not accept, restarts it, and
// returns cause together with how that went.
func (t *transaction) rollBack(ctx context.Context, cause error) error {
	if len(t.journal.Files) > 0 {
		t.activator.escalate(t.journal.Debts)
		kept, err := t.undo()
		if err != nil {
			return fmt.Errorf("%w; %w", cause, err)
		}
		if len(kept) == 0 {
			cause = fmt.Errorf("%w; %w", cause, ErrRolledBack)
		}
		cause = except(cause, kept)
		if _, err := t.activate(ctx); err != nil {
			t.result.Pending = runtimeconfig.Restart
			cause = fmt.Errorf("%w, but then: %w", cause, err)
		}
	}
	// A daemon that is broken for other reasons must not block the run that repairs it.
	t.journal.Debts = t.activator.others(t.journal.Debts)
	return errors.Join(cause, t.close())
}

// abort takes back files that the daemon has not been told of, and returns cause.
func (t *transaction) abort(cause error) error {
	kept, err := t.undo()
	if err != nil {
		return fmt.Errorf("%w; %w", cause, err)
	}
	return errors.Join(except(cause, kept), t.close())
}

// except adds to cause the files that could not be restored, if any.
func except(cause error, kept []string) error {
	if len(kept) == 0 {
		return cause
	}
	return fmt.Errorf("%w; the files were restored except %q, which someone else has changed", cause, kept)
}

// undo turns the journal round and carries it out.
func (t *transaction) undo() (kept []string, err error) {
	t.journal.Phase = undoing
	slices.Reverse(t.journal.Files)
	for _, c := range t.journal.Files {
		c.reverse()
	}
	_ = t.save() // On a full disk the earlier journal stays, and also leads to a whole node.
	return t.restore()
}

// restore carries out a journal that has been turned round. It returns the files
// that it left to someone who has written them since.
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
	t.journal.Debts = slices.DeleteFunc(t.journal.Debts, t.activator.restarted)
	t.journal.Phase = idle
	for _, d := range t.journal.Debts {
		t.journal.Phase, t.result.Pending = written, max(t.result.Pending, d.activation())
	}
	if err := t.save(); err != nil {
		return fmt.Errorf("the files are in order, and only closing the journal is left to the next run: %w", err)
	}
	return nil
}

func (t *transaction) save() error { return t.disk.saveJournal(t.journal) }
