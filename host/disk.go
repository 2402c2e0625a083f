package host

import (
	"errors"
	"os"
	"path"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// disk makes durable changes to a root. Its paths are the node's, free of links.
type disk struct {
	root *Root
	// state is where stateFolder leads.
	state string
}

func openDisk(root *Root) (disk, error) {
	state, err := rootfs.Resolve(root, stateFolder)
	return disk{root, state}, err
}

// step runs one operation that changes the filesystem, and names op and name in
// its error. Tests can fail each step in turn.
func (d disk) step(op, name string, do func() error) error {
	if d.root.beforeStep != nil {
		if err := d.root.beforeStep(op, name); err != nil {
			return naming(op, name, err)
		}
	}
	return naming(op, name, do())
}

// read returns a file's content, or nil if it is missing. It fails with ErrStale if
// name is no longer a plain file, free of links.
func (d disk) read(name string) (content, error) {
	if d.crossesLink(name) {
		return nil, stale(name)
	}
	data, err := rootfs.ReadResolved(d.root, rootfs.Name(name))
	if rootfs.IsMissing(err) {
		return nil, nil
	}
	if errors.Is(err, rootfs.ErrNotRegular) || errors.Is(err, rootfs.ErrTooLarge) || errors.Is(err, syscall.EISDIR) {
		return nil, stale(name)
	}
	return existing(data), naming("read", name, err)
}

// crossesLink reports whether name, or a folder above it, is a symbolic link.
func (d disk) crossesLink(name string) bool {
	resolved, err := rootfs.Resolve(d.root, name)
	if err != nil {
		return errors.Is(err, rootfs.ErrLinkLoop)
	}
	return resolved != name
}

func (d disk) attributes(name string) (attributes, error) {
	file, err := openPlain(d.root.dir, rootfs.Name(name))
	if err != nil {
		return attributes{}, naming("open", name, err)
	}
	defer func() { _ = file.Close() }()
	attrs, err := getAttributes(file)
	return attrs, naming("read the attributes of", name, err)
}

// write makes the change unless it is made already. It fails with ErrStale if
// someone else has written the file.
func (d disk) write(c *change) error {
	current, err := d.read(c.Path)
	if err != nil {
		return err
	}
	switch {
	case !c.accountsFor(current):
		return stale(c.Path)
	case c.New == nil:
		return d.removeWithFolders(c, current)
	case current.equal(c.New):
		// The run that wrote it may have died before it synced.
		return d.sync(path.Dir(c.Path))
	case c.InPlace:
		return d.overwrite(c.Path, c.New, len(current))
	default:
		return d.createOrUpdate(c, current)
	}
}

func (d disk) removeWithFolders(c *change, current content) (err error) {
	if current != nil {
		err = d.remove(c.Path)
	}
	for _, folder := range c.Folders {
		d.removeIfEmpty(folder)
	}
	return err
}

func (d disk) createOrUpdate(c *change, current content) (err error) {
	attrs := c.Attributes
	if current == nil {
		err = d.makeFolder(path.Dir(c.Path))
	} else {
		attrs, err = d.attributes(c.Path)
		// A mode that someone has set since the plan was made stays.
		if attrs.Mode == c.OldMode {
			attrs.Mode = c.NewMode
		}
	}
	if err != nil {
		return err
	}
	// Staging takes a sync, which is time enough for a writer that ignores the lock.
	checkUnchanged := func() error {
		latest, err := d.read(c.Path)
		if err == nil && !latest.equal(current) {
			return stale(c.Path)
		}
		return err
	}
	return d.replace(c.Path, c.New, attrs, checkUnchanged)
}

// mayBeMountPoint reports whether replace failed as it does on a bind-mounted
// file, whose folder may be read-only.
func mayBeMountPoint(err error) bool {
	return errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
}

// overwrite covers all the old text in one write and only then shortens the
// file, so that a reader never finds it empty or with a stale tail.
func (d disk) overwrite(name string, data content, oldSize int) error {
	return d.withFile(name, name, os.O_WRONLY, func(file *os.File) error {
		if err := d.step("write", name, func() error {
			if err := reserve(file, len(data)); err != nil {
				return err
			}
			_, err := file.Write(padded(data, oldSize))
			return err
		}); err != nil {
			return err
		}
		return d.step("truncate", name, func() error { return file.Truncate(int64(len(data))) })
	})
}

// withFile opens a file, lets use change it, and syncs it. Errors name shown,
// which for a staged file is the file that it will become.
func (d disk) withFile(name, shown string, flag int, use func(*os.File) error) error {
	var file *os.File
	if err := d.step("open", shown, func() (err error) {
		file, err = d.root.dir.OpenFile(rootfs.Name(name), flag|syscall.O_NONBLOCK, 0o600)
		return err
	}); err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := use(file); err != nil {
		return err
	}
	return d.step("sync", shown, file.Sync)
}

func (d disk) sync(folder string) error {
	err := d.withFile(folder, folder, os.O_RDONLY, func(*os.File) error { return nil })
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil // Some filesystems cannot sync a folder.
	}
	return err
}

func (d disk) unlink(name string) error {
	return d.step("remove", name, func() error { return d.root.dir.Remove(rootfs.Name(name)) })
}

func (d disk) remove(name string) error {
	if err := d.unlink(name); err != nil {
		return err
	}
	return d.sync(path.Dir(name))
}
