package rootfs

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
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
	if !IsPartial(fsys) {
		return true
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
	if !IsPartial(fsys) {
		return false
	}
	folders := []string{"/"}
	for segment := range strings.SplitSeq(Name(pattern), "/") {
		var deeper []string
		for _, folder := range folders {
			// Taken as a name, a wildcard is unseen just where its folder cannot be listed.
			if _, err := Lstat(fsys, path.Join(folder, segment)); IsUnseen(err) {
				return true
			}
			deeper = append(deeper, matchIn(fsys, folder, segment)...)
		}
		folders = deeper
	}
	return false
}

// IsPartial reports whether the node's root is not mounted, so that some paths are unseen.
func IsPartial(fsys fs.FS) bool {
	_, err := Lstat(fsys, "/*")
	return IsUnseen(err)
}

// IsBeyondCaller reports whether err says nothing of what a daemon would find, since the path is not
// mounted, the caller may not read it, or the file is over one of our limits.
func IsBeyondCaller(err error) bool {
	return IsUnseen(err) || errors.Is(err, fs.ErrPermission) || errors.Is(err, ErrTooLarge) || tree.IsOverLimit(err)
}
