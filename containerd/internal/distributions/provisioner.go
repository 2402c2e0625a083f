package distributions

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/loading"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// provisioner is a distribution that writes containerd's file itself.
//
// Where it does so at every start, a step runs on the files that the next start would
// write. The difference is then carried into the distribution's input, and checked by
// generating the files again.
type provisioner struct {
	*engine.Launch
	distribution distro.Distribution
}

// Provisioner returns nil unless the main file is a distribution's.
func Provisioner(l *engine.Launch) (engine.Provisioner, error) {
	distribution, err := loading.Prepare(l)
	if err != nil || l.Node == nil {
		return nil, err
	}
	if distribution.Method == distro.InPlace {
		if system := distro.System(l.Node); system != nil && system.Method == distro.Redirect && isRedirectable(l) {
			return provisioner{l, *system}, nil
		}
		return nil, nil
	}
	main, _ := rootfs.Resolve(l.Node, l.MainFile)
	if theirs, _ := rootfs.Resolve(l.Node, distribution.ConfigPath); main != theirs {
		return nil, nil
	}
	return provisioner{l, distribution}, nil
}

// render predicts the distribution's next start on a state of the node.
func (p provisioner) render(node fs.FS) (*distro.Rendering, error) {
	r, err := p.distribution.Render(distro.Start{Node: node, Disk: p.Disk, Containerd: p.Release})
	if err == nil && r.IsMigrated {
		p.migrate(node, r)
	}
	return r, err
}

// Upcoming implements [engine.Provisioner].
func (p provisioner) Upcoming() (fs.FS, []engine.Finding) {
	r, err := p.render(p.Node)
	if err != nil {
		return p.Node, []engine.Finding{p.unknownRendering(err).Warning()}
	}
	findings := findingsOf(codeBadInput, r.Faults)
	for _, f := range findingsOf(codeLostAtStart, r.Losses) {
		findings = append(findings, f.Warning())
	}
	return p.showing(r.Files), findings
}

func findingsOf(code runtimeconfig.Code, problems []distro.Problem) (findings []engine.Finding) {
	for _, problem := range problems {
		findings = append(findings, engine.Problem(code, problem.At, "%s", problem.Cause).Do("%s", problem.Remedy))
	}
	return findings
}

func (p provisioner) refuseAsIs(r *distro.Rendering) error {
	return engine.Refuse(p.distribution.Name+" does not work with its input as it is", findingsOf(codeBadInput, r.Faults)...)
}

// showing returns the node with other content in some files.
func (p provisioner) showing(files map[string]*document.Document) fs.FS {
	var shown engine.Result
	for name, doc := range files {
		shown.Writes = append(shown.Writes, engine.Restarting(name, doc.Bytes()))
	}
	return shown.After(p.Node)
}

// problem returns an error about the main file as a whole.
func (p provisioner) problem(code runtimeconfig.Code, format string, args ...any) engine.Finding {
	return engine.Problem(code, tree.Position{File: p.MainFile}, format, args...)
}

func (p provisioner) unknownRendering(cause error) engine.Finding {
	if failed, ok := errs.As[*fs.PathError](cause); ok && rootfs.IsUnseen(failed) {
		return p.UnseenImport(failed.Path)
	}
	name := p.distribution.Name
	return p.problem(codeUnknownRendering,
		"%s writes this file at every start, and what it will write is not known: %v", name, cause).
		Do("Correct that, and let %s start once.", name)
}

// Carry implements [engine.Provisioner].
func (p provisioner) Carry(step engine.Step) (*engine.Result, error) {
	switch p.distribution.Method {
	case distro.Elsewhere:
		return p.refuseChanges(step)
	case distro.Copy:
		return p.carryToSource(step)
	case distro.Redirect:
		return p.carryToCopy(step)
	}
	inputs := overlay.New(p.Node)
	r, err := p.render(inputs)
	switch {
	case rootfs.IsUnseen(err):
		return nil, err
	case err != nil:
		return nil, engine.Refuse("no lasting edit can be worked out", p.unknownRendering(err))
	case r.Carry == nil && r.Faults != nil:
		return nil, p.refuseAsIs(r)
	case r.Carry == nil:
		return step(p.Launch)
	}
	result, err := p.carryToInput(r, inputs, step)
	// Only an edit that mends a broken input passes.
	if r.Faults != nil && engine.IsRefusal(err) {
		return nil, p.refuseAsIs(r)
	}
	return result, err
}

// carryToInput runs a step on the rendered files, and moves its changes into the
// input. The rendering reads the node through inputs.
func (p provisioner) carryToInput(r *distro.Rendering, inputs *overlay.Layer, step engine.Step) (*engine.Result, error) {
	rendered := r.Files
	upcoming := p.showing(rendered)
	result, err := step(p.On(upcoming))
	if err != nil || result == nil {
		return nil, err
	}
	edited := p.On(result.After(upcoming))
	request := distro.Request{Owner: p.Owner, Want: map[string]*tree.Node{}}
	for name := range rendered {
		f, err := edited.Open(name)
		if err != nil {
			return nil, err
		}
		if f.Doc == nil {
			return nil, f.Fault
		}
		request.Want[name] = f.Doc.Root()
		result.Writes = slices.DeleteFunc(result.Writes, func(w engine.Write) bool {
			resolved, _ := rootfs.Resolve(upcoming, w.Name)
			return resolved == f.Resolved
		})
	}
	// The step may have edited a drop-in that the rendering adds to as well.
	result.ShowIn(inputs)
	main := p.distribution.ConfigPath
	request.Needs = pathsIn(request.Want[main], result.Relies)
	writes, err := r.Carry(request)
	if err != nil {
		return nil, err
	}
	for _, w := range writes {
		write := p.inputWrite(w)
		write.IsPredicted = true
		result.Writes = append(result.Writes, write)
	}
	asked := tree.Moved(rendered[main].Root(), request.Want[main])
	next, losses, err := p.startWith(result)
	if err != nil {
		return nil, err
	}
	// The start that puts the edit into effect is the one that drops these.
	if len(result.Changes(p.Node)) > 0 {
		result.Findings = append(result.Findings, losses...)
	}
	lost, err := notCarried(edited, next, asked)
	if err != nil {
		return nil, err
	}
	if lost == nil && writes == nil {
		lost = asked
	}
	return result, p.reportLost(result, lost)
}

// pathsIn returns where a file keeps settings that are named as in schema.ModelLayout.
func pathsIn(root *tree.Node, settings [][]string) (paths [][]string) {
	layout, _, _ := schema.LayoutOf(root)
	for _, setting := range settings {
		if path := layout.Path(setting...); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p provisioner) inputWrite(w distro.Write) engine.Write {
	write := engine.Restarting(w.Path, w.Content)
	write.Mode = p.ModeLike(p.MainFile, w.Path)
	for _, need := range w.Needs {
		write.Needs = append(write.Needs, need)
	}
	if w.Support != nil {
		write.Supports = []runtimeconfig.Support{{Path: w.Support, For: w.Supported}}
	}
	return write
}

// startWith returns the launch at the next start once the input has been changed, and what that start loses.
func (p provisioner) startWith(carried *engine.Result) (next *engine.Launch, losses []engine.Finding, err error) {
	next, _, doubts, err := p.On(carried.After(p.Node)).Upcoming()
	isUnknown := func(f engine.Finding) bool { return f.Code != codeLostAtStart }
	if err == nil && slices.ContainsFunc(doubts, isUnknown) {
		err = engine.Refuse("the edit would not last", doubts...)
	}
	return next, doubts, err
}

// notCarried returns the settings of the edited files that some release would lack at the next start.
func notCarried(edited, next *engine.Launch, asked []tree.Change) ([]tree.Change, error) {
	wanted, err := edited.Targets()
	if err != nil {
		return nil, err
	}
	var lost []tree.Change
	isImports := func(c tree.Change) bool { return c.Path[0] == "imports" }
	for _, want := range wanted {
		differences, err := next.Departures(want)
		if err != nil {
			return nil, err
		}
		for _, c := range differences {
			// k0s imports a new drop-in by its name.
			if !isImports(c) || slices.ContainsFunc(asked, isImports) {
				setting := want.(*loading.Prediction).Layout.Follow(c.Path, schema.ModelLayout)
				lost = append(lost, tree.Change{Path: setting, New: c.Old})
			}
		}
	}
	return lost, nil
}

// reportLost refuses the edit, unless only the CDI switch is lost beside runtimes.
// k3s with containerd 1.7 has no place for it, and runtimes work without it.
func (p provisioner) reportLost(result *engine.Result, lost []tree.Change) error {
	d := p.distribution
	var blocking []engine.Finding
	for _, c := range lost {
		f := p.problem(codeNotLasting,
			"%s cannot become %s: %s writes this file at every start, and no addition to its input sets that",
			schema.ShortKey(c.Path), engine.Show(c.Path, c.New), d.Name).
			Do("Set it by hand, in the flags or options of %s or in its input, %s.", d.Name, d.Input)
		f.Remedy = strings.TrimSpace(f.Remedy + " " + d.Limit)
		enablesCDI := slices.Equal(c.Path, schema.EnableCDISetting[schema.ModelLayout]) && c.New.True()
		if enablesCDI && slices.ContainsFunc(result.Relies, schema.IsInRuntimes) {
			result.Findings = append(result.Findings, f.Warning())
		} else {
			blocking = append(blocking, f)
		}
	}
	if blocking != nil {
		return engine.Refuse("the edit would not last", blocking...)
	}
	return nil
}

// Overwrites implements [engine.Provisioner].
func (p provisioner) Overwrites(name string) []engine.Finding {
	d := p.distribution
	isAtBoot := d.Method == distro.Elsewhere || d.Method == distro.Copy
	if r, err := p.render(p.Node); !isAtBoot && err == nil && r.Files == nil && r.Faults == nil {
		return nil // it leaves the file alone
	}
	switch {
	case !p.generates(name):
		return nil
	case isAtBoot && p.IsTransient:
		return []engine.Finding{p.lastsUntilBoot()}
	}
	f := engine.Problem(codeNotLasting, tree.Position{File: name}, "%s writes this file, which undoes a raw write", d.Name).
		Do("Make the change with Daemon.Overlay, which takes it to the distribution's input.")
	if d.Method == distro.Elsewhere {
		f = f.Do("%s Or put the settings in %s.", engine.AcceptTransience, d.Input)
	}
	return []engine.Finding{f}
}

// generates reports whether the distribution makes a file from its input.
func (p provisioner) generates(name string) bool {
	name, _ = rootfs.Resolve(p.Node, name)
	return slices.ContainsFunc(append([]string{p.distribution.ConfigPath}, p.distribution.Generated...), func(file string) bool {
		resolved, _ := rootfs.Resolve(p.Node, file)
		return file != "" && strings.HasPrefix(name+"/", resolved+"/")
	})
}
