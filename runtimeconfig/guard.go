package runtimeconfig

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// guard puts the plan's changes in a safe order, or returns an error if together
// they would leave a daemon worse off. It reports whether they mend one.
func (p *Plan) guard(draft *Draft) (mends bool, err error) {
	node, changes := draft.disk, p.config
	// A file is made before anything refers to it, and removed after.
	actions := []Action{ActionCreate, ActionUpdate, ActionRemove}
	slices.SortStableFunc(changes, func(a, b FileChange) int {
		return slices.Index(actions, a.Action) - slices.Index(actions, b.Action)
	})
	if len(changes) == 0 {
		return false, nil
	}
	try := func(daemon Daemon, changes []FileChange) (*Effective, error) {
		return daemon.Inspect(overlay.Trial{Layer: changed(node, changes)})
	}
	for _, daemon := range draft.guarded {
		before, err := try(daemon, nil)
		if err != nil {
			return false, err
		}
		after, err := try(daemon, changes)
		if err != nil {
			return false, err
		}
		if after.Outcome.worseThan(before.Outcome) {
			reason := fmt.Sprintf("the plan would change the outcome for %s from %q to %q", daemon.Name(), before.Outcome, after.Outcome)
			if !draft.restoresFault() {
				return false, refusal(reason, daemon, changed(node, changes))
			}
			p.findings = append(p.findings, Finding{
				Code: codeRestoresFault, Severity: SeverityWarning, Position: Position{File: changes[0].Path},
				Message: reason + ", as it was before " + draft.owner + " came", Remedy: "Fix the files before the daemon next starts.",
			})
		}
		mends = mends || before.Outcome.worseThan(after.Outcome)
		if p.activation == NoActivation && touchesAny(node, changes, slices.Concat(before.Files, after.Files)) {
			p.activation = Restart
		}
		orderSafely(changes, func(done []FileChange) bool {
			midway, err := try(daemon, done)
			return err == nil && !midway.Outcome.worseThan(before.Outcome)
		})
	}
	return mends, nil
}

func refusal(reason string, daemon Daemon, node fs.FS) error {
	effective, err := daemon.Inspect(node)
	if err != nil {
		return err
	}
	return &RefusedError{Reason: reason, Findings: effective.Findings.Errors()}
}

func touchesAny(node fs.FS, changes []FileChange, files []string) bool {
	return slices.ContainsFunc(files, func(name string) bool {
		resolved, _ := rootfs.Resolve(node, name)
		return slices.ContainsFunc(changes, func(c FileChange) bool { return c.Path == resolved })
	})
}

func (o Outcome) worseThan(other Outcome) bool {
	ranks := []Outcome{Runs, NoCRI, Exits}
	return slices.Index(ranks, o) > slices.Index(ranks, other)
}

// orderSafely brings forward, at each step, the first change that is safe after
// those before it. Where none is, the order stays.
func orderSafely(changes []FileChange, safe func(done []FileChange) bool) {
	for step := range len(changes) - 1 {
		pick := slices.IndexFunc(changes[step:], func(next FileChange) bool {
			return safe(append(slices.Clip(changes[:step]), next))
		})
		for i := step + pick; i > step; i-- {
			changes[i], changes[i-1] = changes[i-1], changes[i]
		}
	}
}
