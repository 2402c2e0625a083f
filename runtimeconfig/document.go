package runtimeconfig

import (
	"bytes"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// MaxFileSize is the size of the largest file that the library reads or
// writes: 16 MiB.
const MaxFileSize = tree.MaxSize

// Format is a file's syntax.
type Format uint8

// The formats.
const (
	TOML Format = iota + 1
	JSON
	YAML
)

// String returns "TOML", "JSON" or "YAML", and for any other value text such as "Format(0)".
func (f Format) String() string {
	switch f {
	case TOML:
		return "TOML"
	case JSON:
		return "JSON"
	case YAML:
		return "YAML"
	}
	return fmt.Sprintf("Format(%d)", uint8(f))
}

// FormatOf tells a format by a file's extension: .toml or .conf, .json, and .yaml
// or .yml. For any other it returns 0, which [Parse] refuses.
func FormatOf(name string) Format { return Format(document.FormatOf(name)) }

// Document is a parsed file. It is immutable and safe for concurrent use.
//
// An edit returns a new document in which every byte that the edit does not
// concern is as it was, and new text follows the author's indentation, quotes and
// line ends. It parses its own result, and is an error if that is not exactly the
// value asked for. Nothing is ever reformatted.
//
// A nil or zero Document reads as an empty one with no name. It has no format, so
// editing or merging it is an error.
type Document document.Document

// Parse reads src, using name in positions and messages. A file that is empty or
// holds only comments is an empty table. Files of up to [MaxFileSize], with up to 500,000
// values nested up to 128 deep, are read; any fault is a [*SourceError].
func Parse(name string, src []byte, format Format) (*Document, error) {
	d, err := document.Parse(name, src, tree.Format(format))
	return (*Document)(d), err
}

func (d *Document) inner() *document.Document { return (*document.Document)(d) }

func (d *Document) isParsed() bool { return d != nil && d.inner().Source() != nil }

// required returns an error that names the argument, unless d came from Parse.
func (d *Document) required(name string) error { return argument.Parsed(name, d.inner()) }

func (d *Document) root() *tree.Node {
	if !d.isParsed() {
		return tree.NewTable()
	}
	return d.inner().Root()
}

func (d *Document) source() *tree.Source {
	if !d.isParsed() {
		return &tree.Source{}
	}
	return d.inner().Source()
}

// become returns d with the fewest bytes changed that make it mean want.
func (d *Document) become(want *tree.Node) (*Document, error) {
	edited, err := d.inner().Become(want)
	return (*Document)(edited), err
}

// Name returns the name that the document was parsed with.
func (d *Document) Name() string { return d.source().Name }

// Bytes returns a copy of the document's text.
func (d *Document) Bytes() []byte {
	if !d.isParsed() {
		return nil
	}
	return d.inner().Bytes()
}

// Equal reports whether two documents have the same name, format and bytes. To
// compare only what they mean, use [Diff].
func (d *Document) Equal(other *Document) bool {
	sameFile := d.Name() == other.Name() && d.source().Format == other.source().Format
	return sameFile && bytes.Equal(d.Bytes(), other.Bytes())
}

// Get returns the value at path, which is absent if there is none.
func (d *Document) Get(path Path) Value { return valueOf(d.root().Get(path...)) }

// Position returns where the entry at path starts, or zero if there is none.
func (d *Document) Position(path Path) Position {
	return Position(d.root().Get(path...).Position())
}

// Set returns the document with value at path, making the tables on the way. The
// number after a list's last item appends to it.
//
// The value is a [Value], or anything that [encoding/json] can write, except that
// a struct's zero fields are always left out. A Value from another document
// brings its comments, and an absent one deletes.
func (d *Document) Set(path Path, value any) (*Document, error) {
	if err := d.required("document"); err != nil {
		return nil, err
	}
	n, err := model.Encode(value)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot set %s: %w", d.Name(), path.redacted(), err)
	}
	want, err := d.root().With(path, n)
	if err != nil {
		return nil, err
	}
	return d.become(want)
}

// Delete returns the document with nothing at path. The table that held the
// value stays, even if it is now empty, and so do the comments above the value.
func (d *Document) Delete(path Path) (*Document, error) {
	if err := d.required("document"); err != nil {
		return nil, err
	}
	return d.become(d.root().Without(path...))
}
