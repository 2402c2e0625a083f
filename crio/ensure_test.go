package crio_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type (
	intent   = runtimeconfig.Intent
	runtimes = []runtimeconfig.Runtime
)

var addExtra = intent{Runtimes: runtimes{{Name: "extra", Binary: "/opt/extra"}}, Default: "extra"}

func plan(t *testing.T, node fs.FS, owner string, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	p, err := runtimeconfig.NewPlan(node, owner, edit)
	require.NoError(t, err)
	return p
}

// roundTrip checks that an edit repeats to nothing and reverts to the original, and returns its plan.
func roundTrip(t *testing.T, daemon crio.Daemon, files testnode.Files, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	first := plan(t, files.FS(), "agent", edit)
	require.True(t, plan(t, first.After(), "agent", edit).Empty())
	require.Equal(t, files, testnode.Read(t, plan(t, first.After(), "agent", runtimeconfig.Revert(daemon)).After()))
	return first
}

func TestEnsureOnRecordedBoots(t *testing.T) {
	for _, c := range testnode.Cases(t, "crio") {
		boot := c.Observed[latest.Release]
		if boot.Outcome != "runs" {
			continue
		}
		for _, in := range []intent{
			{Runtimes: runtimes{{Name: "fresh", Binary: "/opt/a/youki"}}},
			{Runtimes: runtimes{{Name: "nvidia", Binary: "/opt/a/nvidia"}}, Default: "nvidia"},
		} {
			for _, daemon := range []crio.Daemon{latest, {}} {
				before := inspect(t, latest, c.Files.FS())
				p := roundTrip(t, daemon, c.Files, daemon.Ensure(in))
				after, wanted := inspect(t, latest, p.After()), binaries(before)
				wanted[in.Runtimes[0].Name] = testnode.Runtime{Binary: in.Runtimes[0].Binary}
				require.Equal(t, runtimeconfig.Runs, after.Outcome, c.Name)
				require.Equal(t, wanted, binaries(after), c.Name)
				require.Equal(t, in.Default != "" || boot.Default == "nvidia", after.Default == "nvidia", c.Name)
				require.LessOrEqual(t, len(after.Files), len(before.Files)+1, c.Name)
			}
		}
	}
}

func TestPackagedMonitor(t *testing.T) {
	files := testnode.Load(t, "crio-packaged-monitor")
	p := roundTrip(t, latest, files, latest.Ensure(intent{
		Runtimes: runtimes{
			{Name: "nvidia", Binary: "/usr/bin/nvidia-container-runtime"},
			{Name: "nvidia-cdi", Binary: "/usr/bin/nvidia-container-runtime.cdi"},
		},
		Default: "nvidia", CDI: ptr.To(true),
	}))
	after := inspect(t, latest, p.After())
	assert.Empty(t, after.Findings)
	assert.Equal(t, "nvidia", after.Default)
	assert.Len(t, after.Files, 2)
	assert.Equal(t, 2, strings.Count(p.Diff(), `+monitor_path = "/usr/libexec/crio/conmon"`))
	assert.NotContains(t, p.Diff(), "runtime_root")
	assert.Equal(t, runtimeconfig.Restart, p.Activation())
}

// TestEdits records each edit's diff and findings, or its refusal.
func TestEdits(t *testing.T) {
	one := func(r runtimeconfig.Runtime) runtimeconfig.Edit { return latest.Ensure(intent{Runtimes: runtimes{r}}) }
	configure := func(change func(*crio.Config)) runtimeconfig.Edit {
		return latest.Configure(func(c *crio.Config) error { change(c); return nil })
	}
	const kata = "[crio.runtime.runtimes.kata]\nruntime_type = 'vm'\nruntime_path = '/opt/containerd-shim-kata-v2'\nruntime_root = '/run/vc'\nprivileged_without_host_devices = true\n"
	withKata := testnode.Files{site: "crio.runtime.default_runtime = 'kata'\n" + kata, "/opt/containerd-shim-kata-v2": program}
	builtIn := testnode.Files{dropIns + "10-crio.conf": "", "/usr/bin/runc": program, "/usr/bin/crun": program, "/usr/bin/conmon": program}
	old := crio.Daemon{Release: "1.24.6"}
	var got strings.Builder
	for _, c := range []struct {
		name  string
		files testnode.Files
		edit  runtimeconfig.Edit
	}{
		{"already so", testnode.Files{site: extra}, one(runtimeconfig.Runtime{Name: "extra", Binary: "/opt/extra", Type: "oci"})},
		{"after a later file", testnode.Files{dropIns + "z/site": "crio.runtime.default_runtime = 'crun'\n"}, latest.Ensure(addExtra)},
		{"after no file", testnode.Files{dropIns + "~": "crio.runtime.default_runtime = 'crun'\n"}, latest.Ensure(addExtra)},
		{"a whole handler", testnode.Files{site: extra + "# kept there\nFuture = 1\nRuntime_Root = '/r'\n"}, one(runtimeconfig.Runtime{Name: "extra", Options: map[string]any{"runtime_root": "/run/x"}})},
		{"half a handler", testnode.Files{site: "[crio.runtime.runtimes.extra]\nno_sync_log = true\n"}, latest.Ensure(addExtra)},
		{"an alias of the default", testnode.Files{site: extra + "inherit_default_runtime = true\n"}, one(addExtra.Runtimes[0])},
		{"beside a vm default", withKata, one(addExtra.Runtimes[0])},
		{"inherit by name", withKata, one(runtimeconfig.Runtime{Name: "kata.2", Inherit: "kata"})},
		{"built-in default", builtIn, crio.Daemon{}.Ensure(addExtra)},
		{"a release that deletes runc", builtIn, old.Ensure(addExtra)},
		{"no drop-in folder", testnode.Files{mainFile: "# main\n[crio.runtime]\ndefault_runtime = 'other'\n[crio.runtime.runtimes.other]\nruntime_path = '/opt/other'\n" + monitor},
			crio.Daemon{Release: "1.37", Args: []string{"-d="}}.Ensure(addExtra)},
		{"spec folders", nil, latest.Ensure(intent{CDISpecDirs: []string{"/etc/cdi"}})},
		{"remove", testnode.Files{mainFile: extra, site: "# site\n" + extra}, latest.Ensure(intent{Remove: []string{"extra", "absent"}})},
		{"remove the default", nil, latest.Ensure(intent{Remove: []string{"crun"}})},
		{"remove the built-in", builtIn, latest.Ensure(intent{Runtimes: addExtra.Runtimes, Default: "extra", Remove: []string{"crun"}})},
		{"missing binary", nil, one(runtimeconfig.Runtime{Name: "later", Binary: "/opt/later"})},
		{"missing default binary", nil, latest.Ensure(intent{Runtimes: runtimes{{Name: "later", Binary: "/opt/later"}}, Default: "later"})},
		{"bare binary", nil, one(runtimeconfig.Runtime{Name: "extra", Binary: "extra"})},
		{"containerd's type", nil, one(runtimeconfig.Runtime{Name: "extra", Binary: "/opt/extra", Type: "io.containerd.runc.v2"})},
		{"unknown option", nil, one(runtimeconfig.Runtime{Name: "extra", Binary: "/opt/extra", Options: map[string]any{"SystemdCgroup": true}})},
		{"arguments", nil, one(runtimeconfig.Runtime{Name: "extra", Args: []string{"-d"}})},
		{"inherit from nothing", nil, one(runtimeconfig.Runtime{Name: "extra", Inherit: "absent"})},
		{"CDI off", nil, latest.Ensure(intent{CDI: ptr.To(false)})},
		{"a variable decides", testnode.Files{unit: "[Service]\nEnvironment=CONTAINER_DEFAULT_RUNTIME=crun\nExecStart=crio"}, latest.Ensure(addExtra)},
		{"a broken neighbour", testnode.Files{site: "[crio\n"}, latest.Ensure(addExtra)},

		{"configure", testnode.Files{mainFile: "[crio.image]\npause_image = 'a'\npause_command = '/a'\n", site: "[crio.Image]\nPause_Image = 'b' # ours\npause_command = '/b'\n"},
			configure(func(c *crio.Config) {
				c.Image.PauseImage, c.Image.PauseCommand = c.Image.PauseImage+":2", ""
				c.NRI.Enable = ptr.To(false)
				c.Runtime.Handler("crun").RuntimeRoot = ""
				c.Runtime.Handler("crun").DefaultAnnotations = map[string]string{"a.b/C": "d"}
			})},
		{"configure the built-in", builtIn, configure(func(c *crio.Config) { c.Runtime.Handler("crun").NoSyncLog = ptr.To(true) })},
		{"configure cgroupfs", builtIn, old.Configure(func(c *crio.Config) error { c.SetCgroupDriver("cgroupfs"); return nil })},
		{"configure a bad value", nil, configure(func(c *crio.Config) { c.Runtime.CgroupManager = "none" })},
		{"configure a later key", builtIn, old.Configure(func(c *crio.Config) error { c.NRI.Enable = ptr.To(true); return nil })},
	} {
		files := packaged(c.files)
		fmt.Fprintf(&got, "== %s\n", c.name)
		if _, err := runtimeconfig.NewPlan(files.FS(), "agent", c.edit); err != nil {
			require.ErrorAs(t, err, new(*runtimeconfig.RefusedError), c.name)
			fmt.Fprintln(&got, "refused:", err)
			continue
		}
		p := roundTrip(t, crio.Daemon{}, files, c.edit)
		fmt.Fprint(&got, p.Diff())
		for _, f := range p.Findings() {
			fmt.Fprintln(&got, f)
		}
	}
	testnode.Golden(t, "testdata/edits.golden", got.String())
}

func TestDropInIsAsPrivateAsItsSources(t *testing.T) {
	for source, want := range map[fs.FileMode]fs.FileMode{0o644: 0o644, 0o640: 0o600, 0o600: 0o600} {
		node := packaged(nil).FS()
		node[dropIns[1:]+"10-crio.conf"].Mode = source
		assert.Equal(t, want, plan(t, node, "agent", latest.Ensure(addExtra)).Files()[0].Mode)
	}
}

// TestStackedOwners lets owners come, repeat themselves and go at random.
func TestStackedOwners(t *testing.T) {
	intents := map[string]intent{
		"a": addExtra,
		"b": {Runtimes: addExtra.Runtimes},
		"c": {Runtimes: runtimes{{Name: "other", Binary: "/opt/other"}}, Default: "other"},
		"d": {Runtimes: runtimes{{Name: "other", Binary: "/opt/other", Options: map[string]any{"no_sync_log": true}}}},
		"e": {Runtimes: runtimes{{Name: "crun", Options: map[string]any{"no_sync_log": true}}}, Default: "crun"},
	}
	random, files := rand.New(rand.NewPCG(1, 2)), packaged(nil)
	for range 30 {
		node, present, steps := files, map[string]bool{}, ""
		step := func(owner string, comes bool) {
			steps += fmt.Sprint(owner, comes, " ")
			edit := runtimeconfig.Revert(latest)
			if present[owner] = comes; comes {
				edit = latest.Ensure(intents[owner])
			}
			p, err := runtimeconfig.NewPlan(node.FS(), owner, edit)
			require.NoError(t, err, steps)
			node = testnode.Read(t, p.After())
			effective := inspect(t, latest, node.FS())
			require.Empty(t, effective.Findings.Errors(), steps)
			if comes && intents[owner].Default != "" {
				require.Equal(t, intents[owner].Default, effective.Default, steps)
			}
			for other, in := range intents {
				if present[other] {
					require.Contains(t, effective.Runtimes, in.Runtimes[0].Name, steps)
				}
			}
		}
		for range 8 {
			step(string(rune('a'+random.IntN(len(intents)))), random.IntN(3) > 0)
		}
		for _, i := range random.Perm(len(intents)) {
			step(string(rune('a'+i)), false)
		}
		require.Equal(t, files, node, steps)
	}
}

func TestRewrite(t *testing.T) {
	for _, src := range []string{"", "# only a comment", "\ufeff[crio.runtime]\r\nlog_level = 'debug' # why\r\n", "[crio.Runtime.runtimes.extra]\n\truntime_path = '/old' # why"} {
		out, findings, err := latest.Rewrite([]byte(src), addExtra)
		require.NoError(t, err, src)
		assert.True(t, findings.Has("crio.unknown-monitor"))
		assert.Equal(t, strings.Count(src, "#"), strings.Count(string(out), "#"))
		effective := inspect(t, latest, testnode.Files{mainFile: string(out), "/opt/extra": program, "/usr/bin/conmon": program}.FS())
		assert.Equal(t, "/opt/extra", effective.Runtimes[effective.Default].Binary)
		again, _, err := latest.Rewrite(out, addExtra)
		require.NoError(t, err)
		assert.Equal(t, string(out), string(again))
	}
	_, _, err := latest.Rewrite([]byte("[crio"), addExtra)
	assert.ErrorAs(t, err, new(*runtimeconfig.SourceError))
}
