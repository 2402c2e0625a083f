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

// readTracker is a Root that notes each path that a plan reads through it, so that
// Watch can tell when any of them changes.
//
// It polls: one lstat for each path, four times a second. Unlike inotify, that has
// no limit that a busy node exhausts, and it sees through links and bind mounts.
type readTracker struct {
	root  *Root
	mutex sync.Mutex
	// paths are by their names in the fs.FS.
	paths map[string]*pathState
	// everChanged is set once any path has changed.
	everChanged bool
	// polled is set after the first poll, which may see our own renames.
	polled bool
}

// pathState is the last that was seen of a path.
type pathState struct {
	// info is nil if the path does not exist.
	info fs.FileInfo
	// contentMatters is false if the plan only asked whether the path exists.
	contentMatters bool
	// hadContent is set if the file was not empty when it was read.
	hadContent bool
	// replaced is set if the last change put another file in its place, as a rename does.
	replaced bool
}

func newReadTracker(root *Root) *readTracker {
	return &readTracker{root: root, paths: map[string]*pathState{}}
}

func (t *readTracker) Open(name string) (fs.File, error) {
	t.track(name, true)
	return t.root.Open(name)
}

func (t *readTracker) Lstat(name string) (fs.FileInfo, error) {
	t.track(name, false)
	return t.root.Lstat(name)
}

func (t *readTracker) ReadLink(name string) (string, error) {
	t.track(name, true)
	return t.root.ReadLink(name)
}

func (t *readTracker) StateFolder() string { return t.root.StateFolder() }

// track notes the state of a path. It comes before the read, so that a change
// between the two is noticed.
func (t *readTracker) track(name string, contentMatters bool) {
	// The kernel's files change all the time, and no script overwrites them. Those
	// in /proc/driver only come and go with a driver.
	isKernels := isUnder(name, "proc") || isUnder(name, "sys")
	if isKernels && !isUnder(name, "proc/driver") {
		return
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	state := t.paths[name]
	if state == nil {
		// Nothing can appear below a missing folder before the folder does.
		if t.isBelowMissingFolder(name) {
			return
		}
		info, err := t.root.Lstat(name)
		if _, isImplied := info.(implied); isImplied || rootfs.IsUnseen(err) {
			return
		}
		state = &pathState{info: info}
		t.paths[name] = state
	}
	if contentMatters && state.info != nil {
		state.contentMatters = true
		state.hadContent = state.info.Size() > 0
	}
}

func (t *readTracker) isBelowMissingFolder(name string) bool {
	for folder := path.Dir(name); folder != path.Dir(folder); folder = path.Dir(folder) {
		if above := t.paths[folder]; above != nil && above.info == nil {
			return true
		}
	}
	return false
}

// poll returns a path that has changed since the last poll, or "".
func (t *readTracker) poll() (changed string) {
	defer func() { t.polled = true }()
	if !t.everChanged && t.isAsRead() {
		return ""
	}
	t.everChanged = true
	for name, state := range t.paths {
		now, _ := t.root.Lstat(name)
		if !state.matches(now) {
			changed = nodePath(name)
			// A file that has appeared may well be read next time.
			if state.info == nil && now.Mode().IsRegular() {
				state.contentMatters = true
			}
			state.replaced = t.polled && state.isOtherFileThan(now)
		}
		state.info = now
	}
	return changed
}

// isAsRead is the fast path for an idle node, at one system call a path. It can do
// without os.Root since a plan reads by names free of links, and the sorting puts
// a folder that has become a link before its content.
func (t *readTracker) isAsRead() bool {
	for _, name := range slices.Sorted(maps.Keys(t.paths)) {
		now, _ := os.Lstat(t.root.dir.placeOf(name))
		if !t.paths[name].matches(now) {
			return false
		}
	}
	return true
}

// matches reports whether the path is as it was. now is nil if it does not exist.
func (s *pathState) matches(now fs.FileInfo) bool {
	// A daemon makes its sockets anew at each start, which is no change to its configuration.
	isAbsent := func(info fs.FileInfo) bool { return info == nil || info.Mode()&fs.ModeSocket != 0 }
	if isAbsent(s.info) || isAbsent(now) {
		return isAbsent(s.info) && isAbsent(now)
	}
	if !os.SameFile(s.info, now) || s.info.Mode() != now.Mode() {
		return false
	}
	sameContent := s.info.Size() == now.Size() && s.info.ModTime().Equal(now.ModTime())
	return sameContent || !s.contentMatters
}

func (s *pathState) isOtherFileThan(now fs.FileInfo) bool {
	return s.info != nil && now != nil && !os.SameFile(s.info, now)
}

// isReadFile reports whether the path is a regular file whose content the plan read.
func (s *pathState) isReadFile() bool {
	return s.contentMatters && s.info != nil && s.info.Mode().IsRegular()
}

// openForWriting returns a file that was read and that someone has open for writing, or "".
func (t *readTracker) openForWriting() string {
	for name, state := range t.paths {
		if state.isReadFile() && t.isOpenForWriting(name) {
			return nodePath(name)
		}
	}
	return ""
}

func (t *readTracker) isOpenForWriting(name string) bool {
	file, err := following(t.root, "open", name, openPlain)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return hasWriter(file)
}

// anyIsTruncated reports whether a file looks like a copy that is half done: it has vanished or
// become empty, or was rewritten in place with only the beginning of a known text.
func (t *readTracker) anyIsTruncated(known map[string][]string) bool {
	for name, state := range t.paths {
		if state.hadContent && state.info == nil {
			return true
		}
		if !state.isReadFile() {
			continue
		}
		if state.hadContent && state.info.Size() == 0 {
			return true
		}
		// A file that was renamed into place is whole.
		if !state.replaced && t.isBeginningOf(name, known[nodePath(name)]) {
			return true
		}
	}
	return false
}

// isBeginningOf reports whether a file holds the beginning of one of the texts, and the whole of none.
func (t *readTracker) isBeginningOf(name string, texts []string) bool {
	if len(texts) == 0 {
		return false
	}
	content, err := rootfs.ReadFile(t.root, name)
	now := strings.TrimSpace(string(content))
	if err != nil || slices.Contains(texts, now) {
		return false
	}
	return slices.ContainsFunc(texts, func(text string) bool { return strings.HasPrefix(text, now) })
}
