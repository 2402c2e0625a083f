package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Parse reads a state file. Its name's extension gives the format, or else its text does. Each fault,
// such as an unknown key, is a [*runtimeconfig.SourceError] with its line, and all are joined.
//
// What depends on the node, as the keys under "settings" do, is checked when the plan is made.
func Parse(name string, src []byte) (*File, error) {
	doc, err := document.Parse(name, src, formatOf(name, src))
	if err != nil {
		return nil, err
	}
	root := doc.Root()
	if !root.Is(tree.Table) {
		return nil, root.Position().Errorf("a state file is a table of keys, not %s", root.Kind)
	}
	if err := checkLengths(root); err != nil {
		return nil, err
	}
	var faults []error
	for _, fault := range model.Check[fileKeys](root) {
		faults = append(faults, fault.Node.Position().Errorf("%s", fault.Cause))
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	f := fileOf(root)
	if err := errors.Join(checkOwner(name, root), checkIntent(root, f), checkNVIDIA(root, f), checkSettings(root)); err != nil {
		return nil, err
	}
	return f, nil
}

// maxItems bounds each list, since an owner's claims on more take much time and memory.
const maxItems = 1000

func checkLengths(n *tree.Node) error {
	if len(n.Items()) > maxItems {
		return n.Position().Errorf("%s has more items than the limit of %d", tree.Quote(n.Key), maxItems)
	}
	for _, child := range n.Children {
		if err := checkLengths(child); err != nil {
			return err
		}
	}
	return nil
}

// fileOf decodes a tree whose types have been checked.
func fileOf(root *tree.Node) *File {
	var keys fileKeys
	_ = model.Decode(root, &keys)
	return keys.file()
}

// firstStatement matches the first line that is neither blank nor a comment.
var firstStatement = regexp.MustCompile(`(?m)^[\s\x{feff}]*[^#\s\x{feff}].*`)

var tomlStatement = regexp.MustCompile(`^(\[|["'$\w.-]+\s*=)`)

func formatOf(name string, src []byte) tree.Format {
	first := strings.TrimLeft(string(firstStatement.Find(src)), " \t\r\n\ufeff")
	switch {
	case document.FormatOf(name) != 0:
		return document.FormatOf(name)
	case tomlStatement.MatchString(first):
		return tree.TOML
	case strings.HasPrefix(first, "{") && json.Valid(bytes.TrimPrefix(src, []byte("\ufeff"))):
		return tree.JSON
	}
	return tree.YAML
}

// member returns a key's value as decoding finds it, in any case.
func member(table *tree.Node, key string) *tree.Node {
	if i := slices.IndexFunc(table.Members(), func(m *tree.Node) bool { return strings.EqualFold(m.Key, key) }); i >= 0 {
		return cmp.Or(table.Get(key), table.Children[i])
	}
	return nil
}

func checkOwner(name string, root *tree.Node) error {
	owner := member(root, "owner")
	at := cmp.Or(owner.Position(), tree.Position{File: name, Line: 1})
	if owner.Str() == "" {
		return at.Errorf(`the file names no owner; add one, such as "owner: node-agent"`)
	}
	if err := ledger.CheckOwner(owner.Text); err != nil {
		return at.Errorf("%v", err)
	}
	return nil
}

// checkIntent finds the line of each fault that Intent.Validate knows, by adding the keys, and the
// items of lists, one at a time.
func checkIntent(root *tree.Node, f *File) error {
	if f.Intent.Validate() == nil {
		return nil
	}
	var faults []error
	soFar := tree.NewTable()
	try := func(key string, value, added *tree.Node) {
		next := tree.Put(soFar, []string{key}, value)
		if err := fileOf(next).Intent.Validate(); err != nil {
			faults = append(faults, added.Position().Errorf("%v", err))
		} else {
			soFar = next
		}
	}
	for _, m := range root.Members() {
		for _, item := range m.Items() {
			try(m.Key, tree.NewArray(append(slices.Clip(soFar.Get(m.Key).Items()), item)...), item)
		}
		if !m.Is(tree.Array) {
			try(m.Key, m, m)
		}
	}
	return errors.Join(faults...)
}

func checkNVIDIA(root *tree.Node, f *File) error {
	key := member(root, "nvidia")
	switch {
	case key == nil:
		return nil
	case f.NVIDIA == nil:
		return key.Position().Errorf("nvidia has no value; to add its runtimes, write {}")
	case f.Intent.CDI != nil && !*f.Intent.CDI:
		return key.Position().Errorf("nvidia switches CDI on, and cdi switches it off")
	case f.NVIDIA.Default != "" && f.Intent.Default != "" && f.NVIDIA.Default != f.Intent.Default:
		return key.Position().Errorf("the default is both %q and %q", f.NVIDIA.Default, f.Intent.Default)
	}
	return nil
}

func checkSettings(root *tree.Node) error {
	var faults []error
	for _, section := range member(root, "settings").Members() {
		if !section.Is(tree.Table) && !section.Is(tree.Null) {
			faults = append(faults, section.Position().Errorf("settings.%s must be a table, not %s", section.Key, section.Kind))
		}
		for key, value := range section.Leaves() {
			// YAML reads a key whose members are all commented out as null, which would delete it.
			if len(key) > 0 && value.Is(tree.Null) && value.Value.Start == value.Value.End {
				faults = append(faults, value.Position().Errorf("%s has no value; to delete it, write null", secret.Path(key)))
			}
		}
	}
	return errors.Join(faults...)
}
