package docker

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	runtimeconfig "github.com/goruntimeconfig/go-runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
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
	return &editor{before: before, targets: cmp.Or(before.starting(), before.possible)}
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
		return draft.Write(l.path, e.after.doc.Bytes(), runtimeconfig.WriteOptions{Activation: e.activation(), Needs: e.needs})
	}
}

func (e *editor) findings() runtimeconfig.Findings {
	p := e.after
	p.notebook = notebook{notes: slices.Concat(p.faults.notes, e.remarks.notes)}
	if p.doc.Source().Has(tree.TrailingText) {
		p.adviseOnText()
	}
	p.noteRelease(e.targets, false)
	return p.findings(p.notes, e.targets)
}

func (e *editor) refuse(n note) { e.refusals.exit(every, n) }

// refused returns an error if anything stands in the way.
func (e *editor) refused() error {
	if len(e.refusals.notes) == 0 {
		return nil
	}
	return &runtimeconfig.RefusedError{Reason: "cannot edit " + e.before.path, Findings: e.before.findings(e.refusals.notes, every)}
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
	e.after = e.before.predict(doc)
	e.checkStart()
	return e.refused()
}

// yieldToFlags takes out of want the changes that flags supply, and refuses those that they contradict.
func (e *editor) yieldToFlags(want *tree.Node) *tree.Node {
	p := e.before
	for _, use := range p.flags.uses {
		path := use.option.path()
		wanted, present, flag := want.Get(path...), p.declared.Get(path...), p.flags.value(use.option)
		if wanted == nil || present != nil || use.option.key == "runtimes" {
			continue
		}
		if want = without(want, p.declared, path); supplies(flag, wanted) {
			e.remarks.add(every, runtimeconfig.Info, note{code: codeFlagSupplies, at: flag, message: fmt.Sprintf("%s already gives %q, so it is not written", use.option.flag, use.option.key)})
			continue
		}
		e.refuse(note{
			code: codeFlagConflict, at: flag, remedy: "Change the flag instead, or remove it.",
			message: fmt.Sprintf("%q cannot become %s: %s gives %s, and dockerd exits if the file has the key too",
				use.option.key, show(wanted, path...), use.option.flag, show(flag, path...)),
		})
	}
	for _, flag := range p.flags.values.Get("runtimes").Members() {
		path := []string{"runtimes", flag.Key}
		wanted := want.Get(path...)
		if wanted == nil || p.declared.Get(path...) != nil {
			continue
		}
		if want = without(want, p.declared, path); !tree.Equal(flag, wanted) {
			e.remarks.warn(every, note{
				code: codeFlagRuntime, at: flag, remedy: "Change or remove the flag, if that is not what you want.",
				message: fmt.Sprintf("the runtime %q stays as --add-runtime defines it, %s, and does not become %s", flag.Key, show(flag), show(wanted)),
			})
		}
	}
	// The one exception: these releases look for the file's default in the file.
	name := want.Get("default-runtime").Str()
	if flag := p.flags.values.Get("runtimes", name); flag != nil && want.Get("runtimes", name) == nil && e.targets.meets(checksFileAlone) {
		want, _ = want.With([]string{"runtimes", name}, flag)
	}
	return want
}

// without removes a value from want, and its table if that is then empty and new.
func without(want, present *tree.Node, path []string) *tree.Node {
	if want = want.Without(path...); len(path) > 1 && len(want.Get(path[0]).Members()) == 0 {
		want, _ = want.With(path[:1], present.Get(path[0]))
	}
	return want
}

// supplies reports whether a flag's value has all that is wanted.
func supplies(flag, wanted *tree.Node) bool {
	if flag.Type() != wanted.Kind || len(wanted.Children) == 0 {
		return tree.Equal(flag, wanted)
	}
	return !slices.ContainsFunc(wanted.Children, func(part *tree.Node) bool {
		if wanted.Kind == tree.Table {
			return !supplies(flag.Get(part.Key), part)
		}
		return !slices.ContainsFunc(flag.Children, func(item *tree.Node) bool { return tree.Equal(item, part) })
	})
}

// checkReach refuses changes that do nothing on the release, or whose effect
// depends on flags that are not known.
func (e *editor) checkReach(want *tree.Node) {
	p := e.before
	unknowable := func(risk string) {
		e.refusals.notes = append(e.refusals.notes, p.faults.notes...)
		e.refuse(note{code: codeUnknownFlags, position: tree.Position{File: p.path}, message: risk, remedy: "Give the flags as Daemon.Args, or make the change by hand."})
	}
	for _, n := range want.Members() {
		o, present := options.byKey[n.Key], p.declared.Get(n.Key)
		switch {
		case o == nil || tree.Equal(n, present):
		case !e.targets.meets(o.decoded()):
			e.refuse(note{code: codeUnsupported, message: fmt.Sprintf("only %s reads %q from its file", o.decoded(), n.Key), remedy: "Leave it unset."})
		case p.blind && present == nil && n.Key != "runtimes" && (o.container || e.targets.meets(o.flagged())):
			unknowable(fmt.Sprintf("dockerd would exit on %q if it also gets the flag", n.Key))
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

// checkScripts refuses new words that the shell would interpret: dockerd pastes the
// path and the arguments of a runtime that has any into a script, unquoted.
func (e *editor) checkScripts(want *tree.Node) {
	for _, n := range want.Get("runtimes").Members() {
		old, changed := entryOf(e.before.declared.Get("runtimes", n.Key)), entryOf(n)
		if len(changed.args.Items()) == 0 {
			continue
		}
		refuse := func(word string) {
			e.refuse(note{
				code: codeShellText, remedy: "Make the runtime a script of your own that passes it.",
				message: fmt.Sprintf("dockerd would put %s of the runtime %q into a shell script without quotes", quote(word), n.Key),
			})
		}
		if program := changed.path.Str(); program != "" && !isShellCommand(program) && (program != old.path.Str() || len(old.args.Items()) == 0) {
			refuse(program)
		}
		for _, arg := range changed.args.Items() {
			// What was read from the file is its author's shell text.
			if arg.Source == nil && needsQuoting(arg.Text) {
				refuse(arg.Text)
			}
		}
	}
}

func needsQuoting(word string) bool {
	return word == "" || strings.ContainsFunc(word, func(r rune) bool {
		return r < utf8.RuneSelf && (r <= ' ' || strings.ContainsRune("!\"#$&'()*;<>?[\\]^`{|}~\x7f", r))
	})
}

// isShellCommand reports whether a shell takes word, as it stands, for the name of a program.
func isShellCommand(word string) bool {
	beforeSlash, _, _ := strings.Cut(word, "/")
	return !needsQuoting(word) && !strings.Contains(beforeSlash, "=")
}

// checkStart refuses a result that stops a target for a new reason, or that no target starts on.
func (e *editor) checkStart() {
	source := e.after.doc.Source()
	// Only the oldest releases overlook a second object, which is more likely a mistake.
	if e.before.number == 0 && source.Has(tree.TrailingText) {
		e.targets = every
		e.after.exiting = every
	}
	if !e.targets.meets(e.after.exiting) {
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
		case n.severity != runtimeconfig.Error || !n.when.meets(e.targets):
		case !known:
			// The edited text is never written, so its lines mean nothing, and nor would a fix.
			if n.fix = nil; n.at != nil && n.at.Source == source {
				n.at, n.position = nil, tree.Position{File: source.Name}
			}
			if e.before.number == 0 && n.when != every {
				n.message, n.remedy = fmt.Sprintf("on %s, %s", n.when, n.message), "State the release, if it is another. "+n.remedy
			}
			e.refuse(n)
		case starting == 0:
			e.refuse(old)
		}
	}
	e.targets = starting
}
