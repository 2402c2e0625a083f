// Package overlay shows a node with files changed in memory, and remembers what
// was read from the node itself.
//
// A plan reads through a [Layer] on a [Snapshot]. Once an edit has set /etc/docker/daemon.json
// in the layer, the next edit reads the new text, and the snapshot can still tell whether
// someone has changed the real file since.
package overlay

import (
	"bytes"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Layer is a node with some files replaced or removed. It is an fs.ReadLinkFS in
// which links resolve inside the root.
type Layer struct {
	flat  flat
	state string
	// history has the path of each call to Set.
	history []string
}

// New returns a layer that changes nothing yet.
func New(base fs.FS) *Layer {
	unchanged := flat{rootfs.Flat(base), map[string]file{}, map[string]map[string]bool{}}
	return &Layer{flat: unchanged, state: rootfs.StateFolder(base)}
}

// Set replaces the file at a path that is free of links. Nil content removes it.
func (l *Layer) Set(nodePath string, content []byte, mode fs.FileMode) {
	l.history = append(l.history, nodePath)
	name := rootfs.Name(nodePath)
	l.flat.files[name] = file{path.Base(name), content, mode}
	for ; name != "."; name = path.Dir(name) {
		folder := path.Dir(name)
		if l.flat.touched[folder] == nil {
			l.flat.touched[folder] = map[string]bool{}
		}
		l.flat.touched[folder][path.Base(name)] = true
	}
}

// History returns the paths that were set, the earliest first, and each as often as it was.
func (l *Layer) History() []string { return slices.Clip(l.history) }

// StateFolder returns that of the node.
func (l *Layer) StateFolder() string { return l.state }

// Flat implements [rootfs.Resolver].
func (l *Layer) Flat() fs.FS { return l.flat }

// Open implements fs.FS.
func (l *Layer) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	resolved, err := rootfs.Resolve(l.flat, "/"+name)
	if err != nil {
		return nil, err
	}
	return l.flat.Open(rootfs.Name(resolved))
}

// Lstat implements fs.ReadLinkFS.
func (l *Layer) Lstat(name string) (fs.FileInfo, error) { return rootfs.Lstat(l.flat, "/"+name) }

// ReadLink implements fs.ReadLinkFS.
func (l *Layer) ReadLink(name string) (string, error) { return rootfs.ReadLink(l.flat, "/"+name) }

// flat is a Layer for names whose folders are free of links.
type flat struct {
	base  fs.FS
	files map[string]file
	// touched lists, for each folder, the entries that lead to a changed file.
	touched map[string]map[string]bool
}

func (f flat) Lstat(name string) (fs.FileInfo, error) {
	if changed, ok := f.files[name]; ok {
		if changed.content == nil {
			return nil, &fs.PathError{Op: "lstat", Path: "/" + name, Err: fs.ErrNotExist}
		}
		return changed, nil
	}
	info, err := fs.Lstat(f.base, name)
	if rootfs.IsMissing(err) || rootfs.IsUnseen(err) {
		for entry := range f.touched[name] {
			if _, err := f.Lstat(path.Join(name, entry)); err == nil {
				return file{name: path.Base(name), mode: fs.ModeDir | 0o755}, nil
			}
		}
	}
	return info, err
}

func (f flat) ReadLink(name string) (string, error) { return fs.ReadLink(f.base, name) }

func (f flat) Open(name string) (fs.File, error) {
	info, err := f.Lstat(name)
	if err != nil {
		return nil, err
	}
	return &handle{info: info, read: func() ([]byte, error) {
		if changed, ok := f.files[name]; ok {
			return changed.content, nil
		}
		return rootfs.ReadResolved(f.base, name)
	}, list: func() ([]fs.DirEntry, error) { return f.list(name) }}, nil
}

func (f flat) list(name string) ([]fs.DirEntry, error) {
	entries, err := rootfs.ReadDir(f.base, "/"+name)
	if err != nil && (!rootfs.IsMissing(err) || f.touched[name] == nil) {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return f.touched[name][e.Name()] })
	for entry := range maps.Keys(f.touched[name]) {
		if info, err := f.Lstat(path.Join(name, entry)); err == nil {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// file is a file in memory, and its own fs.FileInfo.
type file struct {
	name    string
	content []byte
	mode    fs.FileMode
}

func (f file) Name() string       { return f.name }
func (f file) Size() int64        { return int64(len(f.content)) }
func (f file) Mode() fs.FileMode  { return f.mode }
func (f file) ModTime() time.Time { return time.Time{} }
func (f file) IsDir() bool        { return f.mode.IsDir() }
func (f file) Sys() any           { return nil }

// handle is an open file that reads nothing until asked, so that opening a FIFO
// to learn its type cannot block.
type handle struct {
	info fs.FileInfo
	read func() ([]byte, error)
	list func() ([]fs.DirEntry, error)

	content *bytes.Reader
	entries []fs.DirEntry
}

func (h *handle) Stat() (fs.FileInfo, error) { return h.info, nil }
func (h *handle) Close() error               { return nil }

// Content spares [rootfs.ReadFile] a copy for each layer.
func (h *handle) Content() ([]byte, error) {
	content, err := h.read()
	return slices.Clip(content), err
}

func (h *handle) Read(p []byte) (int, error) {
	if h.content == nil {
		content, err := h.read()
		if err != nil {
			return 0, err
		}
		h.content = bytes.NewReader(content)
	}
	return h.content.Read(p)
}

func (h *handle) ReadDir(n int) ([]fs.DirEntry, error) {
	if h.list != nil {
		entries, err := h.list()
		if err != nil {
			return nil, err
		}
		h.entries, h.list = slices.Clone(entries), nil
	}
	if n <= 0 {
		n = len(h.entries)
	} else if len(h.entries) == 0 {
		return nil, io.EOF
	}
	n = min(n, len(h.entries))
	batch := h.entries[:n:n]
	h.entries = h.entries[n:]
	return batch, nil
}
