package ownership

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Seal is embedded in each public Daemon type, and brings the engine to a plan.
type Seal[O Opener] = seal.Mark[Judge[O]]

// Opener is an empty type of a daemon's package.
type Opener interface {
	// Open returns the engine's form of that package's Daemon, or false for any other value.
	Open(runtimeconfig.Daemon) (engine.Daemon, bool)
}

// Judge is the engine as package runtimeconfig sees it.
type Judge[O Opener] struct{}

// launch also sees through a caller's own type that embeds a daemon, or points at one.
func (Judge[O]) launch(public runtimeconfig.Daemon, node fs.FS) (*engine.Launch, error) {
	var opener O
	d, ok := opener.Open(public)
	if !ok {
		loaded, err := public.Inspect(argument.OrEmpty(nil))
		if err != nil {
			return nil, err
		}
		if d, ok = opener.Open(public.WithRelease(loaded.Release)); !ok {
			return nil, fmt.Errorf("a %T is none of the library's daemons", public)
		}
	}
	return d.Launch(node)
}

// tenure follows one plan's owner on one daemon: what it had, what it asks for now, and what
// it has afterwards. It is the plan's reviewer for that daemon.
type tenure struct {
	*engine.Launch
	draft *runtimeconfig.Draft
	plan  *review.Plan
	// alsoOn are further releases of the daemon that the plan is judged for.
	alsoOn []*engine.Launch

	// disk is the daemon as it is, and base as it would be if the owner left.
	disk, base *view
	// had are the owner's claims before the plan, and left those that base could not shed.
	had, left claims
	// others are the other owners' claims, as they are and once the owner has handed over.
	others, heirs owners
	// remarks say why something stays, by a runtime's name or the text of a portable key.
	remarks map[string]engine.Finding

	// obstacle is why the claims that are left could not be taken back, if that was refused.
	obstacle error

	// runtimes and asks are what the plan's edits name.
	runtimes []runtimeconfig.Runtime
	asks     [][]string
	// conceded are the claims that a watcher keeps, though it leaves their settings to another owner.
	conceded claims
	// written are the files that the engine wrote for this daemon, without links.
	written map[string]bool
	// isUnchanged is set if the daemon's files and the owner's claims stay as they are.
	isUnchanged bool
}

// Begin starts the review of a plan for a daemon, and completes the withdrawal of the
// owner's earlier changes from the draft.
func (j Judge[O]) Begin(public runtimeconfig.Daemon, draft *runtimeconfig.Draft) error {
	plan := review.Of(draft)
	l, err := j.launch(public, plan.Node)
	if err != nil {
		return err
	}
	l.Owner = plan.Owner
	if t, ok := engine.TenureOf(draft, l.Daemon).(*tenure); ok {
		if t.StatedRelease != l.StatedRelease {
			t.alsoOn = append(t.alsoOn, l)
		}
		return nil
	}
	t := &tenure{Launch: l, draft: draft, plan: plan, remarks: map[string]engine.Finding{}, written: map[string]bool{}}
	if err := t.begin(); err != nil {
		return err
	}
	plan.Reviewers = append(plan.Reviewers, t)
	return nil
}

func (t *tenure) begin() (err error) {
	if t.disk, err = newView(t.Launch, t.Node); err != nil {
		return err
	}
	t.base = t.disk
	if t.plan.Book == nil {
		return nil
	}
	if t.others, err = ownersIn(t.Launch, t.plan.Book, t.disk); err != nil {
		return err
	}
	t.had = t.others[t.Owner]
	delete(t.others, t.Owner)
	return t.withdraw()
}

// Concerns implements [engine.Tenure].
func (t *tenure) Concerns(d engine.Daemon) bool {
	return t.Driver == d.Driver && t.StatedPath == d.StatedPath && slices.Equal(t.Args, d.Args)
}

// Review implements [review.Reviewer].
func (t *tenure) Review() error {
	final, err := t.disk, error(nil)
	if len(t.plan.Changes) > 0 {
		if final, err = newView(t.Launch, t.plan.After(t.plan.Changes)); err != nil {
			return err
		}
	}
	read := t.filesRead(t.disk, final)
	now := t.claimsAfter(final)
	if t.isSettled(final, now, read) {
		t.settle(read)
		final, now = t.disk, t.had
	} else {
		t.handOver()
	}
	if err := t.checkConflicts(final); err != nil {
		return err
	}
	t.reportWhatStays(final)
	t.keep(now, read)
	if len(t.plan.Changes) == 0 {
		return nil
	}
	for _, l := range append([]*engine.Launch{t.Launch}, t.alsoOn...) {
		if err := l.JudgePlan(t.draft, t.plan); err != nil {
			return err
		}
	}
	return nil
}

// filesRead returns the paths, without links, of the files that the daemon reads in any of the views.
func (t *tenure) filesRead(views ...*view) map[string]bool {
	read := map[string]bool{}
	for _, v := range views {
		for _, f := range v.Files() {
			read[f.Resolved] = true
		}
	}
	return read
}

// isSettled reports whether the owner asks for what it asked before, and the daemon loads all
// that already. The files may then differ from what the edits would write today, as after
// an upgrade or a migration, and are left alone.
func (t *tenure) isSettled(final *view, now claims, read map[string]bool) bool {
	isRaw := func(c *review.Change) bool { return read[c.Path] && t.plan.Raw[c.Path] }
	asked, askedBefore := now.where(isAsked), t.had.where(isAsked)
	switch {
	case t.plan.Reverts, len(t.had) == 0, slices.ContainsFunc(t.plan.Changes, isRaw):
		return false
	case final.Summary().Outcome != t.disk.Summary().Outcome:
		return false
	case len(askedBefore) > 0 && !t.asksTheSame(askedBefore, asked):
		// A ledger from the first release does not say what was asked.
		return false
	case t.plan.Adopt && len(now.where(isChange).where(t.had.wrote)) < len(now.where(isChange)):
		return false
	}
	return !slices.ContainsFunc(changesBetween(t.disk, final), func(c ledger.Claim) bool { return !t.onlyReorders(c, asked) })
}

func (t *tenure) asksTheSame(before, now claims) bool {
	isIn := func(list claims) func(ledger.Claim) bool {
		return func(c ledger.Claim) bool {
			other := list.find(ledger.Asked, c.Key)
			// What a release has no setting for, nobody can ask of it.
			return t.disk.keyOf(c.Key) == nil || (other != nil && tree.Equal(other.Value.AsList(), c.Value.AsList()))
		}
	}
	return len(before.where(isIn(now))) == len(before) && len(now.where(isIn(before))) == len(now)
}

// onlyReorders reports whether a change only moves the owner's items of a list past other
// people's. That is what withdrawing them and adding them again does.
func (t *tenure) onlyReorders(change ledger.Claim, asked claims) bool {
	own := asked.find(ledger.Asked, change.Key)
	if own == nil || !change.Value.Is(tree.Array) || len(change.Value.Items()) != len(change.Previous.Items()) {
		return false
	}
	mine, old, now := own.Value.Strings(), change.Previous.Strings(), change.Value.Strings()
	return len(old) > 0 && slices.Equal(common(old, mine), common(now, mine)) && slices.Equal(except(old, mine), except(now, mine))
}

// settle takes the daemon's files out of the plan.
func (t *tenure) settle(read map[string]bool) {
	t.isUnchanged = true
	maps.Copy(t.plan.Settled, read)
	for name, isRaw := range t.plan.Raw {
		if read[name] || t.written[name] {
			t.plan.Settled[name] = !isRaw
		}
	}
	t.plan.Changes = slices.DeleteFunc(t.plan.Changes, func(c *review.Change) bool { return t.plan.Settled[c.Path] })
}

// keep has the plan record the owner's claims.
func (t *tenure) keep(now claims, read map[string]bool) {
	if t.Owner == "" {
		return
	}
	for name := range read {
		t.plan.Claimed[name] = len(now)+len(t.had) > 0
	}
	// Claims alone are worth a ledger if a revert has work to do, or if another owner's must spare them.
	reliesOnOthers := slices.ContainsFunc(now, func(c ledger.Claim) bool { return t.others.holderOf(t.disk, c.Key) != "" })
	if slices.ContainsFunc(now, isChange) || reliesOnOthers {
		t.plan.Anchor, _ = rootfs.Resolve(t.Node, t.disk.mainFile)
	}
	isOurs := func(h ledger.Holding) bool { return h.Daemon == string(t.Name) }
	isFirstRelease := len(recordsOf(t.Launch, t.plan.Book, t.Owner)) > 0 && !slices.ContainsFunc(t.plan.Book.Holdings(t.Owner), isOurs)
	if isFirstRelease && t.isUnchanged {
		return // a rerun writes nothing, not even a ledger
	}
	t.plan.Holdings = append(t.plan.Holdings, ledger.Holding{Daemon: string(t.Name), Config: t.disk.mainFile, Claims: now})
}
