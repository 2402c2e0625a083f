package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	packaged = "/usr/bin/nvidia-container-runtime"
	operated = "/usr/local/nvidia/toolkit/nvidia-container-runtime"
)

// ensure returns the plan and what the daemon loads after it. A second plan must be empty.
func ensure(t *testing.T, daemon runtimeconfig.Daemon, node files, opts nvidia.Options) (*runtimeconfig.Plan, *runtimeconfig.Effective) {
	t.Helper()
	first := plan(t, node.FS(), nvidia.Ensure(daemon, opts))
	assert.Empty(t, plan(t, first.After(), nvidia.Ensure(daemon, opts)).Files())
	return first, inspect(t, daemon, first.After())
}

func binaries(loaded *runtimeconfig.Effective) map[string]string {
	byName := map[string]string{}
	for name, r := range loaded.Runtimes {
		if name != "runc" && name != "crun" {
			byName[name] = r.Binary
		}
	}
	return byName
}

func TestEnsureChoosesBinaries(t *testing.T) {
	both := with(toolkit("/usr/bin"), toolkit("/usr/local/nvidia/toolkit"), runtimes())
	for name, c := range map[string]struct {
		node files
		opts nvidia.Options
		want map[string]string
	}{
		"the operator's first":    {both, nvidia.Options{}, map[string]string{"nvidia": operated, "nvidia-cdi": operated + ".cdi"}},
		"a working one stays":     {with(both, runtimes("nvidia="+packaged)), nvidia.Options{}, map[string]string{"nvidia": packaged, "nvidia-cdi": operated + ".cdi"}},
		"a bare name stays":       {with(both, runtimes("nvidia=nvidia-container-runtime")), nvidia.Options{}, map[string]string{"nvidia": "nvidia-container-runtime", "nvidia-cdi": operated + ".cdi"}},
		"a dead one goes":         {with(toolkit("/usr/bin"), runtimes("nvidia="+operated)), nvidia.Options{}, map[string]string{"nvidia": packaged, "nvidia-cdi": packaged + ".cdi"}},
		"another program goes":    {with(both, runtimes("nvidia=/usr/bin/nvidia-cdi-hook")), nvidia.Options{}, map[string]string{"nvidia": operated, "nvidia-cdi": operated + ".cdi"}},
		"the given folder wins":   {with(both, runtimes("nvidia="+operated)), nvidia.Options{Dir: "/usr/bin/"}, map[string]string{"nvidia": packaged, "nvidia-cdi": packaged + ".cdi"}},
		"a custom name":           {both, nvidia.Options{Name: "gpu", Default: "gpu"}, map[string]string{"gpu": operated, "nvidia-cdi": operated + ".cdi"}},
		"legacy, being a default": {with(both, files{packaged + ".legacy": script}), nvidia.Options{Default: "nvidia-legacy"}, map[string]string{"nvidia": operated, "nvidia-cdi": operated + ".cdi", "nvidia-legacy": packaged + ".legacy"}},
	} {
		t.Run(name, func(t *testing.T) {
			_, loaded := ensure(t, containerd17, c.node, c.opts)
			assert.Equal(t, c.want, binaries(loaded))
		})
	}
}

func TestEnsureSkipsMissingBinary(t *testing.T) {
	node := with(runtimes(), files{packaged: script, packaged + ".cdi": "not executable"})
	p, loaded := ensure(t, containerd17, node, nvidia.Options{Default: "nvidia"})
	assert.Equal(t, map[string]string{"nvidia": packaged}, binaries(loaded))
	assert.True(t, p.Findings().Has("nvidia.binary-missing"))

	_, err := runtimeconfig.NewPlan(node.FS(), "gpu", nvidia.Ensure(containerd17, nvidia.Options{Default: "nvidia-cdi"}))
	require.ErrorContains(t, err, `"nvidia-cdi" cannot be the default`)
}

func TestEnsureRefusesWithoutToolkit(t *testing.T) {
	_, err := runtimeconfig.NewPlan(testnode.Load(t, "gpu-without-driver").FS(), "gpu", nvidia.Ensure(containerd17, nvidia.Options{}))
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
	assert.ErrorContains(t, err, "/usr/local/nvidia/toolkit, /usr/local/bin, /usr/bin")
}

func TestEnsureSwitchesCDIOn(t *testing.T) {
	for daemon, want := range map[runtimeconfig.Daemon]struct{ enabled, written bool }{
		&containerd.Daemon{Release: "1.6.20"}: {false, false},
		&containerd.Daemon{Release: "1.7.35"}: {true, true},
		&containerd.Daemon{Release: "2.4.2"}:  {true, false},
		&docker.Daemon{Release: "20.10.24"}:   {false, false},
		&docker.Daemon{Release: "27.5.1"}:     {true, true},
		&docker.Daemon{Release: "28.2.2"}:     {true, false},
	} {
		p, loaded := ensure(t, daemon, toolkit("/usr/bin"), nvidia.Options{})
		assert.Equal(t, want.enabled, loaded.CDI.Enabled, daemon)
		if want.written {
			assert.Regexp(t, `enable_cdi|"cdi"`, p.Diff(), daemon)
		} else {
			assert.NotRegexp(t, `enable_cdi|"cdi"`, p.Diff(), daemon)
		}
	}
}

func TestEnsureBesideFeatureFlags(t *testing.T) {
	for release, want := range map[string][]string{"27.5.1": {"nvidia.cdi-left-off"}, "28.2.2": nil} {
		p, loaded := ensure(t, docker.Daemon{Release: release, Args: []string{"--feature", "buildkit=true"}}, with(toolkit("/usr/bin"), runc), nvidia.Options{})
		assert.Equal(t, runtimeconfig.Runs, loaded.Outcome)
		assert.Len(t, binaries(loaded), 2)
		assert.Equal(t, want, codes(p.Findings()))
	}
	against := docker.Daemon{Release: "27.5.1", Args: []string{"--feature", "cdi=false"}}
	_, err := runtimeconfig.NewPlan(toolkit("/usr/bin").FS(), "gpu", nvidia.Ensure(against, nvidia.Options{}))
	assert.ErrorContains(t, err, "docker.flag-conflict")
}

func TestEnsurePassesExtras(t *testing.T) {
	opts := nvidia.Options{Annotations: []string{"cdi.k8s.io/*"}, RuntimeOptions: map[string]any{"NoPivotRoot": true}}
	_, loaded := ensure(t, containerd17, with(toolkit("/usr/bin"), runtimes("nvidia="+packaged)), opts)
	for _, name := range []string{"nvidia", "nvidia-cdi"} {
		assert.Contains(t, loaded.Explain(runtimeconfig.Path{name, "container_annotations"})[0].String(), "cdi.k8s.io/*")
		assert.Len(t, loaded.Explain(runtimeconfig.Path{name, "options", "NoPivotRoot"}), 1)
	}
}

func TestSecondOwnerKeepsRuntimes(t *testing.T) {
	edit := nvidia.Ensure(containerd17, nvidia.Options{})
	second, err := runtimeconfig.NewPlan(plan(t, toolkit("/usr/bin").FS(), edit).After(), "other", edit)
	require.NoError(t, err)
	loaded := inspect(t, containerd17, plan(t, second.After(), runtimeconfig.Revert(containerd17)).After())
	assert.Len(t, binaries(loaded), 2)
	assert.True(t, loaded.CDI.Enabled)
}

func TestEnsureOnContainerdNodes(t *testing.T) {
	for _, c := range []struct{ node, release string }{
		{"dropin-never-imported", "2.4.2"}, {"dropin-replaces-cri", "1.7.35"}, {"dropin-replaces-cri", "2.4.2"},
		{"eks-bootstrap-race", "1.7.35"}, {"preinstalled-driver", "1.7.35"}, {"stale-cdi-spec", "1.7.35"},
	} {
		t.Run(c.node, func(t *testing.T) {
			_, loaded := ensure(t, containerd.Daemon{Release: c.release}, testnode.Load(t, c.node), nvidia.Options{Default: "nvidia"})
			assert.Equal(t, map[string]string{"nvidia": packaged, "nvidia-cdi": packaged + ".cdi"}, binaries(loaded))
			assert.Equal(t, "nvidia", loaded.Default)
		})
	}
	_, err := runtimeconfig.NewPlan(testnode.Load(t, "cri-disabled-by-package").FS(), "gpu", nvidia.Ensure(containerd17, nvidia.Options{}))
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
}

func TestEnsureOnK3s(t *testing.T) {
	p, loaded := ensure(t, k3s, testnode.Load(t, "k3s-without-nvidia-cdi"), nvidia.Options{})
	template := testnode.Read(t, p.After())[k3s.ConfigPath+".tmpl"]
	assert.Contains(t, template, operated+".cdi")
	assert.NotContains(t, template, operated+`"`)
	assert.True(t, loaded.Runtimes["nvidia-cdi"].SystemdCgroup)
	assert.Equal(t, []string{"nvidia.no-cdi-devices"}, codes(nvidia.Check(p.After(), loaded, nvidia.CheckOptions{})))
}

func TestEnsureLeavesWhatFlagsSupply(t *testing.T) {
	daemon, node := docker.Daemon{Release: "20.10.24"}, testnode.Load(t, "docker-flag-conflict")
	fixed, err := runtimeconfig.NewPlan(node.FS(), "", inspect(t, daemon, node.FS()).Findings.Fix())
	require.NoError(t, err)
	p, loaded := ensure(t, daemon, testnode.Read(t, fixed.After()), nvidia.Options{Default: "nvidia"})
	assert.Equal(t, map[string]string{"nvidia": "/etc/docker-runtimes.d/nvidia", "nvidia-cdi": packaged + ".cdi"}, binaries(loaded))
	assert.NotContains(t, p.Diff(), "default-runtime")
}

func TestEnsureOnCRIO(t *testing.T) {
	p, loaded := ensure(t, crio.Daemon{Release: "1.37.0"}, testnode.Load(t, "crio-packaged-monitor"), nvidia.Options{Default: "nvidia"})
	assert.Equal(t, runtimeconfig.Runs, loaded.Outcome)
	assert.Equal(t, "nvidia", loaded.Default)
	assert.Equal(t, map[string]string{"nvidia": packaged, "nvidia-cdi": packaged + ".cdi"}, binaries(loaded))
	assert.Contains(t, p.Diff(), `+monitor_path = "/usr/libexec/crio/conmon"`)
}

func TestRuntimeClassesRefuseBadNames(t *testing.T) {
	for _, name := range []string{"GPU", "a.b", "a\nkind: Pod", "nvidia-cdi"} {
		_, err := nvidia.Options{Name: name}.RuntimeClasses()
		assert.Error(t, err, name)
	}
}
