package cdi

import (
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

func parse(name string, src []byte, as func(string, []byte, tree.Format) (*document.Document, error)) (*document.Document, error) {
	if document.FormatOf(name) != tree.JSON {
		return as(name, src, tree.YAML)
	}
	doc, err := as(name, src, tree.JSON)
	if err != nil {
		if yaml, yamlErr := as(name, src, tree.YAML); yamlErr == nil && field(yaml.Root(), "cdiVersion") != nil {
			return yaml, nil
		}
	}
	return doc, err
}

// Decode returns the spec that doc holds. It ignores unknown keys, and reads an
// unquoted number where a string belongs as that text. See [Validate] for whether
// a daemon accepts the spec.
func Decode(doc *runtimeconfig.Document) (*Spec, error) {
	return decode(coerce((*document.Document)(doc).Root(), newestLibrary).root)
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
	inner := (*document.Document)(doc)
	coerced := coerce(inner.Root(), newestLibrary)
	want, err := model.Update(coerced.root, change)
	if err != nil {
		return nil, err
	}
	inner, err = inner.Become(coerced.restore(want))
	return (*runtimeconfig.Document)(inner), err
}
