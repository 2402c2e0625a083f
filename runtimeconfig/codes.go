package runtimeconfig

const (
	// Info. A revert left a value alone, because someone has changed it since.
	codeKept Code = "plan.kept"
	// Warning. A revert gives back the original files, on which the daemon did not work.
	codeRestoresFault Code = "plan.restores-fault"
)
