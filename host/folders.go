package host

import (
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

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
	if folder == d.state || folder == ledger.FolderIn(d.state) {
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

// madeMark is an extended attribute for a parent of the state folder, such as
// /var/lib, that the node did not have. removeEmptyState removes only those.
const madeMark = "user.runtimeconfig.made"

// finishFolder gives a new folder its mark, its owner and its mode.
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

// removeEmptyState removes the state folder once it holds nothing, and the parents
// that were made for it.
func (d disk) removeEmptyState() {
	if d.state == "" {
		return
	}
	d.removeLeftovers(d.journalPath())
	d.removeIfEmpty(ledger.FolderIn(d.state))
	// A link to it is someone's choice of where the state goes.
	if info, err := rootfs.Lstat(d.root, d.root.state); err == nil && !info.IsDir() {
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
