package runtimeconfig

import (
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// ErrUnseen is in the error for a path outside the parts of a node that are mounted, and in
// the refusal of a plan that needs one. Such a path is unknown: it is not [fs.ErrNotExist].
var ErrUnseen = rootfs.ErrUnseen

// unseenRefusal is a refusal in which errors.Is also finds ErrUnseen.
type unseenRefusal struct{ *RefusedError }

func (e unseenRefusal) Unwrap() []error { return []error{e.RefusedError, ErrUnseen} }

// refuseUnseen turns the failure to reach a path that is not mounted into a refusal.
func refuseUnseen(err error) error {
	failed, ok := errs.As[*fs.PathError](err)
	if !ok || !rootfs.IsUnseen(failed) {
		return err
	}
	return unseenRefusal{&RefusedError{Reason: "the plan needs a part of the node that is not mounted", Findings: Findings{{
		Code: codeUnseen, Severity: SeverityError, Position: Position{File: failed.Path},
		Message: failed.Path + " is outside the node's mounts, so it can be neither read nor written",
		Remedy:  "Mount its folder, and say where (-mount). Or leave out the change that needs it.",
	}}}}
}

func unseenState(owner, folder string) error {
	return unseenRefusal{&RefusedError{Reason: "what " + owner + " does on this node cannot be recorded", Findings: Findings{{
		Code: codeUnseen, Severity: SeverityError, Position: Position{File: folder},
		Message: "the state folder " + folder + " is outside the node's mounts",
		Remedy:  `Mount it, or choose one inside a mount (-state). The owner "" needs none, and cannot revert.`,
	}}}}
}
