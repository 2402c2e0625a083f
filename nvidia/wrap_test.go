package nvidia_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

const (
	crioCrun    = "/usr/libexec/crio/crun"
	crioDropIn  = "/etc/crio/crio.conf.d/10-crio.conf"
	daemonJSON  = "/etc/docker/daemon.json"
	snapJSON    = "/var/snap/docker/current/config/daemon.json"
	runtimeTOML = "[nvidia-container-runtime]\n"
)

var (
	crio130    = crio.Daemon{Release: "1.30.10"}
	docker28   = docker.Daemon{Release: "28.5.2"}
	docker292  = docker.Daemon{Release: "29.2.1"}
	snapDocker = docker.Daemon{Release: "29.3.1", ConfigPath: snapJSON}
	asDefault  = nvidia.Options{Default: "nvidia"}
	runc       = files{"/usr/bin/runc": script}
)

func crioHandler(name, binary, root string) string {
	return "[crio.runtime.runtimes." + name + "]\nruntime_path = '" + binary + "'\nruntime_root = '" + root +
		"'\nmonitor_path = '/usr/libexec/crio/conmon'\n"
}

// packagedCRIO keeps crun off PATH, as CRI-O's own packages do.
func packagedCRIO(handlers ...string) files {
	return files{
		crioCrun: script, "/usr/libexec/crio/conmon": script,
		crioDropIn: "[crio.runtime]\ndefault_runtime = 'crun'\n" + crioHandler("crun", crioCrun, "/run/crun") +
			strings.Join(handlers, ""),
		"/usr/bin/conmon": script,
	}
}

func containerdWithDefault(table string) files {
	const cri = "[plugins.'io.containerd.grpc.v1.cri'.containerd"
	return files{"/etc/containerd/config.toml": "version = 2\n" + cri + "]\ndefault_runtime_name = 'other'\n" +
		cri + ".runtimes.other]\n" + table}
}

func snapNode() files {
	return with(under("/snap/docker/3400", with(toolkit("/usr/bin"), files{"/bin/runc": script})), files{
		"/snap/docker/current -> 3400": "", "/var/snap/docker/current -> 3400": "",
		"/var/snap/docker/3400/config/daemon.json": "{}\n",
	})
}

// candidates returns the toolkit's list of low-level runtimes.
func candidates(t *testing.T, p *runtimeconfig.Plan) string {
	t.Helper()
	doc, err := nvidia.Parse(toolkitConfig, []byte(testnode.Read(t, p.After())[toolkitConfig]))
	require.NoError(t, err)
	config, err := nvidia.Decode(doc)
	require.NoError(t, err)
	return strings.Join(config.Runtime.Runtimes, " ")
}

func rootOf(t *testing.T, loaded *runtimeconfig.Effective) (root string) {
	t.Helper()
	for _, key := range []runtimeconfig.Path{{"nvidia", "runtime_root"}, {"nvidia", "options", "Root"}} {
		for _, s := range loaded.Explain(key) {
			require.NoError(t, s.Value.Decode(&root))
		}
	}
	return root
}

func TestEnsureWrapsWhatItReplaces(t *testing.T) {
	const runcShim = "runtime_type = 'io.containerd.runc.v2'\n"
	list := func(items string) files { return files{toolkitConfig: runtimeTOML + "runtimes = [" + items + "]\n"} }
	crun := files{"/usr/bin/crun": script}
	for name, c := range map[string]struct {
		daemon               runtimeconfig.Daemon
		node                 files
		opts                 nvidia.Options
		list, root, findings string
	}{
		"crun off PATH":   {crio130, packagedCRIO(), asDefault, crioCrun + " runc crun", "/run/crun", ""},
		"runc on PATH":    {crio130, with(packagedCRIO(), runc, list("'runc'")), asDefault, crioCrun + " runc", "/run/crun", ""},
		"another crun":    {crio130, with(packagedCRIO(), crun, list("'crun'")), asDefault, crioCrun + " crun", "/run/crun", ""},
		"a link to it":    {crio130, with(packagedCRIO(), files{"/usr/bin/crun -> " + crioCrun: ""}, list("'crun'")), asDefault, "crun", "/run/crun", ""},
		"listed too late": {crio130, with(packagedCRIO(), runc, list("'runc', '"+crioCrun+"'")), asDefault, crioCrun + " runc", "/run/crun", ""},
		"built-in default": {
			crio.Daemon{Release: "1.34.0"}, with(runc, crun, files{"/usr/bin/conmon": script}), asDefault,
			"/usr/bin/crun runc crun", "/run/crun", "",
		},
		"offered, with nothing to wrap": {crio130, packagedCRIO(), nvidia.Options{}, crioCrun + " runc crun", "", ""},
		"offered, and working":          {crio130, with(packagedCRIO(), runc), nvidia.Options{}, "", "", ""},
		"in use under another root": {
			crio130, with(packagedCRIO(crioHandler("nvidia", packaged, "/run/nvidia-rt")), runc), asDefault,
			crioCrun + " runc crun", "/run/crun", "nvidia.rewrapped",
		},
		"the caller's root": {
			crio130, packagedCRIO(), nvidia.Options{Default: "nvidia", RuntimeOptions: map[string]any{"runtime_root": "/run/x"}},
			crioCrun + " runc crun", "/run/x", "",
		},

		"plain containerd":  {containerd17, runc, asDefault, "", "", ""},
		"crun listed first": {containerd17, with(runc, crun, list("'crun', 'runc'")), asDefault, "runc crun", "", ""},
		"containerd on crun": {
			containerd17, with(runc, crun, containerdWithDefault(runcShim+"options = {BinaryName = 'crun', Root = '/run/c'}\n")),
			asDefault, "crun runc", "/run/c", "",
		},
		"on the unit's PATH": {
			containerd17, files{
				"/opt/rt/runc":                           script,
				"/etc/systemd/system/containerd.service": "[Service]\nEnvironment=PATH=/opt/rt\nExecStart=/usr/bin/containerd\n",
			}, asDefault, "", "", "",
		},
		"a script around the toolkit": {
			containerd17, with(runc, files{"/opt/gpu": script + "exec nvidia-container-runtime \"$@\"\n"},
				containerdWithDefault(runcShim+"options.BinaryName = '/opt/gpu'\n")), asDefault, "", "", "",
		},
		"a wrapper by its name": {
			docker28, with(runc, files{"/opt/gpu": script, daemonJSON: `{"default-runtime": "nvidia", "runtimes": {"nvidia": {"path": "/opt/gpu"}}}`}),
			asDefault, "", "", "",
		},
		"a sandbox, left on purpose": {
			containerd17, with(runc, files{"/etc/containerd/config.toml": containerdWithDefault("runtime_type = 'io.containerd.kata.v2'\n")["/etc/containerd/config.toml"] +
				"[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc]\n" + runcShim}),
			nvidia.Options{Default: "nvidia", Wrap: "runc"}, "", "", "",
		},
		"nothing installed yet": {containerd17, files{}, asDefault, "", "", "nvidia.no-low-level-runtime"},
		"offered, with a bad mode": {
			containerd17, with(runc, files{toolkitConfig: runtimeTOML + "mode = 'nvml'\n"}), nvidia.Options{}, "", "", "nvidia.bad-mode",
		},

		"Docker on crun": {
			docker28, with(runc, crun, files{daemonJSON: `{"default-runtime": "crun", "runtimes": {"crun": {"path": "/usr/bin/crun"}}}`}),
			asDefault, "/usr/bin/crun runc crun", "", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			node := with(c.node, toolkit("/usr/bin"))
			p, loaded := ensure(t, c.daemon, node, c.opts)
			assert.Equal(t, c.list, candidates(t, p))
			assert.Equal(t, c.root, rootOf(t, loaded))
			var own []string
			for _, code := range codes(p.Findings()) {
				if strings.HasPrefix(code, "nvidia.") {
					own = append(own, code)
				}
			}
			assert.Equal(t, c.findings, strings.Join(own, " "))
			reverted := plan(t, p.After(), runtimeconfig.Revert(c.daemon)).After()
			assert.Equal(t, node, without(testnode.Read(t, reverted), "/var/lib/runtimeconfig"))
		})
	}
}

func TestEnsureRefusesADefaultThatBreaks(t *testing.T) {
	config := func(text string) files { return with(runc, files{toolkitConfig: text}) }
	for name, c := range map[string]struct {
		daemon runtimeconfig.Daemon
		node   files
		want   string
	}{
		"syntax":         {containerd17, config("[nvidia"), "nvidia.toolkit-config"},
		"wrong type":     {containerd17, config("disable-require = 'no'"), "nvidia.toolkit-config"},
		"ldconfig":       {containerd17, config("nvidia-container-cli.ldconfig = '/sbin/ldconfig'"), "nvidia.toolkit-config"},
		"mode":           {containerd17, config(runtimeTOML + "mode = 'CDI'"), "nvidia.bad-mode"},
		"no legacy hook": {containerd17, config(runtimeTOML + "mode = 'legacy'"), "nvidia.bad-mode"},
		"another shim":   {containerd17, with(runc, containerdWithDefault("runtime_type = 'io.containerd.runsc.v1'\n")), "nvidia.cannot-wrap"},
		"Docker's shim":  {docker28, with(runc, files{daemonJSON: `{"default-runtime": "io.containerd.kata.v2"}`}), "nvidia.cannot-wrap"},
		"unknown CRI-O":  {crio.Daemon{}, with(runc, files{"/usr/bin/crun": script, "/usr/bin/conmon": script}), "nvidia.cannot-wrap"},
		"the snap's file": {
			snapDocker, with(snapNode(), files{"/var/snap/docker/3400" + toolkitConfig: runtimeTOML + "runtimes = ['crun']"}),
			"nvidia.not-lasting",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := runtimeconfig.NewPlan(with(c.node, toolkit("/usr/bin")).FS(), "gpu", nvidia.Ensure(c.daemon, asDefault))
			var refused *runtimeconfig.RefusedError
			require.ErrorAs(t, err, &refused)
			assert.Equal(t, []string{c.want}, codes(refused.Findings))
		})
	}
}

// Its pods are under runc by now, whatever the default before it was.
func TestEnsureKeepsWhatAWorkingDefaultWraps(t *testing.T) {
	node := with(packagedCRIO(), runc, toolkit("/usr/bin"))
	plain := plan(t, node.FS(), crio130.Ensure(asDefault.Intent()))
	assert.Empty(t, plan(t, plain.After(), nvidia.Ensure(crio130, asDefault)).Diff())

	// One that finds nothing to wrap has no pods, whoever made it.
	for _, owner := range []string{"gpu", ""} {
		broken, err := runtimeconfig.NewPlan(without(node, "/usr/bin/runc").FS(), owner, crio130.Ensure(asDefault.Intent()))
		require.NoError(t, err)
		mended := plan(t, broken.After(), nvidia.Ensure(crio130, asDefault))
		assert.Equal(t, crioCrun+" runc crun", candidates(t, mended))
		assert.Equal(t, "/run/crun", rootOf(t, inspect(t, crio130, mended.After())))
		assert.Empty(t, plan(t, mended.After(), nvidia.Ensure(crio130, asDefault)).Diff())
	}
}

func TestWrappedRuntimeStaysForASecondOwner(t *testing.T) {
	edit := nvidia.Ensure(crio130, asDefault)
	for _, config := range []files{{}, {toolkitConfig: runtimeTOML + "runtimes = ['runc']\n"}} {
		first := plan(t, with(packagedCRIO(), runc, toolkit("/usr/bin"), config).FS(), edit)
		second, err := runtimeconfig.NewPlan(first.After(), "other", edit)
		require.NoError(t, err)
		left := plan(t, second.After(), runtimeconfig.Revert(crio130))
		assert.Regexp(t, "^"+crioCrun, candidates(t, left))
		assert.Equal(t, "/run/crun", rootOf(t, inspect(t, crio130, left.After())))
	}
}

func TestEnsureSparesOtherDaemons(t *testing.T) {
	offered := with(packagedCRIO(), runc, toolkit("/usr/bin"), files{"/usr/bin/dockerd": script, daemonJSON: nvidiaInDocker + "}"})
	inUse := with(offered, files{daemonJSON: nvidiaInDocker + byDefault + "}"})
	const warns = "nvidia.rewrapped"
	for name, c := range map[string]struct {
		node       files
		wrap, want string
	}{
		"offered":     {node: offered, want: warns},
		"on purpose":  {inUse, "crun", warns},
		"uninstalled": {node: without(inUse, "/usr/bin/dockerd")},
		"masked":      {node: with(inUse, files{"/etc/systemd/system/docker.service -> /dev/null": ""})},
		"on crun too": {node: with(without(inUse, "/usr/bin/runc"), files{"/usr/bin/crun": script})},
	} {
		p, _ := ensure(t, crio130, c.node, nvidia.Options{Default: "nvidia", Wrap: c.wrap})
		assert.Equal(t, c.want, strings.Join(codes(p.Findings()), " "), name)
	}
	_, err := runtimeconfig.NewPlan(inUse.FS(), "gpu", nvidia.Ensure(crio130, asDefault))
	require.ErrorContains(t, err, `docker's runtime "nvidia" shares this file`)

	// Whichever comes second is refused, under the same owner too.
	first := plan(t, with(offered, files{"/usr/bin/crio": script, daemonJSON: "{}"}).FS(), nvidia.Ensure(crio130, asDefault))
	for _, owner := range []string{"gpu", "other"} {
		_, err = runtimeconfig.NewPlan(first.After(), owner, nvidia.Ensure(docker28, asDefault))
		require.ErrorContains(t, err, `crio's runtime "nvidia" shares this file`)
	}

	// Merely offered, the second takes what the first wraps, and leaves the file to it.
	second := plan(t, first.After(), nvidia.Ensure(docker28, nvidia.Options{}))
	again := plan(t, second.After(), nvidia.Ensure(docker28, nvidia.Options{}))
	assert.Empty(t, again.Files())
	assert.Equal(t, crioCrun+" runc crun", candidates(t, plan(t, again.After(), runtimeconfig.Revert(docker28))))

	swapped := plan(t, inUse.FS(), nvidia.Configure(nil, func(c *nvidia.Config) error {
		c.Runtime.Runtimes = []string{crioCrun}
		return nil
	}))
	assert.Equal(t, []string{warns}, codes(swapped.Findings()))
}

func TestAStateFilesDefaultWrapsToo(t *testing.T) {
	file := state.File{Intent: runtimeconfig.Intent{Default: "nvidia"}, NVIDIA: &nvidia.Options{}}
	p := plan(t, with(packagedCRIO(), runc, toolkit("/usr/bin")).FS(), file.Edit(crio130))
	assert.Equal(t, crioCrun+" runc crun", candidates(t, p))
}

func TestEnsureCarriesDockersArguments(t *testing.T) {
	node := with(toolkit("/usr/bin"), files{
		"/usr/bin/runsc": script,
		daemonJSON:       `{"default-runtime": "runsc", "runtimes": {"runsc": {"path": "runsc", "runtimeArgs": ["--nvproxy"]}}}`,
	})
	p, loaded := ensure(t, docker28, node, asDefault)
	assert.Equal(t, "runsc runc crun", candidates(t, p))
	assert.Equal(t, `["--nvproxy"]`, loaded.Explain(runtimeconfig.Path{"nvidia", "runtimeArgs"})[0].Value.String())
}

func TestEnsureOnSnapDocker(t *testing.T) {
	const own = "/snap/docker/current/usr/bin/nvidia-container-runtime"
	hostPath := files{"/var/snap/docker/3400/config/daemon.json": `{"runtimes": {"nvidia": {"path": "` + packaged + `"}}}`}
	for _, node := range []files{snapNode(), with(snapNode(), hostPath)} {
		_, loaded := ensure(t, snapDocker, with(node, toolkit("/usr/bin")), asDefault)
		assert.Equal(t, map[string]string{"nvidia": own, "nvidia-cdi": own + ".cdi"}, binaries(loaded))
	}
	node := with(snapNode(), toolkit("/usr/bin"))
	_, err := runtimeconfig.NewPlan(node.FS(), "gpu", nvidia.Ensure(snapDocker, nvidia.Options{Dir: "/usr/bin"}))
	require.ErrorContains(t, err, "nvidia.outside-snap")
	_, err = runtimeconfig.NewPlan(without(node, "/snap/docker/3400/usr").FS(), "gpu", nvidia.Ensure(snapDocker, asDefault))
	assert.ErrorContains(t, err, "snap has no toolkit")
}

func TestEnsureSaysThatGPUsNeedsARestart(t *testing.T) {
	node := with(toolkit("/usr/bin"), runc, files{packaged + "-hook": script, daemonJSON: "{}"})
	p, _ := ensure(t, docker28, node, nvidia.Options{})
	assert.Equal(t, []string{"nvidia.gpus-needs-restart"}, codes(p.Findings()))
	assert.Equal(t, runtimeconfig.Reload, p.Activation())
	assert.Empty(t, plan(t, p.After(), nvidia.Ensure(docker28, nvidia.Options{})).Findings())
}

func TestConfigure(t *testing.T) {
	setMode := func(mode nvidia.RuntimeMode) func(*nvidia.Config) error {
		return func(c *nvidia.Config) error {
			c.Runtime.Mode = mode
			return nil
		}
	}
	node := with(healthy(), runc)
	first := plan(t, node.FS(), nvidia.Configure(containerd17, setMode(nvidia.RuntimeCDI)))
	assert.Contains(t, first.Diff(), `+mode = "cdi"`)
	assert.Equal(t, runtimeconfig.NoActivation, first.Activation())
	assert.Empty(t, first.Findings())
	assert.Equal(t, node, without(testnode.Read(t, plan(t, first.After(), runtimeconfig.Revert(nil)).After()), "/var/lib/runtimeconfig"))

	second, err := runtimeconfig.NewPlan(first.After(), "other", nvidia.Configure(nil, setMode(nvidia.RuntimeCDI)))
	require.NoError(t, err)
	assert.Empty(t, plan(t, second.After(), runtimeconfig.Revert(nil)).Diff(), "the other owner needs the mode")

	_, err = runtimeconfig.NewPlan(node.FS(), "gpu", nvidia.Configure(containerd17, setMode("nvml")))
	require.ErrorContains(t, err, "nvidia.bad-mode")

	noSpec := plan(t, without(node, specFile).FS(), nvidia.Configure(containerd17, setMode(nvidia.RuntimeCDI)))
	assert.Equal(t, []string{"warning nvidia.no-cdi-devices /etc/containerd/config.toml:4"}, summary(noSpec.Findings()))

	swapped := plan(t, with(node, files{"/usr/bin/crun": script}).FS(), nvidia.Configure(containerd17, func(c *nvidia.Config) error {
		c.Runtime.Runtimes = []string{"crun"}
		return nil
	}))
	assert.Equal(t, []string{"nvidia.rewrapped"}, codes(swapped.Findings()))

	operated := plan(t, healthyUnderOperator().FS(), nvidia.Configure(containerd.Daemon{Release: "1.7.35"}, setMode(nvidia.RuntimeCDI)))
	assert.Equal(t, operatorConf, operated.Files()[0].Path)
	assert.Equal(t, []string{"nvidia.not-lasting"}, codes(operated.Findings()))
}
