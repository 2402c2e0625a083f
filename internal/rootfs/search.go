package rootfs

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// DefaultPath is the PATH that systemd gives a service.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// IsExecutable reports whether name leads to a regular file that someone may run.
func IsExecutable(fsys fs.FS, name string) bool {
	info, err := Stat(fsys, name)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// LookPath finds a program in a colon-separated list of folders, as a shell
// does: a name with a slash is not searched for.
func LookPath(fsys fs.FS, name, folders string) (string, bool) {
	if strings.Contains(name, "/") {
		return name, IsExecutable(fsys, name)
	}
	for folder := range strings.SplitSeq(folders, ":") {
		if candidate := path.Join("/", folder, name); IsExecutable(fsys, candidate) {
			return candidate, true
		}
	}
	return "", false
}

// Glob is filepath.Glob on the node: matches come in lexical order, and
// unreadable folders hold none.
func Glob(fsys fs.FS, pattern string) ([]string, error) {
	if _, err := path.Match(pattern, ""); err != nil {
		return nil, fmt.Errorf("%s: %w", pattern, err)
	}
	matches := []string{"/"}
	for segment := range strings.SplitSeq(Name(pattern), "/") {
		var deeper []string
		for _, folder := range matches {
			deeper = append(deeper, matchIn(fsys, folder, segment)...)
		}
		matches = deeper
	}
	return matches, nil
}

// matchIn returns the entries of folder that match one segment of a pattern.
func matchIn(fsys fs.FS, folder, pattern string) []string {
	if !strings.ContainsAny(pattern, `*?[\`) {
		name := path.Join(folder, pattern)
		if _, err := Lstat(fsys, name); err != nil {
			return nil
		}
		return []string{name}
	}
	var matches []string
	entries, _ := ReadDir(fsys, folder)
	for _, entry := range entries {
		if ok, _ := path.Match(pattern, entry.Name()); ok {
			matches = append(matches, path.Join(folder, entry.Name()))
		}
	}
	return matches
}

// ModeOf returns a file's mode, or the usual one of a configuration file if there is no such file.
func ModeOf(fsys fs.FS, name string) fs.FileMode {
	if info, err := Stat(fsys, name); err == nil {
		return info.Mode()
	}
	return 0o644
}
