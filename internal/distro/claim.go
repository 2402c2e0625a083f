package distro

import (
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Edit is a change to one file of a daemon. Nil content is a file that does not exist.
type Edit struct {
	// Daemon is the daemon's name, such as "crio".
	Daemon string
	// Path has no links in it.
	Path     string
	Old, New []byte
}

// Fate is what becomes of an edit in a file that a distribution owns.
type Fate int

// The fates.
const (
	// Forbidden edits fail, or do harm.
	Forbidden Fate = iota
	// LostAtStart edits are undone whenever the distribution starts, or sooner.
	LostAtStart
	// LostAtBoot edits last until the node boots.
	LostAtBoot
	// LostWithNode edits last until the node is reimaged or replaced.
	LostWithNode
)

// Claim is a distribution's hold on a file.
type Claim struct {
	Fate Fate
	// Cause says who owns the file, and Remedy where the change belongs.
	Cause, Remedy string
}

// Claims returns the function that says who owns the file of an edit. That returns nil if nobody
// does, and leaves out the files that a Method accounts for.
func Claims(fsys fs.FS) func(Edit) *Claim {
	owners := []*Distribution{System(fsys), Detect(fsys)}
	return func(e Edit) *Claim {
		for _, d := range owners {
			if d == nil || d.owns == nil {
				continue
			}
			if claim := d.owns(e); claim != nil {
				return claim
			}
		}
		return nil
	}
}

// isAt reports whether the edit is to a file, or to one in a folder, by whatever links that is reached.
func (e Edit) isAt(n node, name string) bool {
	resolved, err := rootfs.Resolve(n.FS, name)
	return err == nil && strings.HasPrefix(e.Path+"/", resolved+"/")
}

// registry returns the registry whose folder has the file, or "*" for all.
func (e Edit) registry() string {
	if name := path.Base(path.Dir(e.Path)); name != "_default" {
		return name
	}
	return "*"
}

// trees returns the file's settings before and after. They are empty for a file that is no document.
func (e Edit) trees() (old, edited *tree.Node) {
	root := func(content []byte) *tree.Node {
		if doc := document.Guess(e.Path, content); doc != nil {
			return doc.Root()
		}
		return tree.NewTable()
	}
	return root(e.Old), root(e.New)
}
