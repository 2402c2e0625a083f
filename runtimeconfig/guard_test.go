package runtimeconfig_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const containerdFile = "/etc/containerd/config.toml"

var (
	aContainerd = containerd.Daemon{Release: "2.2.7"}
	aDocker     = docker.Daemon{Release: "28.0.0"}
	addCrun     = runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}}}
)

func guarded(daemon runtimeconfig.Daemon) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error { draft.Guard(daemon); return nil }
}

func TestOnlyAPlanThatNamesTheDaemonTakesItsChangesBack(t *testing.T) {
	first := apply(t, testnode.Files{}, "me", aContainerd.Ensure(addCrun))
	assert.Equal(t, first, apply(t, first, "me"))
	for _, edit := range []runtimeconfig.Edit{runtimeconfig.Revert(nil), write(containerdFile, "", runtimeconfig.WriteOptions{})} {
		_, err := runtimeconfig.NewPlan(first.FS(), "me", edit)
		assert.EqualError(t, err, "me changed /etc/containerd/config.toml for containerd, so a plan that takes that back must name the daemon")
	}

	both := apply(t, first, "me", aDocker.Ensure(addCrun))
	assert.Equal(t, first[containerdFile], both[containerdFile])
	assert.Equal(t, first, apply(t, both, "me", runtimeconfig.Revert(aDocker)))
	assert.Empty(t, apply(t, both, "me", runtimeconfig.Revert(aDocker), runtimeconfig.Revert(aContainerd)))
}

func TestARevertThatWouldStopTheDaemonIsRefused(t *testing.T) {
	for _, daemon := range []runtimeconfig.Daemon{aContainerd, aDocker} {
		node := apply(t, testnode.Files{}, "me", daemon.Ensure(addCrun))
		node = apply(t, node, "", daemon.Ensure(runtimeconfig.Intent{Default: "crun"}))
		_, err := runtimeconfig.NewPlan(node.FS(), "me", runtimeconfig.Revert(daemon))
		var refused *runtimeconfig.RefusedError
		require.ErrorAs(t, err, &refused)
		assert.NotEmpty(t, refused.Findings)
	}
}

func TestAGuardedDaemonIsRestartedAndCanStartAtEveryStep(t *testing.T) {
	const cri = "version = 3\n[plugins.'io.containerd.cri.v1.runtime'.containerd"
	node := testnode.Files{containerdFile: "imports = ['a.toml', 'b.toml']\nversion = 3\n", "/etc/containerd/a.toml": "", "/etc/containerd/b.toml": ""}
	plan, err := runtimeconfig.NewPlan(node.FS(), "me", guarded(aContainerd),
		write("/etc/containerd/a.toml", cri+"]\ndefault_runtime_name = 'x'\n", runtimeconfig.WriteOptions{}),
		write("/etc/containerd/b.toml", cri+".runtimes.x]\nruntime_type = 'io.containerd.runc.v2'\n", runtimeconfig.WriteOptions{}))
	require.NoError(t, err)
	assert.Equal(t, "/etc/containerd/b.toml", plan.Files()[0].Path)
	assert.Equal(t, runtimeconfig.Restart, plan.Activation())

	plan, err = runtimeconfig.NewPlan(plan.After(), "me", runtimeconfig.Revert(aContainerd))
	require.NoError(t, err)
	assert.Equal(t, "/etc/containerd/a.toml", plan.Files()[0].Path)
}

func TestARevertMayRestoreAFileThatNeverWorked(t *testing.T) {
	daemon, original := docker.Daemon{Release: "20.10.24"}, testnode.Files{"/etc/docker/daemon.json": ""}
	node := apply(t, original, "me", daemon.Ensure(addCrun))
	plan, err := runtimeconfig.NewPlan(node.FS(), "me", runtimeconfig.Revert(daemon))
	require.NoError(t, err)
	assert.Equal(t, original, testnode.Read(t, plan.After()))
	assert.True(t, plan.Findings().Has("plan.restores-fault"))
}

func TestARuntimeThatSomeoneExtendedStaysValid(t *testing.T) {
	const name = "/etc/docker/daemon.json"
	node := apply(t, testnode.Files{}, "me", aDocker.Ensure(addCrun))
	node[name] = strings.Replace(node[name], `"path"`, `"runtimeArgs": ["--debug"], "path"`, 1)
	assert.Equal(t, node, apply(t, node, "me", aDocker.Ensure(addCrun)))
	node, extended := apply(t, node, "me", runtimeconfig.Revert(aDocker)), node[name]
	assert.Equal(t, extended, node[name])
	node = apply(t, node, "me", runtimeconfig.Policy{RemoveHeld: true}.For(runtimeconfig.Revert(aDocker)))
	assert.Equal(t, testnode.Files{name: "{}\n"}, node)
}
