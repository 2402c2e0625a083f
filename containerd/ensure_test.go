package containerd_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type (
	intent   = runtimeconfig.Intent
	runtimes = []runtimeconfig.Runtime
)

var enableGPU = intent{
	Runtimes: runtimes{{Name: "nvidia", Binary: "/usr/bin/nvidia-container-runtime", Annotations: []string{"cdi.k8s.io/*"}}},
	Default:  "nvidia", CDI: ptr.To(true),
}

// describe makes a plan, checks that it repeats and reverts, and returns it or its refusal as text.
func describe(t *testing.T, daemon containerd.Daemon, files testnode.Files, edit runtimeconfig.Edit) string {
	t.Helper()
	p, err := runtimeconfig.NewPlan(files.FS(), "test", edit)
	if err != nil {
		return "refused: " + err.Error() + "\n"
	}
	assert.True(t, plan(t, p.After(), "test", edit).Empty())
	assert.Equal(t, files, testnode.Read(t, plan(t, p.After(), "test", runtimeconfig.Revert(daemon)).After()))
	text := p.Diff()
	for _, f := range p.Findings() {
		text += f.String() + "\n"
	}
	return text
}

func TestEnsure(t *testing.T) {
	const (
		v2, v3 = "version = 2\n", "version = 3\n"
		runc   = ".containerd.runtimes.runc]\n" + runcType
		other  = ".containerd.runtimes.a]\n" + runcType
		native = v2 + "[G.containerd]\nsnapshotter = 'native'\n"
	)
	addB := intent{Runtimes: runtimes{{Name: "b"}}}
	var report strings.Builder
	for _, test := range []struct {
		name, release string
		files         testnode.Files
		intent        intent
	}{
		{"the drop-in that decides", "1.7.35", testnode.Load(t, "dropin-replaces-cri"), enableGPU},
		{"the main file that is merged", "2.4.2", testnode.Load(t, "dropin-replaces-cri"), enableGPU},
		{"both, without a release", "", testnode.Load(t, "dropin-replaces-cri"), enableGPU},
		{"one spelling, and no new import", "2.4.2", testnode.Load(t, "dropin-never-imported"), enableGPU},
		{"CRI is disabled", "1.7.35", testnode.Load(t, "cri-disabled-by-package"), enableGPU},
		{"no file", "1.7.35", testnode.Files{}, enableGPU},
		{"no file", "2.4.2", testnode.Files{}, addB},
		{"no file", "", testnode.Files{}, addB},
		{"short names stay", "1.7.35", nodeOf("disabled_plugins = ['zfs']\n"), addB},
		{"an ignored old table gains no version", "2.2.7", nodeOf("[plugins.cri]\nsandbox_image = 'p'\n"), addB},
		{"the snapshotter stays dropped", "2.4.2", nodeOf(native), addB},
		{"the snapshotter would move somewhere", "", nodeOf(native), addB},
		{"an update in two spellings", "2.4.2", nodeOf(v3 + "[R" + other + "options = { BinaryName = 'x', binaryname = 'y', Root = '/r' }\n"), intent{Runtimes: runtimes{{Name: "a", Binary: "runc"}}}},
		{"an ignored spelling is neither kept nor inherited", "1.7.35", nodeOf(v2 + "[G" + runc + "options.Binaryname = 'x'\n"), intent{Runtimes: runtimes{{Name: "runc", Binary: "runc"}, {Name: "b"}}}},
		{"an update goes to its runtime's file", "2.4.2", nodeOf(v3+imports, dropIn, v3+"[R"+other), intent{Runtimes: runtimes{{Name: "a", Options: map[string]any{"root": "/r"}}}}},
		{"another shim takes only the cgroup driver", "2.4.2", nodeOf(v3 + "[R" + runc + "cni_conf_dir = '/c'\noptions = { SystemdCgroup = true, Root = '/r' }\n"), intent{Runtimes: runtimes{{Name: "b", Type: "io.containerd.spin.v2"}}}},
		{"a shim off the PATH", "1.7.35", nodeOf(v2+"[G"+runc, "/opt/containerd-shim-spin", "#!"), intent{Runtimes: runtimes{{Name: "b", Type: "io.containerd.spin.v2", Binary: "/opt/containerd-shim-spin"}}}},
		{"a shim on the PATH", "2.4.2", nodeOf(v3), intent{Runtimes: runtimes{{Name: "b", Type: "io.containerd.spin.v2", Binary: "containerd-shim-spin-v2"}}}},
		{"a shim without its type", "2.4.2", nodeOf(v3), intent{Runtimes: runtimes{{Name: "b", Binary: "/opt/containerd-shim-spin-v2"}}}},
		{"a chosen parent", "2.4.2", nodeOf(v3 + "[R" + other + "cni_conf_dir = '/c' # not copied\n"), intent{Runtimes: runtimes{{Name: "b", Inherit: "a"}}}},
		{"half a runtime and a dangling default", "2.4.2", nodeOf(v3 + "[R.containerd]\ndefault_runtime_name = 'b'\nruntimes.b.cni_conf_dir = '/c'\n"), addB},
		{"a name stays text", "2.4.2", nodeOf(v3), intent{Runtimes: runtimes{{Name: `a."b]`}}}},
		{"a removal from every file", "2.4.2", nodeOf(v3+imports+"[R"+other, dropIn, v3+"[R"+other), intent{Remove: []string{"a", "absent"}}},
		{"a removal keeps the snapshotter", "2.4.2", nodeOf(native + "[G" + other), intent{Remove: []string{"a"}}},
		{"the default cannot go", "1.7.35", nodeOf(v2 + "[G" + runc), intent{Remove: []string{"runc"}}},
		{"the built-in runtime cannot go", "2.4.2", nodeOf(v3 + "[R" + other), intent{Remove: []string{"runc"}, Default: "a"}},
		{"the deprecated table decides the default", "1.7.35", nodeOf(v2 + "[G.containerd.default_runtime]\n" + runcType), intent{Default: "runc"}},
		{"a default with another cgroup driver", "2.4.2", nodeOf(v3 + "[R" + other + "options.SystemdCgroup = true\n"), intent{Default: "a"}},
		{"CDI is on already", "2.2.7", nodeOf(v3), intent{CDI: ptr.To(true), CDISpecDirs: []string{"/etc/cdi", "/var/run/cdi"}}},
		{"CDI folders", "2.2.7", nodeOf(v3), intent{CDI: ptr.To(false), CDISpecDirs: []string{"/a"}}},
		{"no CDI", "1.6.20", nodeOf(v2), intent{CDI: ptr.To(true)}},
		{"CDI is always on", "2.4.2", nodeOf(v3), intent{CDI: ptr.To(false)}},
		{"no arguments", "2.4.2", nodeOf(v3), intent{Runtimes: runtimes{{Name: "b", Args: []string{"-x"}}}}},
		{"a mistyped option", "2.4.2", nodeOf(v3), intent{Runtimes: runtimes{{Name: "b", Options: map[string]any{"SystemdCgroup": "yes"}}}}},
	} {
		daemon := containerd.Daemon{Release: test.release}
		fmt.Fprintf(&report, "== %s, on %q\n%s\n", test.name, test.release, describe(t, daemon, test.files, daemon.Ensure(test.intent)))
	}
	testnode.Golden(t, "testdata/ensure.golden", report.String())
}

func TestConfigure(t *testing.T) {
	type config = containerd.Config
	agent := func(c *config) {
		c.CRI.SandboxImage = "registry.example/pause:3.10"
		c.CRI.Runtime("runc").Options.SystemdCgroup = ptr.To(true)
		c.CRI.CNI.BinDirs = []string{"/opt/bin"}
		c.GRPC.Address = "/run/a.sock"
	}
	twoRuntimes := nodeOf("version = 2\n[G.containerd.runtimes.runc]\n" + runcType + "[G.containerd.runtimes.crun]\n" + runcType +
		"[G.containerd.runtimes.kata]\nruntime_type = 'io.containerd.kata.v2'\n")
	var report strings.Builder
	for _, test := range []struct {
		name, release string
		files         testnode.Files
		change        func(*config)
	}{
		{"the drop-in that decides", "1.7.35", testnode.Load(t, "dropin-replaces-cri"), agent},
		{"values change where they stand", "2.4.2", testnode.Load(t, "dropin-replaces-cri"), agent},
		{"no file", "", testnode.Files{}, agent},
		{"a chosen version", "2.4.2", testnode.Files{}, func(c *config) { c.Version = 4; agent(c) }},
		{"a snapshotter that conversion would drop", "2.2.7", nodeOf("version = 2\n"), func(c *config) { c.CRI.Snapshotter = "native" }},
		{"unset in every file", "2.4.2", nodeOf("version = 3\nroot = '/a'\n"+imports, dropIn, "root = '/b'\noom_score = 1\n"), func(c *config) { c.Root = "" }},
		{"lists are spread over files", "2.4.2", nodeOf(imports, dropIn, "disabled_plugins = ['opt', 'zfs']\n"), func(c *config) { c.DisabledPlugins = []string{"zfs", "btrfs"} }},
		{"an import", "2.4.2", testnode.Load(t, "dropin-never-imported"), func(c *config) { c.Imports = []string{"conf.d/*.toml"} }},
		{"without CRI", "1.7.35", testnode.Load(t, "cri-disabled-by-package"), func(c *config) { c.Root = "/a" }},
		{"a flag decides", "1.7.35", nodeOf("", unit, "[Service]\nExecStart=/usr/bin/containerd --root /a\n"), func(c *config) { c.Root = "/b" }},
		{"CRI would be lost", "1.7.35", testnode.Load(t, "dropin-replaces-cri"), func(c *config) { c.CRI.Registry.Mirrors["a"] = containerd.Mirror{Endpoints: []string{"https://a"}} }},
		{"a key that the release lacks", "1.6.20", nodeOf("version = 2\n"), func(c *config) { c.CRI.EnableCDI = ptr.To(true) }},
		{"a warning that the change causes", "1.7.35", twoRuntimes, func(c *config) { c.CRI.Runtime("runc").Options.SystemdCgroup = ptr.To(true) }},
		{"the cgroup driver", "1.7.35", twoRuntimes, func(c *config) { assert.NoError(t, c.SetCgroupDriver("systemd")) }},
		{"a function that counts on its node", "1.7.35", twoRuntimes, func(c *config) { c.CRI.Runtimes["crun"].Options.Root = "/r" }},
		{"a version is no label", "2.4.2", testnode.Load(t, "dropin-replaces-cri"), func(c *config) { c.Version = 3 }},
	} {
		daemon := containerd.Daemon{Release: test.release}
		edit := daemon.Configure(func(c *config) error { test.change(c); return nil })
		fmt.Fprintf(&report, "== %s, on %q\n%s\n", test.name, test.release, describe(t, daemon, test.files, edit))
	}
	testnode.Golden(t, "testdata/configure.golden", report.String())
}

func TestASettingStaysWhileAnyOwnerWantsIt(t *testing.T) {
	for _, release := range []string{"1.7.35", "2.4.2"} {
		daemon, files := containerd.Daemon{Release: release}, nodeOf("version = 2\n")
		edit := daemon.Configure(func(c *containerd.Config) error {
			c.CRI.SandboxImage = "p"
			return c.SetCgroupDriver("systemd")
		})
		both := plan(t, plan(t, files.FS(), "first", edit).After(), "second", edit).After()
		left := plan(t, both, "first", runtimeconfig.Revert(daemon))
		assert.Empty(t, left.Diff())
		assert.Equal(t, files, testnode.Read(t, plan(t, left.After(), "second", runtimeconfig.Revert(daemon)).After()))
	}
}

func TestSetCgroupDriverKnowsTwoNames(t *testing.T) {
	var config containerd.Config
	require.ErrorContains(t, config.SetCgroupDriver("Systemd"), "neither")
	require.NoError(t, config.SetCgroupDriver("cgroupfs"))
	assert.Equal(t, ptr.To(false), config.CRI.Runtimes["runc"].Options.SystemdCgroup)
}

func TestEnsureWorksOnceTheFixIsApplied(t *testing.T) {
	daemon, node := containerd.Daemon{Release: "1.7.35"}, testnode.Load(t, "cri-disabled-by-package").FS()
	_, err := runtimeconfig.NewPlan(node, "test", daemon.Ensure(enableGPU))
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
	fixed := plan(t, node, "", refused.Findings.Fix()).After()
	edit := plan(t, fixed, "test", daemon.Ensure(enableGPU))
	assert.Equal(t, runtimeconfig.Restart, edit.Activation())
	assert.Equal(t, "nvidia", inspect(t, daemon.Release, edit.After()).Default)
}

func TestOwnersRevertInAnyOrder(t *testing.T) {
	t.Parallel()
	owners := []string{"a", "b", "c"}
	orders := [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}
	for _, release := range []string{"1.7.35", "2.4.2", ""} {
		for _, files := range []testnode.Files{{}, nodeOf("version = 2\n"), testnode.Load(t, "dropin-replaces-cri")} {
			daemon, full := containerd.Daemon{Release: release}, fs.FS(files.FS())
			for _, owner := range owners {
				full = plan(t, full, owner, daemon.Ensure(intent{Runtimes: runtimes{{Name: owner}}, Default: owner, CDI: ptr.To(true)})).After()
			}
			for _, order := range orders {
				node, left := testnode.Read(t, full), slices.Clone(owners)
				for _, i := range order {
					node = testnode.Read(t, plan(t, node.FS(), owners[i], runtimeconfig.Revert(daemon)).After())
					left = slices.DeleteFunc(left, func(owner string) bool { return owner == owners[i] })
					effective := inspect(t, cmp.Or(release, "1.7.35"), node.FS())
					want := append([]string{"runc"}, left...)
					require.Equal(t, runtimeconfig.Runs, effective.Outcome, "%q %v", release, order)
					assert.ElementsMatch(t, want, slices.Collect(maps.Keys(effective.Runtimes)), "%q %v", release, order)
					assert.Equal(t, want[len(want)-1], effective.Default, "%q %v", release, order)
					assert.True(t, effective.CDI.Enabled || len(left) == 0, "%q %v", release, order)
				}
				assert.Equal(t, files, node, "%q %v", release, order)
			}
		}
	}
}

func TestRevertKeepsWhatAPersonsRuntimeRestsOn(t *testing.T) {
	daemon := containerd.Daemon{Release: "1.7.35"}
	files := testnode.Read(t, plan(t, fstest.MapFS{}, "test", daemon.Ensure(addExtra)).After())
	files[mainFile] += spelt("[G.containerd.runtimes.theirs]\n" + runcType)
	effective := inspect(t, daemon.Release, plan(t, files.FS(), "test", runtimeconfig.Revert(daemon)).After())
	assert.Equal(t, runtimeconfig.Runs, effective.Outcome)
	assert.ElementsMatch(t, []string{"runc", "theirs"}, slices.Collect(maps.Keys(effective.Runtimes)))
}

func TestInheritedValuesStayAsPrivateAsTheirFile(t *testing.T) {
	node := nodeOf("version = 3\n"+imports, dropIn, "[R.containerd.runtimes.runc.options]\nRoot = '/private'\n").FS()
	node[dropIn[1:]].Mode = 0o600
	files := plan(t, node, "", containerd.Daemon{Release: "2.4.2"}.Ensure(addExtra)).Files()
	require.Len(t, files, 1)
	assert.Equal(t, dropIn, files[0].Path)
}

func TestRewriteLocatesBadInput(t *testing.T) {
	for _, text := range []string{"#\nversion = '2'", "#\n[a", "version = 2\n[G.containerd]\nruntimes = []"} {
		_, _, err := containerd.Daemon{}.Rewrite([]byte(spelt(text)), addExtra)
		var fault *runtimeconfig.SourceError
		require.ErrorAs(t, err, &fault, text)
		assert.Equal(t, strings.Count(text, "\n")+1, fault.Line)
		assert.NotZero(t, fault.Column)
	}
}
