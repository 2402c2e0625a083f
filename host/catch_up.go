package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Lag is how a running daemon differs from its files.
type Lag struct {
	// Findings has one for each difference. It is empty for a daemon that serves its files.
	Findings runtimeconfig.Findings
	// Needs is what would end them. It is none if the daemon would fail on its files, or a start would drop settings.
	Needs runtimeconfig.Activation
}

// ErrBehind means that the daemon differs from its files and was left so: it would fail on
// them or lose settings, or a restart has not helped. The files stay as they are, with the change if there was one.
var ErrBehind = errors.New("the running daemon differs from its files")

// settleTime is how long a daemon may take to act on a reload.
const settleTime = 5 * time.Second

// catchUp activates a daemon that is behind its files. It goes from a reload to a restart, and no further.
func (t *transaction) catchUp(ctx context.Context) error {
	if t.activator.CatchUp == nil {
		return nil
	}
	done := t.result.Activated
	for {
		lag, err := t.activator.awaitLag(ctx, done)
		if err != nil || lag == nil {
			return err
		}
		if len(lag.Findings) == 0 {
			return t.disk.saveAttempt(attempt{unit: t.activator.unit})
		}
		next, err := t.nextActivation(lag, done)
		if t.result.Behind == nil {
			t.result.Behind = lag
		}
		if err != nil {
			return lag.explain(err)
		}
		err = t.activateUnchanged(ctx, lag, next)
		if err != nil && next == runtimeconfig.Reload && ctx.Err() == nil {
			next = runtimeconfig.Restart
			err = t.activateUnchanged(ctx, lag, next)
		}
		if err != nil {
			t.result.Pending = next
			return lag.explain(err)
		}
		done = max(next, t.result.Activated)
	}
}

// awaitLag asks the daemon. After an activation, it gives that some time to take effect.
func (a activator) awaitLag(ctx context.Context, done runtimeconfig.Activation) (*Lag, error) {
	for start := time.Now(); ; {
		lag, err := a.CatchUp(ctx)
		maySettle := done != runtimeconfig.NoActivation && lag != nil && len(lag.Findings) > 0
		if err != nil || !maySettle || time.Since(start) >= settleTime {
			return lag, err
		}
		if !sleep(ctx, pollInterval) {
			return nil, ctx.Err()
		}
	}
}

var errIncurable = errors.New("a restart did not end that, so none is tried again")

// nextActivation returns what to try on a daemon that has had done, or why nothing is worth trying.
func (t *transaction) nextActivation(lag *Lag, done runtimeconfig.Activation) (runtimeconfig.Activation, error) {
	if lag.Needs == runtimeconfig.NoActivation {
		return lag.Needs, errors.New("it is left alone, since it may not come up on those, or may lose settings")
	}
	if done == runtimeconfig.Restart {
		return done, errors.Join(errIncurable, t.disk.saveAttempt(attempt{unit: t.activator.unit}.with(lag)))
	}
	earlier, err := t.disk.loadAttempt(t.activator.unit)
	isOfThisRun := t.result.Behind != nil
	switch {
	case err != nil:
		return done, err
	case !isOfThisRun && earlier.covers(lag) && earlier.mayHaveRestarted(t.disk.root):
		return done, errIncurable
	case done == runtimeconfig.Reload:
		return runtimeconfig.Restart, nil
	}
	return lag.Needs, nil
}

// activateUnchanged activates the daemon on the files that it has. The attempt is stored
// first, since a restart may kill this process, and its successor must not repeat that for ever.
func (t *transaction) activateUnchanged(ctx context.Context, lag *Lag, needs runtimeconfig.Activation) error {
	a := t.activator
	if a.Activate == nil {
		if _, err := a.unit.systemctl(a.root); err != nil {
			return err
		}
	}
	tried, err := t.disk.loadAttempt(a.unit)
	if err != nil {
		return err
	}
	tried.Invocation = a.unit.invocation(a.root)
	if err := t.disk.saveAttempt(tried.with(lag)); err != nil {
		return err
	}
	cannotReload := a.Node.checkDaemon() == nil && a.Node.Daemon.Name() == runtimeconfig.Containerd
	isInUnit := func(f runtimeconfig.Finding) bool { return isSystemdFile(runtimeconfig.FileChange{Path: f.File}) }
	t.journal.Files = nil // A failure has nothing to roll back.
	t.journal.Pending = append(t.journal.Pending, pendingActivation{
		unit:         a.unit,
		Restart:      needs == runtimeconfig.Restart || cannotReload,
		DaemonReload: slices.ContainsFunc(lag.Findings, isInUnit),
	})
	return t.conclude(ctx)
}

// explain returns ErrBehind, with the differences and why they remain.
func (l *Lag) explain(cause error) error {
	var lines []string
	for _, f := range l.Findings {
		lines = append(lines, cmp.Or(f.File, "its files")+": "+f.Message)
	}
	return fmt.Errorf("%w, and %w\n%s", ErrBehind, cause, strings.Join(lines, "\n"))
}
