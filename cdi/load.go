package cdi

import (
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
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

	// root is the spec as the daemon takes it.
	root     *tree.Node
	priority int
	findings runtimeconfig.Findings
}

// Load reads the daemon's spec folders as the daemon does. A later folder wins,
// device by device, and a device that one folder defines twice does not exist.
func Load(node fs.FS, daemon *runtimeconfig.Effective) *Registry {
	r := readerOf(daemon)
	registry := &Registry{Devices: map[string]*File{}}
	for priority, folder := range r.folders {
		// A folder that is listed again counts in its later place.
		if !slices.ContainsFunc(r.folders[priority+1:], func(later string) bool { return samePlace(node, folder, later) && !r.skipsLink(node, later) }) {
			registry.scan(node, r, path.Join("/", folder), priority)
		}
	}
	registry.resolve()
	for _, file := range registry.Files {
		if len(file.findings) == 1 && file.findings[0].Code == codeVersion && !registry.wouldClash(file) {
			file.findings[0].Fix = r.fixVersion(file.Path)
		}
		for _, f := range file.findings {
			if r.off && (f.Code == codeVersion || f.Code == codeUnsupported) && len(Validate(file.Document, nil)) == 0 {
				f.Severity, f.Message = runtimeconfig.SeverityInfo, "once CDI is switched on, "+f.Message
			}
			registry.Findings = append(registry.Findings, f)
		}
	}
	return registry
}

func samePlace(node fs.FS, a, b string) bool {
	a, errA := rootfs.Resolve(node, a)
	b, errB := rootfs.Resolve(node, b)
	return errA == nil && errB == nil && a == b
}

// skipsLink reports whether folder is a symbolic link that r does not follow.
func (r reader) skipsLink(node fs.FS, folder string) bool {
	info, err := rootfs.Lstat(node, folder)
	return err == nil && info.Mode()&fs.ModeSymlink != 0 && r.library < followsLinkedFolders
}

// reads reports whether r looks at the specs in folder, under any of its names.
func (r reader) reads(node fs.FS, folder string) bool {
	return slices.ContainsFunc(r.folders, func(f string) bool { return samePlace(node, f, folder) && !r.skipsLink(node, f) })
}

func isSpecName(name string) bool { return path.Ext(name) == ".yaml" || path.Ext(name) == ".json" }

func warning(code runtimeconfig.Code, file, message, remedy string) runtimeconfig.Finding {
	return runtimeconfig.Finding{Code: code, Severity: runtimeconfig.SeverityWarning, Position: runtimeconfig.Position{File: file}, Message: message, Remedy: remedy}
}

func unreadable(name string, err error) runtimeconfig.Finding {
	return warning(codeUnreadable, name, "CDI devices may be missing: "+err.Error(), "Repair or remove it, or check again as root.")
}

func (registry *Registry) scan(node fs.FS, r reader, folder string, priority int) {
	entries, err := rootfs.ReadDir(node, folder)
	if err != nil && !rootfs.IsMissing(err) {
		registry.Findings = append(registry.Findings, unreadable(folder, err))
	}
	skipped := r.skipsLink(node, folder)
	for _, entry := range entries {
		switch name := path.Join(folder, entry.Name()); {
		case entry.IsDir():
		case path.Ext(name) == ".yml":
			registry.Findings = append(registry.Findings, warning(codeIgnored, name, "a CDI spec is read only if its name ends in .yaml or .json", "Rename it to end in .yaml."))
		case !isSpecName(name):
		case !skipped:
			file := r.read(node, name)
			file.priority = priority
			registry.Files = append(registry.Files, file)
		case !r.reads(node, folder):
			message := fmt.Sprintf("%s does not read this CDI spec, because %s is a symbolic link", r.name, folder)
			registry.Findings = append(registry.Findings, warning(codeIgnored, name, message, "List the link's target among the daemon's CDI folders."))
		}
	}
}

func (r reader) read(node fs.FS, name string) *File {
	content, err := rootfs.ReadFile(node, name)
	if err != nil {
		return &File{Path: name, findings: runtimeconfig.Findings{unreadable(name, err)}}
	}
	doc, err := parse(name, content, document.ParseLenient)
	if err != nil {
		return &File{Path: name, findings: runtimeconfig.Findings{syntaxFinding(name, err)}}
	}
	v := r.validate(doc)
	file := &File{Path: name, Document: (*runtimeconfig.Document)(doc), Accepted: len(v.findings) == 0, root: v.root, findings: v.findings}
	if v.root != nil {
		// The findings already say why a spec does not decode.
		file.Spec, _ = decode(v.root)
	}
	return file
}

// fixVersion sets the lowest version that suffices.
func (r reader) fixVersion(name string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		file := r.read(draft, name)
		if file.Spec == nil {
			return &runtimeconfig.RefusedError{Reason: "the CDI spec can no longer be read", Findings: file.findings}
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
