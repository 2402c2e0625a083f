package containerd_test

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const withSystemd = `version = 2
imports = ["conf.d/*.toml"]
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.SystemdCgroup = true
`

const pauseFragment = "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'a/b:1'\n"

func rawWrite(daemon containerd.Daemon, name, text string) runtimeconfig.Edit {
	return func(d *runtimeconfig.Draft) error {
		d.Guard(daemon)
		return d.Write(name, []byte(text), runtimeconfig.WriteOptions{})
	}
}

// refusedFor returns the codes with which an edit is refused.
func refusedFor(t *testing.T, node testnode.Files, edit runtimeconfig.Edit) (codes []runtimeconfig.Code) {
	t.Helper()
	_, err := runtimeconfig.NewPlan(node.FS(), "me", edit)
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
	for _, f := range refused.Findings {
		codes = append(codes, f.Code)
	}
	return codes
}

func TestARawDropInCannotWipeTheCRITable(t *testing.T) {
	const dropIn = "/etc/containerd/conf.d/a.toml"
	node := testnode.Files{"/etc/containerd/config.toml": withSystemd}
	old, current := containerd.Daemon{Release: "1.7.35"}, containerd.Daemon{Release: "2.2.7"}

	assert.Equal(t, []runtimeconfig.Code{"plan.loses-settings"}, refusedFor(t, node, rawWrite(old, dropIn, pauseFragment)))
	assert.Equal(t, []runtimeconfig.Code{"plan.loses-settings"},
		refusedFor(t, node, rawWrite(containerd.Daemon{}, dropIn, pauseFragment)), "an unknown release may be 1.7")
	assert.Empty(t, warningsIn(plan(t, node.FS(), "me", rawWrite(current, dropIn, pauseFragment)).Findings()))
	assert.Empty(t, warningsIn(plan(t, node.FS(), "me", rawWrite(old, dropIn, "version = 2\noom_score = 1\n")).Findings()))
}

func TestARawWriteToAGeneratedFileIsRefused(t *testing.T) {
	const generated = "/var/lib/rancher/k3s/agent/etc/containerd/config.toml"
	node, daemon := testnode.Load(t, "k3s-without-nvidia-cdi"), containerd.Daemon{Release: "2.0.5"}
	write := rawWrite(daemon, generated, node[generated]+"# Mine.\n")
	assert.Equal(t, []runtimeconfig.Code{"containerd.not-lasting"}, refusedFor(t, node, write))
	assert.Equal(t, []runtimeconfig.Code{"containerd.not-lasting"},
		refusedFor(t, node, runtimeconfig.Policy{Transient: true}.For(write)), "k3s undoes it before containerd starts")
	assert.False(t, plan(t, node.FS(), "me", rawWrite(daemon, "/etc/crictl.yaml", "debug: true\n")).Empty())
}

func TestATransientEditLastsUntilTheNextBoot(t *testing.T) {
	const main = "/etc/containerd/config.toml"
	daemon, transient := containerd.Daemon{Release: "1.7.35"}, runtimeconfig.Policy{Transient: true}
	for marker, provisioner := range map[string]string{
		"/usr/bin/nodeadm": "nodeadm", "/home/kubernetes/kube-env": "GKE", "/opt/azure/containers/provision.sh": "AKS",
	} {
		booted := testnode.Files{main: withSystemd, marker: "", "/usr/bin/crun": "#!"}
		for _, edit := range []runtimeconfig.Edit{
			daemon.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}}}),
			daemon.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{{Host: "a", Insecure: true}}}),
			runtimeconfig.Set(daemon, runtimeconfig.Path{"oom_score"}, -1),
			rawWrite(daemon, main, "oom_score = -1\n"+withSystemd),
		} {
			_, err := runtimeconfig.NewPlan(booted.FS(), "me", edit)
			assert.ErrorContains(t, err, "-transient")

			first := plan(t, booted.FS(), "me", transient.For(edit))
			assert.Regexp(t, provisioner+`.*plan\.transient`, first.Findings().Describe(nil))
			node := testnode.Read(t, first.After())
			assert.True(t, plan(t, node.FS(), "me", transient.For(edit)).Empty())
			assert.Equal(t, booted, testnode.Read(t, plan(t, node.FS(), "me", runtimeconfig.Revert(daemon)).After()))

			rebooted := maps.Clone(node)
			rebooted[main] = withSystemd
			assert.Equal(t, node[main], testnode.Read(t, plan(t, rebooted.FS(), "me", transient.For(edit)).After())[main])
		}
	}
}

func TestInEffectHasEachReleasesDefaults(t *testing.T) {
	node := testnode.Files{"/etc/containerd/config.toml": withSystemd, "/etc/containerd/conf.d/a.toml": "version = 2\noom_score = -1\n"}
	for release, hasNRIOn := range map[string]bool{"1.7.35": false, "2.0.5": true, "2.4.2": true} {
		c, err := containerd.Daemon{Release: release, Args: []string{"--root", "/srv"}}.InEffect(node.FS())
		require.NoError(t, err)
		assert.Equal(t, hasNRIOn, !*c.NRI.Disable, release)
		assert.Equal(t, hasNRIOn, *c.CRI.EnableCDI, release)
		assert.False(t, *c.CRI.DiscardUnpackedLayers)
		assert.True(t, *c.CRI.Runtimes["runc"].Options.SystemdCgroup)
		assert.Equal(t, []string{"/opt/cni/bin"}, c.CRI.CNI.BinDirs, release)
		assert.Equal(t, inspect(t, release, node.FS()).PauseImage, c.CRI.SandboxImage)
		assert.Equal(t, "/run/containerd/containerd.sock", c.GRPC.Address, release)
		assert.Equal(t, []any{"/srv", -1}, []any{c.Root, *c.OOMScore})
	}

	c, err := containerd.Daemon{Release: "1.6.20"}.InEffect(node.FS())
	require.NoError(t, err)
	assert.Nil(t, c.NRI.Disable)

	_, err = containerd.Daemon{}.InEffect(testnode.Files{"/etc/containerd/config.toml": "root = 1"}.FS())
	assert.ErrorContains(t, err, "/etc/containerd/config.toml:1")
}

func TestNRIIsOffWhileItsPluginIsDisabled(t *testing.T) {
	node := testnode.Files{"/etc/containerd/config.toml": "version = 3\ndisabled_plugins = ['io.containerd.nri.v1.nri']\n"}
	on := true
	assert.False(t, inspect(t, "2.2.7", node.FS()).NRI.Enabled)
	assert.Equal(t, []runtimeconfig.Code{"containerd.no-effect"},
		refusedFor(t, node, containerd.Daemon{Release: "2.2.7"}.Ensure(runtimeconfig.Intent{NRI: &on})))
}

func TestAWatcherLeavesANodeSettingToTheOwnerWhoTookIt(t *testing.T) {
	daemon := containerd.Daemon{Release: "2.2.7"}
	key := runtimeconfig.Path{"oom_score"}
	wanting := func(image string, score int) runtimeconfig.Edit {
		return runtimeconfig.Policy{}.For(daemon.Ensure(runtimeconfig.Intent{PauseImage: image}), runtimeconfig.Set(daemon, key, score))
	}
	node, _ := runAs(t, bareNode(), "first", wanting("a/b:1", 1))
	node, warnings := runAs(t, node, "second", wanting("a/b:2", 2))
	assert.Contains(t, warnings, "from first")

	watched, warnings := runAs(t, node, "first", asWatcher, wanting("a/b:1", 1))
	assert.Equal(t, node[hostsMain], watched[hostsMain])
	assert.Contains(t, warnings, "second has taken")
}
