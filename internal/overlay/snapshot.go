package overlay

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// Snapshot reads each thing from a node once, so that a plan sees one state of
// it and can tell later whether that still holds. Its names are free of links.
type Snapshot struct {
	base     fs.FS
	infos    memo[fs.FileInfo]
	links    memo[string]
	contents memo[[]byte]
	listings memo[[]fs.DirEntry]
}

// NewSnapshot returns a snapshot that has read nothing yet.
func NewSnapshot(base fs.FS) *Snapshot {
	return &Snapshot{
		base: base,
		infos: newMemo(fs.Lstat, func(a, b fs.FileInfo) bool {
			return a.Mode() == b.Mode() || a.IsDir() && b.IsDir()
		}),
		links:    newMemo(fs.ReadLink, func(a, b string) bool { return a == b }),
		contents: newMemo(rootfs.ReadResolved, bytes.Equal),
		listings: newMemo(list, func(a, b []fs.DirEntry) bool {
			return slices.EqualFunc(a, b, func(x, y fs.DirEntry) bool { return x.Name() == y.Name() })
		}),
	}
}

// list gives a missing folder the listing of an empty one. Lstat tells them apart.
func list(fsys fs.FS, name string) ([]fs.DirEntry, error) {
	entries, err := rootfs.ReadDir(fsys, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// StateFolder returns that of the node.
func (s *Snapshot) StateFolder() string { return rootfs.StateFolder(s.base) }

// Lstat implements fs.ReadLinkFS.
func (s *Snapshot) Lstat(name string) (fs.FileInfo, error) { return s.infos.get(s.base, name) }

// ReadLink implements fs.ReadLinkFS.
func (s *Snapshot) ReadLink(name string) (string, error) { return s.links.get(s.base, name) }

// ReadDir implements fs.ReadDirFS.
func (s *Snapshot) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := s.listings.get(s.base, name)
	return slices.Clone(entries), err
}

// Open implements fs.FS.
func (s *Snapshot) Open(name string) (fs.File, error) {
	info, err := s.Lstat(name)
	if err != nil {
		return nil, err
	}
	return &handle{
		info: info,
		read: func() ([]byte, error) { return s.contents.get(s.base, name) },
		list: func() ([]fs.DirEntry, error) { return s.ReadDir(name) },
	}, nil
}

// Changed returns the path of something read that differs in now, or "". The
// folders on the way to scratch may have come or gone: only their listings count.
func (s *Snapshot) Changed(now fs.FS, scratch string) string {
	infos := s.infos
	infos.seen = maps.Clone(infos.seen)
	maps.DeleteFunc(infos.seen, func(name string, _ result[fs.FileInfo]) bool {
		return strings.HasPrefix(scratch+"/", "/"+name+"/")
	})
	checks := []func(fs.FS) string{infos.changed, s.links.changed, s.listings.changed, s.contents.changed}
	for _, changed := range checks {
		if name := changed(now); name != "" {
			return "/" + name
		}
	}
	return ""
}

type memo[T any] struct {
	read  func(fs.FS, string) (T, error)
	equal func(a, b T) bool
	seen  map[string]result[T]
}

type result[T any] struct {
	value T
	err   error
}

func newMemo[T any](read func(fs.FS, string) (T, error), equal func(a, b T) bool) memo[T] {
	return memo[T]{read, equal, map[string]result[T]{}}
}

func (m memo[T]) get(fsys fs.FS, name string) (T, error) {
	r, ok := m.seen[name]
	if !ok {
		r.value, r.err = m.read(fsys, name)
		m.seen[name] = r
	}
	return r.value, r.err
}

func (m memo[T]) changed(now fs.FS) string {
	for _, name := range slices.Sorted(maps.Keys(m.seen)) {
		then := m.seen[name]
		value, err := m.read(now, name)
		isReadable, wasReadable := err == nil, then.err == nil
		if isReadable != wasReadable || (isReadable && !m.equal(then.value, value)) {
			return name
		}
	}
	return ""
}
