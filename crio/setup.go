package crio

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	defaultConfigPath   = "/etc/crio/crio.conf"
	defaultDropInFolder = "/etc/crio/crio.conf.d"
	defaultSocket       = "/var/run/crio/crio.sock"

	maxFiles = 1000
)

// setup is all that CRI-O is given, before any release has interpreted it.
type setup struct {
	daemon Daemon
	// stated is 0 for an unknown release.
	stated release.Number
	// node is nil if there is none at hand. Every program then counts as installed.
	node    fs.FS
	command *service.Command
	flags   flags
	// configPath and dropInFolder are "" if a flag has switched them off.
	configPath, dropInFolder string
	// files are in the order that they are read.
	files []*file
	// promised are programs that count as installed.
	promised []string
}

// file has either a document or a fault.
type file struct {
	name  string
	doc   *document.Document
	fault error
}

func parseFile(name string, content []byte) *file {
	doc, err := document.ParseLenient(name, content, tree.TOML)
	return &file{name, doc, err}
}

// newSetup returns a setup without files.
func (d Daemon) newSetup(node fs.FS) (*setup, error) {
	stated, err := release.Parse(d.Release)
	if err != nil {
		return nil, err
	}
	s := &setup{daemon: d, stated: stated, node: node, command: service.Given(d.Args)}
	if d.Args == nil && node != nil {
		command, err := service.Read(node, "crio", "crio")
		if err != nil {
			return nil, err
		}
		s.command = cmp.Or(command, s.command)
	}
	s.flags = parseFlags(s.command)
	s.configPath = s.absolute(cmp.Or(d.ConfigPath, s.flags.text("config", defaultConfigPath)))
	s.dropInFolder = s.absolute(s.flags.text("config-dir", defaultDropInFolder))
	return s, nil
}

func (d Daemon) read(node fs.FS) (*setup, error) {
	s, err := d.newSetup(node)
	if err != nil {
		return nil, err
	}
	// Only a file that a flag names has to exist.
	required := s.absolute(s.flags.text("config", "")) == s.configPath
	if s.configPath != "" && (required || !s.isMissing(s.configPath)) {
		err = s.readFile(s.configPath)
	}
	if err == nil && s.dropInFolder != "" && !s.isMissing(s.dropInFolder) {
		err = s.walk(s.dropInFolder, 0)
	}
	return s, err
}

// walk reads files depth first, in byte order. It does not enter a link to a folder.
func (s *setup) walk(name string, depth int) error {
	if info, err := rootfs.Lstat(s.node, name); err != nil || !info.IsDir() {
		return s.readFile(name)
	}
	if depth > tree.MaxDepth {
		return fmt.Errorf("%s: folders nest deeper than the limit of %d", name, tree.MaxDepth)
	}
	entries, err := rootfs.ReadDir(s.node, name)
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.walk(path.Join(name, entries[i].Name()), depth+1)
	}
	return err
}

// readFile keeps as a fault what CRI-O would trip over too, and returns other errors.
func (s *setup) readFile(name string) error {
	if len(s.files) > maxFiles {
		return fmt.Errorf("%s holds more than the limit of %d files", s.dropInFolder, maxFiles)
	}
	content, err := rootfs.ReadFile(s.node, name)
	resolved, _ := rootfs.Resolve(s.node, name)
	switch {
	case err == nil || resolved == "/dev/null":
		s.files = append(s.files, parseFile(name, content))
	case rootfs.IsMissing(err), errors.Is(err, syscall.EISDIR), errors.Is(err, rootfs.ErrLinkLoop), errors.Is(err, rootfs.ErrNotRegular):
		s.files = append(s.files, &file{name: name, fault: err})
	default:
		return err
	}
	return nil
}

func (s *setup) file(name string) *file {
	if i := slices.IndexFunc(s.files, func(f *file) bool { return f.name == name }); i >= 0 {
		return s.files[i]
	}
	return nil
}

// with returns the setup as it would be with the files written.
func (s *setup) with(written []*file) *setup {
	after := *s
	after.files = slices.Concat(written, s.files)
	slices.SortStableFunc(after.files, func(a, b *file) int { return s.compare(a.name, b.name) })
	after.files = slices.CompactFunc(after.files, func(a, b *file) bool { return a.name == b.name })
	return &after
}

// compare orders two files as CRI-O reads them.
func (s *setup) compare(a, b string) int {
	place := func(name string) []string {
		if name == s.configPath && !strings.HasPrefix(name, s.dropInFolder+"/") {
			return nil
		}
		return strings.Split(name, "/")
	}
	return slices.Compare(place(a), place(b))
}

// absolute resolves a path as the daemon's process would. "" stays.
func (s *setup) absolute(name string) string {
	switch {
	case name == "":
		return ""
	case path.IsAbs(name):
		return path.Clean(name)
	}
	return path.Join("/", s.command.WorkingDirectory, name)
}

func (s *setup) isMissing(name string) bool {
	if s.node == nil || slices.Contains(s.promised, name) {
		return false
	}
	_, err := rootfs.Stat(s.node, s.absolute(name))
	return rootfs.IsMissing(err)
}

// lookPath finds a program on the daemon's PATH.
func (s *setup) lookPath(name string) (string, bool) {
	if s.node == nil || slices.Contains(s.promised, name) {
		return name, true
	}
	return rootfs.LookPath(s.node, name, cmp.Or(s.command.Env["PATH"].Text, rootfs.DefaultPath))
}
