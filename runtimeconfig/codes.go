package runtimeconfig

const (
	// Info. A revert left a value alone, because someone has changed it since.
	codeKept Code = "plan.kept"
)
