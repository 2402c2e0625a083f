package docker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// editor takes a file from one prediction to the next.
type editor struct {
	before, after *prediction
	// targets are the releases on which the edit must be right.
	targets releases
	// refusals stand in the edit's way, and remarks go with it.
	refusals, remarks notebook
	needs             []runtimeconfig.Path
}

// request is a change: it asks the editor to make the file declare something.
type request func(*editor) error

func newEditor(before *prediction) *editor {
	e := &editor{before: before, targets: cmp.Or(before.starting(), before.possible)}
	// A second object is far more likely a mistake than a sign of an old release.
	if before.number == 0 && before.doc.Source().Has(tree.TrailingText) {
		e.targets = refusedSyntax[tree.TrailingText]
	}
	return e
}

// edit carries out a request on the node's file.
func (d Daemon) edit(request request) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		draft.Guard(d)
		l, err := d.launch(draft)
		if err != nil {
			return err
		}
		if l.path == "" {
			return &runtimeconfig.RefusedError{Reason: "dockerd is started with an empty --config-file, so it reads no file"}
		}
		before, exists, err := l.predictFile()
		if fault, ok := errors.AsType[*tree.Error](err); ok {
			if n := l.unparsable(fault); n.edit != nil {
				return l.refusal(n)
			}
		}
		if err != nil {
			return err
		}
		e := newEditor(before)
		if err := request(e); err != nil {
			return err
		}
		draft.Report(e.findings()...)
		if !exists && e.after.doc == before.doc && before.starting() != 0 {
			return nil
		}
		opts := runtimeconfig.WriteOptions{Activation: e.activation(), Needs: e.needs, Supports: supports(before.doc.Root(), e.after.doc.Root())}
		return draft.Write(l.path, e.after.doc.Bytes(), opts)
	}
}

// supports keeps a new runtime valid through a revert that leaves someone's
// additions in it, since dockerd exits on a runtime with neither path nor type.
func supports(old, edited *tree.Node) (list []runtimeconfig.Support) {
	for _, runtime := range edited.Get("runtimes").Members() {
		for _, key := range []string{"path", "runtimeType"} {
			if entry := (runtimeconfig.Path{"runtimes", runtime.Key}); old.Get(entry...) == nil && runtime.Get(key) != nil {
				list = append(list, runtimeconfig.Support{Path: append(entry, key), For: entry})
			}
		}
	}
	return list
}

func (e *editor) findings() runtimeconfig.Findings {
	p := e.after
	p.notes = slices.Concat(p.faults.notes, e.remarks.notes)
	if p.doc.Source().Has(tree.TrailingText) {
		p.adviseOnText()
	}
	p.noteRelease(false)
	return p.findings(p.notes, e.targets)
}

func (e *editor) refuse(n note) { e.refusals.exit(every, n) }

// refused returns an error if anything stands in the way.
func (e *editor) refused() error {
	if len(e.refusals.notes) == 0 {
		return nil
	}
	return e.before.refusal(e.refusals.notes...)
}

func (l *launch) refusal(notes ...note) error {
	return &runtimeconfig.RefusedError{Reason: "cannot edit " + l.path, Findings: l.findings(notes, every)}
}

// declare makes the file declare want, as far as flags do not already, and checks the result.
func (e *editor) declare(want *tree.Node) error {
	want = e.yieldToFlags(want)
	e.checkReach(want)
	e.checkScripts(want)
	if err := e.refused(); err != nil {
		return err
	}
	doc, err := redeclare(e.before.doc, e.before.declared, want)
	if err != nil {
		return err
	}
	e.after = e.before.predictEdit(doc, want)
	e.checkStart()
	return e.refused()
}

// checkReach refuses changes that do nothing on the release, or whose effect
// depends on flags that are not known.
func (e *editor) checkReach(want *tree.Node) {
	p := e.before
	unknowable := func(risk string) {
		doubt := p.command.Doubts[0]
		e.refuse(note{
			code: codeUnknownFlags, position: doubt.Position, message: risk + ": " + doubt.Cause,
			remedy: "State the flags in the service's files or as Daemon.Args, or make the change by hand.",
		})
	}
	for _, n := range want.Members() {
		present := p.declared.Get(n.Key)
		if tree.Equal(n, present) {
			continue
		}
		switch o := options.byKey[n.Key]; {
		case o == nil:
		case !e.targets.meets(o.decoded()):
			e.unsupported("Leave it unset.", "only %s reads %q from its file", o.decoded(), n.Key)
		case p.blind && present == nil && n.Key != "runtimes" && (o.container || e.targets.meets(o.flagged())):
			unknowable(fmt.Sprintf("dockerd would exit on %q if it also gets the flag", n.Key))
		default:
			e.checkMembers(n, o)
		}
	}
	if p.blind && want.Get("default-runtime") == nil {
		for _, n := range p.declared.Get("runtimes").Members() {
			if want.Get("runtimes", n.Key) == nil {
				unknowable(fmt.Sprintf("dockerd would exit without the runtime %q if a flag makes it the default", n.Key))
			}
		}
	}
}

// checkMembers refuses new members of an option that no target reads.
func (e *editor) checkMembers(n *tree.Node, o *option) {
	var unread notebook
	unread.adviseOnMembers(e.targets, []string{n.Key}, n, o.shape)
	for _, member := range unread.notes {
		if member.at.Source == nil {
			e.unsupported(member.remedy, "%s", member.message)
		}
	}
}

// checkStart refuses a result that stops a target for a new reason, or that no target starts on.
func (e *editor) checkStart() {
	if !e.targets.meets(e.after.exiting) && !e.after.blind {
		return
	}
	type cause struct {
		code    runtimeconfig.Code
		message string
	}
	earlier := map[cause]note{}
	for _, n := range e.before.notes {
		earlier[cause{n.code, n.message}] = n
	}
	starting := e.targets &^ e.after.exiting
	for _, n := range e.after.notes {
		old, known := earlier[cause{n.code, n.message}]
		switch {
		case n.severity != runtimeconfig.SeverityError && !n.unsure || !n.when.meets(e.targets):
		case !known:
			e.refuse(e.foreseen(n))
		case starting == 0 && !n.unsure:
			e.refuse(old)
		}
	}
	e.targets = starting
}

// foreseen restates a note on the edited text, which is never written, for the present one.
func (e *editor) foreseen(n note) note {
	if source := e.after.doc.Source(); n.at != nil && n.at.Source == source {
		n.at, n.position = e.before.declared.Get(n.at.Key), tree.Position{File: source.Name}
	}
	n.message, n.related, n.fix, n.edit = "after the edit, "+n.message, nil, nil, nil
	if e.targets.meets(^n.when) {
		n.remedy = fmt.Sprintf("This holds for %s; if the release is another, state it. %s", n.when, n.remedy)
	}
	return n
}
