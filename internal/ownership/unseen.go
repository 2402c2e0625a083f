package ownership

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// unseenTenure is the tenure on a daemon whose files are not mounted. Its settings are unknown,
// so the owner's claims stay as they are. Only an edit that needs no prediction gets through,
// such as that of a hosts.toml.
type unseenTenure struct {
	*tenure
	// cause is the error of the prediction.
	cause error
}

// NoteIntent implements [engine.Tenure].
func (unseenTenure) NoteIntent(in runtimeconfig.Intent) runtimeconfig.Intent { return in }

// Concedes implements [engine.Tenure].
func (unseenTenure) Concedes([]string) bool { return false }

// Inheritance implements [engine.Tenure].
func (unseenTenure) Inheritance(engine.Prediction, string, runtimeconfig.Runtime) *tree.Node {
	return nil
}

// Review implements [review.Reviewer].
func (t unseenTenure) Review() error {
	if t.plan.Book != nil {
		isOfAnother := func(h ledger.Holding) bool { return h.Daemon != string(t.Name) }
		held := slices.DeleteFunc(slices.Clone(t.plan.Book.Holdings(t.Owner)), isOfAnother)
		t.plan.Holdings = append(t.plan.Holdings, held...)
	}
	return engine.JudgeUnseen(t.draft, t.cause)
}
