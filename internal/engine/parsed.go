package engine

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// parsedFiles keeps a plan from parsing a text twice. A plan predicts several states of its
// node, and most files are the same in all of them. A nil value keeps nothing.
type parsedFiles struct {
	// versions are those of each file, by its name, the most recently used first.
	versions map[string][]*document.Document
}

// keptVersions is room for a file as it is on disk, without the owner's changes, and with them.
const keptVersions = 3

// parse is [document.ParseLenient].
func (p *parsedFiles) parse(name string, content []byte, format tree.Format) (*document.Document, error) {
	if p != nil {
		for _, doc := range p.versions[name] {
			if doc.Source().Format == format && doc.IsOf(content) {
				p.add(doc)
				return doc, nil
			}
		}
	}
	doc, err := document.ParseLenient(name, content, format)
	p.add(doc)
	return doc, err
}

func (p *parsedFiles) add(doc *document.Document) {
	if p == nil || doc == nil {
		return
	}
	if p.versions == nil {
		p.versions = map[string][]*document.Document{}
	}
	name := doc.Source().Name
	others := slices.DeleteFunc(p.versions[name], func(other *document.Document) bool { return other == doc })
	p.versions[name] = slices.Insert(others[:min(len(others), keptVersions-1)], 0, doc)
}
