package cdi_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// daemon turns "containerd=1.7.35" into that daemon with CDI on, and "-" into nil.
func daemon(text string) *runtimeconfig.Effective {
	name, release, ok := strings.Cut(text, "=")
	if !ok {
		return nil
	}
	return &runtimeconfig.Effective{Daemon: runtimeconfig.DaemonName(name), Release: release, CDI: runtimeconfig.CDI{Supported: true, Enabled: true}}
}

func specText(version string, devices ...string) string {
	text := "cdiVersion: " + version + "\nkind: example.com/gpu\ndevices:\n"
	for _, name := range devices {
		text += "  - {name: " + name + ", containerEdits: {deviceNodes: [{path: /dev/gpu}]}}\n"
	}
	return text
}

func summary(findings runtimeconfig.Findings) []string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Code))
	}
	return lines
}

func suppliers(registry *cdi.Registry) map[string]string {
	paths := map[string]string{}
	for name, file := range registry.Devices {
		paths[strings.TrimPrefix(name, "example.com/gpu=")] = file.Path
	}
	return paths
}

func TestFindings(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/findings.txtar")
	require.NoError(t, err)
	var golden strings.Builder
	for _, c := range archive.Files {
		release, name, _ := strings.Cut(c.Name, " ")
		node := testnode.Files{"/present": "", "/etc/cdi/" + name: string(c.Data)}.FS()
		fmt.Fprintf(&golden, "-- %s --\n", c.Name)
		for _, f := range cdi.Check(node, daemon(release)) {
			fmt.Fprintf(&golden, "%s\n    %s; related %v; fix %t\n", f, f.Remedy, f.Related, f.Fix != nil)
		}
	}
	assert.NotContains(t, golden.String(), "hunter2")
	testnode.Golden(t, "testdata/findings.golden", golden.String())
}

func TestStaleSpec(t *testing.T) {
	const name = "/etc/cdi/nvidia.yaml"
	files, containerd := testnode.Load(t, "stale-cdi-spec"), daemon("containerd=1.7.35")
	findings := cdi.Check(files.FS(), containerd)
	require.Equal(t, []string{name + ":2 error cdi.version", name + ":11 error cdi.missing-path"}, summary(findings))

	plan, err := runtimeconfig.NewPlan(files.FS(), "", findings.Fix())
	require.NoError(t, err)
	assert.Equal(t, strings.Replace(files[name], "1.1.0", "0.5.0", 1), testnode.Read(t, plan.After())[name])
	assert.Equal(t, []string{name + ":11 error cdi.missing-path"}, summary(cdi.Check(plan.After(), containerd)))

	containerd.CDI.Enabled = false
	assert.Equal(t, runtimeconfig.SeverityInfo, cdi.Check(files.FS(), containerd)[0].Severity)
}

func TestPriorityAndClashes(t *testing.T) {
	registry := cdi.Load(testnode.Files{
		"/etc/cdi/a.yaml":          specText("0.3.0", "low", "both", "twice", "exposed"),
		"/etc/cdi/b.json":          specText("0.3.0", "twice"),
		"/etc/cdi/deeper/c.yaml":   specText("0.3.0", "unseen"),
		"/var/run -> ../run":       "",
		"/run/cdi/.d.yaml":         specText("0.3.0", "both", "twice"),
		"/run/cdi/e.yaml":          specText("9.0.0", "exposed"),
		"/run/cdi/f.yaml -> /gone": "",
	}.FS(), nil)
	assert.Equal(t, map[string]string{"low": "/etc/cdi/a.yaml", "exposed": "/etc/cdi/a.yaml", "both": "/var/run/cdi/.d.yaml"}, suppliers(registry))
	assert.Equal(t, []string{
		"/etc/cdi/b.json:4 error cdi.clash", "/etc/cdi/a.yaml:5 info cdi.overridden",
		"/var/run/cdi/e.yaml:1 error cdi.version", "/var/run/cdi/f.yaml:0 warning cdi.unreadable",
	}, summary(registry.Findings))
}

func TestReleasesReadOneNodeDifferently(t *testing.T) {
	node := testnode.Files{"/etc/cdi/a.yaml": specText("0.5.0", "010", "y"), "/var/run/cdi -> /specs": "", "/specs/b.yaml": specText("0.5.0", "linked")}.FS()
	older, newer := cdi.Load(node, daemon("containerd=2.2.7")), cdi.Load(node, daemon("containerd=2.4.2"))
	assert.Equal(t, map[string]string{"8": "/etc/cdi/a.yaml", "true": "/etc/cdi/a.yaml"}, suppliers(older))
	assert.Equal(t, []string{"/var/run/cdi/b.yaml:0 warning cdi.ignored"}, summary(older.Findings))
	assert.Equal(t, map[string]string{"010": "/etc/cdi/a.yaml", "y": "/etc/cdi/a.yaml", "linked": "/var/run/cdi/b.yaml"}, suppliers(newer))
	assert.NotContains(t, suppliers(cdi.Load(node, daemon("docker=29.1.5"))), "linked")
	assert.Contains(t, suppliers(cdi.Load(node, daemon("docker=29.2.0"))), "linked", "dockerd resolves its folders")
}

func TestNoFixThatWouldCancelADevice(t *testing.T) {
	node := testnode.Files{"/etc/cdi/a.yaml": specText("0.5.0", "a"), "/etc/cdi/b.yaml": specText("1.1.0", "a")}.FS()
	findings := cdi.Load(node, daemon("containerd=1.7.35")).Findings
	require.Len(t, findings, 1)
	assert.Nil(t, findings[0].Fix)
}

func TestManyFaultsOfOneCause(t *testing.T) {
	text := specText("0.3.0", "a", "b", "c", "d", "e") + "containerEdits:\n  mounts:\n"
	for i := range 100 {
		text += fmt.Sprintf("    - {hostPath: /lib%d.so, containerPath: /lib%[1]d.so}\n", i)
	}
	findings := cdi.Check(testnode.Files{"/etc/cdi/a.yaml": text + "  hooks: [{hookName: prestart, path: /hook}]\n"}.FS(), nil)
	require.Len(t, findings, 9)
	assert.Len(t, findings[0].Related, 2)
	assert.Equal(t, `the CDI spec mounts "/lib6.so", which does not exist, and names 93 more paths that do not`, findings[7].Message)
	assert.Contains(t, findings[8].Message, "/hook")

	findings = cdi.Load(testnode.Files{"/etc/cdi/a.yaml": text, "/etc/cdi/b.yaml": text}.FS(), nil).Findings
	require.Len(t, findings, 1)
	assert.Equal(t, "/etc/cdi/a.yaml also defines the CDI devices example.com/gpu=a, example.com/gpu=b, example.com/gpu=c and 2 more, so they do not exist", findings[0].Message)
}

func TestMissingPathsThatStopNothing(t *testing.T) {
	node := testnode.Files{"/etc/cdi/a.yaml": specText("0.3.0", "a"), "/var/run/cdi/a.yaml": specText("0.3.0", "a")}.FS()
	assert.Equal(t, []string{
		"/etc/cdi/a.yaml:4 info cdi.overridden", "/etc/cdi/a.yaml:4 warning cdi.missing-path", "/var/run/cdi/a.yaml:4 error cdi.missing-path",
	}, summary(cdi.Check(node, nil)))

	node["dev"] = &fstest.MapFile{Mode: fs.ModeDir}
	assert.False(t, cdi.Check(node, nil).Has("cdi.missing-path"), "an image that is not running has an empty /dev")
}

func TestNilIsEmpty(t *testing.T) {
	assert.Empty(t, cmp.Diff(cdi.Load(fstest.MapFS{}, nil), cdi.Load(nil, nil)))
	assert.Empty(t, cdi.Check(nil, nil))
	assert.Equal(t, []string{":0 error cdi.invalid"}, summary(cdi.Validate(nil, nil)))
	assert.Equal(t, "0.3.0", (*cdi.Spec)(nil).MinimumVersion())
}

func TestRegistriesCompare(t *testing.T) {
	load := func(device string) *cdi.Registry {
		return cdi.Load(testnode.Files{"/etc/cdi/a.yaml": specText("1.0.0", device)}.FS(), daemon("containerd=1.7.35"))
	}
	require.NotNil(t, load("a").Findings[0].Fix)
	assert.Empty(t, cmp.Diff(load("a"), load("a")))
	assert.NotEmpty(t, cmp.Diff(load("a"), load("b")))
}
