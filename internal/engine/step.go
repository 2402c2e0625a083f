package engine

import (
	"bytes"
	"cmp"
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Step works out a change to a node. It writes nothing, so it can be rehearsed, or run
// on the files that a provisioner has yet to write. A nil result changes nothing.
type Step func(*Launch) (*Result, error)

// Result is what a step wants done.
type Result struct {
	Writes   []Write
	Findings []Finding
	// Relies are the settings that the owner relies on, in the terms of the driver's provisioner.
	Relies [][]string
	// Vouches is the key of a protected setting that a repair changes, and has itself kept as it was meant.
	Vouches []string
}

// Write is the new content of a file. Nil content removes it.
type Write struct {
	Name    string
	Content []byte
	runtimeconfig.WriteOptions
	// IsPredicted is set if all that the write is for shows in the daemon's settings.
	IsPredicted bool
	// IsNotAdoptable is set if the file has what is asked for in a form that the edit could not make again.
	IsNotAdoptable bool
}

// Restarting returns the write of a file that a daemon reads when it starts.
func Restarting(name string, content []byte) Write {
	options := runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart}
	return Write{Name: name, Content: append([]byte{}, content...), WriteOptions: options}
}

// InTurn returns the step that runs each of the steps on the result of those before it.
func InTurn(steps ...Step) Step {
	return func(l *Launch) (*Result, error) {
		all := &Result{}
		// Each step's result is shown in one layer, just before the next step.
		view := overlay.New(l.Node)
		var result *Result
		for _, step := range steps {
			if len(all.Writes) > 0 {
				result.ShowIn(view)
				l = l.On(view)
			}
			var err error
			if result, err = step(l); err != nil {
				return nil, err
			}
			if result != nil {
				all.Writes = append(all.Writes, result.Writes...)
				all.Findings = append(all.Findings, result.Findings...)
				all.Relies = append(all.Relies, result.Relies...)
			}
		}
		return all, nil
	}
}

// After returns a node with the writes made.
func (r *Result) After(node fs.FS) fs.FS {
	view := overlay.New(node)
	r.ShowIn(view)
	return view
}

// ShowIn makes the writes in a layer. A file that exists keeps its mode.
func (r *Result) ShowIn(view *overlay.Layer) {
	if r == nil {
		return
	}
	for _, w := range r.Writes {
		mode := rootfs.ModeOf(view, w.Name)
		if !rootfs.Exists(view, w.Name) {
			mode = cmp.Or(w.Mode, mode)
		}
		if resolved, err := rootfs.Resolve(view, w.Name); err == nil {
			view.Set(resolved, w.Content, mode)
		}
	}
}

// Changes returns the last write of each file whose content would differ from the node's.
func (r *Result) Changes(node fs.FS) (changes []Write) {
	if r == nil {
		return nil
	}
	last := map[string]int{}
	for i, w := range r.Writes {
		last[w.Name] = i
	}
	for i, w := range r.Writes {
		old, err := rootfs.ReadFile(node, w.Name)
		isSame := (err != nil) == (w.Content == nil) && bytes.Equal(old, w.Content)
		if i == last[w.Name] && !isSame {
			changes = append(changes, w)
		}
	}
	return changes
}
