package ownership

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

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
	// source is set if a boot script will copy another file over the daemon's.
	source *view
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
	// edits counts the engine's results, and advice is what they say of the daemon's state.
	edits  int
	advice []engine.Finding
	// written are the files that the engine wrote for this daemon, without links.
	written map[string]bool
	// isUnchanged is set if the daemon's files and the owner's claims stay as they are.
	isUnchanged bool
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
	if t.source, err = sourceView(t.Launch); err != nil {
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
		if final, err = t.disk.on(t.Launch, t.plan.After(t.plan.Changes)); err != nil {
			return err
		}
	}
	t.reportAdvice(final)
	read := t.filesRead(t.disk, final)
	now := t.claimsAfter(final)
	t.noteDependents(now)
	if t.isSettled(final, now, read) {
		t.settle(read)
		final, now = t.disk, t.had
	} else {
		t.handOver()
	}
	if err := t.checkConflicts(final); err != nil {
		return err
	}
	if err := t.checkReturningDefault(final); err != nil {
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

// keep has the plan record the owner's claims.
func (t *tenure) keep(now claims, read map[string]bool) {
	if t.Owner == "" {
		return
	}
	for name := range read {
		t.plan.Claimed[name] = len(now)+len(t.had) > 0
	}
	// Claims alone are worth a ledger if a revert has work to do, or if another owner's must spare them.
	isOthers := func(c ledger.Claim) bool { return t.others.holderOf(t.disk, c.Key) != "" }
	if slices.ContainsFunc(now, isChange) || slices.ContainsFunc(now, isOthers) {
		t.plan.Anchor, _ = rootfs.Resolve(t.Node, t.disk.mainFile)
	}
	hasRecords := len(recordsOf(t.Launch, t.plan.Book, t.Owner)) > 0
	isFromFirstRelease := hasRecords && len(holdingsOf(t.Launch, t.plan.Book, t.Owner)) == 0
	onlyAsks := len(t.plan.Changes)+len(t.had) == 0 && !slices.ContainsFunc(now, isChange)
	if isFromFirstRelease && (t.isUnchanged || onlyAsks) {
		return // a rerun writes nothing, not even a ledger
	}
	t.plan.Holdings = append(t.plan.Holdings, t.holding(now))
}

func (t *tenure) holding(list claims) ledger.Holding {
	return ledger.Holding{Daemon: string(t.Name), Config: t.disk.identity(), Claims: list}
}
