package runtimeconfig

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Position is a place in a file, named by the node's own path. Lines and columns
// count from 1, and are 0 where they do not apply.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String formats p as file:line:column, leaving out what is unknown.
func (p Position) String() string { return tree.Position(p).String() }

// Code names a kind of finding, such as "docker.flag-conflict". Codes are stable
// and docs/findings.md lists them; message texts may change.
type Code string

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// SeverityError means that the daemon, its CRI service or the containers concerned fail.
	SeverityError Severity = "error"
	// SeverityWarning means that something does not do what its author meant, or cannot be known.
	SeverityWarning Severity = "warning"
	// SeverityInfo needs no action. A healthy node has no other findings.
	SeverityInfo Severity = "info"
)

// Finding is one thing worth knowing about a node. It never holds a secret.
type Finding struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Position
	// Message states the cause.
	Message string `json:"message"`
	// Related are the other places involved, such as the flag that a key conflicts with.
	Related []Position `json:"related,omitempty"`
	// Remedy says what a person can do about it.
	Remedy string `json:"remedy,omitempty"`
	// Fix carries out the remedy in a plan. It is nil unless there is one safe way.
	Fix Edit `json:"-"`
	// FlagFix is set instead of Fix where that way changes the daemon's flags. [Findings.Fix]
	// applies it only under [Policy.EditFlags].
	FlagFix Edit `json:"-"`
}

// String formats f on one line, without its remedy.
func (f Finding) String() string {
	text := fmt.Sprintf("%s: %s [%s]", f.Severity, f.Message, f.Code)
	if f.File == "" {
		return text
	}
	return f.Position.String() + ": " + text
}

// Equal reports whether both edits are nil or neither is, which is all that can be
// known of two functions. It lets go-cmp compare findings that have a fix.
func (e Edit) Equal(other Edit) bool { return (e == nil) == (other == nil) }

// Findings is a list of findings.
type Findings []Finding

// MarshalJSON writes no findings as [], never as null.
func (list Findings) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Finding{}, list...)) }

// Has reports whether a finding has this code.
func (list Findings) Has(code Code) bool {
	return slices.ContainsFunc(list, func(f Finding) bool { return f.Code == code })
}

// Errors returns the findings whose severity is [SeverityError].
func (list Findings) Errors() Findings {
	return slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return f.Severity != SeverityError })
}

// Fix returns an edit that applies the fix of every finding that has one. Plan
// it with the owner "", or one used for nothing else: a fixed finding is not
// found again, so that owner's next plan would take the fix back.
func (list Findings) Fix() Edit {
	return func(draft *Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		for _, f := range list {
			if f.FlagFix != nil && draft.required() == nil && draft.plan().EditFlags {
				f.Fix = f.FlagFix
			}
			if f.Fix == nil {
				continue
			}
			if err := f.Fix(draft); err != nil {
				return fmt.Errorf("fixing %s: %w", f.Code, err)
			}
		}
		return nil
	}
}

// SourceError is a fault in a file's text: bad syntax, a value of the wrong type,
// or a limit exceeded. Find it with [errors.As].
//
//	struct {
//		File   string
//		Line   int
//		Column int
//		Cause  string
//	}
type SourceError = tree.Error

// RefusedError says why an edit was not made. Find it with [errors.As].
type RefusedError struct {
	Reason string
	// Findings are what stands in the way. Some have a fix, or in their remedy
	// the text to put elsewhere.
	Findings Findings
}

func (e *RefusedError) Error() string {
	if e == nil {
		return ""
	}
	lines := []string{e.Reason}
	for _, f := range e.Findings {
		lines = append(lines, f.String())
		for _, related := range f.Related {
			lines = append(lines, "  see "+related.String())
		}
		if f.Remedy != "" {
			lines = append(lines, "  remedy: "+f.Remedy)
		}
	}
	return strings.Join(lines, "\n")
}
