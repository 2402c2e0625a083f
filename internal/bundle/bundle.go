// Package bundle saves what was read of a node as one text, and serves that text as a node again.
//
// The text is a txtar archive. A name ends in a slash for a folder, "a -> b" is a link, and a file that
// starts with "#!" is executable. What else there is to know stands in the comment, as JSON after "#:":
//
//	#: {"bundle":1,"mounts":["/"],"state":"/var/lib/runtimeconfig"}
//	#: {"name":"etc/docker/daemon.json","mode":384,"unterminated":true}
//	-- etc/docker/daemon.json --
//	{"debug": true}
//	-- var/run -> /run --
//
// So an archive that a person has written is a bundle too. What was never looked at is absent.
package bundle

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Header is what a bundle says of the node as a whole.
type Header struct {
	// Mounts are the paths that the caller could see. None means all.
	Mounts []string `json:"mounts,omitempty"`
	State  string   `json:"state,omitempty"`
	// Daemon and Release are what the caller said of the node.
	Daemon  string `json:"daemon,omitempty"`
	Release string `json:"release,omitempty"`
}

// Bundle is a node in memory. As an fs.FS it takes only names that are free of links.
type Bundle struct {
	Header
	entries map[string]*entry
}

// entry is a file of any type. Its exported fields are what its name and text in the archive do not show.
type entry struct {
	Name string `json:"name"`
	// Mode is an [fs.FileMode], and Size that of a file whose content is left out.
	Mode *fs.FileMode `json:"mode,omitempty"`
	Size int64        `json:"size,omitempty"`
	// IsUnterminated is set for text without a last newline, and IsQuoted for one whose lines are Go strings.
	IsUnterminated bool `json:"unterminated,omitempty"`
	IsQuoted       bool `json:"quoted,omitempty"`
	// IsDenied is set if the caller could not read it, and IsHidden if not even describe it.
	IsDenied bool `json:"denied,omitempty"`
	IsHidden bool `json:"hidden,omitempty"`

	// mode has the type too. content is a link's target.
	mode     fs.FileMode
	content  []byte
	children []*entry
}

func newBundle(header Header) *Bundle {
	return &Bundle{header, map[string]*entry{".": {Name: ".", mode: fs.ModeDir | 0o755}}}
}

// add puts an entry in its folder, which it makes if need be.
func (b *Bundle) add(e *entry) {
	if old := b.entries[e.Name]; old != nil {
		e.children = old.children
		*old = *e
		return
	}
	folder := path.Dir(e.Name)
	if b.entries[folder] == nil {
		b.add(&entry{Name: folder, mode: fs.ModeDir | 0o755})
	}
	b.entries[e.Name] = e
	b.entries[folder].children = append(b.entries[folder].children, e)
}

func (b *Bundle) isMounted(name string) bool {
	holds := func(mount string) bool { return mount == "/" || strings.HasPrefix("/"+name+"/", mount+"/") }
	return len(b.Mounts) == 0 || slices.ContainsFunc(b.Mounts, holds)
}

func (b *Bundle) find(op, name string) (*entry, error) {
	e, cause := b.entries[name], error(nil)
	switch {
	case e == nil && !b.isMounted(name):
		cause = rootfs.ErrUnseen
	case e == nil:
		cause = syscall.ENOENT
	case e.IsHidden:
		cause = syscall.EACCES
	default:
		return e, nil
	}
	return nil, &fs.PathError{Op: op, Path: name, Err: cause}
}

// open is find for an entry whose content is wanted.
func (b *Bundle) open(name string) (*entry, error) {
	e, err := b.find("open", name)
	switch {
	case err != nil:
		return nil, err
	case !b.isMounted(name):
		err = rootfs.ErrUnseen
	case e.IsDenied:
		err = syscall.EACCES
	default:
		return e, nil
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: err}
}

// Lstat implements [fs.ReadLinkFS].
func (b *Bundle) Lstat(name string) (fs.FileInfo, error) {
	e, err := b.find("lstat", name)
	if err != nil {
		return nil, err
	}
	return info{e}, nil
}

// Stat implements [fs.StatFS].
func (b *Bundle) Stat(name string) (fs.FileInfo, error) { return b.Lstat(name) }

// ReadLink implements [fs.ReadLinkFS].
func (b *Bundle) ReadLink(name string) (string, error) {
	e, err := b.find("readlink", name)
	switch {
	case err != nil:
		return "", err
	case e.IsDenied:
		err = syscall.EACCES
	case e.mode&fs.ModeSymlink == 0:
		err = syscall.EINVAL
	default:
		return string(e.content), nil
	}
	return "", &fs.PathError{Op: "readlink", Path: name, Err: err}
}

// ReadDir implements [fs.ReadDirFS].
func (b *Bundle) ReadDir(name string) (list []fs.DirEntry, err error) {
	e, err := b.open(name)
	if err != nil {
		return nil, err
	}
	if !e.mode.IsDir() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: syscall.ENOTDIR}
	}
	for _, child := range e.children {
		list = append(list, fs.FileInfoToDirEntry(info{child}))
	}
	slices.SortFunc(list, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return list, nil
}

// Open implements [fs.FS].
func (b *Bundle) Open(name string) (fs.File, error) {
	e, err := b.open(name)
	switch {
	case err != nil:
		return nil, err
	case e.mode.IsRegular():
		return file{bytes.NewReader(e.content), e}, nil
	case e.mode.IsDir():
		list, err := b.ReadDir(name)
		return &folder{e, list}, err
	}
	return nil, &fs.PathError{Op: "open", Path: name, Err: rootfs.ErrNotRegular}
}
