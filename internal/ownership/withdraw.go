package ownership

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// withdraw sets t.base, and has the draft start from it.
func (t *tenure) withdraw() error {
	t.heirs = owners{}
	for owner, list := range t.others {
		t.heirs[owner] = slices.Clone(list)
	}
	records := recordsOf(t.Launch, t.plan.Book, t.Owner)
	if len(records) == 0 {
		return nil
	}
	isTouched := func(r ledger.Record) bool { return !ledger.Same(contentOf(t.Node, r.Path), r.After) }
	areIntact := !slices.ContainsFunc(records, isTouched)
	// Only an exact revert needs no knowledge of what the files mean.
	if t.plan.Reverts && !areIntact && len(t.had) > 0 && t.disk.Summary().Unreadable {
		return t.PublishError(t.RefuseAsIs(t.disk))
	}
	held, err := t.heldRuntimes()
	if err != nil {
		return err
	}
	own := t.bequeath(held)

	w := &withdrawal{tenure: t, node: overlay.New(t.Node), files: map[string]*ledger.Withdrawal{}}
	for _, r := range records {
		current, paths := contentOf(t.Node, r.Path), ledger.Held{}
		for _, name := range held {
			paths[t.heirOf(name)] = append(paths[t.heirOf(name)], pathsOf(r.Path, current, name)...)
		}
		if w.files[r.Path], err = t.plan.Book.WithdrawSettings(t.Owner, r, current, paths); err != nil {
			return err
		}
		w.node.Set(r.Path, w.files[r.Path].Content, rootfs.ModeOf(t.Node, r.Path))
	}
	if t.base, err = t.disk.on(t.Launch, w.node); err != nil {
		return err
	}
	if own, err = t.withoutWhatRecordsNeed(own, records); err != nil {
		return err
	}
	if rest := t.withoutWhatFilesNeed(own, records); len(rest) < len(own) {
		own, areIntact = rest, false
	}
	if err := cmp.Or(w.dropShadowed(own, held), w.dropFromInputs(own), w.correctFlags(own)); err != nil {
		return err
	}
	if err := w.correct(t.corrections(own, areIntact && len(held) == 0)); err != nil {
		return err
	}
	t.left = append(t.left, own.where(t.remainsIn(t.base))...)
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		if err := t.plan.StartFrom(w.files[name]); err != nil {
			return err
		}
	}
	return nil
}

// withdrawal is the node without an owner, while that is being worked out.
type withdrawal struct {
	*tenure
	node *overlay.Layer
	// files are those that differ from the disk, or that the owner has a record of.
	files map[string]*ledger.Withdrawal
}

// rewrite gives files other contents than the records have left them with.
func (w *withdrawal) rewrite(writes []engine.Write) (err error) {
	if len(writes) == 0 {
		return nil
	}
	for _, write := range writes {
		name, err := rootfs.Resolve(w.node, write.Name)
		if err != nil {
			return err
		}
		current := contentOf(w.Node, name)
		if w.files[name] == nil {
			record := ledger.Record{Path: name, Before: current, After: current, Daemons: []string{string(w.Name)}}
			w.files[name] = w.plan.Book.Untracked(w.Owner, record)
		}
		file := w.files[name]
		file.Correct(current, write.Content)
		w.plan.Claimed[name] = true
		w.node.Set(name, file.Content, rootfs.ModeOf(w.node, name))
	}
	w.base, err = w.disk.on(w.Launch, w.node)
	return err
}

// contentOf returns nil for a file that cannot be read. The plan has failed before on any but a missing one.
func contentOf(node fs.FS, name string) []byte {
	content, err := rootfs.ReadFile(node, name)
	if err != nil {
		return nil
	}
	return append([]byte{}, content...)
}

// remainsIn returns a test for whether a view still has what a claim changed.
func (t *tenure) remainsIn(v *view) func(ledger.Claim) bool {
	return func(c ledger.Claim) bool {
		name := v.runtimeOf(c.Key)
		added, _ := itemsOf(c)
		switch {
		case v.isRuntime(c.Key):
			return v.holds(c) && (c.Kind != ledger.Created || v.declared(c.Key) != nil)
		case name != "" && v.runtime(name) == nil, v.keyOf(c.Key) == nil:
			return false
		case tree.Equal(c.Value.Node, c.Previous.Node):
			return false // those below it in its stack have left
		case len(added) > 0:
			return len(common(added, v.stated(c).AsList().Strings())) > 0
		}
		return v.holds(c) && (c.Value.IsZero() || v.stated(c) != nil)
	}
}

// correct makes changes, whose keys are portable, as any edit would. If that is refused, the
// reason is kept for the plan's findings.
func (w *withdrawal) correct(changes []tree.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return w.follow(engine.Lasting(func(l *engine.Launch) (*engine.Result, error) {
		l.IsMidway = true
		return l.SolveFor(runtimeconfig.Exits, w.base.making(changes))
	}))
}

func (w *withdrawal) follow(correction engine.Step) error {
	launch := w.On(w.node)
	launch.IsTransient = true // what a provisioner will undo can be taken back sooner
	result, err := correction(launch)
	if _, isInText := errs.As[*tree.Error](err); engine.IsRefusal(err) || isInText {
		w.obstacle = err
		return nil
	}
	if err != nil {
		return err
	}
	return w.rewrite(result.Changes(w.node))
}

// making returns the change that makes others, whose keys are portable, in any release's settings.
func (v *view) making(changes []tree.Change) engine.Change {
	return func(p engine.Prediction, settings *tree.Node) (*tree.Node, [][]string, error) {
		for _, c := range changes {
			key := p.Local(c.Path)
			// The spelling that the files have counts, where the keys are otherwise the same.
			if spelt := v.keyOf(c.Path); slices.EqualFunc(key, spelt, strings.EqualFold) {
				key = spelt
			}
			if key != nil {
				settings = tree.Put(settings, key, c.New)
			}
		}
		return settings, nil, nil
	}
}
