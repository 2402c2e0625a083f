package crio

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	defaultConfigPath   = "/etc/crio/crio.conf"
	defaultDropInFolder = "/etc/crio/crio.conf.d"
	defaultSocket       = "/var/run/crio/crio.sock"

	maxFiles = 1000
)

// launch is all that CRI-O is given, before any release has interpreted it. With no
// node at hand, every program counts as installed.
type launch struct {
	*engine.Launch
	flags flags
	// dropInFolder, like MainFile, is "" if a flag has switched it off.
	dropInFolder string
	// files are in the order that they are read.
	files  []*engine.File
	shared *containerlibs.Files
	// reliedOn names the handlers that an edit relies on. Their programs may be installed later.
	reliedOn []string
}

func predict(l *engine.Launch) (predictions []engine.Prediction, err error) {
	if err := l.ReadService("crio", "crio"); err != nil {
		return nil, err
	}
	s := &launch{Launch: l, flags: parseFlags(l.Command)}
	l.MainFile = l.Absolute(cmp.Or(l.StatedPath, s.flags.text("config", defaultConfigPath)))
	if err := s.readFiles(); err != nil {
		return nil, err
	}
	s.shared = s.readShared()
	for _, number := range l.Candidates(guesses) {
		predictions = append(predictions, s.predict(number))
	}
	return predictions, nil
}

func (s *launch) readFiles() error {
	if s.Node == nil {
		s.MainFile = cmp.Or(s.MainFile, defaultConfigPath)
		return s.readFile(s.MainFile)
	}
	// Only a file that a flag names has to exist.
	required := s.Absolute(s.flags.text("config", "")) == s.MainFile
	if s.MainFile != "" && (required || !s.Lacks(s.MainFile)) {
		if err := s.readFile(s.MainFile); err != nil {
			return err
		}
	}
	s.dropInFolder = s.Absolute(s.flags.text("config-dir", defaultDropInFolder))
	if s.dropInFolder == "" || s.Lacks(s.dropInFolder) {
		return nil
	}
	return s.walk(s.dropInFolder, 0)
}

// walk reads files depth first, in byte order. It does not enter a link to a folder.
func (s *launch) walk(name string, depth int) error {
	if info, err := rootfs.Lstat(s.Node, name); err != nil || !info.IsDir() {
		return s.readFile(name)
	}
	if depth > tree.MaxDepth {
		return fmt.Errorf("%s: folders nest deeper than the limit of %d", name, tree.MaxDepth)
	}
	entries, err := rootfs.ReadDir(s.Node, name)
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.walk(path.Join(name, entries[i].Name()), depth+1)
	}
	return err
}

func (s *launch) readFile(name string) error {
	if len(s.files) > maxFiles {
		return fmt.Errorf("%s holds more than the limit of %d files", s.dropInFolder, maxFiles)
	}
	f, err := s.Open(name)
	s.files = append(s.files, f)
	return err
}

func (s *launch) file(name string) *engine.File {
	if i := slices.IndexFunc(s.files, func(f *engine.File) bool { return f.Name == name }); i >= 0 {
		return s.files[i]
	}
	return nil
}

// Again implements [engine.Prediction].
func (p *prediction) Again(l *engine.Launch) (engine.Prediction, error) {
	after := *p.launch
	after.Launch = l
	after.files = nil
	if l.Command != p.Command {
		after.flags = parseFlags(l.Command)
	}
	all := slices.Concat(l.Rewritten(), p.files)
	slices.SortFunc(all, func(a, b *engine.File) int { return p.compare(a.Name, b.Name) })
	for _, f := range slices.CompactFunc(all, func(a, b *engine.File) bool { return a.Name == b.Name }) {
		if err := after.readFile(f.Name); err != nil {
			return nil, err
		}
	}
	return after.predict(p.release), nil
}

// compare orders two files as CRI-O reads them.
func (s *launch) compare(a, b string) int {
	place := func(name string) []string {
		if name == s.MainFile && !strings.HasPrefix(name, s.dropInFolder+"/") {
			return nil
		}
		return strings.Split(name, "/")
	}
	return slices.Compare(place(a), place(b))
}

// lookPath returns where the daemon's PATH has a program, or "".
func (s *launch) lookPath(name string) string {
	if s.Node == nil {
		return name
	}
	if program, found := rootfs.LookPath(s.Node, name, s.SearchPath()); found {
		return program
	}
	return ""
}

// lacksProgram reports whether the node is known not to have a program, by its path or on PATH.
func (s *launch) lacksProgram(name string) bool {
	return s.Node != nil && rootfs.LacksProgram(s.Node, name, s.SearchPath())
}

// unseenPath says why an edit cannot find a program on PATH.
func (s *launch) unseenPath() engine.Finding {
	return engine.Problem(review.CodeUnseen, tree.Position{File: s.MainFile},
		"CRI-O's PATH has folders that are outside the node's mounts").
		Do("Give the program's path as the runtime's binary, or mount those folders.")
}
