// Package review is what a plan in the making shares with the engine.
//
// Package runtimeconfig knows files and the ledger, and the engine knows what they mean to
// a daemon. When an edit first guards a daemon, the engine may correct where the draft
// starts from, as when a migration has hidden the owner's settings from its records. When
// all edits have run, it judges the changes, and decides their order, the mode of a new
// file with a secret, and the owner's claims.
package review

import (
	"errors"
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
)

// Plan is a plan in the making.
type Plan struct {
	Owner string
	// Node is the node as it is on disk, and Draft as the edits so far leave it.
	Node  fs.FS
	Draft *overlay.Layer
	// Book holds the node's ledgers. It is nil if a plan without an owner cannot read them.
	Book *ledger.Book
	Policy
	// Reverts is set if the plan takes back all that its owner did.
	Reverts bool
	// Reviewers has one for each guarded daemon.
	Reviewers []Reviewer

	// StartFrom replaces what is left of a file without the owner's changes, unless an edit has written it.
	StartFrom func(*ledger.Withdrawal) error
	// Reported says whether the plan has a finding with this code on this line already.
	Reported func(code, file string, line int) bool
	// Written has each file that an edit wrote, with the least that is known of any write to it.
	Written map[string]Authorship

	// Changes are set when all edits have run, in the order that they will be made.
	Changes []*Change

	// The engine sets the rest.

	// Mends is set if a daemon works better after the plan.
	Mends bool
	// GuardsCommand and GuardsDaemon are set if a guarded daemon is, or is not, a command that needs no restart.
	GuardsCommand, GuardsDaemon bool
	// Activates is set if a file that a daemon reads changes.
	Activates bool
	// Settled are the files that already mean what is asked. They stay as they are, and so do their records.
	Settled map[string]bool
	// Claimed are the files whose settings the engine accounts for by claims.
	Claimed map[string]bool
	// NotAdoptable are the files in which nothing is adopted.
	NotAdoptable []string
	// Holdings are the owner's, for the guarded daemons.
	Holdings []ledger.Holding
	// Anchor names a file to keep a record of even if it does not change, since only a
	// ledger with records can hold claims.
	Anchor string

	// kept holds what edits have worked out for later ones, in types that this package cannot import.
	kept []any
}

// Keep returns the plan's one value of a type, which starts as zero.
func Keep[T any](p *Plan) *T {
	for _, value := range p.kept {
		if found, ok := value.(*T); ok {
			return found
		}
	}
	value := new(T)
	p.kept = append(p.kept, value)
	return value
}

// Authorship says how a file came to be written. The values are ordered by how little is known.
type Authorship uint8

const (
	// Predicted is the engine's write to meet a goal: all that it is for shows in the daemon's settings.
	Predicted Authorship = iota
	// Unpredicted is any other write of the engine's, such as a fix or a hosts.toml.
	Unpredicted
	// Raw is a caller's own.
	Raw
)

// Policy is what the caller has said about the whole plan.
type Policy struct {
	DropIn                             string
	Transient                          bool
	Adopt, RefuseConflicts, RemoveHeld bool
	// EditFlags lets an edit change the daemon's command.
	EditFlags bool
	// Yields keeps a watcher from taking back a value that another owner has taken from it.
	Yields bool
}

// Reviewer judges a plan for one daemon.
type Reviewer interface{ Review() error }

// Change is what happens to one file. Nil content is a file that does not exist.
type Change struct {
	Path     string
	Old, New []byte
	Mode     fs.FileMode
	// MayNarrow is set if the owner creates the file, or did so, and chose no mode for it.
	MayNarrow bool
	// Restores is set if a revert gives the file the bytes that it had before the owner came.
	Restores bool
	// RestoresFault is set if, besides, the daemon did not work then.
	RestoresFault bool
}

// After returns the node with some of the changes made.
func (p *Plan) After(changes []*Change) fs.FS {
	layer := overlay.New(p.Node)
	for _, c := range changes {
		layer.Set(c.Path, c.New, c.Mode)
	}
	return layer
}

// Handle is embedded in a draft, and keeps its plan out of the public API.
type Handle struct{ plan *Plan }

// HandleOf returns the handle for a plan.
func HandleOf(plan *Plan) Handle { return Handle{plan} }

func (h Handle) shared() *Plan { return h.plan }

// Of returns the plan of a draft.
func Of(draft interface{ shared() *Plan }) *Plan { return draft.shared() }

// CodeRestoresFault is the code of the finding that a revert brings back a fault.
const CodeRestoresFault = "plan.restores-fault"

// CodeKept is the code of the finding, made on both sides, that something stays after a revert.
const CodeKept = "plan.kept"

// CodeConflict is the code of the finding, made on both sides, that one owner takes a value from another.
const CodeConflict = "plan.conflict"

// CodeUnseen is the code of the finding, made on both sides, that a path is not mounted.
const CodeUnseen = "plan.unseen"

// ErrNoDraft is the error of using a draft that has no plan.
var ErrNoDraft = errors.New("the draft is nil or zero: only NewPlan makes one")
