package nvidia

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// problem returns a finding of the severity error.
func problem(code runtimeconfig.Code, at runtimeconfig.Position, message, remedy string) runtimeconfig.Finding {
	return runtimeconfig.Finding{
		Code: code, Severity: runtimeconfig.SeverityError, Position: at, Message: message, Remedy: remedy,
	}
}

func warning(code runtimeconfig.Code, at runtimeconfig.Position, message, remedy string) runtimeconfig.Finding {
	f := problem(code, at, message, remedy)
	f.Severity = runtimeconfig.SeverityWarning
	return f
}

// asWarnings returns the findings with none of them an error.
func asWarnings(findings runtimeconfig.Findings) runtimeconfig.Findings {
	findings = slices.Clone(findings)
	for i, f := range findings {
		if f.Severity == runtimeconfig.SeverityError {
			findings[i].Severity = runtimeconfig.SeverityWarning
		}
	}
	return findings
}

// added returns the findings that only after has.
func added(before, after runtimeconfig.Findings) runtimeconfig.Findings {
	return slices.DeleteFunc(after, func(f runtimeconfig.Finding) bool {
		isSame := func(old runtimeconfig.Finding) bool { return old.Code == f.Code && old.Message == f.Message }
		return slices.ContainsFunc(before, isSame)
	})
}
