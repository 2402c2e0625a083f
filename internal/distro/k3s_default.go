package distro

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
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
func (t *k3sTemplate) carryDefault(r Request) ([]Write, error) {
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
	case name != "" && t.found[name] == "":
		return nil, t.checkSeen(name) // k3s would refuse to start.
	}
	// Edit the YAML file that sets the option, or else write a drop-in. If a flag sets
	// it, the flag beats the drop-in, which the caller sees when it renders the result.
	file := path.Join(t.Options.File+".d", ourFile+".yaml")
	if document.FormatOf(now.Position.File) == tree.YAML {
		file = now.Position.File
	}
	doc, err := readDocument(t.Node, file, tree.YAML)
	if err != nil {
		return nil, err
	}
	option := []string{defaultOption}
	content, err := Transfer(doc, []tree.Change{{Path: option, New: tree.NewString(name)}}, nil)
	return []Write{{Path: file, Content: content, Needs: [][]string{option}}}, err
}

// hasDefaultOption reports whether this k3s may be new enough for the option.
func (t *k3sTemplate) hasDefaultOption() bool {
	return t.Containerd == 0 || t.Containerd >= defaultOptionSince
}

// checkDefault returns the fault of an option that names a runtime which k3s does not find.
func (t *k3sTemplate) checkDefault() []Problem {
	option := t.Options.Last(defaultOption)
	if option.Text == "" || !t.hasDefaultOption() || t.found[option.Text] != "" || t.checkSeen(option.Text) != nil {
		return nil
	}
	remedy := "Remove the option, and set the default with this library, or in the template."
	if program := detectable[option.Text].program; program != "" {
		remedy = fmt.Sprintf("Install %s in a folder of %s, or remove the option.", program, t.searchPath(option.Text))
	}
	const cause = "%[1]s stops before it starts containerd: %[2]s is %[3]q, which is no runtime that %[1]s finds by itself"
	return []Problem{{option.Position, fmt.Sprintf(cause, t.Name, defaultOption, option.Text), remedy}}
}

// withOptions returns a rendering of the base as k3s's options now make it.
func (t *k3sTemplate) withOptions(doc *document.Document) (*document.Document, error) {
	root := doc.Root()
	for option, setting := range map[string][]string{
		"pause-image": pauseImageSetting(root), "snapshotter": snapshotSetting(root, "snapshotter"),
	} {
		if value := t.Options.Last(option).Text; value != "" && root.Get(setting...) != nil {
			root = tree.Put(root, setting, tree.NewString(value))
		}
	}
	for option, key := range map[string]string{"selinux": "enable_selinux", "nonroot-devices": "device_ownership_from_security_context"} {
		setting := slices.Concat(runtimeSetting(root)[:2], []string{key})
		if at, on := t.Options.Switch(option); at.File != "" && root.Get(setting...) != nil {
			root = tree.Put(root, setting, tree.NewBool(on))
		}
	}
	// No option moves the registries' folder, so any other is a person's edit.
	hosts := imageSetting(root, "registry config_path", "registry config_path")
	if folder := root.Get(hosts...); folder != nil && !strings.HasSuffix(folder.Str(), "/agent/etc/containerd/certs.d") {
		root = tree.Put(root, hosts, tree.NewString(t.Input+"/certs.d"))
	}
	doc, err := doc.Become(root)
	if err != nil {
		return nil, err
	}
	return withDefault(doc, t.defaultRuntime())
}

// defaultRuntime returns the option's value. One that is out of sight is taken to be as it was at the last rendering.
func (t *k3sTemplate) defaultRuntime() string {
	name := t.Options.Last(defaultOption).Text
	switch {
	case !t.hasDefaultOption():
		return ""
	case name == "" && t.Options.isPartial && !t.wasDefaultInSight():
		return t.last.Root().Get(runtimeSetting(t.last.Root(), defaultKey)...).Str()
	}
	return name
}

// wasDefaultInSight reports whether a file gave the option before a plan took it out.
func (t *k3sTemplate) wasDefaultInSight() bool {
	onDisk := Options{File: t.Options.File}
	onDisk.readYAML(cmp.Or(t.Disk, t.Node))
	return onDisk.Last(defaultOption).Text != ""
}
