package host

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// mount is a folder or a file of the node that the caller can see.
type mount struct {
	// name is the node's, as in an fs.FS, and place is the caller's absolute path.
	name, place string
	// dir is the mounted folder, and top is then ".". For a file, they are its folder and its name there.
	dir *os.Root
	top string
}

func openMount(name, place string) (mount, error) {
	place, err := filepath.Abs(place)
	if err != nil {
		return mount{}, err
	}
	m := mount{name: name, place: place, top: "."}
	if info, err := os.Stat(place); err == nil && !info.IsDir() && name != "." {
		if m.place, err = filepath.EvalSymlinks(place); err != nil {
			return m, err
		}
		place, m.top = filepath.Split(m.place)
	}
	// The dot makes anything but a folder fail at once. A FIFO would block.
	m.dir, err = os.OpenRoot(place + string(filepath.Separator) + ".")
	return m, err
}

// mounts is a node put together from its mounts, the innermost first. It has the methods of
// os.Root. Unless it is whole, they take only names whose folders are free of links.
//
// With the one mount /etc/containerd,
//
//	etc/containerd/a.toml   is a.toml in that mount
//	etc                     is a folder that cannot be listed
//	etc/docker              fails with rootfs.ErrUnseen
type mounts []mount

// varRun is a link to /run on every node, so it is one even where /var is not mounted.
const varRun = "var/run"

func (all mounts) with(m mount) mounts {
	all = append(all, m)
	slices.SortStableFunc(all, func(a, b mount) int { return len(b.name) - len(a.name) })
	return all
}

// isWhole reports whether the node is one folder, in which os.Root can follow links.
func (all mounts) isWhole() bool { return len(all) == 1 && all[0].name == "." }

func (all mounts) isMountPoint(name string) bool {
	return slices.ContainsFunc(all, func(m mount) bool { return m.name == name })
}

// leadsToMount reports whether name is a folder above a mount.
func (all mounts) leadsToMount(name string) bool {
	return name == "." || slices.ContainsFunc(all, func(m mount) bool { return strings.HasPrefix(m.name, name+"/") })
}

// find returns the folder that holds a file, and its name there.
func (all mounts) find(name string) (*os.Root, string, error) {
	for _, m := range all {
		if m.name == "." {
			return m.dir, name, nil
		}
		if isUnder(name, m.name) {
			return m.dir, path.Join(m.top, name[len(m.name):]), nil
		}
	}
	return nil, "", &fs.PathError{Op: "open", Path: nodePath(name), Err: rootfs.ErrUnseen}
}

// placeOf returns the caller's own path for a file, or "" if it is not mounted.
func (all mounts) placeOf(name string) string {
	dir, inner, err := all.find(name)
	if err != nil {
		return ""
	}
	return filepath.Join(dir.Name(), inner)
}

// inMount calls a method of os.Root on the mount that holds name.
func inMount[T any](all mounts, name string, do func(*os.Root, string) (T, error)) (result T, err error) {
	dir, inner, err := all.find(name)
	if err != nil {
		return result, err
	}
	return do(dir, inner)
}

func (all mounts) Stat(name string) (fs.FileInfo, error) { return all.describe(name, (*os.Root).Stat) }

func (all mounts) Lstat(name string) (fs.FileInfo, error) {
	return all.describe(name, (*os.Root).Lstat)
}

func (all mounts) describe(name string, stat func(*os.Root, string) (fs.FileInfo, error)) (fs.FileInfo, error) {
	info, err := inMount(all, name, stat)
	isUnseen := rootfs.IsUnseen(err)
	switch {
	case isUnseen && name == varRun:
		return implied{path.Base(name), fs.ModeSymlink | 0o777}, nil
	case isUnseen && name == path.Dir(varRun), (isUnseen || rootfs.IsMissing(err)) && all.leadsToMount(name):
		return implied{path.Base(name), fs.ModeDir | 0o755}, nil
	}
	return info, err
}

func (all mounts) ReadLink(name string) (string, error) {
	target, err := inMount(all, name, (*os.Root).Readlink)
	if rootfs.IsUnseen(err) && name == varRun {
		return "/run", nil
	}
	return target, err
}

// ReadDir looks before it opens, since opening a FIFO would block.
func (all mounts) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := all.Stat(name); err == nil && !info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	entries, err := inMount(all, name, func(dir *os.Root, inner string) ([]fs.DirEntry, error) {
		return fs.ReadDir(dir.FS(), inner)
	})
	if rootfs.IsMissing(err) && all.leadsToMount(name) {
		err = nil
	}
	if err != nil || all.isWhole() {
		return entries, err
	}
	return all.withMountPoints(name, entries), nil
}

// withMountPoints adds the entries that only a mount below the folder gives it.
func (all mounts) withMountPoints(folder string, entries []fs.DirEntry) []fs.DirEntry {
	for _, m := range all {
		for name := m.name; name != "."; name = path.Dir(name) {
			base := path.Base(name)
			if path.Dir(name) != folder || slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == base }) {
				continue
			}
			if info, err := all.Lstat(name); err == nil {
				entries = append(entries, fs.FileInfoToDirEntry(implied{base, info.Mode()}))
			}
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

func (all mounts) Open(name string) (fs.File, error) {
	file, err := openPlain(all, name)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (all mounts) OpenFile(name string, flag int, mode fs.FileMode) (*os.File, error) {
	return inMount(all, name, func(dir *os.Root, inner string) (*os.File, error) {
		return dir.OpenFile(inner, flag, mode)
	})
}

// change calls a method of os.Root that makes or removes an entry. As in the kernel, a mount point stays.
func (all mounts) change(name string, do func(*os.Root, string) error) error {
	dir, inner, err := all.find(name)
	switch {
	case err != nil:
		return err
	case all.isMountPoint(name):
		return syscall.EBUSY
	}
	return do(dir, inner)
}

func (all mounts) Mkdir(name string, mode fs.FileMode) error {
	return all.change(name, func(dir *os.Root, inner string) error { return dir.Mkdir(inner, mode) })
}

func (all mounts) Remove(name string) error    { return all.change(name, (*os.Root).Remove) }
func (all mounts) RemoveAll(name string) error { return all.change(name, (*os.Root).RemoveAll) }

func (all mounts) Rename(from, to string) error {
	return all.change(from, func(source *os.Root, from string) error {
		return all.change(to, func(target *os.Root, to string) error {
			if source != target {
				return syscall.EXDEV
			}
			return source.Rename(from, to)
		})
	})
}

func (all mounts) Close() (err error) {
	for _, m := range all {
		err = errors.Join(err, m.dir.Close())
	}
	return err
}

// implied describes a folder or a link that is known to be there without being seen.
type implied struct {
	name string
	mode fs.FileMode
}

func (i implied) Name() string       { return i.name }
func (i implied) Size() int64        { return 0 }
func (i implied) Mode() fs.FileMode  { return i.mode }
func (i implied) ModTime() time.Time { return time.Time{} }
func (i implied) IsDir() bool        { return i.mode.IsDir() }
func (i implied) Sys() any           { return nil }
