package runtimeconfig

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
)

// checkConflicts reports each value that the plan takes from another owner in a file that the
// engine has no claims on, or refuses if it may not.
func (d *Draft) checkConflicts(changes []*draftFile) error {
	plan := d.plan()
	if plan.Book == nil {
		return nil
	}
	var conflicts Findings
	mustRefuse := plan.RefuseConflicts
	for _, file := range changes {
		if hasConflictIn(d.findings, file.path) {
			continue
		}
		for _, c := range plan.Book.Taken(d.owner, file.path, file.onDisk, file.content) {
			conflicts = append(conflicts, conflictFinding(c, "takes"))
			mustRefuse = mustRefuse || (plan.Yields && len(plan.Book.Lost(d.owner, file.path, file.onDisk)) > 0)
		}
	}
	if !mustRefuse || len(conflicts) == 0 {
		d.Report(conflicts...)
		return nil
	}
	for i := range conflicts {
		conflicts[i].Severity = SeverityError
	}
	const reason = "the plan would take a value from another owner"
	return &RefusedError{Reason: reason, Findings: slices.CompactFunc(conflicts, saysTheSame)}
}

func saysTheSame(a, b Finding) bool { return a.Position == b.Position && a.Message == b.Message }

// hasConflictIn reports whether the engine has spoken for a file already.
func hasConflictIn(findings Findings, name string) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == codeConflict && f.File == name })
}

func conflictFinding(c ledger.Conflict, verb string) Finding {
	return Finding{
		Code: codeConflict, Severity: SeverityWarning, Position: Position(c.Position),
		Message: fmt.Sprintf("%s %s %s from %s", cmp.Or(c.Winner, "a one-off plan"), verb, c.Name, c.Loser),
		Remedy:  "Have only one of the two ask for it.",
	}
}
