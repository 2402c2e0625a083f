//go:build unix

package nvidia

import (
	"io/fs"
	"syscall"
)

// groupOf returns a file's group, or 0 if its file system does not tell.
func groupOf(info fs.FileInfo) uint32 {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Gid
	}
	return 0
}
