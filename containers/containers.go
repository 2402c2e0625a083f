// Package containers has typed, lossless models of registries.conf and storage.conf, the files in
// /etc/containers that CRI-O and Podman share.
//
// Each function works on one file. The Inspect and Endpoints methods of those daemons say what all
// files together mean to a release, and an intent's Registries change them on a node.
package containers

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Parse reads registries.conf, one of its drop-ins, or storage.conf. The name is for messages.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	return engine.Parse(name, src, tree.TOML)
}

// DecodeRegistries returns what a registries.conf declares. It ignores unknown keys.
func DecodeRegistries(doc *runtimeconfig.Document) (*Registries, error) {
	return decode[Registries](doc)
}

// UpdateRegistries returns a registries.conf with the changes that change makes, and all else as it is.
func UpdateRegistries(doc *runtimeconfig.Document, change func(*Registries) error) (*runtimeconfig.Document, error) {
	return update(doc, change)
}

// DecodeStorage returns what a storage.conf declares. It ignores unknown keys.
func DecodeStorage(doc *runtimeconfig.Document) (*Storage, error) { return decode[Storage](doc) }

// UpdateStorage returns a storage.conf with the changes that change makes, and all else as it is.
// Images and containers do not move with a store.
func UpdateStorage(doc *runtimeconfig.Document, change func(*Storage) error) (*runtimeconfig.Document, error) {
	return update(doc, change)
}

func decode[T any](doc *runtimeconfig.Document) (*T, error) {
	return engine.Read(doc, func(d *document.Document) (*T, error) { return model.DecodeNew[T](d.Root()) })
}

func update[T any](doc *runtimeconfig.Document, change func(*T) error) (*runtimeconfig.Document, error) {
	if err := argument.NotNil("change", change); err != nil {
		return nil, err
	}
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) {
		want, err := model.Update(d.Root(), change)
		if err != nil {
			return nil, err
		}
		return d.Become(want)
	})
}
