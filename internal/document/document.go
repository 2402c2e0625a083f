// Package document joins a file's bytes to its tree, and checks every edit by
// parsing the result.
//
// There is one edit. The caller builds the tree that it wants, and the document
// becomes it. Asked to become {"debug": true},
//
//	debug = false # for now
//
// has its format's splicer replace five bytes:
//
//	debug = true # for now
//
// That text is parsed and compared with the tree, so a fault in a splicer is an
// error and never a damaged file.
package document

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/jsonedit"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tomledit"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/yamledit"
)

type syntax struct {
	parse   func(*tree.Source) (*tree.Node, error)
	rewrite func(root, want *tree.Node) (string, error)
}

var syntaxes = map[tree.Format]syntax{
	tree.TOML: {tomledit.Parse, tomledit.Rewrite},
	tree.JSON: {jsonedit.Parse, jsonedit.Rewrite},
	tree.YAML: {yamledit.Parse, yamledit.Rewrite},
}

// Document is an immutable, parsed file.
type Document struct {
	root     *tree.Node
	source   *tree.Source
	encoding encoding
}

// overlookedFaults are the quirks that no format allows, though some daemon does.
var overlookedFaults = []tree.QuirkKind{tree.ReopenedTable, tree.RepeatedKey, tree.TrailingText}

// Parse reads a file. Its errors are of the type *tree.Error.
func Parse(name string, src []byte, format tree.Format) (*Document, error) {
	d, err := ParseLenient(name, src, format)
	if err != nil {
		return nil, err
	}
	for _, quirk := range d.source.Quirks {
		isBadTOMLText := quirk.Kind == tree.InvalidUTF8 && format == tree.TOML
		if slices.Contains(overlookedFaults, quirk.Kind) || isBadTOMLText {
			return nil, d.source.Errorf(quirk.Offset, "%s is not allowed", quirk.Kind)
		}
	}
	return d, nil
}

// ParseLenient is Parse that also takes the faults that some daemon overlooks: a
// reopened table, a repeated key, text after the first value, and TOML that is not UTF-8.
func ParseLenient(name string, src []byte, format tree.Format) (*Document, error) {
	if _, ok := syntaxes[format]; !ok {
		return nil, tree.Position{File: name}.Errorf("the format is none of TOML, JSON and YAML")
	}
	if len(src) > tree.MaxSize {
		return nil, tooLarge(name)
	}
	text, encoding, err := decode(src)
	if err != nil {
		return nil, tree.Position{File: name, Line: 1, Column: 1}.Errorf("%v", err)
	}
	if encoding.wide != nil && format == tree.TOML {
		return nil, tree.Position{File: name, Line: 1, Column: 1}.Errorf("the file is UTF-16, and TOML must be UTF-8")
	}
	return parse(&tree.Source{Name: name, Format: format, Text: text}, encoding)
}

func tooLarge(name string) error {
	return tree.Position{File: name}.Errorf("%s", tree.TooLarge)
}

func parse(source *tree.Source, encoding encoding) (*Document, error) {
	if encoding.wide != nil {
		source.Note(tree.UTF16, 0)
	} else if encoding.mark != "" {
		source.Note(tree.ByteOrderMark, 0)
	}
	root, err := syntaxes[source.Format].parse(source)
	if err != nil {
		return nil, explainPasted(err, source.Text)
	}
	return &Document{root, source, encoding}, nil
}

// FormatOf tells a file's format by its extension, or returns 0.
func FormatOf(name string) tree.Format {
	switch strings.ToLower(path.Ext(name)) {
	case ".toml", ".conf":
		return tree.TOML
	case ".json":
		return tree.JSON
	case ".yaml", ".yml":
		return tree.YAML
	}
	return 0
}

// Guess parses a file whose format nobody stated. It returns nil for other text.
func Guess(name string, src []byte) *Document {
	// Almost any text is YAML, so only its extension can say so.
	formats := []tree.Format{tree.TOML, tree.JSON}
	if known := FormatOf(name); known != 0 {
		formats = []tree.Format{known}
	}
	for _, format := range formats {
		if d, err := ParseLenient(name, src, format); err == nil && d.root.Is(tree.Table) {
			return d
		}
	}
	return nil
}

// Root returns the document's value.
func (d *Document) Root() *tree.Node { return d.root }

// Source returns the document's name, text, comments and quirks.
func (d *Document) Source() *tree.Source { return d.source }

// Bytes returns a copy of the file's content, in the encoding that it came in.
func (d *Document) Bytes() []byte { return d.encoding.encode(d.source.Text) }

// IsOf reports whether src is the file's content.
func (d *Document) IsOf(src []byte) bool {
	if d.encoding.mark == "" {
		return d.source.Text == string(src) // which copies nothing
	}
	return bytes.Equal(d.Bytes(), src)
}

// Become returns the document that means want and differs least from d. Nodes
// taken from a parsed file bring their comments.
func (d *Document) Become(want *tree.Node) (*Document, error) {
	if want == nil {
		want = tree.NewTable()
	}
	changes := tree.Diff(d.root, want)
	if len(changes) == 0 && !reorders(d.root, want) {
		return d, nil
	}
	for _, change := range changes {
		if err := d.checkWritable(change.Path, change.New); err != nil {
			return nil, err
		}
	}
	text, err := syntaxes[d.source.Format].rewrite(d.root, want)
	if err != nil {
		return nil, err
	}
	if len(text) > tree.MaxSize {
		return nil, tooLarge(d.source.Name)
	}
	edited, err := parse(&tree.Source{Name: d.source.Name, Format: d.source.Format, Text: text}, d.encoding)
	if tree.IsOverLimit(err) {
		return nil, err
	}
	if err != nil || !tree.Equal(edited.root, want) || edited.hasQuirkBeyond(d) {
		where := d.root
		if len(changes) > 0 {
			where = d.nearest(changes[0].Path)
		}
		return nil, where.Position().Errorf("the edit cannot be made in place, given how the file is laid out")
	}
	return edited, nil
}

// hasQuirkBeyond reports whether d uses a construct that original does not, and
// that a daemon which reads original may therefore refuse.
func (d *Document) hasQuirkBeyond(original *Document) bool {
	return slices.ContainsFunc(d.source.Quirks, func(quirk tree.Quirk) bool { return !original.source.Has(quirk.Kind) })
}

// reorders reports whether want, which equals old, asks for another order somewhere.
func reorders(old, want *tree.Node) bool {
	if old == want {
		return false
	}
	for i, member := range want.Members() {
		moves := want.Ordered && old.Children[i].Key != member.Key
		if moves || reorders(old.Get(member.Key), member) {
			return true
		}
	}
	return false
}

// nearest returns the deepest node on the way to path.
func (d *Document) nearest(path []string) *tree.Node {
	for d.root.Get(path...) == nil {
		path = path[:len(path)-1]
	}
	return d.root.Get(path...)
}

// checkWritable refuses a value that the document's format cannot hold.
func (d *Document) checkWritable(path []string, n *tree.Node) error {
	if n == nil {
		return nil
	}
	if fault := d.whyUnwritable(n, len(path)); fault != "" {
		return d.nearest(path).Position().Errorf("cannot set %s: %s", tree.FormatPath(path), fault)
	}
	for i, child := range n.Children {
		key := child.Key
		if n.Kind == tree.Array {
			key = strconv.Itoa(i)
		}
		if err := d.checkWritable(append(path, key), child); err != nil {
			return err
		}
	}
	return nil
}

// whyUnwritable returns what keeps n itself, at a depth, out of the document, or "".
func (d *Document) whyUnwritable(n *tree.Node, depth int) string {
	format := d.source.Format
	_, fitsInt64 := n.Int()
	switch {
	case depth > tree.MaxDepth:
		return fmt.Sprintf("it nests deeper than the limit of %d", tree.MaxDepth)
	case tree.CheckText(n.Key) != nil || tree.CheckText(n.Text) != nil:
		return "the text is not valid UTF-8"
	case format == tree.TOML && n.Kind == tree.Null:
		return "TOML has no null"
	case format == tree.TOML && n.Kind == tree.Int && !fitsInt64:
		return "TOML's integers have 64 bits"
	case format == tree.JSON && (n.Kind == tree.Time || !n.IsFinite()):
		return "JSON has no dates, times, infinities or NaN"
	case format == tree.YAML && n.Kind == tree.Time:
		return "dates and times are strings in YAML"
	}
	return ""
}
