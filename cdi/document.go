package cdi

import (
	"cmp"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Parse reads a spec's text: JSON if name ends in ".json", and otherwise YAML. As
// daemons do, it also takes YAML under a JSON name. It checks only the syntax.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	doc, err := parse(name, src, document.Parse)
	return (*runtimeconfig.Document)(doc), err
}

// parser is document.Parse or document.ParseLenient.
type parser func(name string, src []byte, format tree.Format) (*document.Document, error)

func parse(name string, src []byte, parseAs parser) (*document.Document, error) {
	if document.FormatOf(name) != tree.JSON {
		return parseAs(name, src, tree.YAML)
	}
	doc, jsonErr := parseAs(name, src, tree.JSON)
	if jsonErr == nil {
		return doc, nil
	}
	// Almost any text is YAML. Unless it is a spec, the fault in the JSON says more.
	if doc, err := parseAs(name, src, tree.YAML); err == nil && field(doc.Root(), "cdiVersion") != nil {
		return doc, nil
	}
	return nil, jsonErr
}

func unwrap(doc *runtimeconfig.Document) *document.Document { return (*document.Document)(doc) }

// Decode returns the spec that doc holds. It ignores unknown keys, and reads an
// unquoted number where a string belongs as that text. See [Validate] for whether
// a daemon accepts the spec.
func Decode(doc *runtimeconfig.Document) (*Spec, error) {
	if err := argument.Parsed("doc", unwrap(doc)); err != nil {
		return nil, err
	}
	return decode(coerce(unwrap(doc).Root(), newestLibrary).root)
}

func decode(root *tree.Node) (*Spec, error) {
	spec := &Spec{}
	if err := model.Decode(root, spec); err != nil {
		return nil, err
	}
	return spec, nil
}

// Update returns doc with only what change altered, so that comments, layout and
// unknown keys survive. It leaves the version to change; see [Spec.MinimumVersion].
func Update(doc *runtimeconfig.Document, change func(*Spec) error) (*runtimeconfig.Document, error) {
	if err := cmp.Or(argument.Parsed("doc", unwrap(doc)), argument.NotNil("change", change)); err != nil {
		return nil, err
	}
	coerced := coerce(unwrap(doc).Root(), newestLibrary)
	want, err := model.Update(coerced.root, change)
	if err != nil {
		return nil, err
	}
	edited, err := unwrap(doc).Become(coerced.restore(want))
	return (*runtimeconfig.Document)(edited), err
}
