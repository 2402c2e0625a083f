// Package review is the form in which a finished plan goes to the engine to be judged.
//
// It holds what only the plan knows, such as whether a change gives a file its
// original bytes back, and takes what the engine decides: the order of the changes,
// the mode of a new file with a secret, and whether the daemon needs a restart.
package review

import (
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/overlay"
)

// Plan is what a plan would do to a node.
type Plan struct {
	Owner string
	// Node is the node as it is on disk.
	Node fs.FS
	// Changes are in the order that they will be made. The engine may reorder them.
	Changes []*Change
	// Reverts is set if the plan takes back all that its owner did.
	Reverts bool
	// Reported says whether the plan has a finding with this code on this line already.
	Reported func(code, file string, line int) bool

	// Mends is set by the engine if a daemon works better after the plan.
	Mends bool
	// Activates is set by the engine if a file that a daemon reads changes.
	Activates bool
}

// Change is what happens to one file. Nil content is a file that does not exist.
type Change struct {
	Path     string
	Old, New []byte
	Mode     fs.FileMode
	// MayNarrow is set if the owner creates the file, or did so, and chose no mode for it.
	MayNarrow bool
	// Restores is set if a revert gives the file the bytes that it had before the owner came.
	Restores bool
	// RestoresFault is set if, besides, the daemon did not work then.
	RestoresFault bool
}

// After returns the node with some of the changes made.
func (p *Plan) After(changes []*Change) fs.FS {
	layer := overlay.New(p.Node)
	for _, c := range changes {
		layer.Set(c.Path, c.New, c.Mode)
	}
	return layer
}
