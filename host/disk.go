package host

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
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

// step is one operation that changes the filesystem.
func (d disk) step(op, name string, do func() error) error {
	if d.root.beforeStep != nil {
		if err := d.root.beforeStep(op, name); err != nil {
			return naming(op, name, err)
		}
	}
	return naming(op, name, do())
}

// read fails with ErrStale if name is no longer a plain file, free of links.
func (d disk) read(name string) (content, error) {
	if resolved, err := rootfs.Resolve(d.root, name); errors.Is(err, rootfs.ErrLinkLoop) || err == nil && resolved != name {
		return nil, stale(name)
	}
	switch data, err := rootfs.ReadResolved(d.root, rootfs.Name(name)); {
	case rootfs.IsMissing(err):
		return nil, nil
	case errors.Is(err, rootfs.ErrNotRegular) || errors.Is(err, rootfs.ErrTooLarge) || errors.Is(err, syscall.EISDIR):
		return nil, stale(name)
	default:
		return existing(data), naming("read", name, err)
	}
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
	switch {
	case err != nil:
		return err
	case !c.owns(current):
		return stale(c.Path)
	case c.New == nil:
		if current != nil {
			err = d.remove(c.Path)
		}
		for _, folder := range c.Folders {
			d.removeIfEmpty(folder)
		}
		return err
	case current.equal(c.New):
		// The run that wrote it may have died before it synced.
		return d.sync(path.Dir(c.Path))
	case c.InPlace:
		return d.overwrite(c.Path, c.New, len(current))
	}
	attrs := c.Attributes
	if current == nil {
		err = d.makeFolder(path.Dir(c.Path))
	} else if attrs, err = d.attributes(c.Path); attrs.Mode == c.OldMode {
		attrs.Mode = c.NewMode
	}
	if err != nil {
		return err
	}
	// Staging takes a sync, which is time enough for a writer that ignores the lock.
	return d.replace(c.Path, c.New, attrs, func() error {
		latest, err := d.read(c.Path)
		if err == nil && !latest.equal(current) {
			return stale(c.Path)
		}
		return err
	})
}

// mayBeMountPoint reports whether replace failed as it does on a bind-mounted
// file, whose folder may be read-only.
func mayBeMountPoint(err error) bool {
	return errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS)
}

// overwrite covers all the old text in one write and only then shortens the
// file, so that a reader never finds it empty or with a stale tail.
func (d disk) overwrite(name string, data content, size int) error {
	return d.withFile(name, name, os.O_WRONLY, func(file *os.File) error {
		if err := d.step("write", name, func() error {
			if err := reserve(file, len(data)); err != nil {
				return err
			}
			_, err := file.Write(padded(data, size))
			return err
		}); err != nil {
			return err
		}
		return d.step("truncate", name, func() error { return file.Truncate(int64(len(data))) })
	})
}

// withFile opens a file, lets use change it, and syncs it. Errors speak of shown.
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

// removeIfEmpty reports whether the folder is gone. One that stays does no harm.
func (d disk) removeIfEmpty(folder string) bool {
	info, err := d.root.dir.Lstat(rootfs.Name(folder))
	if err != nil || !info.IsDir() {
		return rootfs.IsMissing(err)
	}
	entries, err := d.root.ReadDir(rootfs.Name(folder))
	return err == nil && len(entries) == 0 && d.unlink(folder) == nil
}

// missingFolders returns folder and its parents as far as they do not exist, deepest first.
func (d disk) missingFolders(folder string) []string {
	var missing []string
	for ; folder != "/"; folder = path.Dir(folder) {
		if _, err := d.root.dir.Lstat(rootfs.Name(folder)); !rootfs.IsMissing(err) {
			break
		}
		missing = append(missing, folder)
	}
	return missing
}

// makeFolder makes a folder and its parents, with modes that no umask narrows.
func (d disk) makeFolder(folder string) error {
	if len(d.missingFolders(folder)) == 0 {
		return nil
	}
	if err := d.makeFolder(path.Dir(folder)); err != nil {
		return err
	}
	mode := fs.FileMode(0o755)
	if isUnder(folder, d.state) {
		mode = 0o700
	}
	if err := d.step("mkdir", folder, func() error {
		if err := d.root.dir.Mkdir(rootfs.Name(folder), mode); err != nil {
			return err
		}
		return d.finishFolder(folder, mode)
	}); err != nil {
		return err
	}
	return d.sync(path.Dir(folder))
}

// madeMark is the extended attribute by which tidy knows a parent of the state
// folder, such as /var/lib, that the node did not have.
const madeMark = "user.runtimeconfig.made"

func (d disk) finishFolder(folder string, mode fs.FileMode) error {
	file, err := openPlain(d.root.dir, rootfs.Name(folder))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if isUnder(path.Dir(d.state), folder) {
		_ = setExtended(file, madeMark, nil) // Without the mark, an empty folder stays.
	}
	if parent, err := d.attributes(path.Dir(folder)); err == nil && passesOnOwner(parent, mode) {
		if err := file.Chown(parent.UID, parent.GID); err != nil {
			return err
		}
	}
	info, err := file.Stat()
	if err != nil || info.Mode().Perm() == mode {
		return err
	}
	return file.Chmod(mode | info.Mode()&fs.ModeSetgid)
}

// tidy removes the state folder once it holds nothing.
func (d disk) tidy() {
	d.sweep(d.journalPath())
	d.removeIfEmpty(path.Join(d.state, path.Base(ledger.Folder)))
	// A link to it is someone's choice of where the state goes.
	if info, err := rootfs.Lstat(d.root, stateFolder); err == nil && !info.IsDir() {
		return
	}
	for folder := d.state; d.removeIfEmpty(folder); {
		folder = path.Dir(folder)
		attrs, err := d.attributes(folder)
		if _, ours := attrs.Extended[madeMark]; !ours && !rootfs.IsMissing(err) {
			return
		}
	}
}

// isUnder reports whether name is folder or lies below it.
func isUnder(name, folder string) bool { return strings.HasPrefix(name+"/", folder+"/") }
