package host

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ApplyOptions say what happens once the files are written. With nil options,
// or neither Node nor Activate, the daemon is left alone.
type ApplyOptions struct {
	// Node is the daemon to reload or restart. Unless Activate is set, the node's own
	// systemctl does that, in a chroot unless the root is "/". containerd is never reloaded.
	// Once systemctl is asked, cancelling the context stops neither it nor Check; a deadline does.
	// The error of a failure quotes what the daemon logged.
	Node *Node
	// Activate reloads or restarts the daemon in place of systemd. It runs under the
	// node's lock. If the process dies meanwhile, the activation falls to the next run
	// whose Node has the same unit, or likewise none.
	Activate func(context.Context, runtimeconfig.Activation) error
	// Check runs after each activation, and reports whether the daemon serves what
	// its files say. Package live has one. If it or the activation fails, the files
	// are restored and the daemon is restarted on them. It needs Node or Activate.
	Check func(context.Context) error
	// CatchUp asks how far the running daemon is behind its files, and returns nil if none
	// answers. Package live has one. A daemon that is behind is activated even if no file
	// changes, but restarted only once for the same difference: see [ErrBehind]. It needs Node or Activate.
	CatchUp func(context.Context) (*Lag, error)
	// Timeout limits an activation and its check. The default is five minutes.
	Timeout time.Duration
	// Waiting is called if another caller holds the node's lock, once, before the wait for it.
	Waiting func()
}

// ErrRolledBack is in the error of a change that was written, failed its activation
// or check, and was wholly taken back. The daemon then serves its earlier files,
// unless [Result.Pending] is set.
var ErrRolledBack = errors.New("the change was rolled back")

// Result says what was done.
type Result struct {
	// Plan is the plan that was applied or tried. It is nil if none was made.
	Plan *runtimeconfig.Plan
	// Recovered is set if an interrupted change was first finished or undone.
	Recovered bool
	// Activated is what put the change, or the recovered one, into effect.
	Activated runtimeconfig.Activation
	// Pending is what a daemon still needs: the options gave no way to do it, or it
	// did not come back after a rollback.
	Pending runtimeconfig.Activation
	// Behind is how the daemon differed from its files when [ApplyOptions.CatchUp] first asked, or nil.
	Behind *Lag
	// NoJournal is set if the change was made without a journal, as that of the owner "" is
	// where /var/lib/runtimeconfig cannot be written. Only a crash would have needed one.
	NoJournal bool
}

// Apply writes the plan as one transaction, and activates it if opts say so.
// After an error the node is as it was, unless the error says otherwise.
//
// Apply first finishes or undoes any interrupted change. It fails with
// [runtimeconfig.ErrStale] if that, or another writer, has changed something that
// the plan read. An empty plan with nothing to recover or catch up with touches nothing.
func (r *Root) Apply(ctx context.Context, plan *runtimeconfig.Plan, opts *ApplyOptions) (Result, error) {
	if err := argument.NotNil("plan", plan); err != nil {
		return Result{}, err
	}
	return r.transact(ctx, opts, func() (*runtimeconfig.Plan, error) { return plan, nil })
}

// staleAttempts is how often Change plans, against writers that ignore the lock.
const staleAttempts = 3

// Change is [runtimeconfig.NewPlan] and [Root.Apply] under one lock, so that
// neither a concurrent caller nor an earlier crash can make the plan stale. The
// edits may run more than once.
func (r *Root) Change(
	ctx context.Context, owner string, opts *ApplyOptions, edits ...runtimeconfig.Edit,
) (Result, error) {
	var result Result
	var err error
	for range staleAttempts {
		earlier := result
		result, err = r.transact(ctx, opts, func() (*runtimeconfig.Plan, error) {
			return runtimeconfig.NewPlan(r, owner, edits...)
		})
		result.Recovered = result.Recovered || earlier.Recovered
		result.Activated = max(result.Activated, earlier.Activated)
		if !errors.Is(err, runtimeconfig.ErrStale) {
			break
		}
	}
	return result, err
}

// A planner makes the plan of a transaction, once that holds the lock.
type planner func() (*runtimeconfig.Plan, error)

// transact holds the lock while it recovers, plans and commits.
func (r *Root) transact(ctx context.Context, opts *ApplyOptions, plan planner) (Result, error) {
	if err := r.checkCall(ctx); err != nil {
		return Result{}, err
	}
	if r.view != nil {
		return Result{}, errBundle
	}
	activator, err := newActivator(r, opts)
	if err != nil {
		return Result{}, err
	}
	unlock, err := r.lock(ctx, cmp.Or(opts, &ApplyOptions{}).Waiting)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	t, err := newTransaction(r, activator)
	if err != nil {
		return Result{}, err
	}
	defer t.disk.removeEmptyState()
	if err := t.recover(ctx); err != nil {
		return t.result, err
	}
	if t.result.Plan, err = plan(); err != nil {
		return t.result, err
	}
	if err = t.commit(ctx, t.result.Plan); err == nil {
		err = t.catchUp(ctx)
	}
	return t.result, err
}
