package runtimeconfig

const (
	// Info. A revert left a value, a runtime, a mirror or a CDI spec alone, because someone has changed it or relies on it, or did not find it.
	// It is a warning where the owner's own setting stays for a person's sake, or could not be removed.
	codeKept Code = "plan.kept"
	// Warning. One owner has taken a value that another asked for, or a plan would take one. It is an error where
	// that refuses a plan.
	codeConflict Code = "plan.conflict"
	// Info. A revert names an owner that has no changes on the node. The message lists those that have.
	codeUnknownOwner Code = "plan.unknown-owner"
	// Warning. An owner's ledger is corrupt. That owner's plans are refused, and so are
	// reverts in a file that the ledger names.
	codeDamagedLedger Code = "plan.damaged-ledger"
	// Warning. Something that the daemon may read, such as an import, is outside the node's mounts, so what
	// it says is unknown. It is an error where a plan needs such a path.
	codeUnseen Code = "plan.unseen"
)
