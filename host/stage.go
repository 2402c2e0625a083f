package host

import (
	"errors"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// stagingName is fixed, so that recovery finds it. The lock keeps it ours.
const stagingName = ".runtimeconfig.tmp"

// stagingFolders lists where the new text of a file may wait, best first. A rename
// cannot cross a mount, so the first that is on the file's own mount is used.
//
// CRI-O reads all that is in or below its drop-in folder, and an import of "*"
// matches any name, so a file is staged as far from its folder as can be. But
// containerd 1.7 notices a CDI spec only when it is renamed within its folder,
// and there, as beside daemon.json, other suffixes are ignored.
func (d disk) stagingFolders(name string) []string {
	folder := path.Dir(name)
	if d.isStagedBeside(name) {
		return []string{folder}
	}
	folders := []string{folder}
	for folder = path.Dir(folder); folder != "/"; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	if d.state != "" {
		folders = append(folders, d.state)
	}
	slices.Reverse(folders)
	return folders
}

// isStagedBeside reports whether the readers of a file's folder ignore a staged file.
func (d disk) isStagedBeside(name string) bool {
	return path.Ext(name) == ".json" || path.Ext(name) == ".yaml" || path.Dir(name) == d.state
}

// replace gives name its new content in one rename, if lastCheck is nil or allows it.
func (d disk) replace(name string, data content, attrs attributes, lastCheck func() error) (err error) {
	for _, folder := range d.stagingFolders(name) {
		// The last resort is the file's own folder, where a new file can do without staging.
		isLastResort := folder == path.Dir(name) && !d.isStagedBeside(name)
		if isLastResort && d.createWhole(name, data, attrs) {
			return d.sync(folder)
		}
		err = d.replaceFrom(folder, name, data, attrs, lastCheck)
		d.removeStaged(folder)
		if !isWrongPlace(err) {
			break
		}
	}
	if err != nil {
		return err
	}
	return d.sync(path.Dir(name))
}

// isWrongPlace reports whether staging in another folder could succeed.
func isWrongPlace(err error) bool {
	errno, _ := errs.As[syscall.Errno](err)
	causes := []syscall.Errno{syscall.EXDEV, syscall.EROFS, syscall.EACCES, syscall.ENOTSUP}
	return slices.Contains(causes, errno) || rootfs.IsUnseen(err)
}

// replaceFrom stages the content in folder, and renames it to name.
func (d disk) replaceFrom(folder, name string, data content, attrs attributes, lastCheck func() error) error {
	staged := path.Join(folder, stagingName)
	d.removeStaged(folder)
	// The file's own folder may keep out readers that this one lets in, so stage in a private one.
	if folder != path.Dir(name) {
		mkdir := func() error { return d.root.dir.Mkdir(rootfs.Name(staged), 0o700) }
		if err := d.step("stage", name, mkdir); err != nil {
			return err
		}
		staged = path.Join(staged, stagingName)
	}
	err := d.withFile(staged, name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, func(file *os.File) error {
		return d.fill(file, name, data, attrs)
	})
	if err != nil {
		return err
	}
	if lastCheck != nil {
		if err := lastCheck(); err != nil {
			return err
		}
	}
	return d.step("replace", name, func() error { return d.root.dir.Rename(rootfs.Name(staged), rootfs.Name(name)) })
}

// createWhole makes a file that has no name until it is complete. It reports false
// if the name is taken, or the filesystem has no such files.
func (d disk) createWhole(name string, data content, attrs attributes) bool {
	folder, err := openPlain(d.root.dir, rootfs.Name(path.Dir(name)))
	if err != nil {
		return false
	}
	defer func() { _ = folder.Close() }()
	if rootfs.Exists(d.root, name) {
		return false
	}
	err = createUnnamed(folder, path.Base(name), func(file *os.File) error {
		return errors.Join(d.fill(file, name, data, attrs), d.step("sync", name, file.Sync))
	})
	return err == nil
}

// fill gives a new file its content and its attributes.
func (d disk) fill(file *os.File, name string, data content, attrs attributes) error {
	if err := d.step("write", name, func() error { _, err := file.Write(data); return err }); err != nil {
		return err
	}
	return d.step("set the owner and attributes of", name, func() error { return setAttributes(file, attrs) })
}

// removeLeftovers removes what a crash left staged for a file.
func (d disk) removeLeftovers(name string) {
	for _, folder := range d.stagingFolders(name) {
		d.removeStaged(folder)
	}
}

func (d disk) removeStaged(folder string) {
	staged := path.Join(folder, stagingName)
	if _, err := d.root.dir.Lstat(rootfs.Name(staged)); err == nil {
		_ = d.step("remove", staged, func() error { return d.root.dir.RemoveAll(rootfs.Name(staged)) })
	}
}
