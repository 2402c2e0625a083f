package rootfs

import (
	"io/fs"
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// DefaultStateFolder holds the ledgers and the journal, unless the caller chooses another.
const DefaultStateFolder = "/var/lib/runtimeconfig"

// LedgerFolder is the part of a state folder that holds the ledgers.
const LedgerFolder = "owners"

// MaxLedgerSize is above the limit for other files, since a ledger holds each of its owner's
// files twice, in base64. It has room for twenty of the largest.
const MaxLedgerSize = 1 << 30

// SizeLimit returns the most that is read of a file that states a size. Its fs.FS name holds no links.
func SizeLimit(fsys fs.FS, name string, size int64) int64 {
	if size <= tree.MaxSize || size > MaxLedgerSize {
		return tree.MaxSize
	}
	ledgers, _ := Resolve(fsys, path.Join(StateFolder(fsys), LedgerFolder))
	if path.Dir("/"+name) == ledgers {
		return size
	}
	return tree.MaxSize
}

// StateFolder returns the folder in which the library keeps its state on a node. A file
// system that wraps a node passes the answer on, with a method of the same name.
func StateFolder(fsys fs.FS) string {
	if chooser, ok := fsys.(interface{ StateFolder() string }); ok {
		return chooser.StateFolder()
	}
	return DefaultStateFolder
}
