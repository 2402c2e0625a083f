package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Root is a node's filesystem, as the node's own processes see it: absolute
// symbolic links resolve inside it, and nothing leads out of it. Its errors name
// the node's paths. It is an [fs.FS], and safe for concurrent use.
type Root struct {
	path string
	dir  *os.Root
	// beforeStep lets tests fail or watch each change to the filesystem.
	beforeStep func(op, name string) error
}

var (
	errNotLinux    = fmt.Errorf("%w: this needs Linux", errors.ErrUnsupported)
	errInvalidName = fmt.Errorf(`%w: a name in an fs.FS is clean and has no leading slash, like "etc/docker"`, fs.ErrInvalid)
)

// Open opens the node whose root folder is dir: "/" on the node itself, or where
// a container has it mounted, such as "/host".
func Open(dir string) (*Root, error) {
	if dir == "" {
		return nil, fmt.Errorf("the node's root folder is not named: %w", fs.ErrInvalid)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	// The dot makes anything but a folder fail at once. A FIFO would block.
	opened, err := os.OpenRoot(absolute + string(filepath.Separator) + ".")
	if err != nil {
		return nil, naming("open", dir, err)
	}
	return &Root{path: absolute, dir: opened}, nil
}

// Close releases the root.
func (r *Root) Close() error { return r.dir.Close() }

// Open opens a regular file or a folder for reading. It refuses a FIFO, a socket
// or a device, where reading could block or have effects.
func (r *Root) Open(name string) (fs.File, error) {
	file, err := within(r, "open", name, r.openPlain)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat describes the file that name leads to.
func (r *Root) Stat(name string) (fs.FileInfo, error) { return within(r, "stat", name, r.dir.Stat) }

// Lstat describes name without following a final link.
func (r *Root) Lstat(name string) (fs.FileInfo, error) {
	return beside(r, "lstat", name, r.dir.Lstat, rootfs.Lstat)
}

// ReadLink returns the target of the link at name.
func (r *Root) ReadLink(name string) (string, error) {
	return beside(r, "readlink", name, r.dir.Readlink, rootfs.ReadLink)
}

// ReadDir lists a folder, sorted by name.
func (r *Root) ReadDir(name string) ([]fs.DirEntry, error) {
	return beside(r, "open", name, r.readDir, rootfs.ReadDir)
}

func (r *Root) readDir(name string) ([]fs.DirEntry, error) {
	if info, err := r.dir.Stat(name); err == nil && !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	return fs.ReadDir(r.dir.FS(), name)
}

func (r *Root) openPlain(name string) (*os.File, error) {
	switch info, err := r.dir.Stat(name); {
	case err != nil:
		return nil, err
	case !info.IsDir() && !info.Mode().IsRegular():
		return nil, rootfs.ErrNotRegular
	}
	// It may have become a FIFO since.
	return r.dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// within calls do on the file that name leads to.
func within[T any](r *Root, op, name string, do func(string) (T, error)) (T, error) {
	return beside(r, op, name, do, func(fsys fs.FS, name string) (result T, err error) {
		resolved, err := rootfs.Resolve(fsys, name)
		if err != nil {
			return result, err
		}
		return do(rootfs.Name(resolved))
	})
}

// beside tries direct, a method of os.Root, and then resolving. os.Root agrees
// with the node about every link that it follows, but refuses absolute ones.
func beside[T any](r *Root, op, name string, direct func(string) (T, error), resolving func(fs.FS, string) (T, error)) (result T, err error) {
	if !fs.ValidPath(name) {
		return result, &fs.PathError{Op: op, Path: name, Err: errInvalidName}
	}
	if result, err = direct(name); err != nil && !rootfs.IsMissing(err) {
		result, err = resolving(r.dir.FS(), name)
	}
	return result, naming(op, nodePath(name), err)
}

// nodePath is the reverse of rootfs.Name.
func nodePath(name string) string {
	if name == "." {
		return "/"
	}
	return "/" + name
}

// naming replaces the paths in err, which may include the root's, with name.
func naming(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	} else if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errors.AsType[*os.LinkError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
