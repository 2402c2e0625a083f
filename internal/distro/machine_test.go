package distro_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const executable = "#!/bin/sh\n"

// machine is a stock node in memory.
type machine struct {
	*testing.T
	stock
	files testnode.Files
	owner string
}

// boot returns the stock node of that name, after its first start.
func boot(t *testing.T, name string) *machine {
	require.Contains(t, stocks, name)
	m := &machine{t, stocks[name], testnode.Files{"/opt/youki": executable}, "owner"}
	archive, err := txtar.ParseFile("testdata/" + m.node + ".txtar")
	require.NoError(t, err)
	for _, file := range archive.Files {
		m.files["/"+file.Name] = string(file.Data)
	}
	m.restart()
	return m
}

func (m *machine) restart() {
	if m.start != nil {
		m.start(m)
	}
}

// with writes files. An empty text removes one, and a text that starts with "+" is appended.
func (m *machine) with(files testnode.Files) *machine {
	for name, text := range files {
		if more, appends := strings.CutPrefix(text, "+"); appends {
			text = m.files[name] + more
		}
		m.files[name] = text
		if text == "" && !strings.Contains(name, " -> ") {
			delete(m.files, name)
		}
	}
	return m
}

func (m *machine) discover() *host.Node {
	root, err := host.Open(m.files.Dir(m))
	require.NoError(m, err)
	defer func() { require.NoError(m, root.Close()) }()
	node, err := root.Discover(m.Context(), &host.DiscoverOptions{Release: m.release})
	require.NoError(m, err)
	return node
}

func (m *machine) inspect(daemon runtimeconfig.Daemon) *runtimeconfig.Effective {
	loaded, err := daemon.Inspect(m.files.FS())
	require.NoError(m, err)
	return loaded
}

// asItIs returns a daemon that reads the generated file as it is now, whatever the next start makes of it.
func (m *machine) asItIs(daemon runtimeconfig.Daemon) (runtimeconfig.Daemon, testnode.Files) {
	if m.start == nil {
		return daemon, m.files
	}
	files := maps.Clone(m.files)
	generated := strings.Replace(distro.Detect(files.FS()).ConfigPath, "current", "7", 1)
	files["/copy.toml"] = files[generated]
	return containerd.Daemon{Release: m.release, ConfigPath: "/copy.toml"}, files
}

func (m *machine) plan(edit runtimeconfig.Edit) (*runtimeconfig.Plan, error) {
	return runtimeconfig.NewPlan(m.files.FS(), m.owner, edit)
}

// apply returns the files that an edit changes, without the library's own.
func (m *machine) apply(edit runtimeconfig.Edit) (changed []string) {
	m.Helper()
	plan, err := m.plan(edit)
	require.NoError(m, err)
	m.files = testnode.Read(m, plan.After())
	for _, file := range plan.Files() {
		changed = append(changed, file.Path)
	}
	return slices.DeleteFunc(changed, func(name string) bool { return strings.HasPrefix(name, "/var/lib/runtimeconfig/") })
}

func (m *machine) refusal(edit runtimeconfig.Edit) runtimeconfig.Finding {
	m.Helper()
	_, err := m.plan(edit)
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(m, err, &refused)
	require.NotEmpty(m, refused.Findings)
	return refused.Findings[0]
}

// offerIn returns the text that a remedy gives for the distribution's input.
func offerIn(f runtimeconfig.Finding) string {
	_, offer, _ := strings.Cut(f.Remedy, ":\n\n")
	return offer
}

func (m *machine) parse(format tree.Format, text string) *tree.Node {
	doc, err := document.Parse("", []byte(text), format)
	require.NoError(m, err, text)
	return doc.Root()
}

func (m *machine) spell(settings *tree.Node) string {
	text, err := distro.TOML(settings)
	require.NoError(m, err)
	return text
}
