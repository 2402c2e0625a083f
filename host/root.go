package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Root is a node's filesystem, as the node's own processes see it: absolute
// symbolic links resolve inside it, and nothing leads out of it. Its errors name
// the node's paths. It is an [fs.FS], and safe for concurrent use.
//
// Make one with [Open] or [OpenWith]. Every method of a nil or zero Root fails with [fs.ErrInvalid].
type Root struct {
	// path is where the caller has the node's "/", or "" if that is not mounted.
	path  string
	dir   mounts
	state string
	// view is set for a bundle, or while one is made. dir is then empty.
	view *view
	// beforeStep lets tests fail or watch each change to the filesystem.
	beforeStep func(op, name string) error
	// beforeCommand lets tests run stand-ins for systemd's programs without a chroot.
	beforeCommand func(*exec.Cmd)
}

var (
	errNotLinux    = fmt.Errorf("%w: this needs Linux", errors.ErrUnsupported)
	errInvalidName = fmt.Errorf(`%w: a name in an fs.FS is clean and has no leading slash, like "etc/docker"`,
		fs.ErrInvalid)
)

// Close releases the root.
func (r *Root) Close() error {
	if r.isZero() {
		return errNoRoot
	}
	return r.dir.Close()
}

// Open opens a regular file or a folder for reading. It refuses a FIFO, a socket
// or a device, where reading could block or have effects.
func (r *Root) Open(name string) (fs.File, error) {
	if r != nil && r.view != nil {
		return inView(r, "open", name, fs.FS.Open)
	}
	file, err := following(r, "open", name, openPlain)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Stat describes the file that name leads to.
func (r *Root) Stat(name string) (fs.FileInfo, error) {
	if r != nil && r.view != nil {
		return inView(r, "stat", name, fs.Lstat)
	}
	return following(r, "stat", name, mounts.Stat)
}

// Lstat describes name without following a final link.
func (r *Root) Lstat(name string) (fs.FileInfo, error) {
	return access(r, "lstat", name, mounts.Lstat, rootfs.Lstat)
}

// ReadLink returns the target of the link at name.
func (r *Root) ReadLink(name string) (string, error) {
	return access(r, "readlink", name, mounts.ReadLink, rootfs.ReadLink)
}

// ReadDir lists a folder, sorted by name.
func (r *Root) ReadDir(name string) ([]fs.DirEntry, error) {
	return access(r, "open", name, mounts.ReadDir, rootfs.ReadDir)
}

// openPlain opens a regular file or a folder, and nothing else.
func openPlain(dir mounts, name string) (*os.File, error) {
	info, err := dir.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return nil, rootfs.ErrNotRegular
	}
	// It may have become a FIFO since.
	return dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// An operation reads something about the file at name, as the methods of os.Root do.
type operation[T any] func(dir mounts, name string) (T, error)

// following calls do on the file that name leads to, after all its links.
func following[T any](r *Root, op, name string, do operation[T]) (T, error) {
	return access(r, op, name, do, func(fsys fs.FS, name string) (result T, err error) {
		resolved, err := rootfs.Resolve(fsys, name)
		if err != nil {
			return result, err
		}
		return do(r.dir, rootfs.Name(resolved))
	})
}

// access tries the fast way, os.Root, and then the slow way, which resolves links
// one by one. os.Root agrees with the node about every link that it follows, but
// refuses absolute ones such as /var/run -> /run, and knows nothing of other mounts.
func access[T any](r *Root, op, name string, fast operation[T], slow func(fs.FS, string) (T, error)) (T, error) {
	var none T
	if r.isZero() {
		return none, &fs.PathError{Op: op, Path: name, Err: errNoRoot}
	}
	if !fs.ValidPath(name) {
		return none, &fs.PathError{Op: op, Path: name, Err: errInvalidName}
	}
	if r.dir.isWhole() {
		if result, err := fast(r.dir, name); err == nil || rootfs.IsMissing(err) {
			return result, naming(op, nodePath(name), err)
		}
	}
	var files fs.FS = r.dir
	if r.view != nil {
		files = r.view.files
	}
	result, err := slow(files, name)
	return result, naming(op, nodePath(name), err)
}

// nodePath is the reverse of rootfs.Name.
func nodePath(name string) string {
	if name == "." {
		return "/"
	}
	return "/" + name
}

// naming replaces the paths in err with name, so that an error speaks of
// /etc/docker and not of /host/etc/docker. It returns nil for nil.
func naming(op, name string, err error) error {
	if err == nil {
		return nil
	}
	if errno, ok := errs.As[syscall.Errno](err); ok {
		err = errno
	} else if inner, ok := errs.As[*fs.PathError](err); ok {
		err = inner.Err
	} else if inner, ok := errs.As[*os.LinkError](err); ok {
		err = inner.Err
	}
	return &fs.PathError{Op: op, Path: name, Err: err}
}
