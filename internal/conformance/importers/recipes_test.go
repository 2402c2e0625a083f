//go:build linux

package importers

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	mainFile = "/etc/containerd/config.toml"
	cri      = `plugins."io.containerd.grpc.v1.cri"`
	stock    = "version = 2\n[" + cri + ".containerd.runtimes.runc]\nruntime_type = 'io.containerd.runc.v2'\noptions.SystemdCgroup = true\n"
)

// onEachRelease runs a test on a node of its own for each release of containerd.
func onEachRelease(t *testing.T, files testnode.Files, test func(t *testing.T, n *harness.Node, release string)) {
	for _, release := range harness.ContainerdReleases() {
		t.Run(release, func(t *testing.T) { test(t, harness.New(t, files), release) })
	}
}

// mount opens a node of which only these folders are seen.
func mount(t *testing.T, n *harness.Node, folders ...string) *host.Root {
	t.Helper()
	opts := host.OpenOptions{Mounts: map[string]string{}}
	for _, folder := range folders {
		opts.Mounts[folder] = filepath.Join(n.Dir, folder)
	}
	root, err := host.OpenWith(opts)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, root.Close()) })
	return root
}

func read(t *testing.T, n *harness.Node, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(n.Dir, name))
	require.NoError(t, err)
	return string(text)
}

func start(t *testing.T, n *harness.Node, release string) *harness.Daemon {
	t.Helper()
	d := n.Containerd(release)
	require.Equal(t, "runs", d.Outcome, d.Log)
	return d
}

// dump returns the configuration as containerd itself has merged it.
func dump(t *testing.T, n *harness.Node, release string) string {
	t.Helper()
	text, err := n.Run(release, "containerd", "config", "dump")
	require.NoError(t, err)
	return text
}

func TestGPUOperator(t *testing.T) {
	eks := testnode.Files{mainFile: stock, "/usr/bin/nodeadm": "#!"}
	onEachRelease(t, eks, func(t *testing.T, n *harness.Node, release string) {
		for range 2 {
			require.NoError(t, gpuOperator(t.Context(), filepath.Join(n.Dir, "/etc/containerd"), release))
		}
		assert.NotContains(t, read(t, n, mainFile), "nvidia-container-runtime")
		d := start(t, n, release)
		assert.Equal(t, "nvidia", d.Default)
		assert.Equal(t, "/usr/local/nvidia/toolkit/nvidia-container-runtime.cdi", d.Runtimes["nvidia-cdi"].Binary)
		assert.True(t, d.Runtimes["nvidia"].SystemdCgroup && d.Runtimes["runc"].SystemdCgroup)
		assert.NotContains(t, string(d.Raw), `"enableCDI":false`)
	})
}

func TestRuntimeInstaller(t *testing.T) {
	n := harness.New(t, testnode.Files{"/etc/docker/daemon.json": "{}\n", "/usr/local/bin/runsc": "#!/bin/sh\n"})
	require.NoError(t, runtimeInstaller(t.Context(), mount(t, n, "/")))
	d := n.Dockerd()
	require.Equal(t, "runs", d.Outcome, d.Log)
	assert.Equal(t, "/usr/local/bin/runsc", d.Runtimes["runsc"].Binary)
	assert.Contains(t, string(d.Raw), "--platform=systrap")
}

func TestShimDeployer(t *testing.T) {
	gke := testnode.Files{mainFile: stock, "/home/kubernetes/kube-env": "", "/opt/kata/bin/containerd-shim-kata-v2": "#!"}
	onEachRelease(t, gke, func(t *testing.T, n *harness.Node, release string) {
		root, daemon := mount(t, n, "/"), containerd.Daemon{Release: release}
		err := shimDeployer(t.Context(), root, daemon, false)
		if release == harness.ContainerdReleases()[0] {
			assert.ErrorContains(t, err, "one snapshotter for all runtimes")
			return
		}
		require.NoError(t, err)
		d := start(t, n, release)
		assert.Equal(t, "io.containerd.kata.v2", d.Runtimes["kata"].Type)
		for _, loaded := range []string{
			`"runtimePath":"/opt/kata/bin/containerd-shim-kata-v2"`, `"PodAnnotations":["io.katacontainers.*"]`,
			`"snapshotter":"native"`, `"privileged_without_host_devices":true`,
		} {
			assert.Contains(t, string(d.Raw), loaded)
		}

		require.NoError(t, shimDeployer(t.Context(), root, daemon, true))
		assert.Equal(t, stock, read(t, n, mainFile))
		assert.NotContains(t, d.Restart().Runtimes, "kata")
	})
}

func TestNRIEnabler(t *testing.T) {
	onEachRelease(t, testnode.Files{mainFile: stock}, func(t *testing.T, n *harness.Node, release string) {
		d, restarts := start(t, n, release), 0
		restart := func() error { restarts++; d.Restart(); return nil }
		root, daemon := mount(t, n, "/etc/containerd"), containerd.Daemon{Release: release}
		if release == harness.ContainerdReleases()[0] {
			assert.ErrorContains(t, nriEnabler(t.Context(), root, daemon, restart), "has no NRI")
			return
		}
		for range 2 {
			require.NoError(t, nriEnabler(t.Context(), root, daemon, restart))
		}
		assert.Equal(t, release == "1.7.35", restarts == 1, "%d restarts", restarts)
		assert.LessOrEqual(t, restarts, 1)
		assert.Eventually(t, func() bool {
			_, err := os.Lstat(filepath.Join(n.Dir, "/run/nri/nri.sock"))
			return err == nil
		}, time.Minute, 10*time.Millisecond)
	})
}

func TestMirrorAgent(t *testing.T) {
	const certs = "/etc/containerd/certs.d"
	files := testnode.Files{mainFile: stock + "[" + cri + ".registry]\nconfig_path = '" + certs + "'\n", certs + "/.keep": ""}
	onEachRelease(t, files, func(t *testing.T, n *harness.Node, release string) {
		require.NoError(t, mirrorPreflight(mount(t, n, "/etc/containerd"), containerd.Daemon{Release: release}))
		d, origin, mirror := start(t, n, release), n.TLSRegistry(), n.HTTPRegistry()
		require.NoError(t, mirrorAgent(t.Context(), filepath.Join(n.Dir, certs), "http://"+mirror.Host))

		require.NoError(t, d.Pull(origin.Host+"/team/app:1"))
		assert.Contains(t, mirror.LastManifest(), "/v2/team/app/")
	})

	discarding := maps.Clone(files)
	discarding[mainFile] += "[" + cri + ".containerd]\ndiscard_unpacked_layers = true\n"
	assert.Error(t, mirrorPreflight(mount(t, harness.New(t, discarding), "/etc/containerd"), containerd.Daemon{}))
}

func TestBootstrapper(t *testing.T) {
	fragment := []byte("version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nmax_container_log_line_size = 4321\n")
	onEachRelease(t, nil, func(t *testing.T, n *harness.Node, release string) {
		require.NoError(t, bootstrapper(t.Context(), mount(t, n, "/"), release, fragment))
		d := start(t, n, release)
		assert.True(t, d.Runtimes["runc"].SystemdCgroup)
		assert.Contains(t, string(d.Raw), `Size":4321`)
		assert.Contains(t, dump(t, n, release), "registry.example/pause:3.10")
	})
}

func TestLocalCluster(t *testing.T) {
	onEachRelease(t, testnode.Files{mainFile: stock}, func(t *testing.T, n *harness.Node, release string) {
		registry := n.HTTPRegistry()
		require.NoError(t, localCluster(t.Context(), mount(t, n, "/"), containerd.Daemon{Release: release}, registry.Host))
		d := start(t, n, release)
		assert.False(t, d.Runtimes["runc"].SystemdCgroup)
		assert.Contains(t, string(d.Raw), `"confDir":"/etc/cni/net.mk"`)
		assert.Contains(t, dump(t, n, release), "registry.example/pause:3.10")
		assert.NoError(t, d.Pull(registry.Host+"/app:1"))
	})
}

// TestRegistries pulls from each kind of registry that an intent describes, and from one that it leaves out.
func TestRegistries(t *testing.T) {
	test := func(t *testing.T, n *harness.Node, daemon runtimeconfig.Daemon, boot func() *harness.Daemon) {
		trusted, unverified, plain, mirror, stranger := n.TLSRegistry(), n.TLSRegistry(), n.HTTPRegistry(), n.TLSRegistry(), n.TLSRegistry()
		registries := []runtimeconfig.Registry{
			{Host: trusted.Host, CA: trusted.CA}, {Host: unverified.Host, Insecure: true}, {Host: plain.Host, Insecure: true},
			{Host: "docker.io", Mirrors: []string{mirror.Host}}, {Host: mirror.Host, CA: mirror.CA},
		}
		if daemon.Name() == runtimeconfig.Containerd {
			registries = append(registries, runtimeconfig.Registry{Host: "a.example", Mirrors: []string{plain.Host + "/v2/proxy"}})
		}
		_, err := mount(t, n, "/").Change(t.Context(), "me", nil, daemon.Ensure(runtimeconfig.Intent{Registries: registries}))
		require.NoError(t, err)
		d := boot()
		require.Equal(t, "runs", d.Outcome, d.Log)

		for _, r := range []*harness.Registry{trusted, unverified, plain} {
			assert.NoError(t, d.Pull(r.Host+"/app:1"))
		}
		assert.ErrorContains(t, d.Pull(stranger.Host+"/app:1"), "certificate")
		assert.NoError(t, d.Pull("docker.io/library/app:1"))
		assert.Contains(t, mirror.LastManifest(), "/v2/library/app/")
		if daemon.Name() == runtimeconfig.Containerd {
			assert.NoError(t, d.Pull("a.example/app:1"))
			assert.Contains(t, plain.LastManifest(), "/v2/proxy/app/")
		}
	}
	onEachRelease(t, nil, func(t *testing.T, n *harness.Node, release string) {
		test(t, n, containerd.Daemon{Release: release}, func() *harness.Daemon { return n.Containerd(release) })
	})
	t.Run("docker", func(t *testing.T) {
		n := harness.New(t, nil)
		test(t, n, docker.Daemon{Release: "20.10.24"}, func() *harness.Daemon { return n.Dockerd() })
	})
}
