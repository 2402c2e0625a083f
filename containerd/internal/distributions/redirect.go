package distributions

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/loading"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// isRedirectable reports whether containerd reads a file that is read-only, or our copy of one.
func isRedirectable(l *engine.Launch) bool {
	isReadOnly := l.StatedPath == "" && l.Args == nil && l.IsForbidden(&engine.File{Name: l.MainFile})
	return isReadOnly || l.MainFile == distro.RedirectedConfig
}

// carryToCopy runs a step on a copy of the main file, and has the unit name that copy. Each owner
// needs the whole of the copy and the unit's drop-in, so both stay until the last has left.
func (p provisioner) carryToCopy(step engine.Step) (*engine.Result, error) {
	main, err := p.Open(p.MainFile)
	if err != nil {
		return nil, err
	}
	if main.Fault != nil {
		return step(p.Launch)
	}
	isFirst := p.MainFile != distro.RedirectedConfig
	redirection := p.inputWrite(distro.Redirection())
	copied := engine.Restarting(distro.RedirectedConfig, main.Doc.Bytes())
	copied.Mode, copied.IsPredicted = p.ModeLike(p.MainFile, copied.Name), true
	for key := range p.originalOf(main).Leaves() {
		copied.Needs = append(copied.Needs, slices.Clone(key))
	}
	setUp := &engine.Result{Writes: []engine.Write{copied, redirection}}
	redirected := p.On(setUp.After(p.Node))
	if _, err := loading.Prepare(redirected); err != nil {
		return nil, err
	}
	if redirected.MainFile != copied.Name || (isFirst && !p.Lacks(copied.Name)) {
		return step(p.Launch) // the plan is then refused if it changes the read-only file
	}
	result, err := step(redirected)
	if err != nil || result == nil {
		return nil, err
	}
	changesCopy := slices.ContainsFunc(result.Changes(redirected.Node), func(w engine.Write) bool { return w.Name == copied.Name })
	if isFirst && !changesCopy {
		result.Writes = slices.DeleteFunc(result.Writes, func(w engine.Write) bool { return w.Name == copied.Name })
		return result, nil
	}
	result.Writes = slices.Concat(setUp.Writes, result.Writes)
	return result, nil
}

// originalOf returns the settings of the file that the unit names without our drop-in.
func (p provisioner) originalOf(main *engine.File) *tree.Node {
	undone := engine.Result{Writes: []engine.Write{{Name: distro.Redirection().Path}}}
	l := p.On(undone.After(p.Node))
	if _, err := loading.Prepare(l); err == nil {
		if f, err := l.Open(l.MainFile); err == nil && f.Fault == nil {
			return f.Doc.Root()
		}
	}
	return main.Doc.Root()
}
