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

// withDefaultOption is the containerd of the first k3s that has the option.
var withDefaultOption = release.Of(1, 7, 11)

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
	if err != nil || versionOf(root) < 3 || table.Value == (tree.Span{}) {
		return doc, err
	}
	// In version 3 the header is there for this setting alone.
	header := table.Source.Slice(table.Value) + "\n"
	return document.ParseLenient(doc.Source().Name, []byte(strings.Replace(doc.Source().Text, header, "", 1)), tree.TOML)
}

// carryDefault sets the option, if that is the way to the wanted default.
func (t *template) carryDefault(r Request) ([]Write, error) {
	want := r.Want[t.ConfigPath]
	setting := runtimeSetting(want, defaultKey)
	name, now := want.Get(setting...).Str(), t.Options.Last(defaultOption)
	if name == "runc" {
		name = ""
	}
	needed := slices.ContainsFunc(r.Needs, func(need []string) bool { return slices.Equal(need, setting) })
	unchanged := tree.Equal(want.Get(setting...), t.next.Root().Get(setting...))
	switch {
	case !t.takesDefaultOption() || t.containerd != 0 && t.containerd < withDefaultOption:
		return nil, nil
	case name == now.Text && (name == "" || !needed), unchanged && !needed:
		return nil, nil
	case name != "" && !t.detects(name):
		return nil, nil
	}
	// A flag has no file of options to edit, and beats ours.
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

// detects reports whether k3s will declare the runtime by itself.
func (t *template) detects(name string) bool {
	if t.found(name) != "" {
		return true
	}
	runtime := runtimeSetting(t.base.Root(), "runtimes", name)
	binary := t.base.Root().Get(runtime...).Get("options", "BinaryName").Str()
	return !t.declares(runtime) && rootfs.IsExecutable(t.fsys, binary)
}

// found returns the program for which any k3s declares the runtime, or "".
func (t *template) found(name string) string {
	if t.Detects[name] == "" {
		return ""
	}
	program, _ := rootfs.LookPath(t.fsys, t.Detects[name], strings.Join(t.RuntimeDirs, ":")+":"+rootfs.DefaultPath)
	return program
}

// overrules reports whether k3s will declare a runtime in another way than the table does.
func (t *template) overrules(at []string, table *tree.Node) bool {
	if !t.isRuntime(at) || !t.uses(".ExtraRuntimes") {
		return false
	}
	program := t.found(at[len(at)-1])
	rest := table.Without("runtime_type").Without("options", "SystemdCgroup")
	return program != "" && !tree.Equal(rest, tree.NewTable(tree.NewTable(tree.NewString(program).Named("BinaryName")).Named("options")))
}
