package rootfs

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// ErrUnseen is the cause for a path outside the parts of a node that are mounted. Such
// a path may or may not exist, so [IsMissing] is false for it.
var ErrUnseen = errors.New("outside the node's mounts")

// IsUnseen reports whether err is for a path that is not mounted.
func IsUnseen(err error) bool { return errors.Is(err, ErrUnseen) }

// Hides reports whether name leads out of the node's mounts.
func Hides(fsys fs.FS, name string) bool {
	_, err := Stat(fsys, name)
	return IsUnseen(err)
}

// LacksProgram reports whether [LookPath] would fail even with the whole node mounted.
func LacksProgram(fsys fs.FS, name, folders string) bool {
	if _, found := LookPath(fsys, name, folders); found {
		return false
	}
	if strings.Contains(name, "/") {
		return !Hides(fsys, name)
	}
	for folder := range strings.SplitSeq(folders, ":") {
		if Hides(fsys, path.Join("/", folder, name)) {
			return false
		}
	}
	return true
}

// HidesMatches reports whether [Glob] could find more with the whole node mounted.
func HidesMatches(fsys fs.FS, pattern string) bool {
	folder, last := path.Split("/" + Name(pattern))
	if folder != "/" && HidesMatches(fsys, folder) {
		return true
	}
	folders := []string{"/"}
	if folder != "/" {
		folders, _ = Glob(fsys, folder)
	}
	for _, folder := range folders {
		_, err := Lstat(fsys, path.Join(folder, last))
		if hasWildcard(last) {
			_, err = ReadDir(fsys, folder)
		}
		if IsUnseen(err) {
			return true
		}
	}
	return false
}
