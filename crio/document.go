package crio

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// topTable holds every setting. Paths in this package start below it.
const topTable = "crio"

type fileModel struct {
	Config Config `json:"crio,omitzero"`
}

// Parse reads crio.conf or a drop-in. The name is for messages.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	return engine.Parse(name, src, tree.TOML)
}

// Decode returns what a document declares. It ignores unknown keys, and returns a
// [*runtimeconfig.SourceError] for a value of the wrong type.
func Decode(doc *runtimeconfig.Document) (*Config, error) {
	decoded, err := engine.Read(doc, func(d *document.Document) (*fileModel, error) {
		return model.DecodeNew[fileModel](d.Root())
	})
	if err != nil {
		return nil, err
	}
	return &decoded.Config, nil
}

// Update returns the document with the changes that change makes to its [Config].
// Everything else survives, unknown keys and comments included.
func Update(doc *runtimeconfig.Document, change func(*Config) error) (*runtimeconfig.Document, error) {
	if err := argument.NotNil("change", change); err != nil {
		return nil, err
	}
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) {
		want, err := model.Update(d.Root(), func(m *fileModel) error { return change(&m.Config) })
		if err != nil {
			return nil, err
		}
		return d.Become(want)
	})
}
