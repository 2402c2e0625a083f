package engine

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Finding is a [runtimeconfig.Finding] whose fix has not been judged yet.
//
//	Problem(code, at, "%s is unknown", key).Do("Remove it.").Fixed(step).Warning()
type Finding struct {
	runtimeconfig.Finding
	// Repair becomes the finding's Fix, if it proves safe.
	Repair Step
	// IsAdvice marks an edit's remark on the daemon's state, which a later edit of the plan may mend.
	IsAdvice bool
	// FlagRepair becomes its FlagFix.
	FlagRepair Step
}

// Problem returns an error. Secrets in its message are masked.
func Problem(code runtimeconfig.Code, at tree.Position, format string, args ...any) Finding {
	return Finding{Finding: runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityError, Position: runtimeconfig.Position(at),
		Message: secret.Text(fmt.Sprintf(format, args...)),
	}}
}

// Do gives the finding its remedy.
func (f Finding) Do(format string, args ...any) Finding {
	f.Remedy = secret.Text(fmt.Sprintf(format, args...))
	return f
}

// Fixed gives the finding a repair.
func (f Finding) Fixed(repair Step) Finding {
	f.Repair = repair
	return f
}

// See relates the finding to those of the nodes that some file holds.
func (f Finding) See(nodes ...*tree.Node) Finding {
	for _, n := range nodes {
		f = f.SeeAt(n.Position())
	}
	return f
}

// SeeAt relates the finding to a place, if that is in a file.
func (f Finding) SeeAt(at tree.Position) Finding {
	if at.File != "" && at != f.At() {
		f.Related = append(slices.Clip(f.Related), runtimeconfig.Position(at))
	}
	return f
}

// At returns the finding's position.
func (f Finding) At() tree.Position { return tree.Position(f.Position) }

// As returns the finding with another severity.
func (f Finding) As(severity runtimeconfig.Severity) Finding {
	f.Severity = severity
	return f
}

// Warning returns the finding as a warning.
func (f Finding) Warning() Finding { return f.As(runtimeconfig.SeverityWarning) }

// Info returns the finding as one that needs no action.
func (f Finding) Info() Finding { return f.As(runtimeconfig.SeverityInfo) }

// Public returns findings without their repairs, and without repeats.
func Public(findings []Finding) runtimeconfig.Findings {
	return publish(findings, func(Step) runtimeconfig.Edit { return nil })
}

func publish(findings []Finding, offer func(Step) runtimeconfig.Edit) runtimeconfig.Findings {
	type identity struct {
		at      runtimeconfig.Position
		message string
	}
	public, seen := make(runtimeconfig.Findings, 0, len(findings)), map[identity]bool{}
	for _, f := range findings {
		// One file can be read under two names.
		if seen[identity{f.Position, f.Message}] {
			continue
		}
		seen[identity{f.Position, f.Message}] = true
		if f.Repair != nil {
			f.Fix = offer(f.Repair)
		}
		if f.FlagRepair != nil && f.Fix == nil {
			f.FlagFix = offer(f.FlagRepair)
		}
		if f.FlagFix != nil {
			f.Remedy += " A fix can change the flags for you: " + AllowFlagEdits + "."
		}
		public = append(public, f.Finding)
	}
	return public
}

// Show spells the value at key for a message, without its secrets.
func Show(key []string, value *tree.Node) string {
	if value == nil {
		return "unset"
	}
	return secret.Redact(key, value).JSON()
}

// Assign returns the value at key for a report, without its secrets.
func Assign(key []string, value *tree.Node, origin runtimeconfig.Origin) runtimeconfig.Assignment {
	return runtimeconfig.Assignment{Value: runtimeconfig.Value(tree.RefTo(secret.Redact(key, value))), Origin: origin}
}

// OriginOf returns the origin of a value that is either in a file or built in.
func OriginOf(n *tree.Node) runtimeconfig.Origin {
	if n == nil || n.Source == nil {
		return runtimeconfig.Origin{Kind: runtimeconfig.FromDefault}
	}
	return runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: runtimeconfig.Position(n.Position())}
}

// OriginIn returns the origin of a flag or a variable of the daemon's service.
func OriginIn(kind runtimeconfig.OriginKind, name string, word service.Word) runtimeconfig.Origin {
	return runtimeconfig.Origin{Kind: kind, Name: name, Position: runtimeconfig.Position(word.Position)}
}

// inFile returns the position of a file as a whole.
func inFile(name string) tree.Position { return tree.Position{File: name} }

// PositionOf returns a value's position, or that of its first member if it is a table that only longer headers imply.
func PositionOf(n *tree.Node) tree.Position {
	if n.Position().File == "" && n != nil && len(n.Children) > 0 {
		return PositionOf(n.Children[0])
	}
	return n.Position()
}
