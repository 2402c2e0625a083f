//go:build linux

package docker

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var editFlags = runtimeconfig.Policy{EditFlags: true}.For

// withUnit returns a node whose service runs dockerd with these arguments.
func withUnit(t *testing.T, args string, files testnode.Files) *harness.Node {
	files["/etc/systemd/system/docker.service"] = "[Service]\nEnvironmentFile=-/etc/default/docker\nExecStart=/usr/bin/dockerd " + args + "\n"
	return harness.New(t, files)
}

// startService starts dockerd with its service's arguments, which package systemd holds to the real systemd.
func startService(t *testing.T, node *harness.Node) *harness.Daemon {
	command, err := service.Read(os.DirFS(node.Dir), "docker")
	require.NoError(t, err)
	var args []string
	for _, arg := range command.Args {
		args = append(args, arg.Text)
	}
	return node.Dockerd(args...)
}

func TestEditedFlagsAreLoaded(t *testing.T) {
	node := withUnit(t, "-H fd:// --default-runtime=runc --add-runtime a=/old --add-runtime gone=/old $OPTIONS", testnode.Files{
		"/etc/default/docker": "OPTIONS='--log-driver none --registry-mirror=https://old.example --insecure-registry old.example " +
			"--label a=1 --exec-opt native.cgroupdriver=systemd --default-ulimit nofile=1024:1024'\n",
	})
	const label = `a=$X %n "q" \ 'r'`
	daemon := docker.Daemon{Release: harness.DockerRelease}
	soft, hard := int64(2000), int64(3000)
	apply(t, node, editFlags(
		daemon.Ensure(runtimeconfig.Intent{
			Runtimes: []runtimeconfig.Runtime{{Name: "a", Binary: "/new"}}, Remove: []string{"gone"}, Default: "a",
			CgroupDriver: "cgroupfs",
			Registries: []runtimeconfig.Registry{
				{Host: "docker.io", Mirrors: []string{"https://new.example"}}, {Host: "new.example", Insecure: true},
			},
		}),
		daemon.Configure(func(c *docker.Config) error {
			c.LogDriver, c.Labels = "local", []string{label}
			c.DefaultUlimits = map[string]docker.Ulimit{"nofile": {Name: "nofile", Soft: &soft, Hard: &hard}}
			return nil
		}),
	))

	got := startService(t, node)
	require.Equal(t, "a", got.Default, got.Log)
	assert.Equal(t, map[string]testnode.Runtime{"a": {Binary: "/new"}}, got.Runtimes)
	var info struct {
		LoggingDriver, CgroupDriver string
		Labels                      []string
		RegistryConfig              struct {
			Mirrors      []string
			IndexConfigs map[string]json.RawMessage
		}
	}
	require.NoError(t, json.Unmarshal(got.Raw, &info))
	assert.Equal(t, "local", info.LoggingDriver)
	assert.Equal(t, "cgroupfs", info.CgroupDriver)
	assert.Equal(t, []string{label}, info.Labels)
	assert.Equal(t, []string{"https://new.example/", "https://old.example/"}, info.RegistryConfig.Mirrors)
	assert.Contains(t, info.RegistryConfig.IndexConfigs, "old.example")
	assert.Contains(t, info.RegistryConfig.IndexConfigs, "new.example")

	limits, err := got.RunContainer(harness.Container{Runtime: "runc", Script: "echo $(ulimit -Sn) $(ulimit -Hn)"})
	require.NoError(t, err)
	assert.Equal(t, "2000 3000\n", limits)
}

func TestTheHostsFixKeepsEveryListener(t *testing.T) {
	const loopback = "tcp://127.0.0.1:2375" // in the node's own network namespace
	for _, hosts := range []string{`"` + loopback + `"`, `"unix:///var/run/docker.sock", "` + loopback + `"`} {
		node := withUnit(t, "-H fd:// --label kept=1", testnode.Files{daemonJSON: `{"hosts": [` + hosts + `]}`})
		require.Equal(t, "exits", startService(t, node).Outcome)

		loaded, err := docker.Daemon{Release: harness.DockerRelease}.Inspect(os.DirFS(node.Dir))
		require.NoError(t, err)
		apply(t, node, editFlags(loaded.Findings.Fix()))

		got := startService(t, node)
		require.Equal(t, "runs", got.Outcome, got.Log)
		for _, host := range []string{loopback, "unix:///var/run/docker.sock"} {
			labels, err := node.Run("1.6.20", "docker", "-H", host, "info", "--format", "{{.Labels}}")
			require.NoError(t, err)
			assert.Equal(t, "[kept=1]\n", labels, host)
		}
		node.Close()
	}
}
