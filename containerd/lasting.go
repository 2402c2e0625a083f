package containerd

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Where a distribution generates containerd's files, an edit runs on the files that
// its next start would write. The difference is then carried into its input, and
// checked by generating the files again.

// lasting makes an edit survive on a distribution that writes containerd's file
// itself. The settings relied on are in modelLayout.
func (d Daemon) lasting(edit runtimeconfig.Edit, reliedOn [][]string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		l, err := d.launch(draft)
		switch {
		case err != nil:
			return err
		case !l.isDistributed():
			return edit(draft)
		case l.distribution.Method == distro.Elsewhere:
			return l.refuseForeign(draft, edit)
		case l.distribution.Method == distro.Copy:
			return l.editWithSource(draft, edit, reliedOn)
		}
		switch g, err := l.distribution.Generator(draft, l.release); {
		case err != nil:
			return refusal("no lasting edit can be worked out", l.unknownRendering(err).as(runtimeconfig.SeverityError))
		case g == nil:
			return edit(draft)
		default:
			return l.editGenerated(draft, g, edit, reliedOn)
		}
	}
}

// isDistributed reports whether the main file is a distribution's.
func (l *launch) isDistributed() bool {
	if l.distribution.Name == "" {
		return false
	}
	main, _ := rootfs.Resolve(l.node, l.configPath)
	theirs, _ := rootfs.Resolve(l.node, l.distribution.ConfigPath)
	return main == theirs
}

// upcoming returns the node with the files that its distribution writes at the
// next start. If those are not known, it is the node as it is, and a finding.
func (d Daemon) upcoming(node fs.FS) (fs.FS, runtimeconfig.Findings) {
	l, err := d.launch(node)
	if err != nil || !l.isDistributed() {
		return node, nil
	}
	g, err := l.distribution.Generator(node, l.release)
	if err != nil {
		return node, runtimeconfig.Findings{l.unknownRendering(err).as(runtimeconfig.SeverityWarning)}
	}
	if g == nil {
		return node, nil
	}
	view := overlay.New(node)
	for name, doc := range g.Render() {
		showFile(view, name, doc.Bytes())
	}
	return view, nil
}

func showFile(view *overlay.Layer, name string, content []byte) {
	if resolved, err := rootfs.Resolve(view, name); err == nil {
		view.Set(resolved, append([]byte{}, content...), readableLike(view, name))
	}
}

// readableLike returns the mode for a file that takes values from the one named.
func readableLike(node fs.FS, name string) fs.FileMode {
	const usual = 0o644
	if info, err := rootfs.Stat(node, name); err == nil {
		return info.Mode() & usual
	}
	return usual
}

func (l *launch) unknownRendering(cause error) finding {
	name := l.distribution.Name
	return problem(codeUnknownRendering, tree.Position{File: l.configPath}, "%s writes this file at every start, and what it will write is not known: %v", name, cause).
		remedy("Correct that, and let %s start once.", name)
}

func (l *launch) editGenerated(draft *runtimeconfig.Draft, g distro.Generator, edit runtimeconfig.Edit, reliedOn [][]string) error {
	rendered := g.Render()
	request := distro.Request{Want: map[string]*tree.Node{}}
	var wanted []*prediction
	err := withFiles(draft, rendered, func() error {
		if err := edit(draft); err != nil {
			return err
		}
		edited, err := l.daemon.launch(draft)
		if err != nil {
			return err
		}
		for name := range rendered {
			f, err := edited.open(name)
			if err != nil {
				return err
			}
			if f.doc == nil {
				return f.fault
			}
			request.Want[name] = f.doc.Root()
		}
		wanted, err = edited.readers()
		return err
	})
	if err != nil {
		return err
	}
	request.Needs = pathsIn(request.Want[l.distribution.ConfigPath], reliedOn)
	writes, err := g.Carry(request)
	if err != nil {
		return err
	}
	for _, w := range writes {
		if err := l.writeInput(draft, w); err != nil {
			return err
		}
	}
	asked := tree.Moved(rendered[l.distribution.ConfigPath].Root(), request.Want[l.distribution.ConfigPath])
	lost, err := l.notCarried(draft, wanted, asked)
	if lost == nil && writes == nil {
		lost = asked
	}
	if err != nil || len(lost) == 0 {
		return err
	}
	return l.reportLost(draft, lost, reliedOn)
}

// withFiles calls f while the draft has other content in some files.
func withFiles(draft *runtimeconfig.Draft, files map[string]*document.Document, f func() error) error {
	originals := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		content, err := rootfs.ReadFile(draft, name)
		if err == nil {
			originals[name] = content
		} else if !rootfs.IsMissing(err) {
			return err
		}
		if err := draft.Write(name, files[name].Bytes(), runtimeconfig.WriteOptions{}); err != nil {
			return err
		}
	}
	failure := f()
	for name := range files {
		var err error
		if content, existed := originals[name]; existed {
			err = draft.Write(name, content, runtimeconfig.WriteOptions{})
		} else {
			err = draft.Remove(name, runtimeconfig.WriteOptions{})
		}
		if err != nil {
			return err
		}
	}
	return failure
}

// pathsIn returns where a file keeps settings that are named as in modelLayout.
func pathsIn(root *tree.Node, settings [][]string) (paths [][]string) {
	layout, _, _ := layoutOf(root)
	for _, setting := range settings {
		if path := layout.path(setting...); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func (l *launch) writeInput(draft *runtimeconfig.Draft, w distro.Write) error {
	opts := runtimeconfig.WriteOptions{Mode: readableLike(draft, l.configPath), Activation: runtimeconfig.Restart}
	for _, need := range w.Needs {
		opts.Needs = append(opts.Needs, need)
	}
	if w.Support != nil {
		opts.Supports = []runtimeconfig.Support{{Path: w.Support, For: w.Supported}}
	}
	return draft.Write(w.Path, w.Content, opts)
}

// notCarried returns the changes that the next start would still lack, on some release.
func (l *launch) notCarried(draft *runtimeconfig.Draft, wanted []*prediction, asked []tree.Change) ([]tree.Change, error) {
	node, unknown := l.daemon.upcoming(draft)
	if unknown != nil {
		return nil, refusal("the edit would not last", unknown...)
	}
	next, err := l.daemon.launch(node)
	if err != nil {
		return nil, err
	}
	var lost []tree.Change
	isImports := func(c tree.Change) bool { return c.Path[0] == "imports" }
	for _, want := range wanted {
		got, err := next.predict(want.release, nil)
		if err != nil {
			return nil, err
		}
		if health(got.outcome) < health(want.outcome) {
			return nil, refusal("the edit would break "+got.name(), withoutFixes(got.faults)...)
		}
		for _, c := range got.differences(want.config) {
			// k0s imports a new drop-in by its name.
			if !isImports(c) || slices.ContainsFunc(asked, isImports) {
				lost = append(lost, tree.Change{Path: want.layout.follow(c.Path, modelLayout), Old: c.New, New: c.Old})
			}
		}
	}
	return lost, nil
}

// reportLost refuses the edit, unless only the CDI switch is lost beside runtimes.
// k3s with containerd 1.7 has no place for it, and runtimes work without it.
func (l *launch) reportLost(draft *runtimeconfig.Draft, lost []tree.Change, reliedOn [][]string) error {
	addsRuntimes := slices.ContainsFunc(reliedOn, func(setting []string) bool { return tree.HasPrefix(setting, runtimesSetting[modelLayout]) })
	var blocking, tolerated runtimeconfig.Findings
	for _, c := range lost {
		f := problem(codeNotLasting, tree.Position{File: l.configPath}, "%s cannot become %s: %s writes this file at every start, and no addition to its input sets that",
			shortKey(c.Path), show(c.Path, c.New), l.distribution.Name).
			remedy("Set it by hand, in the flags or options of %[1]s or in its input, %[2]s, or use a release of %[1]s that imports drop-ins.", l.distribution.Name, l.distribution.Input)
		if addsRuntimes && slices.Equal(c.Path, enableCDISetting[modelLayout]) && c.New.True() {
			tolerated = runtimeconfig.Findings{f.as(runtimeconfig.SeverityWarning)}
		} else if !slices.ContainsFunc(blocking, func(g runtimeconfig.Finding) bool { return g.Message == f.Message }) {
			blocking = append(blocking, f.as(runtimeconfig.SeverityError))
		}
	}
	if blocking != nil {
		return refusal("the edit would not last", blocking...)
	}
	draft.Report(tolerated...)
	return nil
}
