package docker_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type (
	intent  = runtimeconfig.Intent
	runtime = runtimeconfig.Runtime
)

func adding(r runtime) intent { return intent{Runtimes: []runtime{r}} }

var asDefault = intent{Runtimes: []runtime{{Name: "a", Binary: "/usr/bin/oci"}}, Default: "a"}

// describe returns all that an edit does to a node, or why it is refused.
func describe(t *testing.T, files testnode.Files, daemon docker.Daemon, edit runtimeconfig.Edit) string {
	t.Helper()
	p, err := runtimeconfig.NewPlan(files.FS(), "test", edit)
	if err != nil {
		return "refused: " + err.Error() + "\n"
	}
	assert.True(t, plan(t, p.After(), "test", edit).Empty(), "the second plan")
	if inspect(t, daemon, files.FS()).Outcome == runtimeconfig.Runs {
		assert.Equal(t, files, testnode.Read(t, plan(t, p.After(), "test", runtimeconfig.Revert(daemon)).After()), "the revert")
	}
	text := fmt.Sprintf("activation: %s\n", p.Activation())
	for _, f := range p.Findings() {
		text += f.String() + "\n"
	}
	if p.Diff() != "" {
		text += strings.TrimSuffix(testnode.Read(t, p.After())[daemonJSON], "\n") + "\n"
	}
	return text
}

func TestEnsure(t *testing.T) {
	const (
		hasA    = `{"runtimes": {"a": {"Path": "/old", "runtimeArgs": ["--log=$HOME"]}}, "default-runtime": "a"}`
		wrapper = "\nExecStart=\nExecStart=/usr/local/bin/start-docker"
		kata    = "io.containerd.kata.v2"
	)
	on, off := ptr.To(true), ptr.To(false)
	var report strings.Builder
	for _, c := range []struct {
		name, release, file, flags string
		in                         intent
	}{
		{"add to a typical file", newest, typical, "-H fd://", asDefault},
		{"add to an empty file", oldest, "", "", asDefault},
		{"add with tabs", "", "{\n\t\"debug\": true\n}", "", asDefault},
		{"add with arguments", newest, `{}`, "", adding(runtime{Name: `a."b`, Binary: "oci", Args: []string{"--root=/run/a"}})},
		{"add a missing binary", newest, `{}`, "", adding(runtime{Name: "a", Binary: "/opt/my runtime"})},
		{"update keeps arguments and spelling", newest, hasA, "", asDefault},
		{"inherit", newest, hasA, "", adding(runtime{Name: "b", Binary: "oci", Inherit: "a"})},
		{"inherit from nothing", newest, hasA, "", adding(runtime{Name: "b", Binary: "oci", Inherit: "c"})},
		{"the default gives nothing unasked", newest, hasA, "", adding(runtime{Name: "b", Binary: "oci", Type: "io.containerd.runc.v2"})},
		{"a shim", "24.0.9", `{}`, "", adding(runtime{Name: "k", Type: kata, Options: map[string]any{"ConfigPath": "/k.toml"}})},
		{"a shim, too early", "23.0.5", `{}`, "", adding(runtime{Name: "k", Type: kata})},
		{"a shim, release unknown", "", `{}`, "", adding(runtime{Name: "k", Type: kata})},
		{"a shim with a binary", newest, `{}`, "", adding(runtime{Name: "k", Type: kata, Binary: "oci"})},
		{"a shim by its path", newest, `{"runtimes": {"k": {"path": "oci"}}}`, "", adding(runtime{Name: "k", Type: kata, Binary: "/opt/containerd-shim-kata-v2"})},
		{"a shim by its program's name", newest, `{}`, "", adding(runtime{Name: "k", Type: kata, Binary: "containerd-shim-kata-v2"})},
		{"a shim becomes a binary", newest, `{"runtimes": {"k": {"runtimeType": "a.b"}}}`, "", adding(runtime{Name: "k", Type: "io.containerd.runc.v2", Binary: "oci"})},
		{"a fault that the release ignores", oldest, `{"runtimes": {"a": {"path": "x", "runtimeType": "a.b"}}}`, "", asDefault},
		{"neither shim nor binary", oldest, `{}`, "", adding(runtime{Name: "k"})},
		{"annotations", newest, `{}`, "", adding(runtime{Name: "a", Binary: "oci", Annotations: []string{"x"}})},
		{"runc", newest, `{}`, "", adding(runtime{Name: "runc", Binary: "oci"})},
		{"shell text in an argument", newest, `{}`, "", adding(runtime{Name: "a", Binary: "oci", Args: []string{"a b", "$(id)", ""}})},
		{"shell text in a path with arguments", newest, hasA, "", adding(runtime{Name: "a", Binary: "/bin/x;id"})},

		{"remove", newest, hasA, "", intent{Remove: []string{"a", "absent"}, Default: "runc"}},
		{"remove the default", newest, hasA, "", intent{Remove: []string{"a"}}},
		{"remove a flag's default", newest, `{"runtimes": {"a": {"path": "oci"}}}`, "--default-runtime a", intent{Remove: []string{"a"}}},
		{"remove a flag's runtime", newest, `{}`, "--add-runtime a=oci", intent{Remove: []string{"a"}}},
		{"an undefined default", newest, `{}`, "", intent{Default: "a"}},
		{"mend a dangling default", newest, `{"default-runtime": "a"}`, "", asDefault},

		{"a flag supplies the default", newest, `{}`, "--default-runtime a", asDefault},
		{"a flag contradicts the default", newest, `{}`, "--default-runtime runc", asDefault},
		{"a flag supplies the runtime", newest, `{}`, "--add-runtime a=/usr/bin/oci", asDefault},
		{"a flag supplies the runtime, old release", oldest, `{}`, "--add-runtime a=/usr/bin/oci", asDefault},
		{"a flag contradicts the runtime", newest, `{}`, "--add-runtime a=/other", asDefault},
		{"arguments for a flag's runtime", newest, `{}`, "--add-runtime a=oci", adding(runtime{Name: "a", Args: []string{"-v"}})},
		{"unknown flags may define the default", newest, `{"default-runtime": "b"}`, wrapper, adding(asDefault.Runtimes[0])},
		{"unknown flags, an undefined default", newest, `{"default-runtime": "runc"}`, wrapper, intent{Default: "b"}},
		{"a conflict is there already", newest, `{"debug": true}`, "-D", asDefault},
		{"unknown flags, a runtime", newest, `{}`, wrapper, adding(asDefault.Runtimes[0])},
		{"unknown flags, a default", newest, `{}`, wrapper, asDefault},
		{"unknown flags, a removal", newest, `{"runtimes": {"a": {"path": "oci"}}}`, wrapper, intent{Remove: []string{"a"}}},

		{"CDI", "25.0.6", `{"features": {"buildkit": true}}`, "", intent{CDI: on}},
		{"CDI is on by default", newest, `{}`, "", intent{CDI: on, CDISpecDirs: []string{"/etc/cdi", "/var/run/cdi"}}},
		{"CDI off", newest, `{}`, "", intent{CDI: off}},
		{"CDI off where there is none", oldest, `{}`, "", intent{CDI: off}},
		{"CDI, too early", "24.0.9", `{}`, "", intent{CDI: on}},
		{"CDI, release unknown", "", `{}`, "", intent{CDI: on}},
		{"CDI against a flag", "28.0.0", `{}`, "--feature buildkit", intent{CDI: on}},
		{"CDI without folders", newest, `{"cdi-spec-dirs": []}`, "", intent{CDI: on}},
		{"CDI folders", newest, `{"cdi-spec-dirs": []}`, "", intent{CDI: on, CDISpecDirs: []string{"/a"}}},
		{"CDI folders, release unknown", "", `{}`, "", intent{CDISpecDirs: []string{"/a"}}},
		{"CDI folders, release shown by the file", "", `{"log-format": "json"}`, "", intent{CDISpecDirs: []string{"/a"}}},
		{"CDI folders in another order than the flags'", newest, `{}`, "--cdi-spec-dir /a --cdi-spec-dir /b", intent{CDISpecDirs: []string{"/b", "/a"}}},
		{"CDI folders, fewer than the flags'", newest, `{}`, "--cdi-spec-dir /a --cdi-spec-dir /b", intent{CDISpecDirs: []string{"/a"}}},

		{"update under a repeated key", newest, `{"runtimes": {"a": {"path": "x", "runtimeArgs": ["-v"]}}, "runtimes": {}}`, "", adding(asDefault.Runtimes[0])},
		{"remove under a repeated key", newest, `{"runtimes": {"a": {"path": "x"}}, "runtimes": {}}`, "", intent{Remove: []string{"a"}}},
		{"add under a repeated key that is null", newest, `{"runtimes": {"b": {"path": "x"}}, "runtimes": null}`, "", asDefault},
		{"a default with arguments whose binary is missing", newest, `{}`, "", intent{Runtimes: []runtime{{Name: "a", Binary: "/none", Args: []string{"-v"}}}, Default: "a"}},
		{"a syntax error", newest, "{\n  \"debug\" true\n}", "", asDefault},
		{"a wrong type", newest, "{\n  \"runtimes\": []\n}", "", asDefault},
		{"a wrong type that the edit would replace", newest, `{"runtimes": {"a": "/old"}}`, "", asDefault},
		{"two objects", "", "{}\n{}", "", asDefault},
		{"only a comment", newest, "// none yet\n", "", asDefault},

		{"a reload would drop a flag's runtime", newest, `{}`, "--add-runtime b=oci", asDefault},
		{"a reload would reset a flag", newest, `{}`, "--max-concurrent-downloads 9", asDefault},
		{"a reload would lose the default", oldest, `{"default-runtime": "io.containerd.runc.v2"}`, "", adding(asDefault.Runtimes[0])},
	} {
		daemon := docker.Daemon{Release: c.release}
		fmt.Fprintf(&report, "== %s\n%s\n", c.name, describe(t, nodeWith(c.file, c.flags), daemon, daemon.Ensure(c.in)))
	}
	testnode.Golden(t, "testdata/ensure.golden", report.String())
}

func TestConfigure(t *testing.T) {
	systemd := func(c *docker.Config) { c.SetCgroupDriver("systemd") }
	mirror := func(c *docker.Config) { c.AddMirror("https://mirror.example/") }
	var report strings.Builder
	for _, c := range []struct {
		name, release, file, flags string
		change                     func(*docker.Config)
	}{
		{"cgroup driver", oldest, `{"exec-opts": ["other=1", "native.cgroupdriver=cgroupfs"]}`, "", systemd},
		{"cgroup driver as a flag has it", newest, `{}`, "--exec-opt native.cgroupdriver=systemd", systemd},
		{"cgroup driver against a flag", newest, `{}`, "--exec-opt native.cgroupdriver=cgroupfs", systemd},
		{"a mirror", newest, `{"registry-mirrors": ["https://first.example"]}`, "", mirror},
		{"a mirror that is there", newest, typical, "", mirror},
		{"a mirror among a flag's", newest, `{}`, "--registry-mirror https://first.example --registry-mirror https://mirror.example", mirror},
		{"a bad mirror", newest, `{}`, "", func(c *docker.Config) { c.AddMirror("https://user:hunter2@mirror.example") }},
		{"false is not unset", newest, `{"live-restore": true}`, "", func(c *docker.Config) { c.LiveRestore = ptr.To(false) }},
		{"unset", newest, `{"live-restore": true}`, "", func(c *docker.Config) { c.LiveRestore = nil }},
		{"remove a conflict", newest, `{"debug": true}`, "-D", func(c *docker.Config) { c.Debug = nil }},
		{"a proxy beside a flag's", newest, `{}`, "--no-proxy a", func(c *docker.Config) { c.Proxies = docker.Proxies{HTTP: "http://p", NoProxy: "a"} }},
		{"a key of a later release", oldest, `{}`, "", func(c *docker.Config) { c.LogFormat = "json" }},
		{"a key that is no longer read", newest, `{}`, "", func(c *docker.Config) { c.DeprecatedKeyPath = "/k" }},
		{"a shim, too early", oldest, `{}`, "", func(c *docker.Config) { c.Runtime("k").Type = "a.b" }},
		{"shell text", newest, `{}`, "", func(c *docker.Config) {
			c.Runtimes = map[string]*docker.Runtime{"a": {Path: "oci", Args: []string{"`id`"}}}
		}},
		{"a runtime beside a null one", oldest, `{"runtimes": {"a": null, "b": {"path": "x", "args": []}}}`, "", func(c *docker.Config) { c.Runtime("b").Path = "oci" }},
		{"a missing file", newest, `{}`, "", func(c *docker.Config) { c.SeccompProfile = "/none.json" }},
	} {
		daemon := docker.Daemon{Release: c.release}
		edit := daemon.Configure(func(config *docker.Config) error { c.change(config); return nil })
		fmt.Fprintf(&report, "== %s\n%s\n", c.name, describe(t, nodeWith(c.file, c.flags), daemon, edit))
	}
	testnode.Golden(t, "testdata/configure.golden", report.String())
}

func TestConfigureWarnsOfANeededRuntimesProgram(t *testing.T) {
	node := nodeWith(`{"runtimes": {"a": {"path": "/none"}, "path": {"path": "/other"}}}`, "").FS()
	findings := plan(t, node, "test", docker.Daemon{Release: newest}.Configure(func(c *docker.Config) error {
		c.Runtime("a").Path = "/none"
		return nil
	})).Findings()
	require.Equal(t, "missing-binary", codes(findings))
	assert.Contains(t, findings[0].Message, "/none")
}

// Settings that an edit leaves alone are not checked twice, but every changed one is.
func TestAnEditOfRuntimesAndSettingsIsCheckedWhole(t *testing.T) {
	daemon, node := docker.Daemon{Release: newest}, nodeWith(`{"icc": false, "mtu": 1400}`, "").FS()
	for code, change := range map[string]func(*docker.Config){
		"bad-value":            func(c *docker.Config) { c.MTU = ptr.To(-1) },
		"incompatible-options": func(c *docker.Config) { c.IPTables = ptr.To(false) },
		"undefined-default":    func(c *docker.Config) { c.DefaultRuntime = "b" },
		"wrong-type": func(c *docker.Config) {
			c.Runtimes["a"] = &docker.Runtime{Type: "a.b", Options: map[string]any{"ConfigPath": 1}}
		},
	} {
		_, err := runtimeconfig.NewPlan(node, "", daemon.Configure(func(c *docker.Config) error {
			c.Runtime("a").Path = "oci"
			change(c)
			return nil
		}))
		var refusal *runtimeconfig.RefusedError
		require.ErrorAs(t, err, &refusal, code)
		assert.Equal(t, code, codes(refusal.Findings))
	}
}

func TestFixOfCommentsUnblocksEnsure(t *testing.T) {
	for file, want := range map[string]string{
		"// none yet\n":    "{}\n",
		"# managed":        "{}\n",
		"\ufeff/* a **/\n": "{}\n",
		"# managed\r\n{\r\n  // why\r\n  \"labels\": [\"a=\\\"//#\"] /* b */\r\n}": "{\r\n  \"labels\": [\"a=\\\"//#\"]\r\n}",
		"/* a */ {} /* b */\n":                    "{}\n",
		"{\n\t/* a\n\n\t#*/ \"mtu\": 1, # b\n}\n": "{\n\n\t\"mtu\": 1\n}\n",
	} {
		for _, daemon := range []docker.Daemon{{}, {Release: oldest}, {Release: newest}} {
			node := nodeWith(file, "").FS()
			var refusal *runtimeconfig.RefusedError
			_, err := runtimeconfig.NewPlan(node, "test", daemon.Ensure(asDefault))
			require.ErrorAs(t, err, &refusal, file)
			for _, findings := range []runtimeconfig.Findings{refusal.Findings, inspect(t, daemon, node).Findings} {
				fixed := plan(t, node, "", findings.Fix()).After()
				files := testnode.Read(t, fixed)
				assert.Equal(t, want, files[daemonJSON])
				assert.Contains(t, files[daemonJSON+".orig"], strings.TrimPrefix(file, "\ufeff"))
				assert.Equal(t, "a", inspect(t, daemon, plan(t, fixed, "test", daemon.Ensure(asDefault)).After()).Default)
			}
		}
	}
}

func TestUnknownFlagsMaySupplyWhatIsLacking(t *testing.T) {
	for _, file := range []string{`{"ipv6": true}`, `{"ip6tables": true}`, `{"log-opts": {"syslog-facility": "daemon"}}`, `{"default-runtime": "a"}`} {
		daemon := docker.Daemon{Release: "25.0.8"}
		assert.Equal(t, runtimeconfig.Exits, inspect(t, daemon, nodeWith(file, "").FS()).Outcome, file)
		got := inspect(t, daemon, nodeWith(file, "\nExecStart=\nExecStart=/opt/start").FS())
		assert.Equal(t, runtimeconfig.Runs, got.Outcome, file)
		assert.Empty(t, got.Findings.Errors(), file)
		assert.Len(t, got.Findings, 2, file)
	}
}

func TestMissingFileIsMadeOnlyIfNeeded(t *testing.T) {
	daemon, node := docker.Daemon{Release: oldest}, testnode.Files{}
	assert.True(t, plan(t, node.FS(), "test", daemon.Ensure(intent{Default: "runc"})).Empty())
	assert.Contains(t, describe(t, node, daemon, daemon.Ensure(asDefault)), "{\n  \"runtimes\": {\n    \"a\": {\n")
}

func TestStackedDefaultsRevertInAnyOrder(t *testing.T) {
	daemon, files := docker.Daemon{Release: oldest}, nodeWith(typical, "")
	for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
		node := plan(t, files.FS(), "", nil).After()
		for _, name := range []string{"a", "b"} {
			node = plan(t, node, name, daemon.Ensure(intent{Runtimes: []runtime{{Name: name, Binary: "oci"}}, Default: name})).After()
		}
		node = plan(t, node, order[0], runtimeconfig.Revert(daemon)).After()
		assert.Equal(t, order[1], inspect(t, daemon, node).Default)
		assert.Equal(t, files, testnode.Read(t, plan(t, node, order[1], runtimeconfig.Revert(daemon)).After()))
	}
}

func TestRewrite(t *testing.T) {
	out, _, err := docker.Daemon{}.Rewrite([]byte("\ufeff{\r\n    \"mtu\": 1400\r\n}"), intent{CDI: ptr.To(true)})
	require.NoError(t, err)
	assert.Equal(t, "\ufeff{\r\n    \"mtu\": 1400,\r\n    \"features\": {\r\n        \"cdi\": true\r\n    }\r\n}", string(out))

	var refusal *runtimeconfig.RefusedError
	_, _, err = docker.Daemon{Args: []string{"--default-runtime=runc"}}.Rewrite(nil, asDefault)
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, "flag-conflict", codes(refusal.Findings))

	var fault *runtimeconfig.SourceError
	_, _, err = docker.Daemon{}.Rewrite([]byte("{\n  \"mtu\": 14OO\n}"), asDefault)
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, 2, fault.Line)
}

// FuzzDaemon checks that no input panics, and that an edit which is made holds.
func FuzzDaemon(f *testing.F) {
	for _, c := range testnode.Cases(f, "docker") {
		f.Add(c.Files[daemonJSON], strings.Join(c.Args, " "))
	}
	f.Fuzz(func(t *testing.T, file, flags string) {
		for _, release := range []string{oldest, newest, ""} {
			daemon := docker.Daemon{Release: release, Args: append([]string{}, strings.Fields(flags)...)}
			node := testnode.Files{daemonJSON: file}.FS()
			before, err := daemon.Inspect(node)
			if err != nil {
				return
			}
			_, _ = runtimeconfig.NewPlan(node, "", before.Findings.Fix())
			if p, err := runtimeconfig.NewPlan(node, "", daemon.Ensure(asDefault)); err == nil && before.Outcome == runtimeconfig.Runs {
				after := inspect(t, daemon, p.After())
				require.Equal(t, runtimeconfig.Runs, after.Outcome)
				require.Equal(t, "a", after.Default)
			}
		}
	})
}
