package docker

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Parse reads the text of a daemon.json. Like dockerd it takes a repeated key, and
// like its current releases it refuses text after the first value.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	doc, err := document.ParseLenient(name, src, tree.JSON)
	if err != nil {
		return nil, err
	}
	for _, quirk := range doc.Source().Quirks {
		if quirk.Kind == tree.TrailingText {
			return nil, doc.Source().Errorf(quirk.Offset, "%s is not allowed", quirk.Kind)
		}
	}
	return (*runtimeconfig.Document)(doc), nil
}

// Decode returns the settings in a document. It ignores keys that are no option.
func Decode(doc *runtimeconfig.Document) (*Config, error) {
	return engine.Read(doc, func(d *document.Document) (*Config, error) {
		return model.DecodeNew[Config](mergeRepeats(d))
	})
}

// Update returns the document with what change alters, and every other byte as it
// is. It knows nothing of flags or releases; [Daemon.Configure] does.
func Update(doc *runtimeconfig.Document, change func(*Config) error) (*runtimeconfig.Document, error) {
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) {
		declared := mergeRepeats(d)
		want, err := model.Update(declared, change)
		if err != nil {
			return nil, err
		}
		return redeclare(d, declared, want)
	})
}

// Configure is [Update] on a node's daemon.json, under the rules of [Daemon.Ensure]:
// it is refused unless dockerd starts on the result and reads what changed.
//
// For an owner, change is first called with an empty Config: what it sets there stays
// while this owner does, whoever wrote it.
func (d Daemon) Configure(change func(*Config) error) runtimeconfig.Edit {
	return engine.Configure(d.engine(), tree.NewTable(), change)
}

// redeclare changes a document that declares one thing to declare another. Where a
// key is repeated, changes go to its last occurrence.
func redeclare(doc *document.Document, declared, want *tree.Node) (*document.Document, error) {
	if !doc.Source().Has(tree.RepeatedKey) {
		return doc.Become(want)
	}
	root := doc.Root().Edit()
	for _, change := range tree.Diff(declared, want) {
		path := memberPath(change)
		if err := root.Set(path, want.Get(path...)); err != nil {
			return nil, err
		}
	}
	edited, err := doc.Become(root.Done())
	if err != nil {
		return nil, err
	}
	if unmet := tree.Diff(want, mergeRepeats(edited)); len(unmet) > 0 {
		return nil, declared.Get(unmet[0].Path[0]).Position().Errorf(
			"this key is repeated, and its earlier value would decide %s; merge the two by hand", tree.FormatPath(unmet[0].Path))
	}
	return edited, nil
}

// memberPath returns what a change replaces whole: an option, or one member of it.
func memberPath(c tree.Change) []string { return c.Path[:min(len(c.Path), 2)] }
