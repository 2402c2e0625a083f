package runtimeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// ErrStale means that something a plan read has changed since. Plan again.
var ErrStale = errors.New("the plan is stale")

// Plan is a reviewable set of changes to a node. Making one writes nothing; the
// host package applies it. It is immutable and safe for concurrent use.
type Plan struct {
	node fs.FS
	read *overlay.Snapshot
	// config are the changes to the node's own files, and ledgers our record of them.
	config, ledgers []FileChange
	findings        Findings
	activation      Activation
}

// Action is what happens to a file.
type Action string

// The actions.
const (
	ActionCreate Action = "create"
	ActionUpdate Action = "update"
	ActionRemove Action = "remove"
)

// FileChange is what a plan does to one file. Its contents may hold secrets.
type FileChange struct {
	// Path is the node's own, and free of symbolic links.
	Path     string
	Action   Action
	Old, New []byte
	// Mode is the permissions that the file ends up with. An update keeps them,
	// except that it may narrow those of a file that the owner created.
	Mode fs.FileMode
	// Narrowed is set if the file is private only because it holds a secret. In a user's
	// folder it still belongs to that user, whose rootless daemon has to read it.
	Narrowed bool
	// Folders were made for a file that is now removed. They go too if they are
	// empty, the deepest first.
	Folders []string
}

// NewPlan runs the edits on a node, an [fs.FS] whose root is the node's "/".
//
// An owner, such as "gpu-agent", names one desired state: a plan also takes back
// whatever that owner's earlier plans did and these edits no longer ask for. Only
// what it did for a daemon that none of these edits concerns is left as it is.
// Give unrelated jobs owners of their own. With the owner "", the changes are
// one-off, like a person's: they are not recorded and cannot be reverted.
func NewPlan(node fs.FS, owner string, edits ...Edit) (*Plan, error) {
	if err := argument.NotNil("node", node); err != nil {
		return nil, err
	}
	draft := newDraft(node, owner)
	if err := draft.withdraw(); err != nil {
		return nil, refuseUnseen(err)
	}
	if err := draft.run(edits); err != nil {
		return nil, refuseUnseen(err)
	}
	changes, err := draft.finish()
	if err != nil {
		return nil, refuseUnseen(err)
	}
	plan := &Plan{node: node, read: draft.disk, findings: draft.findings}
	for _, file := range changes {
		plan.config = append(plan.config, file.change())
	}
	plan.activation = draft.activationFor(changes)
	if plan.ledgers, err = draft.ledgerChanges(); err != nil {
		return nil, err
	}
	return plan, nil
}

// activationFor returns what the changes need. Where only a command is guarded, that is what a raw write asks for.
func (d *Draft) activationFor(changes []*draftFile) (need Activation) {
	nothingRuns := d.plan().GuardsCommand && !d.plan().GuardsDaemon
	for _, file := range changes {
		if !nothingRuns || d.plan().Written[file.path] == review.Raw {
			need = max(need, file.activation)
		}
	}
	if need == NoActivation && d.plan().Activates && !nothingRuns {
		return Restart
	}
	return need
}

// finish returns the files that change, once the engine has judged them.
func (d *Draft) finish() ([]*draftFile, error) {
	if err := cmp.Or(d.failure, d.spareOtherDaemons()); err != nil {
		return nil, err
	}
	changes, err := d.review(d.settle())
	if err != nil {
		return nil, err
	}
	d.reportKept()
	return changes, cmp.Or(d.checkDamage(changes), d.checkConflicts(changes))
}

// Revert returns the edit that asks for nothing, so that the plan takes back all
// that its owner did for the daemon. If nobody else has edited, the files get
// their original bytes. Otherwise their changes stay, and so does what another
// owner needs. The owner's settings go even if they have been migrated, spelt
// otherwise or moved to another file.
//
// A runtime that someone has built on stays whole, unless [Policy.RemoveHeld] is set.
// The finding "plan.kept" names whatever stays, and why.
//
// The plan is refused if it would stop the daemon, as when someone has made the
// owner's runtime the default, unless it only restores files that never worked.
// Pass nil for an owner that configured no daemon.
func Revert(daemon Daemon) Edit {
	return func(draft *Draft) error {
		if err := draft.required(); err != nil {
			return err
		}
		if draft.owner == "" {
			return errors.New("a revert needs the owner whose changes it takes back")
		}
		draft.plan().Reverts = true
		draft.Guard(daemon)
		if message := nothingToRevert(draft.plan().Book, draft.owner, daemon); message != "" {
			draft.Report(Finding{Code: codeUnknownOwner, Severity: SeverityInfo, Message: message})
		}
		return nil
	}
}

// nothingToRevert says what a caller may have meant, or returns "" if the owner has changes.
func nothingToRevert(book *ledger.Book, owner string, daemon Daemon) string {
	var daemons []string
	for _, record := range book.Records(owner) {
		isForAny := len(record.Daemons) == 0 || argument.IsNil(daemon)
		if isForAny || slices.Contains(record.Daemons, string(daemon.Name())) {
			return ""
		}
		daemons = record.Daemons
	}
	owners := book.Owners()
	switch {
	case daemons != nil:
		return fmt.Sprintf("%s has no changes for %s, only for %s", owner, daemon.Name(), strings.Join(daemons, ", "))
	case len(owners) == 0:
		return owner + " has no changes on this node, which has no owners"
	default:
		return fmt.Sprintf("%s has no changes on this node, whose owners are: %s", owner, strings.Join(owners, ", "))
	}
}

// orEmpty lets a nil plan, like the zero one, stand for a plan that changes nothing.
func (p *Plan) orEmpty() *Plan { return cmp.Or(p, &Plan{}) }

// Equal reports whether two plans have the same files, findings and activation.
func (p *Plan) Equal(other *Plan) bool {
	sameFindings := slices.EqualFunc(p.Findings(), other.Findings(), func(a, b Finding) bool {
		a.Fix, b.Fix, a.FlagFix, b.FlagFix = nil, nil, nil, nil
		return reflect.DeepEqual(a, b)
	})
	return sameFindings && p.Activation() == other.Activation() && reflect.DeepEqual(p.Files(), other.Files())
}

// Empty reports whether applying the plan writes nothing at all.
func (p *Plan) Empty() bool { return len(p.Files()) == 0 }

// Files returns the changes in an order that lets the daemon start after each.
// The library's own ledgers come last. Do not modify the contents.
func (p *Plan) Files() []FileChange { return slices.Concat(p.orEmpty().config, p.orEmpty().ledgers) }

// Findings returns what the edits reported.
func (p *Plan) Findings() Findings { return slices.Clone(p.orEmpty().findings) }

// Activation returns what the daemon needs before the changes take effect.
func (p *Plan) Activation() Activation { return p.orEmpty().activation }

// After returns the node as it would be with the plan applied.
func (p *Plan) After() fs.FS {
	layer := overlay.New(argument.OrEmpty(p.orEmpty().node))
	for _, c := range p.Files() {
		layer.Set(c.Path, c.New, c.Mode)
	}
	return layer
}

// Verify returns an error that wraps [ErrStale] if any file, link or folder that
// the plan read is different on the node now.
func (p *Plan) Verify(node fs.FS) error {
	if err := cmp.Or(argument.NotNil("plan", p), argument.NotNil("node", node)); err != nil || p.read == nil {
		return err
	}
	state := p.read.StateFolder()
	if other := rootfs.StateFolder(node); other != state && len(p.ledgers) > 0 {
		return fmt.Errorf("%w: it was made for the state folder %s, and the node's is %s", ErrStale, state, other)
	}
	if name := p.read.Changed(node, ledger.FolderIn(state)); name != "" {
		return fmt.Errorf("%w: %s has changed", ErrStale, name)
	}
	return nil
}
