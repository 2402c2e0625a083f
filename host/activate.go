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

// debt is an activation that a run set out to make.
type debt struct {
	// unit is zero if the caller named none.
	unit
	// Restart is false if a reload is enough.
	Restart bool `json:"restart"`
	// Reread is set if systemd's own files changed.
	Reread bool `json:"reread,omitempty"`
	// Invocation is the run of the unit that had not seen the files, if known.
	Invocation string `json:"invocation,omitempty"`
	// Rescue is set if the daemon has just failed on other files.
	Rescue bool `json:"rescue,omitempty"`
}

func (d debt) activation() runtimeconfig.Activation {
	if d.Restart {
		return runtimeconfig.Restart
	}
	return runtimeconfig.Reload
}

// activator pays debts in the way that the caller chose.
type activator struct {
	ApplyOptions
	root *Root
	unit unit
}

var errCheckAlone = errors.New("ApplyOptions.Check would never run: set Node or Activate too")

func newActivator(root *Root, opts *ApplyOptions) (activator, error) {
	a := activator{ApplyOptions: *cmp.Or(opts, &ApplyOptions{}), root: root}
	if a.Node != nil {
		a.unit = unit{Name: a.Node.Unit, User: a.Node.User}
	}
	if a.Check != nil && !a.enabled() {
		return a, errCheckAlone
	}
	return a, nil
}

func (a activator) enabled() bool { return a.Node != nil || a.Activate != nil }

// incur returns what the plan will make us owe. It fails if we could not pay.
func (a activator) incur(plan *runtimeconfig.Plan) ([]debt, error) {
	if !a.enabled() || plan.Activation() == runtimeconfig.NoActivation {
		return nil, nil
	}
	d := debt{unit: a.unit, Restart: plan.Activation() == runtimeconfig.Restart}
	d.Reread = slices.ContainsFunc(plan.Files(), func(f runtimeconfig.FileChange) bool { return strings.Contains(f.Path, "/systemd/") })
	// A reload is a SIGHUP, of which containerd dies.
	if a.Node.hasDaemon() && a.Node.Daemon.Name() == runtimeconfig.Containerd {
		d.Restart = true
	}
	if a.Activate != nil {
		return []debt{d}, nil
	}
	_, err := a.unit.systemctl(a.root)
	return []debt{d}, err
}

// isOurs leaves the debts of one daemon alone in a run for another.
func (a activator) isOurs(d debt) bool { return a.enabled() && d.unit == a.unit }

func (a activator) owes(debts []debt) bool { return slices.ContainsFunc(debts, a.isOurs) }

func (a activator) others(debts []debt) []debt {
	return slices.DeleteFunc(slices.Clone(debts), a.isOurs)
}

// stamp notes which run of each unit is older than the files.
func (a activator) stamp(debts []debt) {
	for i, d := range debts {
		debts[i].Invocation = cmp.Or(d.Invocation, d.invocation(a.root))
	}
}

// restarted reports whether the unit has started anew since the files were written.
func (a activator) restarted(d debt) bool {
	now := d.invocation(a.root)
	return d.Invocation != "" && now != "" && now != d.Invocation
}

// escalate prepares for going back. That takes a restart even after a reload, at
// which dockerd keeps the values of keys that are gone.
func (a activator) escalate(debts []debt) {
	for i, d := range debts {
		if a.isOurs(d) {
			debts[i] = debt{unit: d.unit, Restart: true, Reread: d.Reread, Rescue: true}
		}
	}
}

// pay activates the daemon once for all our debts, and checks it.
func (a activator) pay(ctx context.Context, debts []debt) (runtimeconfig.Activation, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(a.Timeout, defaultTimeout))
	defer cancel()
	var sum debt
	done := runtimeconfig.NoActivation
	for _, d := range debts {
		if a.isOurs(d) && !a.restarted(d) {
			sum = debt{Restart: sum.Restart || d.Restart, Reread: sum.Reread || d.Reread, Rescue: sum.Rescue || d.Rescue}
			done = sum.activation()
		}
	}
	var err error
	switch {
	case done == runtimeconfig.NoActivation:
	case a.Activate != nil:
		err = a.Activate(ctx, done)
	default:
		done, err = a.unit.activate(ctx, a.root, sum)
	}
	if err != nil {
		return done, fmt.Errorf("the daemon's %s failed: %w", done, err)
	}
	if a.Check != nil {
		if err := a.Check(ctx); err != nil {
			return done, fmt.Errorf("the daemon failed its check: %w", err)
		}
	}
	return done, nil
}
