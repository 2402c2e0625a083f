package distro

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Start is a start of a distribution that is yet to come.
type Start struct {
	Node fs.FS
	// Disk is the node as it really is, where Node has a plan's changes. It may be nil.
	Disk fs.FS
	// Containerd is containerd's release, or 0. It tells the distribution's own.
	Containerd release.Number
}

// Rendering is what a start makes of the distribution's input.
type Rendering struct {
	// Files are the generated files, by path. There are none if the distribution leaves containerd's alone.
	Files map[string]*document.Document
	// IsMigrated is set if the main file, of version 2, then goes through "containerd config migrate".
	IsMigrated bool
	// Inputs hold the settings that people have given, in the same tables. The last that has a setting decides it.
	Inputs []*document.Document
	// Faults keep containerd from starting, though its files may not show it.
	Faults []Problem
	// Losses are the settings of the generated file that no input accounts for.
	Losses []Problem
	// Carry returns the changes to the input that come closest to a request.
	// It leaves out what the input cannot say, so check the result by rendering it.
	Carry func(Request) ([]Write, error)
}

// Problem is something that is wrong at a place in the node's files.
type Problem struct {
	At            tree.Position
	Cause, Remedy string
}

// Request is what the generated files should be.
type Request struct {
	Owner string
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

// Render predicts a start. An error says why the next files are not known.
func (d *Distribution) Render(s Start) (*Rendering, error) {
	if d.render == nil {
		return &Rendering{}, nil
	}
	r, err := d.render(s)
	if syntax, ok := errs.As[*tree.Error](err); ok && syntax.File != d.ConfigPath {
		return &Rendering{Faults: []Problem{d.unparsable(syntax)}}, nil
	}
	return r, err
}

func (d *Distribution) unparsable(syntax *tree.Error) Problem {
	cause := fmt.Sprintf("%s cannot start containerd with this file: %s", d.Name, syntax.Cause)
	return Problem{tree.PositionOf(syntax), cause, "Correct the file."}
}

// lossesOf returns a problem for each runtime, and each other setting, that the generated file has and
// the next one lacks. Those at the keys that come and go with the distribution's options are left out.
func (d *Distribution) lossesOf(last, next *tree.Node, optional ...[]string) (losses []Problem) {
	runtimes := runtimeSetting(last, "runtimes")
	for _, c := range tree.Moved(last, next, optional...) {
		if c.New != nil || c.Old.Is(tree.Table) {
			continue
		}
		what, at := secret.Path(c.Path), c.Old.Position()
		if runtime := c.Path[:min(len(c.Path), len(runtimes)+1)]; isRuntime(last, runtime) && next.Get(runtime...) == nil {
			what = fmt.Sprintf("the runtime %q", runtime[len(runtimes)])
			at = cmp.Or(last.Get(runtime...).Position(), at)
		}
		losses = append(losses, Problem{at,
			fmt.Sprintf("%s writes this file anew, and none of its inputs gives %s, which is then lost", d.Name, what),
			fmt.Sprintf("If it is to stay, ask for it with this library, or put it in %s.", d.Input)})
	}
	return slices.Compact(losses)
}

// filesOf returns documents by their names.
func filesOf(docs ...*document.Document) map[string]*document.Document {
	files := map[string]*document.Document{}
	for _, doc := range docs {
		files[doc.Source().Name] = doc
	}
	return files
}

// asOnDisk returns the generated file as it is if nothing is pending, so that positions are real, and else next.
func asOnDisk(fsys fs.FS, next *document.Document) *document.Document {
	last, err := readDocument(fsys, next.Source().Name, tree.TOML)
	if err == nil && tree.Equal(last.Root(), next.Root()) && haveSameQuirks(last, next) {
		return last
	}
	return next
}

// haveSameQuirks reports whether any release that takes the syntax of one file takes that of the other.
func haveSameQuirks(a, b *document.Document) bool {
	x, y := a.Source(), b.Source()
	return len(x.Quirks) == len(y.Quirks) && !slices.ContainsFunc(x.Quirks, func(q tree.Quirk) bool { return !y.Has(q.Kind) })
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

const (
	imagesPlugin = "io.containerd.cri.v1.images"
	defaultKey   = "default_runtime_name"
	runcShim     = "io.containerd.runc.v2"
)

// containerd2 is the first release that reads config version 3.
var containerd2 = release.Of(2, 0, 0)

// imageSetting returns where a file keeps a setting that version 3 gives to the images' plugin.
func imageSetting(root *tree.Node, inVersion2, inVersion3 string) []string {
	if versionOf(root) >= 3 {
		return append([]string{"plugins", imagesPlugin}, strings.Fields(inVersion3)...)
	}
	return slices.Concat(criTable2, strings.Fields(inVersion2))
}

func pauseImageSetting(root *tree.Node) []string {
	return imageSetting(root, "sandbox_image", "pinned_images sandbox")
}

// snapshotSetting returns where a file keeps "snapshotter", or one of the switches beside it.
func snapshotSetting(root *tree.Node, key string) []string {
	return imageSetting(root, "containerd "+key, key)
}

// isRuntime reports whether a path is that of a runtime's table in a file.
func isRuntime(root *tree.Node, at []string) bool {
	return len(at) > 0 && slices.Equal(at[:len(at)-1], runtimeSetting(root, "runtimes"))
}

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
	return versionOf(root) >= 3 || containerd >= containerd2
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
