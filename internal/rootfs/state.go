package rootfs

import "io/fs"

// DefaultStateFolder holds the ledgers and the journal, unless the caller chooses another.
const DefaultStateFolder = "/var/lib/runtimeconfig"

// StateFolder returns the folder in which the library keeps its state on a node. A file
// system that wraps a node passes the answer on, with a method of the same name.
func StateFolder(fsys fs.FS) string {
	if chooser, ok := fsys.(interface{ StateFolder() string }); ok {
		return chooser.StateFolder()
	}
	return DefaultStateFolder
}
