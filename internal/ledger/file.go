package ledger

import (
	"cmp"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// RegistrySuffix ends the name of a drop-in for registries.conf that holds one registry, for all its owners.
const RegistrySuffix = ".registry.conf"

// MirrorsKey is the table in which records have a file's mirrors, by their URLs.
const MirrorsKey = "host"

// restKey holds what a registry's drop-in has besides that registry.
const restKey = "file"

// file is a document as records see it. A registry's drop-in is seen in the shape of a hosts.toml,
// since a path cannot name an item of a list of tables. Owners so share both kinds by the same rules:
//
//	[[registry]]                     prefix = "docker.io"
//	prefix = "docker.io"       ->    [host."mirror.example"]
//	[[registry.mirror]]              location = "mirror.example"
//	location = "mirror.example"
type file struct {
	*document.Document
	root       *tree.Node
	isRegistry bool
}

// open returns nil for content that is no document.
func open(name string, content []byte) *file {
	doc := document.Guess(name, content)
	if doc == nil {
		return nil
	}
	return viewOf(doc, strings.HasSuffix(name, RegistrySuffix) && !doc.Root().Has("crio"))
}

func viewOf(doc *document.Document, isRegistry bool) *file {
	if !isRegistry {
		return &file{doc, doc.Root(), false}
	}
	entry := doc.Root().Get("registry", "0")
	root := cmp.Or(entry, tree.NewTable()).Without("mirror")
	for _, mirror := range entry.Get("mirror").Items() {
		root = tree.Put(root, []string{MirrorsKey, mirror.Get("location").Str()}, mirror)
	}
	rest := doc.Root().Without("registry", "0")
	if len(rest.Get("registry").Items()) == 0 {
		rest = rest.Without("registry")
	}
	if len(rest.Members()) > 0 {
		root = tree.Put(root, []string{restKey}, rest)
	}
	return &file{doc, root, true}
}

// Root returns the tree that records' paths lead into.
func (f *file) Root() *tree.Node { return f.root }

// Become returns the file whose Root is want. It is f if nothing changes.
func (f *file) Become(want *tree.Node) (*file, error) {
	if f.isRegistry {
		want = f.asRegistry(want)
	}
	doc, err := f.Document.Become(want)
	if err != nil || doc == f.Document {
		return f, err
	}
	return viewOf(doc, f.isRegistry), nil
}

func (f *file) asRegistry(want *tree.Node) *tree.Node {
	entry, mirrors := want.Without(MirrorsKey).Without(restKey), want.Get(MirrorsKey)
	// As in a hosts.toml, mirrors keep their order unless the table says that it counts.
	if mirrors != nil && !mirrors.Ordered && tree.Equal(mirrors, f.root.Get(MirrorsKey)) {
		mirrors = f.root.Get(MirrorsKey)
	}
	if len(mirrors.Members()) > 0 {
		list := cmp.Or(f.Document.Root().Get("registry", "0", "mirror"), tree.NewArray())
		entry = tree.Put(entry, []string{"mirror"}, list.WithChildren(mirrors.Members()))
	}
	root := f.Document.Root().WithChildren(want.Get(restKey).Members())
	if len(entry.Members()) == 0 {
		return root
	}
	entries := append([]*tree.Node{entry}, root.Get("registry").Items()...)
	list := cmp.Or(f.Document.Root().Get("registry"), tree.NewArray())
	return tree.Put(root, []string{"registry"}, list.WithChildren(entries))
}

// hasMirrors reports whether a file is one whose mirrors are tried from the top.
func hasMirrors(name string) bool {
	return path.Base(name) == "hosts.toml" || strings.HasSuffix(name, RegistrySuffix)
}
