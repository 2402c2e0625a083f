//go:build linux

package host

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	dockerConfig = "/etc/docker/daemon.json"
	wrapper      = "#!/bin/sh\necho used >/run/wrapped\nexec runc \"$@\"\n"
	criTable     = "version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\nrestrict_oom_score_adj = true\n"
)

var wrapped = runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "wrapped", Binary: "/usr/bin/wrapper"}}}

func TestContainerd(t *testing.T) {
	for _, release := range harness.ContainerdReleases() {
		t.Run(release, func(t *testing.T) {
			machine := harness.New(t, testnode.Files{containerdConfig: criTable, "/usr/bin/wrapper": wrapper})
			liveCycle(t, machine, machine.Containerd(release), containerd.Daemon{Release: release}, containerdConfig, map[string]string{
				"the daemon exits": "version = [",
				"no-such-runtime":  criTable + "containerd.default_runtime_name = \"no-such-runtime\"\n",
			})
		})
	}
}

func TestDockerd(t *testing.T) {
	machine, args := harness.New(t, testnode.Files{dockerConfig: "{}\n", "/usr/bin/wrapper": wrapper}), []string{"-H", "fd://"}
	liveCycle(t, machine, machine.Dockerd(args...), docker.Daemon{Release: harness.DockerRelease, Args: args}, dockerConfig,
		map[string]string{"the daemon exits": `{"storage-driver": "no-such-driver"}`})
}

// liveCycle installs a runtime, tries texts that the daemon rejects for a cause, and uninstalls.
func liveCycle(t *testing.T, machine *harness.Node, process *harness.Daemon, daemon runtimeconfig.Daemon, config string, rejected map[string]string) {
	root, node, original := open(t, machine.Dir), &host.Node{Daemon: daemon}, read(t, machine.Dir+config)
	opts := &host.ApplyOptions{Check: live.Check(root, node), Activate: func(_ context.Context, a runtimeconfig.Activation) error {
		if a == runtimeconfig.Reload {
			return process.Reload()
		}
		if process.Restart().Outcome == "exits" {
			return errors.New("the daemon exits")
		}
		return nil
	}}
	drift := func() runtimeconfig.Findings {
		findings, err := live.Drift(t.Context(), root, node)
		require.NoError(t, err)
		return findings
	}
	runsWrapped := func() {
		output, err := process.RunContainer(harness.Container{Runtime: "wrapped", Script: "echo ok"})
		require.NoError(t, err)
		assert.Equal(t, "ok\n", output)
		assert.NoError(t, os.Remove(machine.Dir+"/run/wrapped"), "the wrapper did not run")
	}
	require.Empty(t, drift())

	result, err := root.Change(t.Context(), "me", opts, daemon.Ensure(wrapped))
	require.NoError(t, err)
	require.NotEqual(t, runtimeconfig.NoActivation, result.Activated)
	assert.Empty(t, drift())
	runsWrapped()

	installed := read(t, machine.Dir+config)
	for cause, text := range rejected {
		_, err := root.Change(t.Context(), "other", opts, write(config, text))
		require.ErrorContains(t, err, cause)
		t.Log(err)
		assert.NotContains(t, err.Error(), "but then")
		assert.Equal(t, installed, read(t, machine.Dir+config))
	}
	runsWrapped()

	_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(daemon))
	require.NoError(t, err)
	assert.Equal(t, original, read(t, machine.Dir+config))
	assert.True(t, drift().Has("live.undeclared-runtime"))
	process.Restart()
	assert.Empty(t, drift())
	assert.NoDirExists(t, machine.Dir+"/var/lib/runtimeconfig")
}

// A check that failed on a working configuration would roll back good changes.
func TestTheCheckRaisesNoFalseAlarm(t *testing.T) {
	const stride = 7
	cases := testnode.Cases(t, "containerd")
	for i, release := range harness.ContainerdReleases() {
		for ; i < len(cases); i += stride {
			if cases[i].Observed[release].Outcome != "runs" {
				continue
			}
			t.Run(release+"/"+cases[i].Name, func(t *testing.T) {
				machine := harness.New(t, cases[i].Files)
				machine.Containerd(release)
				// The release is left for the daemon to tell.
				assert.NoError(t, live.Check(open(t, machine.Dir), &host.Node{Daemon: containerd.Daemon{}})(t.Context()))
			})
		}
	}
	cases = testnode.Cases(t, "docker")
	for i := 0; i < len(cases); i += stride {
		if cases[i].Observed[harness.DockerRelease].Outcome != "runs" {
			continue
		}
		t.Run("docker/"+cases[i].Name, func(t *testing.T) {
			machine := harness.New(t, cases[i].Files)
			machine.Dockerd(cases[i].Args...)
			daemon := docker.Daemon{Args: append([]string{}, cases[i].Args...)}
			assert.NoError(t, live.Check(open(t, machine.Dir), &host.Node{Daemon: daemon})(t.Context()))
		})
	}
}
