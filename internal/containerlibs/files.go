package containerlibs

import (
	"cmp"
	"errors"
	"io/fs"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const systemFolder = "/etc/containers"

// Files are the shared files of one node.
type Files struct {
	Setup
	launch *engine.Launch
	// registries has the main file, even if it is missing, and then the drop-ins.
	registries []*engine.File
	// folders hold the drop-ins, and are read in order.
	folders []string
	// storage is the system's file, and then a user's.
	storage []*engine.File
	// unread is the first file that only the caller cannot read. What it says is unknown.
	unread *fs.PathError
}

// Read finds and parses the files.
func Read(l *engine.Launch, setup Setup) *Files {
	f := &Files{Setup: setup, launch: l}
	if l.Node == nil {
		return f
	}
	main, own := systemFolder+"/registries.conf", setup.userFolder()+"/registries.conf"
	f.folders = []string{main + ".d", own + ".d"}
	// A user's own file is read in place of the system's file and its drop-ins.
	if setup.Registries == "" && rootfs.Exists(l.Node, own) {
		main, f.folders = own, f.folders[1:]
	}
	if setup.RegistriesFolder != "" {
		f.folders = []string{setup.RegistriesFolder}
	}
	f.registries = f.open(cmp.Or(setup.Registries, main))
	for _, folder := range f.folders {
		if IsLink(l, folder) {
			continue
		}
		names, err := DropIns(l, folder)
		f.note(err)
		f.registries = append(f.registries, f.open(names...)...)
	}

	storage := systemFolder + "/storage.conf"
	if l.Lacks(storage) {
		storage = "/usr/share/containers/storage.conf"
	}
	f.storage = f.open(cmp.Or(setup.Storage, storage))
	if setup.Home != "" && setup.Storage == "" {
		f.storage = append(f.storage, f.open(setup.ConfigHome+"/containers/storage.conf")...)
	}
	return f
}

// open stands an empty file in for one that the caller cannot read, since most questions do not need it.
func (f *Files) open(names ...string) (files []*engine.File) {
	for _, name := range names {
		file, err := f.launch.Open(name)
		if err != nil {
			f.note(err)
			file = &engine.File{Name: name, Fault: fs.ErrNotExist}
		}
		files = append(files, file)
	}
	return files
}

func (f *Files) note(err error) {
	if err != nil && f.unread == nil && !errors.As(err, &f.unread) {
		f.unread = &fs.PathError{Op: "read", Path: systemFolder, Err: err}
	}
}

// doubt returns an error if a file that the caller cannot read may well be there, and otherwise a
// finding if root's home was not seen.
func (f *Files) doubt() ([]engine.Finding, error) {
	switch {
	case f.unread == nil:
		return nil, nil
	case f.Home == "" && strings.HasPrefix(f.unread.Path, "/root") && rootfs.IsUnseen(f.unread):
		return []engine.Finding{engine.Unseen(f.userFolder(), "a registries.conf there may override the system's")}, nil
	case f.Home == "" && strings.HasPrefix(f.unread.Path, "/root"), strings.HasSuffix(f.unread.Path, "storage.conf"):
		return nil, nil
	}
	return nil, f.unread
}

// checker holds the files to the rules of one release.
type checker struct {
	*Files
	libraries release.Number
	// faults stop the daemon.
	faults, advice []engine.Finding
}

// Check records what stops a release in its verdict, and returns what else is wrong. The release is
// Podman's, or that of [OfCRIO].
func (f *Files) Check(v *engine.Verdict, libraries release.Number) (advice []engine.Finding) {
	c := &checker{Files: f, libraries: libraries}
	for i, file := range f.registries {
		c.checkRegistries(file, i == 0)
	}
	for _, folder := range f.folders {
		c.advice = append(c.advice, CheckLink(f.launch, folder)...)
	}
	for i, file := range f.storage {
		c.checkStorage(file, i == 0)
	}
	for _, fault := range c.faults {
		v.Exit(fault)
	}
	return c.advice
}

func (c *checker) fail(at *tree.Node, remedy, format string, args ...any) {
	c.faults = append(c.faults, engine.Problem(codeInvalid, engine.PositionOf(at), format, args...).Do("%s", remedy))
}

// decode returns a file's tree if it is there and fits the model T, and otherwise records why not.
// It says nothing of the keys that are passed over.
func decode[T any](c *checker, file *engine.File, isPassedOver func(key []string) bool) *tree.Node {
	if file.IsMissing() {
		return nil
	}
	before := len(c.faults)
	if file.Fault != nil {
		fault := c.launch.FaultOf(file)
		fault.Code = codeSyntax
		c.faults = append(c.faults, fault)
		return nil
	}
	for _, quirk := range file.Doc.Source().Quirks {
		if !Accepts(c.libraries, quirk.Kind) {
			c.faults = append(c.faults, engine.Problem(codeSyntax, file.Doc.Source().Position(quirk.Offset),
				"this release does not accept %s", quirk.Kind).Do("Write the file in TOML 1.0, without a byte-order mark."))
		}
	}
	for _, fault := range model.Check[T](file.Doc.Root()) {
		switch {
		case isPassedOver(fault.Path):
		case fault.Unknown:
			f := engine.Problem(codeUnknownKey, engine.PositionOf(fault.Node), "%s", fault.Cause)
			c.advice = append(c.advice, f.Do("Correct or remove it: it is ignored.").Warning())
		default:
			c.fail(fault.Node, "Correct the value.", "%s", fault.Cause)
		}
	}
	if len(c.faults) > before {
		return nil
	}
	return file.Doc.Root()
}

// Accepts reports whether the libraries of a release parse a departure from TOML 1.0.
func Accepts(libraries release.Number, quirk tree.QuirkKind) bool {
	if quirk == tree.ByteOrderMark {
		return libraries >= TakesByteOrderMark
	}
	return libraries >= takesTOML11 && quirk != tree.ReopenedTable && quirk != tree.InvalidUTF8
}

// get follows keys in any case, as the libraries do.
func get(n *tree.Node, keys ...string) *tree.Node {
	for _, key := range keys {
		n = n.Get(n.Spelling(key))
	}
	return n
}
