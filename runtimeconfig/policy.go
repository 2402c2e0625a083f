package runtimeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"path"
)

// Policy says where a plan may write, and how it treats settings that are not its owner's alone.
// With the zero value, a plan writes where the daemon's files suggest, makes only edits that
// last, takes a value from another owner with the warning "plan.conflict", and a revert removes
// only what its owner wrote and nobody has built on.
type Policy struct {
	// DropIn is the path on the node of the one file that takes the daemon's settings, for
	// any daemon but Docker. The main file changes only if it must import it. An edit that
	// this file cannot bring about is refused. Registries and CDI specs keep their own files.
	DropIn string
	// Transient accepts an edit that the node's provisioner undoes at the next boot, with the
	// warning "plan.transient". It is for callers that run at each boot, as a DaemonSet does.
	Transient bool
	// EditFlags changes a flag or a variable of the daemon's service where that decides a setting,
	// instead of refusing. The change goes to the environment file or the drop-in that sets it, or
	// else to a new systemd drop-in, and never to a unit. A revert does not need it.
	EditFlags bool
	// Adopt makes the owner take over what its edits name and the node already has, so that
	// its revert removes it. What another owner wrote, a flag gives or is built in is left out.
	Adopt bool
	// RefuseConflicts refuses a plan that would take a value from another owner.
	RefuseConflicts bool
	// RemoveHeld removes the owner's runtimes even if people or other owners have built on
	// them, along with what they added. A plan that would stop the daemon is still refused.
	// It also removes the owner's mirrors and CDI specs that people have edited.
	RemoveHeld bool
}

// For returns an edit that puts the whole plan under the policy, and then runs the edits.
// Give it to the plan before any other edit.
func (p Policy) For(edits ...Edit) Edit {
	return func(draft *Draft) error {
		if err := draft.required(); err != nil {
			return err
		}
		if p.RemoveHeld && len(draft.guarded) > 0 {
			return errors.New("a policy that removes held runtimes must come before the daemon's other edits")
		}
		if p.DropIn != "" && (!path.IsAbs(p.DropIn) || !isPlainText(p.DropIn)) {
			return fmt.Errorf("the drop-in %q is not an absolute path on the node", p.DropIn)
		}
		plan := draft.plan()
		plan.DropIn = cmp.Or(p.DropIn, plan.DropIn)
		plan.Transient = plan.Transient || p.Transient
		plan.EditFlags = plan.EditFlags || p.EditFlags
		plan.Adopt = plan.Adopt || p.Adopt
		plan.RefuseConflicts = plan.RefuseConflicts || p.RefuseConflicts
		plan.RemoveHeld = plan.RemoveHeld || p.RemoveHeld
		if p.RemoveHeld {
			if err := draft.removeHeld(); err != nil {
				return err
			}
		}
		return draft.run(edits)
	}
}

func (d *Draft) run(edits []Edit) error {
	for _, edit := range edits {
		if edit == nil {
			continue
		}
		if err := edit(d); err != nil {
			return err
		}
	}
	return nil
}
