package distro

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Generator models how a distribution makes containerd's files from its input,
// on one state of a node.
type Generator interface {
	// Render returns the generated files, by path, as the next start writes them.
	Render() map[string]*document.Document
	// Carry returns the changes to the input that come closest to the request.
	// It leaves out what the input cannot say, so check the result by rendering it.
	Carry(Request) ([]Write, error)
}

// Request is what the generated files should be.
type Request struct {
	// Want has a tree for each rendered file.
	Want map[string]*tree.Node
	// Needs are the settings that the owner relies on, changed or not.
	Needs [][]string
}

// Write is a file of the input, and what it means to its writer.
type Write struct {
	Path    string
	Content []byte
	Needs   [][]string
	// Support must stay for as long as others have additions under Supported.
	Support, Supported []string
}

// Generator returns nil if the distribution does not write containerd's files at
// every start. The release is containerd's. An error says why the next files are
// not known.
func (d *Distribution) Generator(fsys fs.FS, containerd release.Number) (Generator, error) {
	switch d.Method {
	case GoTemplate:
		return d.readTemplate(fsys, containerd)
	case DropIns:
		return d.readDropIns(fsys, containerd)
	case Substitution:
		return d.readSource(fsys, d.Input, d.Placeholders)
	default:
		return nil, nil
	}
}

// readGenerated reads the file that the distribution last wrote.
func (d *Distribution) readGenerated(fsys fs.FS) ([]byte, error) {
	content, err := rootfs.ReadFile(fsys, d.ConfigPath)
	if rootfs.IsMissing(err) {
		return nil, fmt.Errorf("it has not written %s yet", d.ConfigPath)
	}
	return content, err
}

// readDocument takes a missing file for an empty one.
func readDocument(fsys fs.FS, name string, format tree.Format) (*document.Document, error) {
	content, err := rootfs.ReadFile(fsys, name)
	if err != nil && !rootfs.IsMissing(err) {
		return nil, err
	}
	return document.ParseLenient(name, content, format)
}

// The tables of CRI's settings in config versions 2 and 3.
var (
	criTable2 = []string{"plugins", "io.containerd.grpc.v1.cri"}
	criTable3 = []string{"plugins", "io.containerd.cri.v1.runtime"}
)

func versionOf(root *tree.Node) int64 {
	version, _ := root.Get("version").Int()
	return version
}

// runtimeSetting returns where a file keeps "runtimes" or "default_runtime_name".
func runtimeSetting(root *tree.Node, keys ...string) []string {
	table := criTable2
	if versionOf(root) >= 3 {
		table = criTable3
	}
	return slices.Concat(table, []string{"containerd"}, keys)
}

// mergesDeeply reports whether an import adds to a plugin's table rather than
// replacing it. Only containerd 2 reads version 3.
func mergesDeeply(root *tree.Node, containerd release.Number) bool {
	return versionOf(root) >= 3 || containerd >= release.Of(2, 0, 0)
}

// withChanges returns root with the new value of each change.
func withChanges(root *tree.Node, changes []tree.Change) (*tree.Node, error) {
	edited := root.Edit()
	for _, c := range changes {
		if c.New == nil {
			edited.Delete(c.Path)
		} else if err := edited.Set(c.Path, c.New); err != nil {
			return nil, err
		}
	}
	return edited.Done(), nil
}
