package docker

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// editor works out a change to the file.
type editor struct {
	before *prediction
	// targets are the releases on which the edit must be right.
	targets releases
	// refusals stand in the edit's way, and remarks go with it.
	refusals, remarks notebook
	needs             []runtimeconfig.Path
}

func newEditor(targets []engine.Prediction) *editor {
	before := targets[0].(*prediction)
	return &editor{before: before, targets: before.targets}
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

func (e *editor) refuse(n note) { e.refusals.exit(every, n) }

// request asks the engine to have the file declare want, as far as flags do not already.
func (e *editor) request(want *tree.Node) (*engine.Request, error) {
	p := e.before
	if p.MainFile == "" {
		return nil, p.Unsupported("dockerd is started with an empty --config-file, so it reads no file")
	}
	want = e.reconcileWithFlags(want)
	e.checkReach(want)
	e.checkScripts(want)
	if len(e.refusals.notes) > 0 {
		return nil, engine.Refuse("cannot edit "+p.MainFile, p.findings(e.refusals.notes, every)...)
	}
	doc, err := redeclare(p.doc, p.declared, want)
	var proposal engine.Proposal
	// A missing file is made even with no settings, if dockerd exits without it.
	if doc != p.doc || (p.file.IsMissing() && p.starting() == 0) {
		proposal.Files = []*engine.File{p.file.With(doc)}
	}
	goal := engine.Goal{Before: p, Propose: engine.Only(proposal, err)}
	for _, c := range tree.Diff(p.declared, want) {
		// What the file no longer says, a flag may.
		if c.New != nil {
			goal.Asked = append(goal.Asked, c)
		}
		goal.Open = append(goal.Open, c.Path[:min(len(c.Path), 2)])
		if slices.Equal(c.Path, []string{"graph"}) {
			goal.Open = append(goal.Open, []string{"data-root"})
		}
	}
	return &engine.Request{Goals: []engine.Goal{goal}, Options: e.options, Remarks: e.explain}, nil
}

func (e *editor) options(edited engine.Prediction) map[string]runtimeconfig.WriteOptions {
	after := edited.(*prediction)
	return map[string]runtimeconfig.WriteOptions{after.MainFile: {
		Activation: e.activation(after), Needs: e.needs, Supports: supports(e.before.doc.Root(), after.doc.Root()),
	}}
}

// explain returns the remarks, with a warning for each missing program that the owner relies on.
func (e *editor) explain(edited engine.Prediction) []engine.Finding {
	after := *edited.(*prediction)
	after.notebook = e.remarks
	for _, need := range e.needs {
		if runtime := after.runtimes.Get(need[len(need)-1]); after.Node != nil && runtime != nil && need[0] == "runtimes" {
			missing, _ := after.missingProgram(runtime)
			after.warn(missing.when, missing)
		}
	}
	if after.doc.Source().Has(tree.TrailingText) {
		after.adviseOnText()
	}
	return after.findings(after.notes, after.targets)
}

// checkReach refuses changes that do nothing on the release, or whose effect
// depends on flags that are not known.
func (e *editor) checkReach(want *tree.Node) {
	p := e.before
	unknowable := func(risk string) {
		doubt := p.Command.Doubts[0]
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
		case p.hasUnknownFlags && present == nil && n.Key != "runtimes" && (o.container || e.targets.meets(o.flagged())):
			unknowable(fmt.Sprintf("dockerd would exit on %q if it also gets the flag", n.Key))
		default:
			e.checkMembers(n, o)
		}
	}
	if p.hasUnknownFlags && want.Get("default-runtime") == nil {
		for _, n := range p.declared.Get("runtimes").Members() {
			if want.Get("runtimes", n.Key) == nil {
				unknowable(fmt.Sprintf("dockerd would exit without the runtime %q if a flag makes it the default", n.Key))
			}
		}
	}
}

// checkMembers refuses new members of an option that no target reads.
func (e *editor) checkMembers(n *tree.Node, o *option) {
	unread := prediction{launch: e.before.launch}
	unread.adviseOnMembers(e.targets, []string{n.Key}, n, o.shape)
	for _, member := range unread.notes {
		if member.at.Source == nil {
			e.unsupported(member.remedy, "%s", member.message)
		}
	}
}
