package distro

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// defaultOption is k3s's option for the default runtime. k3s refuses to start
// unless it names a runtime that k3s has found by itself.
const defaultOption = "default-runtime"

// defaultOptionSince is the containerd of the first k3s that has the option.
var defaultOptionSince = release.Of(1, 7, 11)

// withDefault returns a rendering as k3s makes it for a value of the option.
func withDefault(doc *document.Document, name string) (*document.Document, error) {
	setting := runtimeSetting(doc.Root(), defaultKey)
	root := doc.Root()
	if root.Get(setting...).Str() == name {
		return doc, nil
	}
	if name != "" {
		root, err := root.With(setting, tree.NewString(name))
		if err != nil {
			return nil, err
		}
		return doc.Become(root)
	}
	table := root.Get(runtimeSetting(root)...)
	doc, err := doc.Become(root.Without(setting...))
	hasHeader := table.Value != (tree.Span{})
	if err != nil || versionOf(root) < 3 || !hasHeader {
		return doc, err
	}
	// In version 3 the header is there for this setting alone.
	header := table.Source.Slice(table.Value) + "\n"
	text := strings.Replace(doc.Source().Text, header, "", 1)
	return document.ParseLenient(doc.Source().Name, []byte(text), tree.TOML)
}

// carryDefault sets the option, if that is the way to the wanted default.
func (t *template) carryDefault(r Request) ([]Write, error) {
	if !t.hasDefaultOption() || !t.takesDefaultOption() {
		return nil, nil
	}
	want := r.Want[t.ConfigPath]
	setting := runtimeSetting(want, defaultKey)
	name := want.Get(setting...).Str()
	if name == "runc" {
		name = "" // That is the default without the option.
	}
	now := t.Options.Last(defaultOption)
	alreadySet := name == now.Text
	unchanged := tree.Equal(want.Get(setting...), t.next.Root().Get(setting...))
	// An owner that relies on the default writes the option even so, to record its need.
	needed := slices.ContainsFunc(r.Needs, func(need []string) bool { return slices.Equal(need, setting) })
	switch {
	case alreadySet && name == "", alreadySet && !needed, unchanged && !needed:
		return nil, nil
	case name != "" && !t.detects(name):
		return nil, t.checkSeen(name) // k3s would refuse to start.
	}
	// Edit the YAML file that sets the option, or else write a drop-in. If a flag sets
	// it, the flag beats the drop-in, which the caller sees when it renders the result.
	file := path.Join(t.Options.File+".d", ourFile+".yaml")
	if document.FormatOf(now.Position.File) == tree.YAML {
		file = now.Position.File
	}
	doc, err := readDocument(t.fsys, file, tree.YAML)
	if err != nil {
		return nil, err
	}
	option := []string{defaultOption}
	content, err := Transfer(doc, []tree.Change{{Path: option, New: tree.NewString(name)}}, nil)
	return []Write{{Path: file, Content: content, Needs: [][]string{option}}}, err
}

// hasDefaultOption reports whether this k3s may be new enough for the option.
func (t *template) hasDefaultOption() bool {
	return t.containerd == 0 || t.containerd >= defaultOptionSince
}

// detects reports whether k3s will declare the runtime by itself.
func (t *template) detects(name string) bool {
	if t.detectedProgram(name) != "" {
		return true
	}
	runtime := runtimeSetting(t.base.Root(), "runtimes", name)
	binary := t.base.Root().Get(runtime...).Get("options", "BinaryName").Str()
	mayBeThere := path.IsAbs(binary) && rootfs.Hides(t.fsys, binary)
	return !t.declares(runtime) && (mayBeThere || rootfs.IsExecutable(t.fsys, binary))
}

// checkSeen fails if k3s may find a program for the runtime outside the node's mounts.
func (t *template) checkSeen(name string) error {
	program := t.Detects[name]
	for _, folder := range slices.Concat(t.RuntimeDirs, strings.Split(rootfs.DefaultPath, ":")) {
		if _, err := rootfs.Stat(t.fsys, path.Join(folder, program)); program != "" && rootfs.IsUnseen(err) {
			return err
		}
	}
	return nil
}

// detectedProgram returns the program for which any k3s declares the runtime, or "".
func (t *template) detectedProgram(name string) string {
	if t.Detects[name] == "" {
		return ""
	}
	folders := strings.Join(t.RuntimeDirs, ":") + ":" + rootfs.DefaultPath
	program, _ := rootfs.LookPath(t.fsys, t.Detects[name], folders)
	return program
}

// overrules reports whether k3s will declare a runtime in another way than the table does.
func (t *template) overrules(at []string, table *tree.Node) bool {
	if !t.isRuntime(at) || !t.uses(".ExtraRuntimes") {
		return false
	}
	program := t.detectedProgram(at[len(at)-1])
	rest := table.Without("runtime_type").Without("options", "SystemdCgroup")
	// Besides those two keys, k3s writes only options.BinaryName.
	options := tree.NewTable(tree.NewString(program).Named("BinaryName")).Named("options")
	return program != "" && !tree.Equal(rest, tree.NewTable(options))
}
