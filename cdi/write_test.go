package cdi_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const specPath = "/etc/cdi/gpu.yaml"

func gpu(name string) *cdi.Spec {
	return &cdi.Spec{Kind: "example.com/gpu", Devices: []cdi.Device{{
		Name: name, ContainerEdits: cdi.ContainerEdits{DeviceNodes: []cdi.DeviceNode{{Path: "/dev/gpu"}}},
	}}}
}

func write(t *testing.T, node fs.FS, name string, spec *cdi.Spec, release string) (*runtimeconfig.Plan, string) {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(node, "agent", cdi.Write(name, spec, daemon(release)))
	require.NoError(t, err)
	return plan, testnode.Read(t, plan.After())[name]
}

func TestEveryFieldInBothFormats(t *testing.T) {
	spec := gpu("0")
	spec.Version, spec.Annotations = "1.1.0", map[string]string{"b": "on", "a": "1"}
	spec.ContainerEdits = cdi.ContainerEdits{
		Env:            []string{"A=b: c"},
		DeviceNodes:    []cdi.DeviceNode{{Path: "/dev/a", HostPath: "/dev/b", Type: "c", Major: 195, Minor: 1, FileMode: ptr.To(uint32(0o666)), Permissions: "rw", UID: ptr.To(uint32(0)), GID: ptr.To(uint32(44))}},
		NetDevices:     []cdi.LinuxNetDevice{{HostInterfaceName: "eth1", Name: "net0"}},
		Hooks:          []cdi.Hook{{HookName: "prestart", Path: "/hook", Args: []string{"hook", "--flag"}, Env: []string{"B="}, Timeout: ptr.To(0)}},
		Mounts:         []cdi.Mount{{HostPath: "/a", ContainerPath: "/b", Options: []string{"ro"}, Type: "bind"}},
		IntelRdt:       &cdi.IntelRdt{ClosID: "gold", L3CacheSchema: "L3:0=f", MemBwSchema: "MB:0=5", Schemata: []string{"L2:0=f"}, EnableMonitoring: true},
		AdditionalGIDs: []uint32{44},
	}
	for _, extension := range []string{"yaml", "json"} {
		name := "/etc/cdi/gpu." + extension
		plan, text := write(t, testnode.Files{}.FS(), name, spec, "-")
		testnode.Golden(t, "testdata/every-field."+extension, text)
		assert.Equal(t, spec, cdi.Load(plan.After(), nil).Devices["example.com/gpu=0"].Spec)
		again, _ := write(t, plan.After(), name, spec, "-")
		assert.True(t, again.Empty())
	}
}

func TestMinimumVersion(t *testing.T) {
	for version, edits := range map[string]cdi.ContainerEdits{
		"0.3.0": {AdditionalGIDs: []uint32{}},
		"0.4.0": {Mounts: []cdi.Mount{{Type: "bind"}}},
		"0.5.0": {DeviceNodes: []cdi.DeviceNode{{HostPath: "/dev/a"}}},
		"0.7.0": {IntelRdt: &cdi.IntelRdt{}},
		"1.1.0": {NetDevices: []cdi.LinuxNetDevice{{}}},
	} {
		spec := &cdi.Spec{Devices: []cdi.Device{{ContainerEdits: edits}, {}}}
		assert.Equal(t, version, spec.MinimumVersion())
	}
	assert.Equal(t, "0.6.0", (&cdi.Spec{Kind: "example.com/gpu.shared"}).MinimumVersion())
}

func TestWriteForARelease(t *testing.T) {
	spec := gpu("0")
	spec.Annotations, spec.ContainerEdits.AdditionalGIDs = map[string]string{"a": "b"}, []uint32{44}
	for release, want := range map[string]struct {
		version string
		leftOut int
	}{"containerd=1.7.11": {"0.5.0", 2}, "containerd=1.7.12": {"0.6.0", 1}, "containerd=1.7.16": {"0.7.0", 0}, "docker=": {"0.6.0", 1}, "-": {"0.7.0", 0}} {
		plan, text := write(t, testnode.Files{}.FS(), specPath, spec, release)
		assert.True(t, strings.HasPrefix(text, "cdiVersion: "+want.version+"\n"), "%s\n%s", release, text)
		assert.Len(t, plan.Findings(), want.leftOut, release)
	}
	assert.Len(t, spec.Annotations, 1, "the caller's spec is not changed")

	spec.ContainerEdits.IntelRdt = &cdi.IntelRdt{ClosID: "gold"}
	plan, _ := write(t, testnode.Files{}.FS(), specPath, spec, "containerd=")
	assert.Equal(t, []string{specPath + ":0 warning cdi.unknown-release"}, summary(plan.Findings()))
}

func TestWriteRefuses(t *testing.T) {
	networked := gpu("a")
	networked.ContainerEdits.NetDevices = []cdi.LinuxNetDevice{{HostInterfaceName: "eth1", Name: "net0"}}
	node := testnode.Files{"/etc/cdi/other.yaml": specText("0.3.0", "taken"), "/etc/cdi/broken.yaml": "a: ["}.FS()
	for code, spec := range map[runtimeconfig.Code]*cdi.Spec{"cdi.unsupported": networked, "cdi.invalid": nil, "cdi.clash": gpu("taken")} {
		_, err := runtimeconfig.NewPlan(node, "agent", cdi.Write(specPath, spec, daemon("containerd=1.7.35")))
		var refused *runtimeconfig.RefusedError
		require.ErrorAs(t, err, &refused)
		assert.True(t, refused.Findings.Has(code), err)
	}
	for name, cause := range map[string]string{"/etc/cdi/gpu.yml": "must end in", "/etc/cdi/broken.yaml": "broken.yaml:1:"} {
		_, err := runtimeconfig.NewPlan(node, "agent", cdi.Write(name, gpu("a"), nil))
		assert.ErrorContains(t, err, cause)
	}
}

func TestWriteWarnsOfASpecWithoutEffect(t *testing.T) {
	node := testnode.Files{"/var/run/cdi/gpu.yaml": specText("0.3.0", "a")}.FS()
	for name, code := range map[string]runtimeconfig.Code{specPath: "cdi.overridden", "/opt/gpu.yaml": "cdi.ignored"} {
		plan, _ := write(t, node, name, gpu("a"), "containerd=2.2.7")
		assert.True(t, plan.Findings().Has(code), name)
	}
}

func TestWriteEditsInPlace(t *testing.T) {
	existing := "# Ours.\n" + specText("0.5.0", "0")
	node := testnode.Files{specPath: existing}.FS()
	_, text := write(t, node, specPath, gpu("0"), "containerd=1.7.35")
	assert.Equal(t, existing, text)

	changed := gpu("0")
	changed.Devices[0].ContainerEdits.DeviceNodes[0].Path = "/dev/other"
	_, text = write(t, node, specPath, changed, "containerd=1.7.35")
	assert.Equal(t, strings.NewReplacer("/dev/gpu", "/dev/other", "name: 0", `name: "0"`).Replace(existing), text)

	_, text = write(t, testnode.Files{specPath: specText("0.3.0", "y")}.FS(), specPath, gpu("y"), "containerd=1.7.35")
	assert.Equal(t, specText("0.3.0", `"y"`), text, "this release would read y as true")
}

func TestMoveRoot(t *testing.T) {
	const before = `cdiVersion: 0.3.0
containerEdits:
  deviceNodes:
    - path: /driver/dev/a
  mounts:
    - {hostPath: /driver/lib/a.so, containerPath: /driver/lib/a.so} # moves
    - {hostPath: /drivers/b.so, containerPath: /b.so}
  hooks:
    - {hookName: prestart, path: /driver/hook, args: [hook, 1, /driver]}
    - {hookName: createContainer, path: /driver/hook, args: [/driver/x]}
    - {hookName: startContainer, path: /driver/hook}
`
	doc, err := cdi.Parse("gpu.yaml", []byte(before))
	require.NoError(t, err)
	moved, err := cdi.MoveRoot(doc, "/driver/", "/")
	require.NoError(t, err)
	assert.Equal(t, `cdiVersion: 0.5.0
containerEdits:
  deviceNodes:
    - path: /driver/dev/a
      hostPath: /dev/a
  mounts:
    - {hostPath: /lib/a.so, containerPath: /driver/lib/a.so} # moves
    - {hostPath: /drivers/b.so, containerPath: /b.so}
  hooks:
    - {hookName: prestart, path: /hook, args: [hook, 1, /]}
    - {hookName: createContainer, path: /hook, args: [/driver/x]}
    - {hookName: startContainer, path: /driver/hook}
`, string(moved.Bytes()))

	same, err := cdi.MoveRoot(doc, "/", "/")
	require.NoError(t, err)
	assert.Equal(t, before, string(same.Bytes()))
	_, err = cdi.MoveRoot(doc, "driver", "/")
	assert.ErrorContains(t, err, "absolute")
}
