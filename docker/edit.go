package docker

import (
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// editor works out a change to the file. Its prediction is that of the file as it is, and
// the edit must be right on that prediction's targets.
type editor struct {
	*prediction
	// want is the file that an intent asks for, and err the first value that could not be set in it.
	want *tree.Builder
	err  error
	// refusals stand in the edit's way, and remarks go with it.
	refusals, remarks []engine.Finding
	// needs are the settings that the owner relies on, changed or not.
	needs []runtimeconfig.Path
	// ofFlags are the values that flags are to give instead of the file.
	ofFlags []tree.Change
}

// set implements [engine.Driver.Set].
func set(targets []engine.Prediction, change engine.Change) (*engine.Request, error) {
	e := &editor{prediction: targets[0].(*prediction)}
	want, needs, err := change(e.prediction, e.declared)
	if err != nil {
		return nil, err
	}
	for _, path := range needs {
		e.need(path...)
	}
	return e.request(want)
}

func (e *editor) need(path ...string) { e.needs = append(e.needs, path) }

func (e *editor) refuse(f engine.Finding) { e.refusals = append(e.refusals, f) }

func (e *editor) unsupported(remedy, format string, args ...any) {
	e.refuse(e.problem(codeUnsupported, nil, format, args...).Do("%s", remedy))
}

// request asks the engine to have the file declare want, as far as flags do not already.
func (e *editor) request(want *tree.Node) (*engine.Request, error) {
	if e.MainFile == "" {
		return nil, e.Unsupported("dockerd is started with an empty --config-file, so it reads no file")
	}
	want = e.reconcileWithFlags(want)
	e.checkReach(want)
	e.checkScripts(want)
	if len(e.refusals) > 0 {
		return nil, engine.Refuse("cannot edit "+e.MainFile, e.refusals...)
	}
	doc, err := redeclare(e.file.Doc, e.declared, want)
	var proposal engine.Proposal
	exitsWithoutFile := e.file.IsMissing() && e.starting() == 0
	if doc != e.file.Doc || exitsWithoutFile {
		proposal.Files = []*engine.File{e.file.With(doc)}
	}
	goal := engine.Goal{Before: e.prediction, Propose: engine.Only(proposal, err)}
	for _, c := range tree.Diff(e.declared, want) {
		// What the file no longer says, a flag may.
		if c.New != nil {
			goal.Asked = append(goal.Asked, c)
		}
		goal.Open = append(goal.Open, memberPath(c))
		if slices.Equal(c.Path, []string{"graph"}) {
			goal.Open = append(goal.Open, []string{"data-root"})
		}
	}
	goal = e.withFlags(goal, want)
	return &engine.Request{Goals: []engine.Goal{goal}, Options: e.options, Remarks: e.explain}, nil
}

func (e *editor) options(edited engine.Prediction) map[string]runtimeconfig.WriteOptions {
	after := edited.(*prediction)
	return map[string]runtimeconfig.WriteOptions{after.MainFile: {Activation: e.activation(after), Needs: e.needs}}
}

// explain returns the remarks, with a warning for each missing program that the owner relies on.
func (e *editor) explain(edited engine.Prediction) []engine.Finding {
	after := *edited.(*prediction)
	after.findings = nil
	for _, runtime := range after.runtimes.Members() {
		isNeeded := func(need runtimeconfig.Path) bool { return tree.HasPrefix(need, []string{"runtimes", runtime.Key}) }
		if after.Node != nil && slices.ContainsFunc(e.needs, isNeeded) {
			missing, _ := after.missingProgram(runtime)
			after.warn(missing.when, missing.Finding)
		}
	}
	if after.file.Doc.Source().Has(tree.TrailingText) {
		after.adviseOnText()
	}
	return append(e.remarks, after.on(after.targets)...)
}

// checkReach refuses changes that do nothing on the release, or whose effect
// depends on flags that are not known.
func (e *editor) checkReach(want *tree.Node) {
	unknowable := func(risk string) {
		doubt := e.Command.Doubts[0]
		remedy := "State the flags in the service's files or as Daemon.Args, or make the change by hand."
		if doubt.Unseen {
			remedy = engine.MountTheService
		}
		e.refuse(engine.Problem(codeUnknownFlags, doubt.Position, "%s: %s", risk, doubt.Cause).Do("%s", remedy))
	}
	for _, n := range want.Members() {
		o, present := options.byKey[n.Key], e.declared.Get(n.Key)
		if o == nil || tree.Equal(n, present) {
			continue
		}
		canConflict := n.Key != "runtimes" && (o.container || e.targets.meets(o.flagged()))
		switch {
		case !e.targets.meets(o.decoded()):
			e.unsupported("Leave it unset.", "only %s reads %q from its file", o.decoded(), n.Key)
		case e.hasUnknownFlags && present == nil && canConflict:
			unknowable(fmt.Sprintf("dockerd would exit on %q if it also gets the flag", n.Key))
		default:
			e.checkNewMembers(n, o)
		}
	}
	if e.hasUnknownFlags && want.Get("default-runtime") == nil {
		for _, n := range e.declared.Get("runtimes").Members() {
			if want.Get("runtimes", n.Key) == nil {
				unknowable(fmt.Sprintf("dockerd would exit without the runtime %q if a flag makes it the default", n.Key))
			}
		}
	}
}

// checkNewMembers refuses new members of an option that no target reads.
func (e *editor) checkNewMembers(n *tree.Node, o *option) {
	unread := prediction{launch: e.launch}
	unread.adviseOnMembers(e.targets, []string{n.Key}, n, o.shape)
	for _, f := range unread.findings {
		// A member that the file already had is not this edit's doing. Only a new one has no position.
		if f.File == "" {
			e.unsupported(f.Remedy, "%s", f.Message)
		}
	}
}
