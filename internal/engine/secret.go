package engine

import (
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	privateMode fs.FileMode = 0o600

	groupReads fs.FileMode = 0o040
	othersRead fs.FileMode = 0o004
)

// audience returns which of groupReads and othersRead hold for a file, given the folders
// on the way to it. A file that does not exist counts as one of the usual mode.
func audience(node fs.FS, name string) fs.FileMode {
	const groupEnters, othersEnter = 0o010, 0o001
	name, _ = rootfs.Resolve(node, name)
	readers := groupReads | othersRead
	if info, err := rootfs.Stat(node, name); err == nil {
		readers &= info.Mode()
	}
	for folder := path.Dir(name); len(folder) > len("/"); folder = path.Dir(folder) {
		info, err := rootfs.Stat(node, folder)
		switch {
		case err != nil || info.Mode()&othersEnter != 0:
		case info.Mode()&groupEnters != 0:
			readers &^= othersRead
		default:
			return 0
		}
	}
	return readers
}

// protectSecrets makes each new file that gets a secret private, and returns a warning
// for each other one that gets a secret and that every user can read.
func protectSecrets(plan *review.Plan) (warnings []Finding) {
	for _, c := range plan.Changes {
		switch {
		case !secret.Added(c.Path, c.Old, c.New):
		case c.MayNarrow:
			c.Mode &= privateMode
		case audience(plan.After([]*review.Change{c}), c.Path)&othersRead != 0:
			f := Problem(codeSecretExposed, inFile(c.Path), "%s can be read by every user, and gets a secret", c.Path).
				Do("Take the permission away from the file or its folder, as with chmod o-r.")
			warnings = append(warnings, f.Warning())
		}
	}
	return warnings
}

// Copy is a value that a proposal takes from one file to another. Any text may be a
// secret under a key that we do not know, so it must not reach more readers.
type Copy struct {
	// Key names the value, and From is where it stands.
	Key  string
	From tree.Position
	To   string
}

func (l *Launch) widens(c Copy) bool {
	return l.Node != nil && c.From.File != "" && audience(l.Node, c.To)&^audience(l.Node, c.From.File) != 0
}

// checkCopies refuses to copy into an existing file that more users can read.
func (l *Launch) checkCopies(copies []Copy) error {
	for _, c := range copies {
		if l.widens(c) && !l.Lacks(c.To) {
			return Refuse("the edit would disclose a setting",
				Problem(l.Codes.Disclosure, c.From, "%s would be copied to %s, which more users can read", c.Key, c.To).
					Do("Give both files the same mode."))
		}
	}
	return nil
}

// modeFor returns the mode that keeps a new file as private as what is copied into it, or 0.
func (l *Launch) modeFor(name string, copies []Copy) fs.FileMode {
	if slices.ContainsFunc(copies, func(c Copy) bool { return c.To == name && l.widens(c) }) {
		return privateMode
	}
	return 0
}

// ModeLike returns the mode for a new file that takes its text from another, or 0 for the usual one.
func (l *Launch) ModeLike(source, name string) fs.FileMode {
	return l.modeFor(name, []Copy{{From: inFile(source), To: name}})
}
