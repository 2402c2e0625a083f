package engine

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// File is a configuration file. One that the daemon cannot read has a fault.
type File struct {
	Name string
	// Resolved is the name without symbolic links.
	Resolved string
	// Doc is nil if there is a fault, except that a missing file is an empty document.
	Doc   *document.Document
	Fault error
}

// IsMissing reports whether the file does not exist.
func (f *File) IsMissing() bool { return rootfs.IsMissing(f.Fault) }

// With returns the file with other content.
func (f *File) With(doc *document.Document) *File { return &File{f.Name, f.Resolved, doc, nil} }

// Become returns the file with the text that means root and differs least from its own.
func (f *File) Become(root *tree.Node) (*File, error) {
	doc, err := f.Doc.Become(root)
	return f.With(doc), err
}

// Open reads a file once. What the daemon would trip over too is the file's fault,
// and the error is for what stops only us, such as a lack of permission.
func (l *Launch) Open(name string) (*File, error) {
	resolved, err := name, error(nil)
	if l.Node != nil {
		resolved, err = rootfs.Resolve(l.Node, name)
	}
	if err != nil {
		return unreadable(name, name, err)
	}
	f := l.opened[resolved]
	if f == nil {
		if f, err = l.read(name, resolved); err != nil {
			return nil, err
		}
		l.opened[resolved] = f
	}
	if f.Name != name {
		f = &File{name, resolved, f.Doc, f.Fault}
	}
	return f, nil
}

func (l *Launch) read(name, resolved string) (*File, error) {
	content, err := l.text, error(nil)
	switch {
	case resolved == "/dev/null":
	case l.Node != nil:
		content, err = rootfs.ReadFile(l.Node, name)
	case len(content) == 0:
		content = l.blank()
	}
	if err != nil && !rootfs.IsMissing(err) {
		return unreadable(name, resolved, err)
	}
	if err != nil {
		content = l.blank()
	}
	doc, fault := l.parsed.parse(name, content, l.Format)
	if tree.IsOverLimit(fault) {
		return nil, fault
	}
	return &File{name, resolved, doc, cmp.Or(err, fault)}, nil
}

// blank is the text of a file that sets nothing.
func (l *Launch) blank() []byte {
	if l.Format == tree.JSON {
		return []byte("{}\n")
	}
	return nil
}

func unreadable(name, resolved string, err error) (*File, error) {
	if errors.Is(err, syscall.EISDIR) || errors.Is(err, rootfs.ErrLinkLoop) || errors.Is(err, rootfs.ErrNotRegular) {
		return &File{Name: name, Resolved: resolved, Fault: err}, nil
	}
	if rootfs.IsUnseen(err) {
		// Where a link leads out of the mounts, its target is what has to be mounted.
		return nil, &fs.PathError{Op: "read", Path: resolved, Err: rootfs.ErrUnseen}
	}
	return nil, err
}

// With returns the launch as it would be with the files rewritten.
func (l *Launch) With(files ...*File) *Launch {
	after := *l
	after.opened, after.rewritten = maps.Clone(l.opened), slices.Clone(l.rewritten)
	for _, f := range files {
		after.opened[f.Resolved] = f
		after.rewritten = slices.DeleteFunc(after.rewritten, func(old *File) bool { return old.Resolved == f.Resolved })
		after.rewritten = append(after.rewritten, f)
	}
	return &after
}

// Rewritten returns the files that With has changed or added.
func (l *Launch) Rewritten() []*File { return l.rewritten }

// FaultOf explains a file's fault.
func (l *Launch) FaultOf(f *File) Finding {
	if syntax, ok := errs.As[*tree.Error](f.Fault); ok {
		return Problem(l.Codes.Syntax, tree.PositionOf(syntax), "%s", syntax.Cause).Do("Correct the file's syntax.")
	}
	return Problem(l.Codes.Unreadable, inFile(f.Name), "the file cannot be read: %v", errors.Unwrap(f.Fault)).
		Do("Make it a regular file, or a link to one.")
}

// CheckQuirks refuses a TOML file for each construct in it that the release does not accept.
func (l *Launch) CheckQuirks(v *Verdict, f *File, accepts func(tree.QuirkKind) bool) {
	source := f.Doc.Source()
	for _, quirk := range source.Quirks {
		if accepts(quirk.Kind) {
			continue
		}
		fault := Problem(l.Codes.Syntax, source.Position(quirk.Offset), "%s does not accept %s", v.Title, quirk.Kind).
			Do("Write it in TOML 1.0, which every release reads.")
		switch quirk.Kind {
		case tree.ByteOrderMark:
			fault = fault.Do("Save the file as UTF-8 without the mark.").Fixed(Recode(f.Name))
		case tree.InvalidUTF8:
			fault = fault.Do("Save the file as UTF-8.")
		}
		v.RefuseFile(fault)
	}
}

// Create returns a new file for a proposal to start from.
func (l *Launch) Create(name, text string) (*File, error) {
	f, err := l.Open(name)
	if err != nil {
		return nil, err
	}
	doc, err := document.Parse(name, []byte(text), l.Format)
	return f.With(doc), err
}
