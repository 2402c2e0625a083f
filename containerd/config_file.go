package containerd

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/migration"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Parse reads a configuration file or a hosts.toml. It takes any syntax that some
// release takes; [Daemon.Inspect] says whether a given one does.
func Parse(name string, src []byte) (*runtimeconfig.Document, error) {
	return engine.Parse(name, src, tree.TOML)
}

// Decode returns what one file declares, without defaults or imports. It reads the
// tables of the file's version, which in a file that declares none is told from
// its plugins' names.
func Decode(doc *runtimeconfig.Document) (*Config, error) {
	return engine.Read(doc, func(d *document.Document) (*Config, error) {
		l, _, err := schema.LayoutOf(d.Root())
		if err != nil {
			return nil, err
		}
		view, err := l.ModelView(d.Root())
		if err != nil {
			return nil, err
		}
		return model.DecodeNew[Config](view)
	})
}

// Update returns doc with the changes that change makes to what it declares, each in
// the table that the file's version uses. Other keys and all comments stay. A file
// that shows no version gains "version = 2" with its first plugin, unless change sets one.
//
// Update knows one file and no release. On containerd 1, for one, a file that
// declares any runtime must declare runc too: [Daemon.Configure] sees to that.
func Update(doc *runtimeconfig.Document, change func(*Config) error) (*runtimeconfig.Document, error) {
	return engine.Update(doc, func(d *document.Document) (*document.Document, error) { return update(d, change) })
}

func update(doc *document.Document, change func(*Config) error) (*document.Document, error) {
	root := doc.Root()
	l, known, err := schema.LayoutOf(root)
	if err != nil {
		return nil, err
	}
	view, err := l.ModelView(root)
	if err != nil {
		return nil, err
	}
	updated, err := model.Update(view, change)
	if err != nil {
		return nil, err
	}
	changes := tree.Diff(view, updated)
	if i := slices.IndexFunc(changes, schema.ChangesVersion); i >= 0 {
		if l, err = schema.Relabel(root, changes[i].New); err != nil {
			return nil, err
		}
		known = true
	}
	want, err := l.Apply(root, changes)
	if err != nil {
		return nil, err
	}
	changesPlugins := !tree.Equal(pluginMentions(root), pluginMentions(want))
	hasShortNames := slices.ContainsFunc(schema.PluginIDsIn(want), schema.IsShortPluginID)
	if !known && changesPlugins && !hasShortNames {
		want = schema.WithVersion(want, l)
	}
	return doc.Become(want)
}

// pluginMentions returns all that a file says of plugins: their tables, and their ids in lists.
func pluginMentions(root *tree.Node) *tree.Node {
	return tree.NewTable(schema.GetAnyCase(root, "plugins"), tree.NewStrings(schema.PluginIDsIn(root)).Named("ids"))
}

// Migrate returns doc in config version 2, 3 or 4, from any version. Settings move
// to their new tables, every comment stays, and no defaults are written. The
// findings, whose positions are in doc, name each setting that was left out or
// will act differently. A file that already declares the version is returned as it is.
func Migrate(doc *runtimeconfig.Document, version int) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	return migration.Migrate(doc, version)
}

// Merge is [runtimeconfig.Merge] for containerd files or fragments, whose versions
// may differ. The result has base's version if that can hold all of overlay, and
// otherwise overlay's. A fragment that declares no version has the one that its
// tables belong to. The findings are those of [Migrate].
func Merge(base, overlay *runtimeconfig.Document) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	return MergeWith(base, overlay, nil)
}

// MergeWith is [Merge] with a choice of how lists merge.
func MergeWith(base, overlay *runtimeconfig.Document,
	opts *runtimeconfig.MergeOptions) (*runtimeconfig.Document, runtimeconfig.Findings, error) {
	return migration.Merge(base, overlay, engine.ListsOf(opts))
}
