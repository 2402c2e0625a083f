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
	// state is where the state folder leads, or "" if the caller has to do without one.
	state string
}

func openDisk(root *Root) (disk, error) {
	if _, err := rootfs.ReadDir(root, root.state); root.canDoWithoutState(err) {
		return disk{root: root}, nil
	}
	state, err := rootfs.Resolve(root, root.state)
	return disk{root, state}, err
}

// canDoWithoutState reports whether err says that the state folder is out of the caller's
// reach, and the caller did not choose that folder.
func (r *Root) canDoWithoutState(err error) bool {
	isOutOfReach := rootfs.IsUnseen(err) || errors.Is(err, syscall.EROFS) || errors.Is(err, os.ErrPermission)
	return isOutOfReach && r.state == rootfs.DefaultStateFolder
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
		return d.updateInPlace(c, len(current))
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
// file, whose folder may be read-only or unseen.
func mayBeMountPoint(err error) bool {
	return errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) || rootfs.IsUnseen(err)
}

// updateInPlace changes a file that cannot be replaced. Its mode narrows before the
// write and widens after it, so that a secret is never in a file that others can read.
func (d disk) updateInPlace(c *change, oldSize int) error {
	return d.withFile(c.Path, c.Path, os.O_WRONLY, func(file *os.File) error {
		narrowest := c.OldMode & c.NewMode
		if err := d.changeMode(file, c.Path, c.OldMode, narrowest); err != nil {
			return err
		}
		if err := d.overwrite(file, c.Path, c.New, oldSize); err != nil {
			return err
		}
		return d.changeMode(file, c.Path, narrowest, c.NewMode)
	})
}

// changeMode leaves alone a mode that someone has set since the plan was made.
func (d disk) changeMode(file *os.File, name string, from, to uint32) error {
	if from == to {
		return nil
	}
	return d.step("set the mode of", name, func() error {
		attrs, err := getAttributes(file)
		if err != nil || attrs.Mode != from {
			return err
		}
		attrs.Mode = to
		return setAttributes(file, attrs)
	})
}

// overwrite covers all the old text in one write and only then shortens the
// file, so that a reader never finds it empty or with a stale tail.
func (d disk) overwrite(file *os.File, name string, data content, oldSize int) error {
	err := d.step("write", name, func() error {
		if err := reserve(file, len(data)); err != nil {
			return err
		}
		_, err := file.Write(padded(data, oldSize))
		return err
	})
	if err != nil {
		return err
	}
	return d.step("truncate", name, func() error { return file.Truncate(int64(len(data))) })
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
	if rootfs.IsUnseen(err) {
		return nil // A file that is mounted alone is written in place.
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
