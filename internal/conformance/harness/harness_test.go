//go:build linux

package harness

import (
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const wrapper = "#!/bin/sh\necho used > /run/wrapped\nexec runc \"$@\"\n"

func TestReportsMatchRecordedBoots(t *testing.T) {
	const stride = 12
	check := func(c testnode.Case, release string, boot func(*testing.T) Report) {
		t.Run(release+"/"+c.Name, func(t *testing.T) {
			want, got := c.Observed[release], boot(t)
			assert.Equal(t, want.Outcome, got.Outcome, got.Log)
			assert.Equal(t, want.Default, got.Default)
			if want.Outcome == "runs" {
				assert.Equal(t, want.Runtimes, got.Runtimes)
			}
		})
	}
	cases := testnode.Cases(t, "containerd")
	for i := 0; i < len(cases); i += stride {
		for _, release := range ContainerdReleases() {
			check(cases[i], release, func(t *testing.T) Report { return BootContainerd(t, release, cases[i].Files) })
		}
	}
	cases = testnode.Cases(t, "docker")
	for i := 0; i < len(cases); i += stride {
		check(cases[i], DockerRelease, func(t *testing.T) Report { return BootDockerd(t, cases[i].Files, cases[i].Args...) })
	}
}

func TestContainerdRunsContainer(t *testing.T) {
	for _, release := range AllContainerdReleases() {
		t.Run(release, func(t *testing.T) {
			node := New(t, testnode.Files{"/usr/bin/wrapper": wrapper, "/etc/containerd/config.toml": `version = 2
[plugins."io.containerd.grpc.v1.cri"]
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes]
runc = {runtime_type = "io.containerd.runc.v2"}
wrapped = {runtime_type = "io.containerd.runc.v2", options = {BinaryName = "/usr/bin/wrapper"}}
`})
			version, err := node.Run(release, "containerd", "--version")
			require.NoError(t, err)
			assert.Contains(t, version, release)
			exercise(t, node, node.Containerd(release), "/etc/containerd/config.toml")
		})
	}
}

func TestDockerdRunsContainer(t *testing.T) {
	for _, release := range DockerReleases() {
		t.Run(release, func(t *testing.T) {
			node := Open(t, testnode.Files{
				"/usr/bin/wrapper":        wrapper,
				"/etc/docker/daemon.json": `{"runtimes": {"wrapped": {"path": "/usr/bin/wrapper"}}}`,
			}.Dir(t))
			daemon := node.DockerdOf(release, "-H", "fd://")
			assert.Contains(t, string(daemon.Raw), `"ServerVersion":"`+release)
			exercise(t, node, daemon, "/etc/docker/daemon.json")
		})
	}
}

func exercise(t *testing.T, node *Node, daemon *Daemon, config string) {
	t.Helper()
	require.Equal(t, "runs", daemon.Restart().Outcome, daemon.Log)
	conn, err := net.Dial("unix", filepath.Join(node.Dir, daemon.Socket))
	require.NoError(t, err)
	require.NoError(t, conn.Close())

	output, err := daemon.RunContainer(Container{Runtime: "wrapped", Script: "echo ok"})
	require.NoError(t, err)
	assert.Equal(t, "ok\n", output)
	assert.FileExists(t, filepath.Join(node.Dir, "run/wrapped"))
	_, err = daemon.RunContainer(Container{Runtime: "undefined", Script: "true"})
	require.ErrorContains(t, err, "undefined")

	require.NoError(t, os.WriteFile(filepath.Join(node.Dir, config), []byte("{"), 0o644))
	assert.Equal(t, "exits", daemon.Restart().Outcome)

	node.Close()
	assert.NoDirExists(t, node.path("/"))
	left, err := filepath.Glob("/sys/fs/cgroup/*" + node.cgroup())
	require.NoError(t, err)
	assert.Empty(t, left)
}
