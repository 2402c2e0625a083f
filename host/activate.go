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

const defaultTimeout = 5 * time.Minute

// pendingActivation is a reload or restart that a run set out to make. It stays in
// the journal until it is made, so that a crash cannot leave a daemon on old files.
type pendingActivation struct {
	// unit is zero if the caller named none.
	unit
	// Restart is false if a reload is enough.
	Restart bool `json:"restart"`
	// DaemonReload is set if systemd's own files changed, so that it must reread them.
	DaemonReload bool `json:"reread,omitempty"`
	// Invocation is systemd's ID for the run of the unit that had not seen the files, if known.
	Invocation string `json:"invocation,omitempty"`
	// ResetFailed is set if the daemon has just failed on other files.
	ResetFailed bool `json:"rescue,omitempty"`
}

func (p pendingActivation) activation() runtimeconfig.Activation {
	if p.Restart {
		return runtimeconfig.Restart
	}
	return runtimeconfig.Reload
}

// activator reloads or restarts a daemon in the way that the caller chose.
type activator struct {
	ApplyOptions
	root *Root
	unit unit
}

var errCheckAlone = errors.New("ApplyOptions.Check or CatchUp would never run: set Node or Activate too")

func newActivator(root *Root, opts *ApplyOptions) (activator, error) {
	a := activator{ApplyOptions: *cmp.Or(opts, &ApplyOptions{}), root: root}
	if a.Node != nil {
		a.unit = unit{Name: a.Node.Unit, User: a.Node.User}
	}
	if (a.Check != nil || a.CatchUp != nil) && !a.enabled() {
		return a, errCheckAlone
	}
	return a, nil
}

func (a activator) enabled() bool { return a.Node != nil || a.Activate != nil }

// pendingFor returns the activation that the plan needs, if the options ask for one.
// It fails if that could not be made, so that nothing is written in vain.
func (a activator) pendingFor(plan *runtimeconfig.Plan) ([]pendingActivation, error) {
	if !a.enabled() || plan.Activation() == runtimeconfig.NoActivation {
		return nil, nil
	}
	if a.Activate == nil {
		if _, err := a.unit.systemctl(a.root); err != nil {
			return nil, err
		}
	}
	hasDaemon := a.Node.checkDaemon() == nil
	// A reload is a SIGHUP, of which containerd dies.
	cannotReload := hasDaemon && a.Node.Daemon.Name() == runtimeconfig.Containerd
	return []pendingActivation{{
		unit:         a.unit,
		Restart:      plan.Activation() == runtimeconfig.Restart || cannotReload,
		DaemonReload: slices.ContainsFunc(plan.Files(), isSystemdFile),
	}}, nil
}

func isSystemdFile(f runtimeconfig.FileChange) bool { return strings.Contains(f.Path, "/systemd/") }

// isOurs reports whether this run may make the activation. A run for one daemon
// leaves those of another alone.
func (a activator) isOurs(p pendingActivation) bool { return a.enabled() && p.unit == a.unit }

func (a activator) anyIsOurs(pending []pendingActivation) bool {
	return slices.ContainsFunc(pending, a.isOurs)
}

func (a activator) withoutOurs(pending []pendingActivation) []pendingActivation {
	return slices.DeleteFunc(slices.Clone(pending), a.isOurs)
}

// noteInvocations records which run of each unit is older than the files.
func (a activator) noteInvocations(pending []pendingActivation) {
	for i, p := range pending {
		pending[i].Invocation = cmp.Or(p.Invocation, p.invocation(a.root))
	}
}

// hasRestarted reports whether the unit has started anew since the files were written.
func (a activator) hasRestarted(p pendingActivation) bool {
	now := p.invocation(a.root)
	return p.Invocation != "" && now != "" && now != p.Invocation
}

// escalate turns our activations into those of a rollback. That takes a restart
// even after a reload, at which dockerd keeps the values of keys that are gone.
func (a activator) escalate(pending []pendingActivation) {
	for i, p := range pending {
		if a.isOurs(p) {
			pending[i] = pendingActivation{unit: p.unit, Restart: true, DaemonReload: p.DaemonReload, ResetFailed: true}
		}
	}
}

// combine returns one activation that does for all of ours, if any is still needed.
func (a activator) combine(pending []pendingActivation) (all pendingActivation, needed bool) {
	for _, p := range pending {
		if a.isOurs(p) && !a.hasRestarted(p) {
			needed = true
			all.Restart = all.Restart || p.Restart
			all.DaemonReload = all.DaemonReload || p.DaemonReload
			all.ResetFailed = all.ResetFailed || p.ResetFailed
		}
	}
	return all, needed
}

// run activates the daemon at most once, checks it, and returns what it did.
func (a activator) run(ctx context.Context, pending []pendingActivation) (runtimeconfig.Activation, error) {
	if a.Activate != nil {
		return a.activateAndCheck(ctx, pending)
	}
	// systemd goes on with a restart whoever waits for it, and the cancellation may be its
	// doing: Docker sends SIGTERM to its containers. So only the daemon decides on a rollback.
	ctx, cancel := withDeadlineOnly(ctx)
	defer cancel()
	log := a.unit.ofDaemon().followLog(a.root)
	done, err := a.activateAndCheck(ctx, pending)
	if err != nil && !errors.Is(err, errNoVerdict) {
		err = log.explain(ctx, err)
	}
	return done, err
}

// withDeadlineOnly returns a context that has the deadline of ctx, and ignores its cancellation.
func withDeadlineOnly(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}

func (a activator) activateAndCheck(ctx context.Context, pending []pendingActivation) (runtimeconfig.Activation, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.Timeout, defaultTimeout))
	defer cancel()
	done := runtimeconfig.NoActivation
	if all, needed := a.combine(pending); needed {
		var err error
		done, err = a.activate(ctx, all)
		if errors.Is(err, errNoVerdict) {
			return done, fmt.Errorf("the wait for the daemon's %s was cut short: %w", done, err)
		} else if err != nil {
			return done, fmt.Errorf("the daemon's %s failed: %w", done, err)
		}
	}
	if a.Check != nil {
		if err := a.Check(ctx); err != nil {
			return done, fmt.Errorf("the daemon failed its check: %w", err)
		}
	}
	return done, nil
}

// activate calls the caller's function, or else systemd.
func (a activator) activate(ctx context.Context, p pendingActivation) (runtimeconfig.Activation, error) {
	if a.Activate != nil {
		return p.activation(), a.Activate(ctx, p.activation())
	}
	return a.unit.activate(ctx, a.root, p)
}
