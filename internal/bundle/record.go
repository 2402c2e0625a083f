package bundle

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// use is how much of a file was asked for.
type use int

const (
	listed use = iota + 1
	described
	read
)

// Recorder is a node that notes what is read of it. It takes only names that are free of links.
type Recorder struct {
	node  fs.FS
	mutex sync.Mutex
	uses  map[string]use
}

// Record starts to note what is read of a node.
func Record(node fs.FS) *Recorder { return &Recorder{node: node, uses: map[string]use{}} }

func (r *Recorder) note(name string, u use) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.uses[name] = max(r.uses[name], u)
}

// Open implements [fs.FS].
func (r *Recorder) Open(name string) (fs.File, error) {
	r.note(name, read)
	if info, err := fs.Lstat(r.node, name); err == nil && info.IsDir() {
		_, _ = r.ReadDir(name) // the caller meets any error itself
	}
	return r.node.Open(name)
}

// Stat implements [fs.StatFS].
func (r *Recorder) Stat(name string) (fs.FileInfo, error) { return r.Lstat(name) }

// Lstat implements [fs.ReadLinkFS].
func (r *Recorder) Lstat(name string) (fs.FileInfo, error) {
	r.note(name, described)
	return fs.Lstat(r.node, name)
}

// ReadLink implements [fs.ReadLinkFS].
func (r *Recorder) ReadLink(name string) (string, error) {
	r.note(name, read)
	return fs.ReadLink(r.node, name)
}

// ReadDir implements [fs.ReadDirFS].
func (r *Recorder) ReadDir(name string) ([]fs.DirEntry, error) {
	r.note(name, read)
	entries, err := fs.ReadDir(r.node, name)
	for _, e := range entries {
		r.note(path.Join(name, e.Name()), listed)
	}
	return entries, err
}

// Bundle returns what has been read so far, as it is now and without its secrets.
func (r *Recorder) Bundle(header Header) *Bundle {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	b := newBundle(header)
	for _, name := range slices.Sorted(maps.Keys(r.uses)) {
		// Nothing is below a file, even if its name was asked for.
		folder := b.entries[path.Dir(name)]
		if name == "." || r.isOfBystander(name) || (folder != nil && !folder.mode.IsDir()) {
			continue
		}
		if e := r.capture(name, header.State); e != nil {
			b.add(e)
		}
	}
	return b
}

var (
	inProcess     = regexp.MustCompile(`^proc/\d+(/|$)`)
	nvidiaCommand = regexp.MustCompile(`\A([^\x00]*/)?nv(idia)?-[^\x00/]*(\x00|\z)`)
)

// isOfBystander reports whether a file is of a process whose command line was read only in the search for
// another. The first process shows that the node runs, and NVIDIA's count by being there.
func (r *Recorder) isOfBystander(name string) bool {
	process := path.Clean(inProcess.FindString(name))
	if process == "." || process == "proc/1" || r.uses[process+"/environ"] == read {
		return false
	}
	command, _ := fs.ReadFile(r.node, process+"/cmdline")
	return !nvidiaCommand.Match(command)
}

// capture returns nil for a file that does not exist or is not mounted.
func (r *Recorder) capture(name, state string) *entry {
	info, err := fs.Lstat(r.node, name)
	if errors.Is(err, fs.ErrPermission) {
		return &entry{Name: name, mode: 0o644, IsHidden: true}
	}
	if err != nil {
		return nil
	}
	e, u := &entry{Name: name, mode: info.Mode()}, r.uses[name]
	switch {
	case e.mode&fs.ModeSymlink != 0:
		var target string
		target, err = fs.ReadLink(r.node, name)
		e.content = []byte(target)
	case u == listed && (e.mode.IsDir() || e.mode.IsRegular()):
		e.mode = usualMode(e.mode.Type(), "")
	case e.mode.IsDir() && u == read:
		_, err = fs.ReadDir(r.node, name)
	case !e.mode.IsRegular():
	case u == read:
		err = r.captureContent(e, info.Size(), state)
	case e.mode&0o111 != 0:
		e.content, e.Size = []byte("#!\n"), info.Size()
	default:
		e.Size = info.Size()
	}
	if e.Size == 0 && u != read && e.mode.IsRegular() {
		e.content = nil
	}
	e.IsDenied = errors.Is(err, fs.ErrPermission)
	return e
}

func (r *Recorder) captureContent(e *entry, size int64, state string) error {
	file, err := r.node.Open(e.Name)
	if err != nil {
		e.Size = size
		return err
	}
	defer func() { _ = file.Close() }()
	limit := rootfs.SizeLimit(r.node, e.Name, size)
	content, err := io.ReadAll(io.LimitReader(file, limit))
	switch {
	case isProgram(content):
		e.content, e.Size = standIn(file, content), size
	case size > limit && !isPackageDatabase(e.Name):
		e.Size = size
	default:
		e.content = abridge("/"+e.Name, content, rootfs.Name(state))
	}
	return err
}
