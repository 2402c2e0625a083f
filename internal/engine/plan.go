package engine

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	// Warning. A revert gives back the original files, on which the daemon did not work, or had an error.
	codeRestoresFault runtimeconfig.Code = "plan.restores-fault"
	// Warning. A plan adds a secret to a file that every user can read.
	codeSecretExposed runtimeconfig.Code = "plan.secret-exposed"
	// Info. A Configure function failed on an empty Config, so the owner is not recorded as relying on values that
	// were already set.
	codeNeedsUnknown runtimeconfig.Code = "plan.needs-unknown"
)

// JudgePlan judges a plan as a whole, whatever made its changes. It refuses one that leaves the
// daemon worse off, and reports to the draft what else the plan brings about. It keeps secrets
// private, and puts the changes in an order that lets the daemon start after each.
func (l *Launch) JudgePlan(draft *runtimeconfig.Draft, plan *review.Plan) error {
	onClaims, err := l.judgeClaims(plan)
	if err != nil {
		return err
	}
	draft.Report(onClaims...)
	draft.Report(Public(protectSecrets(plan))...)
	before, err := l.inspect(plan.Node)
	if err != nil {
		return err
	}
	after, err := l.inspect(plan.After(plan.Changes))
	if err != nil {
		return err
	}
	remarks, err := weigh(plan, before, after)
	if err != nil {
		return err
	}
	onRawWrites, err := l.judgeRawWrites(plan)
	if err != nil {
		return err
	}
	draft.Report(onRawWrites...)
	for _, f := range remarks {
		if !plan.Reported(string(f.Code), f.File, f.Line) {
			draft.Report(f)
		}
	}

	draft.Report(Public(noteServiceChanges(plan, before, after))...)

	read := map[string]bool{}
	for _, name := range slices.Concat(before.Files, after.Files) {
		resolved, _ := rootfs.Resolve(plan.Node, name)
		read[resolved] = true
	}
	isRead := func(c *review.Change) bool { return read[c.Path] }
	plan.Activates = plan.Activates || slices.ContainsFunc(plan.Changes, isRead)
	plan.Mends = plan.Mends || IsWorse(before.Outcome, after.Outcome)
	l.orderSafely(plan, before.Outcome, isRead)
	return nil
}

// weigh returns a refusal if the daemon is worse off after a plan, or else the plan's new problems as warnings.
func weigh(plan *review.Plan, before, after *runtimeconfig.Effective) (remarks runtimeconfig.Findings, err error) {
	if IsWorse(after.Outcome, before.Outcome) {
		reason := fmt.Sprintf("the plan would change the outcome for %s from %q to %q",
			after.Daemon, before.Outcome, after.Outcome)
		isOwnDoing := func(c *review.Change) bool { return !c.RestoresFault }
		if !plan.Reverts || slices.ContainsFunc(plan.Changes, isOwnDoing) {
			return nil, &runtimeconfig.RefusedError{Reason: reason, Findings: after.Findings.Errors()}
		}
		return runtimeconfig.Findings{restoredFault(plan, inFile(plan.Changes[0].Path), reason)}, nil
	}
	var harms runtimeconfig.Findings
	for _, f := range newProblems(before, after) {
		isHarm := isHarm(before, f)
		switch {
		case isHarm && restores(plan, f.File):
			remarks = append(remarks, restoredFault(plan, tree.Position(f.Position), f.Message))
		case isHarm:
			harms = append(harms, f)
		case !plan.Reverts || f.Severity == runtimeconfig.SeverityError:
			f.Severity = runtimeconfig.SeverityWarning
			remarks = append(remarks, f)
		}
	}
	if len(harms) > 0 {
		reason := fmt.Sprintf("the plan would give %s an error that it does not have now", after.Daemon)
		return nil, &runtimeconfig.RefusedError{Reason: reason, Findings: harms}
	}
	return remarks, nil
}

// newProblems returns the errors and warnings that only after has.
func newProblems(before, after *runtimeconfig.Effective) runtimeconfig.Findings {
	known := map[string]bool{}
	for _, f := range before.Findings {
		known[faultOf(f)] = true
	}
	return slices.DeleteFunc(slices.Clone(after.Findings), func(f runtimeconfig.Finding) bool {
		return f.Severity == runtimeconfig.SeverityInfo || known[faultOf(f)]
	})
}

// isHarm reports whether a new finding counts against the change that brought it. A program
// or a plugin may be installed later, and a daemon that exits may have hidden the fault.
func isHarm(before *runtimeconfig.Effective, f runtimeconfig.Finding) bool {
	kind := f.Code.Kind()
	mayComeLater := kind == runtimeconfig.KindMissingProgram || kind == runtimeconfig.KindMissing
	return f.Severity == runtimeconfig.SeverityError && !mayComeLater && before.Outcome != runtimeconfig.Exits
}

// restores reports whether a revert gives a file the bytes that it had before its owner came.
func restores(plan *review.Plan, name string) bool {
	resolved, _ := rootfs.Resolve(plan.Node, name)
	return slices.ContainsFunc(plan.Changes, func(c *review.Change) bool { return c.Path == resolved && c.Restores })
}

func restoredFault(plan *review.Plan, at tree.Position, fault string) runtimeconfig.Finding {
	return Problem(codeRestoresFault, at, "%s, as it was before %s came", fault, plan.Owner).
		Do("Fix the files before the daemon next starts.").Warning().Finding
}
