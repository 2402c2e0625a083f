package nvidia

import (
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// The readers in this file take what is missing or unreadable as empty.

// line is text and where it stands.
type line struct {
	text string
	at   runtimeconfig.Position
}

func readText(node fs.FS, name string) string {
	content, _ := rootfs.ReadFile(node, name)
	return strings.TrimSpace(string(content))
}

// readLines returns a file's lines, trimmed, without blank ones and comments.
func readLines(node fs.FS, name string) []line {
	content, _ := rootfs.ReadFile(node, name)
	var lines []line
	for i, text := range strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n") {
		text = strings.TrimSpace(text)
		if text != "" && text[0] != '#' {
			lines = append(lines, line{text, runtimeconfig.Position{File: name, Line: i + 1}})
		}
	}
	return lines
}

// readFields returns the values of a file whose lines are key, separator, value.
func readFields(node fs.FS, name, separator string) map[string]line {
	fields := map[string]line{}
	for _, l := range readLines(node, name) {
		if key, value, ok := strings.Cut(l.text, separator); ok {
			fields[key] = line{strings.Trim(value, " \t\""), l.at}
		}
	}
	return fields
}

// linkedName returns the last element of a link's target.
func linkedName(node fs.FS, name string) string {
	target, err := rootfs.ReadLink(node, name)
	if err != nil {
		return ""
	}
	return path.Base(target)
}

func glob(node fs.FS, pattern string) []string {
	matches, _ := rootfs.Glob(node, pattern)
	return matches
}

// locate returns the files that match a pattern in any of the folders: no directories, and no dangling links.
func locate(node fs.FS, folders []string, pattern string) []string {
	var found []string
	for _, folder := range folders {
		for _, name := range glob(node, path.Join(folder, pattern)) {
			if info, err := rootfs.Stat(node, name); err == nil && !info.IsDir() {
				found = append(found, name)
			}
		}
	}
	return found
}

// resolve returns name free of links, or as it is if they loop.
func resolve(node fs.FS, name string) string {
	if resolved, err := rootfs.Resolve(node, name); err == nil {
		return resolved
	}
	return name
}

// chroot returns the node as a process rooted at dir sees it, so that the
// absolute links of a driver container lead to its own files.
func chroot(node fs.FS, dir string) fs.FS {
	validName := rootfs.Name(strings.ToValidUTF8(resolve(node, dir), "?"))
	sub, _ := fs.Sub(node, validName) // it fails only on an invalid name
	return sub
}

func hasProgram(node fs.FS, program, searchPath string) bool {
	_, found := rootfs.LookPath(node, program, searchPath)
	return found
}
