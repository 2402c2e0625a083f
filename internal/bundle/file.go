package bundle

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"
)

// info implements [fs.FileInfo].
type info struct{ e *entry }

func (i info) Name() string       { return path.Base(i.e.Name) }
func (i info) Size() int64        { return cmp.Or(i.e.Size, int64(len(i.e.content))) }
func (i info) Mode() fs.FileMode  { return i.e.mode }
func (i info) ModTime() time.Time { return time.Time{} }
func (i info) IsDir() bool        { return i.e.mode.IsDir() }
func (i info) Sys() any           { return nil }

// file is an open regular file.
type file struct {
	*bytes.Reader
	e *entry
}

func (f file) Stat() (fs.FileInfo, error) { return info{f.e}, nil }
func (file) Close() error                 { return nil }

// folder is an open folder, with the entries that are still to be listed.
type folder struct {
	e    *entry
	rest []fs.DirEntry
}

func (f *folder) Stat() (fs.FileInfo, error) { return info{f.e}, nil }
func (*folder) Close() error                 { return nil }
func (*folder) Read([]byte) (int, error)     { return 0, syscall.EISDIR }

func (f *folder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.rest) {
		n = len(f.rest)
	}
	list := f.rest[:n]
	f.rest = f.rest[n:]
	return list, nil
}
