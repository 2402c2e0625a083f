//go:build linux

package docker

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// apply plans an edit of the node, and writes the files.
func apply(t *testing.T, node *harness.Node, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(os.DirFS(node.Dir), "", edit)
	require.NoError(t, err)
	for _, file := range plan.Files() {
		name := filepath.Join(node.Dir, file.Path)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, file.New, file.Mode))
	}
	return plan
}

func TestNVIDIARuntimesAreLoaded(t *testing.T) {
	const runtime, cdiRuntime = "/usr/bin/nvidia-container-runtime", "/usr/bin/nvidia-container-runtime.cdi"
	node := harness.New(t, testnode.Files{daemonJSON: `{"log-opts": {"max-size": "10m"}}`, runtime: "#!/bin/sh\n", cdiRuntime: "#!/bin/sh\n"})
	apply(t, node, nvidia.Ensure(docker.Daemon{Release: harness.DockerRelease}, nvidia.Options{Default: "nvidia"}))

	got := node.Dockerd()
	assert.Equal(t, "nvidia", got.Default, got.Log)
	assert.Equal(t, map[string]testnode.Runtime{"nvidia": {Binary: runtime}, "nvidia-cdi": {Binary: cdiRuntime}}, got.Runtimes)
}

func TestFlagConflictIsFixed(t *testing.T) {
	node, daemon := harness.New(t, testnode.Load(t, "docker-flag-conflict")), docker.Daemon{Release: harness.DockerRelease}
	dockerd := node.Dockerd("-H", "fd://", "--default-runtime", "nvidia", "--default-ulimit", "nofile=32768:65536",
		"--add-runtime", "nvidia=/etc/docker-runtimes.d/nvidia")
	require.Equal(t, "exits", dockerd.Outcome)

	effective, err := daemon.Inspect(os.DirFS(node.Dir))
	require.NoError(t, err)
	apply(t, node, effective.Findings.Fix())
	apply(t, node, nvidia.Ensure(daemon, nvidia.Options{Default: "nvidia"}))

	got := dockerd.Restart()
	assert.Equal(t, "nvidia", got.Default, got.Log)
	assert.Equal(t, map[string]testnode.Runtime{
		"nvidia": {Binary: "/etc/docker-runtimes.d/nvidia"}, "nvidia-cdi": {Binary: "/usr/bin/nvidia-container-runtime.cdi"},
	}, got.Runtimes)
}

func TestArgumentsReachTheRuntimeAsText(t *testing.T) {
	const word = "--note=é,%+@:./_-"
	node := harness.New(t, testnode.Files{"/usr/bin/wrapper": "#!/bin/sh\necho \"$1\" >/etc/seen\nshift\nexec runc \"$@\"\n"})
	apply(t, node, docker.Daemon{Release: harness.DockerRelease}.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "wrapped", Binary: "/usr/bin/wrapper", Args: []string{word}}},
	}))

	_, err := node.Dockerd().RunContainer(harness.Container{Runtime: "wrapped", Script: "true"})
	require.NoError(t, err)
	seen, err := os.ReadFile(filepath.Join(node.Dir, "etc/seen"))
	require.NoError(t, err)
	assert.Equal(t, word+"\n", string(seen))
}

func TestReloadIsAskedForOnlyWhereItEqualsARestart(t *testing.T) {
	for name, c := range map[string]struct {
		args []string
		want runtimeconfig.Activation
	}{
		"plain":            {[]string{"-H", "fd://", "--live-restore", "--registry-mirror=https://mirror.example"}, runtimeconfig.Reload},
		"a flag's runtime": {[]string{"--add-runtime", "flagged=/x"}, runtimeconfig.Restart},
	} {
		t.Run(name, func(t *testing.T) {
			node := harness.New(t, testnode.Files{daemonJSON: "{}"})
			dockerd := node.Dockerd(c.args...)
			plan := apply(t, node, docker.Daemon{Release: harness.DockerRelease, Args: c.args}.Ensure(runtimeconfig.Intent{
				Runtimes: []runtimeconfig.Runtime{{Name: "added", Binary: "/x"}}, Default: "added",
			}))
			require.Equal(t, c.want, plan.Activation())

			require.NoError(t, dockerd.Reload())
			for deadline := time.Now().Add(time.Minute); dockerd.Ask().Default != "added"; time.Sleep(20 * time.Millisecond) {
				require.True(t, time.Now().Before(deadline), dockerd.Log)
			}
			reloaded, restarted := dockerd.Ask(), dockerd.Restart()
			assert.Equal(t, infoOf(t, restarted), infoOf(t, reloaded))
			assert.Equal(t, c.want == runtimeconfig.Reload, assert.ObjectsAreEqual(restarted.Runtimes, reloaded.Runtimes))
		})
	}
}
