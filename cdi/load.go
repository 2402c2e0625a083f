package cdi

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Registry is what a daemon loads from a node's spec folders.
type Registry struct {
	// Files are all the specs, rejected ones too, from the lowest priority to the highest.
	Files []*File
	// Devices maps each name that a container can ask for, such as
	// "nvidia.com/gpu=0", to the file that defines it.
	Devices map[string]*File
	// Findings say why a spec or a device is not in effect.
	Findings runtimeconfig.Findings
}

// File is a spec on a node.
type File struct {
	Path string
	// Document gives positions. It is nil if the file does not parse.
	Document *runtimeconfig.Document
	// Spec is nil if the file does not decode. Its lists are numbered as in Document.
	Spec *Spec
	// Accepted is false if the daemon skips the whole file.
	Accepted bool
}

// specFile is a File with what loading needs to know of it.
type specFile struct {
	*File
	// root is the spec as the daemon takes it, or nil if it does not parse.
	root *tree.Node
	// priority is the place of its folder among the daemon's. The highest wins.
	priority int
	// faults say why the daemon skips the file.
	faults runtimeconfig.Findings
}

// loader reads one node's spec folders.
type loader struct {
	reader
	node  fs.FS
	files []*specFile
	// suppliers maps the name of each device that exists to the file that defines it.
	suppliers map[string]*specFile
	findings  runtimeconfig.Findings
}

// Load reads the daemon's spec folders as the daemon does. A later folder wins,
// device by device, and a device that one folder defines twice does not exist.
func Load(node fs.FS, daemon *runtimeconfig.Effective) *Registry {
	l := load(node, daemon)
	registry := &Registry{Devices: map[string]*File{}, Findings: l.findings}
	for _, file := range l.files {
		registry.Files = append(registry.Files, file.File)
	}
	for name, file := range l.suppliers {
		registry.Devices[name] = file.File
	}
	return registry
}

func (r reader) newLoader(node fs.FS) *loader {
	return &loader{reader: r, node: node, suppliers: map[string]*specFile{}}
}

// specFolder is a folder, and its place among the daemon's.
type specFolder struct {
	path     string
	priority int
}

// specFolders returns r's folders. One that is listed again counts in its later place.
func (r reader) specFolders(node fs.FS) (folders []specFolder) {
	for priority, folder := range r.folders {
		if later := r.folders[priority+1:]; !r.readsThrough(node, later, folder) {
			folders = append(folders, specFolder{path.Join("/", folder), priority})
		}
	}
	return folders
}

func load(node fs.FS, daemon *runtimeconfig.Effective) *loader {
	l := readerOf(daemon).newLoader(argument.OrEmpty(node))
	for _, folder := range l.specFolders(l.node) {
		l.scan(folder)
	}
	l.resolve()
	for _, file := range l.files {
		l.reportFaults(file)
	}
	return l
}

// reportFaults says why the daemon skips file, if it does.
func (l *loader) reportFaults(file *specFile) {
	for _, f := range file.faults {
		onlyNeedsVersion := f.Code == codeVersion && len(file.faults) == 1
		if onlyNeedsVersion && !l.wouldClash(file) {
			f.Fix = l.fixVersion(file.Path)
		}
		// A daemon whose CDI is off loses nothing by a spec that is sound, and only too new for it.
		dependsOnRelease := f.Code == codeVersion || f.Code == codeUnsupported
		if l.switchedOff && dependsOnRelease && len(Validate(file.Document, nil)) == 0 {
			f.Severity = runtimeconfig.SeverityInfo
			f.Message = "once CDI is switched on, " + f.Message
		}
		l.report(f)
	}
}

func (l *loader) report(f runtimeconfig.Finding) { l.findings = append(l.findings, f) }

// samePlace reports whether two paths lead to one file or folder, as /run/cdi and /var/run/cdi mostly do.
func samePlace(node fs.FS, a, b string) bool {
	a, errA := rootfs.Resolve(node, a)
	b, errB := rootfs.Resolve(node, b)
	return errA == nil && errB == nil && a == b
}

// skipsLink reports whether folder is a symbolic link that r does not follow.
func (r reader) skipsLink(node fs.FS, folder string) bool {
	info, err := rootfs.Lstat(node, folder)
	follows := r.library >= followsLinkedFolders || r.resolvesFolders
	return err == nil && info.Mode()&fs.ModeSymlink != 0 && !follows
}

// reads reports whether r looks at the specs in folder, under any of its names.
func (r reader) reads(node fs.FS, folder string) bool { return r.readsThrough(node, r.folders, folder) }

// readsThrough reports whether one of the listed folders takes r to folder.
func (r reader) readsThrough(node fs.FS, listed []string, folder string) bool {
	return slices.ContainsFunc(listed, func(name string) bool {
		return samePlace(node, name, folder) && !r.skipsLink(node, name)
	})
}

func isSpecName(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".json" }

func warning(code runtimeconfig.Code, file, message, remedy string) runtimeconfig.Finding {
	return runtimeconfig.Finding{
		Code:     code,
		Severity: runtimeconfig.SeverityWarning,
		Position: runtimeconfig.Position{File: file},
		Message:  message,
		Remedy:   remedy,
	}
}

func unreadable(name string, err error) runtimeconfig.Finding {
	message := "CDI devices may be missing: " + err.Error()
	return warning(codeUnreadable, name, message, "Repair or remove it, or check again as root.")
}

// scan reads the specs in one folder, and reports those that the daemon passes over.
func (l *loader) scan(in specFolder) {
	folder := in.path
	entries, err := rootfs.ReadDir(l.node, folder)
	if rootfs.IsUnseen(err) {
		f := warning(review.CodeUnseen, folder, folder+" is outside the node's mounts, so its CDI specs are unknown",
			"Mount it, and say where (-mount).")
		f.Severity = runtimeconfig.SeverityInfo
		l.report(f)
	} else if err != nil && !rootfs.IsMissing(err) {
		l.report(unreadable(folder, err))
	}
	skipped := l.skipsLink(l.node, folder)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch {
		case entry.IsDir():
		case path.Ext(name) == ".yml":
			const message = "a CDI spec is read only if its name ends in .yaml or .json"
			l.report(warning(codeIgnored, name, message, "Rename it to end in .yaml."))
		case !isSpecName(name):
		case !skipped:
			file := l.read(l.node, name)
			file.priority = in.priority
			l.files = append(l.files, file)
		case !l.reads(l.node, folder):
			message := fmt.Sprintf("%s does not read this CDI spec, because %s is a symbolic link", l.name, folder)
			l.report(warning(codeIgnored, name, message, "List the link's target among the daemon's CDI folders."))
		}
	}
}

func (r reader) read(node fs.FS, name string) *specFile {
	file := &File{Path: name}
	content, err := rootfs.ReadFile(node, name)
	if err != nil {
		return &specFile{File: file, faults: runtimeconfig.Findings{unreadable(name, err)}}
	}
	doc, err := parse(name, content, document.ParseLenient)
	if err != nil {
		return &specFile{File: file, faults: runtimeconfig.Findings{syntaxFinding(name, err)}}
	}
	v := r.validate(doc)
	file.Document = (*runtimeconfig.Document)(doc)
	file.Accepted = len(v.findings) == 0
	if v.root != nil {
		// The findings already say why a spec does not decode.
		file.Spec, _ = decode(v.root)
	}
	return &specFile{File: file, root: v.root, faults: v.findings}
}

// fixVersion sets the lowest version that suffices.
func (r reader) fixVersion(name string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		file := r.read(draft, name)
		if file.Spec == nil {
			return &runtimeconfig.RefusedError{Reason: "the CDI spec can no longer be read", Findings: file.faults}
		}
		doc, err := Update(file.Document, func(spec *Spec) error {
			spec.Version = spec.MinimumVersion()
			return nil
		})
		if err != nil {
			return err
		}
		return draft.Write(name, doc.Bytes(), runtimeconfig.WriteOptions{})
	}
}
