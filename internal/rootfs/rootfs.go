// Package rootfs reads an fs.FS as a node's own processes see it.
//
// Every function takes the node's paths ("/etc/hosts"; a relative one starts at
// "/") and names only such paths in its errors. Symbolic links, absolute ones
// too, resolve inside the root, and ".." stops at it. With a node mounted at
// /host that has the link
//
//	/var/run -> /run
//
// ReadFile(fsys, "/var/run/cdi/gpu.json") reads /host/run/cdi/gpu.json, where the
// operating system would look in the caller's own /run.
package rootfs

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Causes that the functions wrap in an *fs.PathError.
var (
	ErrLinkLoop   = errors.New("too many levels of symbolic links")
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = fmt.Errorf("larger than the limit of %d MiB", tree.MaxSize>>20)
)

// maxLinks is Linux's limit for one lookup.
const maxLinks = 40

// Name turns a node's path into an fs.FS name: "/etc/" into "etc", and "/" into ".".
func Name(nodePath string) string {
	if !path.IsAbs(nodePath) {
		nodePath = "/" + nodePath
	}
	if name := path.Clean(nodePath)[1:]; name != "" {
		return name
	}
	return "."
}

// Resolver is a file system that resolves links inside its root by itself.
type Resolver interface {
	// Flat returns the same files, for names whose folders are free of links.
	Flat() fs.FS
}

// Flat spares a caller that resolves links a [Resolver]'s doing so again, for each folder.
func Flat(fsys fs.FS) fs.FS {
	if resolver, ok := fsys.(Resolver); ok {
		return resolver.Flat()
	}
	return fsys
}

// Resolve returns the path, free of links, of the file that name leads to. The
// file need not exist: the result is then where it would be created. A path that
// is not mounted is taken to have no links.
func Resolve(fsys fs.FS, name string) (string, error) {
	fsys = Flat(fsys)
	resolved, rest := "/", name
	for links := 0; rest != ""; {
		var segment string
		segment, rest, _ = strings.Cut(rest, "/")
		switch segment {
		case "", ".":
			continue
		case "..":
			resolved = path.Dir(resolved)
			continue
		}
		next := child(resolved, segment, name)
		info, err := fs.Lstat(fsys, next[1:])
		if err != nil && !IsMissing(err) && !IsUnseen(err) {
			return "", pathError("open", name, err)
		}
		if err != nil && !strings.Contains(rest, "..") {
			return path.Join(next, rest), nil // nothing below is a link
		}
		if err != nil || info.Mode()&fs.ModeSymlink == 0 {
			resolved = next
			continue
		}
		links++
		if links > maxLinks {
			return "", pathError("open", name, ErrLinkLoop)
		}
		target, err := fs.ReadLink(fsys, next[1:])
		if err != nil {
			return "", pathError("open", name, err)
		}
		rest = target + "/" + rest
		if path.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, nil
}

// child joins a folder and an entry. To save an allocation it slices whole, the
// path being resolved, if that begins with the result, as it does until a link is met.
func child(folder, entry, whole string) string {
	folder = strings.TrimSuffix(folder, "/")
	rest, ok := strings.CutPrefix(whole, folder)
	if ok && strings.HasPrefix(rest, "/") && strings.HasPrefix(rest[1:], entry) {
		return whole[:len(folder)+1+len(entry)]
	}
	return folder + "/" + entry
}

// IsMissing reports whether err says that there is no such file, which is also
// so when a parent is not a directory.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// pathError replaces the paths in err, which may include the root, with name.
func pathError(op, name string, err error) error {
	if err == nil {
		return nil
	}
	for inner := (*fs.PathError)(nil); errors.As(err, &inner); {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}

// follow calls do on the file that name leads to, after all its links.
func follow[T any](fsys fs.FS, op, name string, do func(fs.FS, string) (T, error)) (result T, err error) {
	resolved, err := Resolve(fsys, name)
	if err != nil {
		return result, err
	}
	result, err = do(Flat(fsys), Name(resolved))
	return result, pathError(op, name, err)
}

// inParent is follow for operations on a link itself.
func inParent[T any](fsys fs.FS, op, name string, do func(fs.FS, string) (T, error)) (T, error) {
	dir, base := path.Split(strings.TrimRight(name, "/"))
	result, err := follow(fsys, op, dir, func(fsys fs.FS, dir string) (T, error) {
		return do(fsys, Name(dir+"/"+base))
	})
	return result, pathError(op, name, err)
}

// Stat describes the file that name leads to.
func Stat(fsys fs.FS, name string) (fs.FileInfo, error) { return follow(fsys, "stat", name, fs.Lstat) }

// Lstat describes name without following a final link.
func Lstat(fsys fs.FS, name string) (fs.FileInfo, error) {
	return inParent(fsys, "lstat", name, fs.Lstat)
}

// ReadLink returns the target of the link at name.
func ReadLink(fsys fs.FS, name string) (string, error) {
	return inParent(fsys, "readlink", name, fs.ReadLink)
}

// Exists reports whether name leads to a file of any type.
func Exists(fsys fs.FS, name string) bool {
	_, err := Stat(fsys, name)
	return err == nil
}

// ReadDir lists a directory, sorted by name.
func ReadDir(fsys fs.FS, name string) ([]fs.DirEntry, error) {
	return follow(fsys, "open", name, func(fsys fs.FS, name string) ([]fs.DirEntry, error) {
		// Opening a FIFO would block.
		if info, err := fs.Lstat(fsys, name); err == nil && !info.IsDir() {
			return nil, syscall.ENOTDIR
		}
		return fs.ReadDir(fsys, name)
	})
}

// Open opens a regular file of any size, such as a program.
func Open(fsys fs.FS, name string) (fs.File, error) { return follow(fsys, "open", name, openRegular) }

// ReadFile returns the content of a regular file within the size limit. Do not modify it.
func ReadFile(fsys fs.FS, name string) ([]byte, error) {
	return follow(fsys, "read", name, ReadResolved)
}

// ReadResolved is ReadFile for an fs.FS name that holds no links.
func ReadResolved(fsys fs.FS, name string) ([]byte, error) {
	file, err := openRegular(fsys, name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if held, ok := file.(inMemory); ok {
		return held.Content()
	}
	// The stated size is a hint only: files in /proc and /sys misstate theirs.
	var size int64
	if info, err := file.Stat(); err == nil {
		size = info.Size()
	}
	limit := SizeLimit(fsys, name, size)
	if size > limit {
		return nil, ErrTooLarge
	}
	content := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, limit+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > limit {
		return nil, ErrTooLarge
	}
	return slices.Clip(content.Bytes()), nil
}

// inMemory is a file of an overlay, which hands out its content without a copy.
type inMemory interface{ Content() ([]byte, error) }

// openRegular looks before it opens, since opening a FIFO would block.
func openRegular(fsys fs.FS, name string) (fs.File, error) {
	info, err := fs.Lstat(fsys, name)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, syscall.EISDIR
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	}
	return fsys.Open(name)
}
