package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/linediff"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// refusal is a [runtimeconfig.RefusedError] whose fixes have not been judged yet.
type refusal struct {
	reason   string
	findings []Finding
	// source is set if the cause is a fault in a file's text.
	source error
}

func (r *refusal) Error() string { return r.public(Public(r.findings)).Error() }

func (r *refusal) public(findings runtimeconfig.Findings) error {
	refused := &runtimeconfig.RefusedError{Reason: r.reason, Findings: findings}
	if r.source == nil {
		return refused
	}
	return sourceRefusal{refused, r.source}
}

// sourceRefusal is a refusal in which errors.As also finds a SourceError.
type sourceRefusal struct {
	*runtimeconfig.RefusedError
	source error
}

func (e sourceRefusal) Unwrap() []error { return []error{e.RefusedError, e.source} }

// Refuse returns the error that says why an edit is not made.
func Refuse(reason string, findings ...Finding) error {
	return &refusal{reason: reason, findings: findings}
}

// Explain puts the circumstances of an error before its text. A refusal stays one.
func Explain(circumstances string, err error) error {
	if r, ok := errs.As[*refusal](err); ok {
		return &refusal{circumstances + ": " + r.reason, r.findings, r.source}
	}
	return fmt.Errorf("%s: %w", circumstances, err)
}

// IsRefusal reports whether err came from Refuse.
func IsRefusal(err error) bool {
	_, ok := errs.As[*refusal](err)
	return ok
}

// Unsupported refuses something that the release has no setting for.
func (l *Launch) Unsupported(format string, args ...any) error {
	return Refuse(l.Title+" has no setting for what is asked",
		Problem(l.Codes.Unsupported, inFile(l.MainFile), format, args...).Do("Leave it out of the request."))
}

// NoParent refuses a runtime that is to inherit from one that does not exist.
func (l *Launch) NoParent(r runtimeconfig.Runtime) error {
	return l.Unsupported("the runtime %q cannot inherit from %q, which does not exist", r.Name, r.Inherit)
}

// RefuseAsIs refuses to edit files on which the daemon fails already.
func (l *Launch) RefuseAsIs(p Prediction) error {
	v := p.Summary()
	r := &refusal{reason: v.Title + " does not work with the files as they are", findings: v.Faults}
	isInText := func(f Finding) bool { return f.Code == l.Codes.Syntax || f.Code == l.Codes.WrongType }
	if i := slices.IndexFunc(v.Faults, isInText); i >= 0 {
		r.source = v.Faults[i].At().Errorf("%s", v.Faults[i].Message)
	}
	return r
}

// foreseen restates findings on rewritten files, which are never written, for the present ones.
func (l *Launch) foreseen(after *Launch, findings []Finding) []Finding {
	move := func(at runtimeconfig.Position) runtimeconfig.Position {
		for _, f := range after.rewritten {
			if f.Doc.Source().Name != at.File {
				continue
			}
			if present := l.opened[f.Resolved]; present != nil && present.Fault == nil {
				return positionIn(present.Doc.Source().Text, f.Doc.Source().Text, at)
			}
			return runtimeconfig.Position{File: at.File}
		}
		return at
	}
	restated := make([]Finding, len(findings))
	for i, f := range findings {
		f.Position, f.Related, f.Repair = move(f.Position), slices.Clone(f.Related), nil
		f.FlagRepair = nil
		for j, related := range f.Related {
			f.Related[j] = move(related)
		}
		restated[i] = f.As(runtimeconfig.SeverityError)
	}
	return restated
}

// positionIn returns where the old text has what the edited text has at a position.
// That is the file alone for a line that the edit adds.
func positionIn(old, edited string, at runtimeconfig.Position) runtimeconfig.Position {
	index, shift := at.Line-1, 0
	for _, hunk := range linediff.Hunks(strings.Split(edited, "\n"), strings.Split(old, "\n")) {
		switch {
		case index >= hunk.End:
			shift = hunk.ReplEnd - hunk.End
		case index >= hunk.Start && hunk.ReplStart < hunk.ReplEnd:
			return runtimeconfig.Position{File: at.File, Line: hunk.ReplStart + 1}
		case index >= hunk.Start:
			return runtimeconfig.Position{File: at.File}
		}
	}
	at.Line += shift
	return at
}
