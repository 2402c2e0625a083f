package containerd_test

import (
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const twoHostsRoots = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\nconfig_path = '/a:/b'\n"

func preferMirrors(release, registry string, urls ...string) runtimeconfig.Edit {
	return containerd.Daemon{Release: release}.ConfigureHosts(registry, func(h *containerd.Hosts) error {
		h.Prefer(urls...)
		return nil
	})
}

func TestConfigureHostsWritesTheFileThatIsRead(t *testing.T) {
	const (
		config = "/etc/containerd/config.toml"
		local  = "[plugins.'io.containerd.cri.v1.images']\nuse_local_image_pull = true\n"
		roots  = twoHostsRoots + local
		// Only this runtime's pods fail, so it is no reason to refuse a mirror.
		badOption = "[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.runc]\n" +
			"runtime_type = 'io.containerd.runc.v2'\noptions.SystemdCgroup = 'true'\n"

		mirror = "[host.\"https://m\"]\ncapabilities = [\"pull\", \"resolve\"]\n"
	)
	for name, test := range map[string]struct {
		release    string
		files      testnode.Files
		path, want string
		activation runtimeconfig.Activation
	}{
		"default path":           {"2.4.2", testnode.Files{config: "version = 3\n" + local}, "/etc/containerd/certs.d/r:1", mirror, runtimeconfig.NoActivation},
		"transfer service":       {"2.4.2", testnode.Files{}, "/etc/containerd/certs.d/r:1", mirror, runtimeconfig.Restart},
		"no default path":        {"1.7.35", testnode.Files{}, "/etc/containerd/certs.d/r:1", mirror, runtimeconfig.Restart},
		"first root":             {"1.7.35", testnode.Files{config: roots}, "/a/r:1", mirror, runtimeconfig.NoActivation},
		"a runtime's bad option": {"1.7.35", testnode.Files{config: roots + badOption}, "/a/r:1", mirror, runtimeconfig.NoActivation},
		"existing folder":        {"1.7.35", testnode.Files{config: roots, "/b/r_1_/hosts.toml": "server = \"s\"\n"}, "/b/r_1_", "server = \"s\"\n\n" + mirror, runtimeconfig.NoActivation},
		"Docker's certificates": {"2.4.2", testnode.Files{config: roots, "/b/r:1/ca.crt": "", "/b/r:1/me.cert": "", "/b/r:1/me.key": ""}, "/b/r:1",
			"ca = [\"/b/r:1/ca.crt\"]\nclient = [[\"/b/r:1/me.cert\", \"/b/r:1/me.key\"]]\n\n" + mirror, runtimeconfig.NoActivation},
		"fallback": {"2.4.2", testnode.Files{config: roots, "/a/_default/hosts.toml": "[host.all]\nca = 'x.crt'\n", "/b/r:1/hosts.toml": ""}, "/a/r:1",
			mirror + "\n[host.all]\nca = [\"/a/_default/x.crt\"]\n", runtimeconfig.NoActivation},
	} {
		t.Run(name, func(t *testing.T) {
			edit := preferMirrors(test.release, "r:1", "https://m")
			plan, err := runtimeconfig.NewPlan(test.files.FS(), "agent", edit)
			require.NoError(t, err)
			assert.Equal(t, test.want, testnode.Read(t, plan.After())[test.path+"/hosts.toml"])
			assert.Equal(t, test.activation, plan.Activation())

			again, err := runtimeconfig.NewPlan(plan.After(), "agent", edit)
			require.NoError(t, err)
			assert.True(t, again.Empty(), again.Diff())

			reverted, err := runtimeconfig.NewPlan(plan.After(), "agent", runtimeconfig.Revert(containerd.Daemon{Release: test.release}))
			require.NoError(t, err)
			assert.Equal(t, test.files, testnode.Read(t, reverted.After()))
		})
	}
}

func TestConfigureHostsSharesAFile(t *testing.T) {
	var node fs.FS = fstest.MapFS{}
	for _, step := range []struct {
		owner string
		edit  runtimeconfig.Edit
		want  []string
	}{
		{"one", preferMirrors("2.4.2", "r", "a", "b"), []string{"a", "b"}},
		{"one", preferMirrors("2.4.2", "r", "b", "a"), []string{"b", "a"}},
		{"two", preferMirrors("2.4.2", "r", "c", "a"), []string{"c", "a", "b"}},
		{"one", runtimeconfig.Revert(containerd.Daemon{Release: "2.4.2"}), []string{"c", "a"}},
	} {
		plan, err := runtimeconfig.NewPlan(node, step.owner, step.edit)
		require.NoError(t, err)
		node = plan.After()
		hosts, err := containerd.DecodeHosts(parseSpelt(t, testnode.Read(t, node)["/etc/containerd/certs.d/r/hosts.toml"]))
		require.NoError(t, err)
		var urls []string
		for _, mirror := range hosts.Mirrors {
			urls = append(urls, mirror.URL)
		}
		require.Equal(t, step.want, urls)
		require.Contains(t, testnode.Read(t, node)["/etc/containerd/config.toml"], "config_path")
	}
}

func TestConfigureHostsNeedsOneRootForTheTransferService(t *testing.T) {
	node := testnode.Files{"/etc/containerd/config.toml": twoHostsRoots}.FS()
	_, err := runtimeconfig.NewPlan(node, "agent", preferMirrors("2.2.7", "r", "a"))
	var refused *runtimeconfig.RefusedError
	require.ErrorAs(t, err, &refused)
	assert.Equal(t, 3, refused.Findings[0].Line)

	plan, err := runtimeconfig.NewPlan(node, "agent", refused.Findings.Fix(), preferMirrors("2.2.7", "r", "a"))
	require.NoError(t, err)
	assert.Contains(t, plan.Diff(), "+config_path = '/a'\n")

	plan, err = runtimeconfig.NewPlan(node, "agent", preferMirrors("", "r", "a"))
	require.NoError(t, err)
	assert.True(t, plan.Findings().Has("containerd.hosts-unread"))
}

func TestConfigureHostsRefuses(t *testing.T) {
	node := testnode.Files{"/etc/containerd/config.toml": "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry.mirrors.r]\nendpoint = ['a']\n"}.FS()
	_, err := runtimeconfig.NewPlan(node, "agent", preferMirrors("2.4.2", "r", "a"))
	assert.ErrorContains(t, err, "containerd.hosts-unread")
	for _, registry := range []string{"", "..", "../x", "https://r", "a/b"} {
		_, err := runtimeconfig.NewPlan(fstest.MapFS{}, "agent", preferMirrors("2.4.2", registry, "a"))
		assert.ErrorContains(t, err, "host and port alone")
	}
}

func ExampleDaemon_ConfigureHosts() {
	daemon := containerd.Daemon{Release: "2.4.2"}
	plan, _ := runtimeconfig.NewPlan(fstest.MapFS{}, "cache-agent", daemon.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
		h.Prefer("http://localhost:5000")
		return nil
	}))
	hosts, _ := fs.ReadFile(plan.After(), "etc/containerd/certs.d/docker.io/hosts.toml")
	fmt.Print(string(hosts))
	// Output:
	// [host."http://localhost:5000"]
	// capabilities = ["pull", "resolve"]
}

func TestOwnersOfMirrorsSettleAfterOneRound(t *testing.T) {
	daemon := containerd.Daemon{Release: "2.2.7"}
	for _, prefers := range [][2]bool{{false, false}, {true, false}, {false, true}, {true, true}} {
		run := func(node fs.FS, i int) *runtimeconfig.Plan {
			owner := []string{"a", "b"}[i]
			plan, err := runtimeconfig.NewPlan(node, owner, daemon.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
				if h.Mirror("https://" + owner); prefers[i] {
					h.Prefer("https://" + owner)
				}
				return nil
			}))
			require.NoError(t, err)
			return plan
		}
		node := run(run(testnode.Files{}.FS(), 0).After(), 1).After()
		if bothWantTheLead := prefers[0] && prefers[1]; bothWantTheLead {
			node = run(node, 0).After()
		}
		for _, i := range []int{1, 0, 1} {
			rerun := run(node, i)
			assert.True(t, rerun.Empty(), "%v\n%s", prefers, rerun.Diff())
		}
	}
}
