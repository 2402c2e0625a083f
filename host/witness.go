package host

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// witness is a Root that notes what is read through it, to tell cheaply when any
// of that changes. Looking costs little, and unlike inotify it has no limit that a
// busy node exhausts, and sees through links and bind mounts.
type witness struct {
	root  *Root
	mutex sync.Mutex
	marks map[string]*mark
	// disturbed is set once anything has changed.
	disturbed bool
	// looked is set after the first look, which may see our own renames.
	looked bool
}

// mark is the last that was seen of a path.
type mark struct {
	// info is nil if there is nothing.
	info fs.FileInfo
	// read is set if the content matters, and not only that the file exists.
	read bool
	// filled is set if the file was not empty when it was read.
	filled bool
	// replaced is set if the last change put another file in its place, as a rename does.
	replaced bool
}

func newWitness(root *Root) *witness { return &witness{root: root, marks: map[string]*mark{}} }

func (w *witness) Open(name string) (fs.File, error) {
	w.note(name, true)
	return w.root.Open(name)
}

func (w *witness) Lstat(name string) (fs.FileInfo, error) {
	w.note(name, false)
	return w.root.Lstat(name)
}

func (w *witness) ReadLink(name string) (string, error) {
	w.note(name, true)
	return w.root.ReadLink(name)
}

// note comes before the read, so that a change between the two is noticed.
func (w *witness) note(name string, read bool) {
	// The kernel's files change all the time, and no script overwrites them.
	if isUnder(name, "proc") || isUnder(name, "sys") {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	m := w.marks[name]
	if m == nil {
		// Nothing can appear below a missing folder before the folder does.
		for folder := path.Dir(name); folder != path.Dir(folder); folder = path.Dir(folder) {
			if above := w.marks[folder]; above != nil && above.info == nil {
				return
			}
		}
		m = &mark{}
		m.info, _ = w.root.Lstat(name)
		w.marks[name] = m
	}
	if read && m.info != nil {
		m.read, m.filled = true, m.info.Size() > 0
	}
}

// look returns a path that has changed since the last look, or "".
func (w *witness) look() (changed string) {
	defer func() { w.looked = true }()
	if w.disturbed = w.disturbed || !w.isAsRead(); !w.disturbed {
		return ""
	}
	for name, m := range w.marks {
		now, _ := w.root.Lstat(name)
		if !m.matches(now) {
			// A file that has appeared may well be read next time.
			m.read = m.read || m.info == nil && now.Mode().IsRegular()
			m.replaced = w.looked && m.info != nil && now != nil && !os.SameFile(m.info, now)
			changed = nodePath(name)
		}
		m.info = now
	}
	return changed
}

// isAsRead is the idle case, at one system call a path. It can do without os.Root
// since a plan reads by names free of links, and folders come before their content.
func (w *witness) isAsRead() bool {
	for _, name := range slices.Sorted(maps.Keys(w.marks)) {
		if now, _ := os.Lstat(path.Join(w.root.path, name)); !w.marks[name].matches(now) {
			return false
		}
	}
	return true
}

func (m *mark) matches(now fs.FileInfo) bool {
	if m.info == nil || now == nil {
		return m.info == nil && now == nil
	}
	return os.SameFile(m.info, now) && m.info.Mode() == now.Mode() &&
		(!m.read || m.info.Size() == now.Size() && m.info.ModTime().Equal(now.ModTime()))
}

func (m *mark) isReadFile() bool { return m.read && m.info != nil && m.info.Mode().IsRegular() }

// openForWriting returns a file that was read and that someone has open for writing, or "".
func (w *witness) openForWriting() string {
	for name, m := range w.marks {
		if !m.isReadFile() {
			continue
		}
		if file, err := following(w.root, "open", name, openPlain); err == nil {
			busy := hasWriter(file)
			if _ = file.Close(); busy {
				return nodePath(name)
			}
		}
	}
	return ""
}

// isCutShort reports whether a file has become empty, or was rewritten in place
// with only the beginning of a text that it is known to have had.
func (w *witness) isCutShort(known map[string][]string) bool {
	for name, m := range w.marks {
		if !m.isReadFile() {
			continue
		}
		if m.filled && m.info.Size() == 0 {
			return true
		}
		if texts := known[nodePath(name)]; len(texts) > 0 && !m.replaced {
			content, err := rootfs.ReadFile(w.root, name)
			now := strings.TrimSpace(string(content))
			begins := func(text string) bool { return strings.HasPrefix(text, now) }
			if err == nil && !slices.Contains(texts, now) && slices.ContainsFunc(texts, begins) {
				return true
			}
		}
	}
	return false
}
