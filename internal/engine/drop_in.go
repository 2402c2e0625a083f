package engine

import (
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// chooseDropIn limits the launch's edits to the file that the caller has named, if any.
func (l *Launch) chooseDropIn(name string) error {
	switch {
	case name == "":
	case !l.HasDropIns:
		return l.Unsupported("%s reads one file, so it has no drop-in such as %s", l.Title, name)
	default:
		l.DropIn = path.Clean(name)
	}
	return nil
}

// IsDropIn reports whether a file is the one that the caller has named.
func (l *Launch) IsDropIn(f *File) bool {
	resolved, err := rootfs.Resolve(l.Node, l.DropIn)
	return err == nil && f.Resolved == resolved
}

// MayWrite reports whether an edit may change the settings in a file.
func (l *Launch) MayWrite(f *File) bool { return l.DropIn == "" || l.IsDropIn(f) }

// NewFileHeader returns the comment that a file starts with if the library names or makes it.
func (l *Launch) NewFileHeader() string {
	if l.Owner == "" {
		return ledger.Signature + ".\n"
	}
	return ledger.Signature + " for " + l.Owner + ".\n"
}

// RefuseDropIn refuses an edit because of the file that the caller has named.
func (l *Launch) RefuseDropIn(remedy, format string, args ...any) error {
	return Refuse("the drop-in cannot take the edit",
		Problem(l.Codes.NoEffect, inFile(l.DropIn), format, args...).Do("%s", remedy))
}
