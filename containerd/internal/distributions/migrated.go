package distributions

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/migration"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A distribution may pass a file of version 2 through "containerd config migrate". The daemon
// then reads the tables of a later version, while the input must go on using the old ones.

const (
	unmigratedLayout schema.Layout = 2
	// addedImport is what the command puts first among the imports.
	addedImport = "/etc/containerd/conf.d/*.toml"
)

var addsImportSince, writesVersion4Since = release.Of(2, 2, 0), release.Of(2, 3, 0)

// migrate makes r the rendering after that command. A file that cannot be migrated stays, and shows its fault.
func (p provisioner) migrate(node fs.FS, r *distro.Rendering) {
	main, carry := p.distribution.ConfigPath, r.Carry
	old := r.Files[main].Root()
	migrated, err := p.migrated(node, r.Files[main])
	if err != nil {
		r.IsMigrated = false
		return
	}
	r.Files[main] = migrated
	layout, _, _ := schema.LayoutOf(migrated.Root())
	r.Carry = func(request distro.Request) ([]distro.Write, error) {
		var changes []tree.Change
		for _, c := range tree.Moved(migrated.Root(), request.Want[main], []string{"version"}) {
			if c.Path = layout.Follow(c.Path, schema.ModelLayout); unmigratedLayout.Path(c.Path...) != nil {
				changes = append(changes, c)
			}
		}
		want, err := unmigratedLayout.Apply(old, changes)
		if err != nil {
			return nil, err
		}
		var needs [][]string
		for _, need := range request.Needs {
			if key := layout.Follow(need, unmigratedLayout); key != nil {
				needs = append(needs, key)
			}
		}
		return carry(distro.Request{Owner: request.Owner, Want: map[string]*tree.Node{main: want}, Needs: needs})
	}
}

func (p provisioner) migrated(node fs.FS, doc *document.Document) (*document.Document, error) {
	version := 3
	if p.Release >= writesVersion4Since {
		version = 4
	}
	public, _, err := migration.Migrate((*runtimeconfig.Document)(doc), version)
	if err != nil {
		return nil, err
	}
	doc = (*document.Document)(public)
	imports := doc.Root().Get("imports").Strings()
	if !p.addsImport(node) || slices.Contains(imports, addedImport) {
		return doc, nil
	}
	return doc.Become(tree.Put(doc.Root(), []string{"imports"}, tree.NewStrings(slices.Insert(imports, 0, addedImport))))
}

// addsImport goes by the last result where the release is not known.
func (p provisioner) addsImport(node fs.FS) bool {
	if p.Release != 0 {
		return p.Release >= addsImportSince
	}
	content, _ := rootfs.ReadFile(node, p.distribution.ConfigPath)
	last := document.Guess(p.distribution.ConfigPath, content)
	return last != nil && slices.Contains(last.Root().Get("imports").Strings(), addedImport)
}
