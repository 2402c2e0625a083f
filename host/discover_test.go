package host

import (
	"errors"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	kubeletUnit = "/etc/systemd/system/kubelet.service"
	standIn     = "#!/bin/sh\n"
)

func execStart(command string) string { return "[Service]\nExecStart=" + command + "\n" }

func kubeletAt(socket string) string {
	return execStart("/usr/bin/kubelet --container-runtime-endpoint=unix://" + socket)
}

func withFiles(base, more testnode.Files) testnode.Files {
	files := maps.Clone(base)
	maps.Copy(files, more)
	return files
}

func rootOf(t *testing.T, files testnode.Files) *Root {
	t.Helper()
	root, err := Open(files.Dir(t))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, root.Close()) })
	return root
}

var allDaemons = testnode.Files{"/usr/bin/containerd": standIn, "/usr/bin/dockerd": standIn, "/usr/bin/crio": standIn}

func TestDiscover(t *testing.T) {
	const home = "/home/ann/.config/"
	containerdNode := Node{Daemon: containerd.Daemon{}, Unit: "containerd.service"}
	dockerNode := Node{Daemon: docker.Daemon{}, Unit: "docker.service"}
	for name, c := range map[string]struct {
		files testnode.Files
		opts  *DiscoverOptions
		want  Node
	}{
		"kubelet's containerd": {withFiles(allDaemons, testnode.Files{kubeletUnit: kubeletAt("/run/containerd/containerd.sock")}), nil, containerdNode},
		"cri-dockerd":          {withFiles(allDaemons, testnode.Files{kubeletUnit: kubeletAt("/var/run/cri-dockerd.sock")}), nil, dockerNode},
		"kubelet's CRI-O":      {testnode.Load(t, "crio-packaged-monitor"), nil, Node{Daemon: crio.Daemon{}, Unit: "crio.service"}},
		"containerd at dockershim's address": {withFiles(allDaemons, testnode.Files{
			kubeletUnit: kubeletAt("/run/dockershim.sock"), "/etc/containerd/config.toml": "version = 2\ngrpc.address = \"/run/dockershim.sock\"\n",
		}), nil, containerdNode},
		"k3s beside Docker": {withFiles(allDaemons, testnode.Load(t, "k3s-without-nvidia-cdi")), nil, Node{Daemon: containerd.Daemon{}, Unit: "k3s.service", Distribution: "k3s"}},
		"kubelet not joined": {testnode.Files{
			kubeletUnit: execStart("/usr/bin/kubelet --config /var/lib/kubelet/config.yaml"), "/usr/bin/containerd": standIn,
		}, nil, containerdNode},
		"a program beats a leftover file": {testnode.Files{"/usr/bin/containerd": standIn, "/etc/docker/daemon.json": "{}"}, nil, containerdNode},
		"a masked service":                {withFiles(testnode.Files{"/usr/bin/containerd": standIn, "/usr/bin/dockerd": standIn}, testnode.Files{"/etc/systemd/system/docker.service -> /dev/null": ""}), nil, containerdNode},
		"only a file":                     {testnode.Files{"/etc/docker/daemon.json": "{}"}, nil, dockerNode},
		"only a drop-in":                  {testnode.Files{"/etc/containerd/conf.d/a.toml": ""}, nil, containerdNode},
		"a file beats a folder":           {testnode.Files{"/etc/containerd/config.toml": "", "/etc/docker/certs.d/a.crt": ""}, nil, containerdNode},
		"only a user's file": {testnode.Files{home + "docker/daemon.json": "{}"}, nil,
			Node{Daemon: docker.Daemon{ConfigPath: home + "docker/daemon.json", Args: []string{}}, Unit: "docker.service", User: "ann"}},
		"a program beats a user's file": {testnode.Files{"/usr/bin/dockerd": standIn, home + "docker/daemon.json": "{}"}, nil, dockerNode},
		"asked of an empty tree":        {nil, &DiscoverOptions{Daemon: runtimeconfig.Docker, Release: "28.5.2"}, Node{Daemon: docker.Daemon{Release: "28.5.2"}, Unit: "docker.service"}},
		"packaged release": {testnode.Files{
			"/usr/sbin/dockerd": standIn, "/var/lib/dpkg/status": "Package: docker-ce\nStatus: install ok installed\nVersion: 5:27.3.1-1~debian.12\n",
		}, nil, Node{Daemon: docker.Daemon{Release: "27.3.1"}, Unit: "docker.service"}},
		"running without a service": {testnode.Files{"/usr/bin/dockerd": standIn, "/proc/9/cmdline": "dockerd\x00--debug\x00"}, nil,
			Node{Daemon: docker.Daemon{Args: []string{"--debug"}}, Unit: "docker.service"}},
		"rootless": {testnode.Files{"/usr/bin/dockerd": standIn, home + "systemd/user/docker.service": execStart("/usr/bin/dockerd-rootless.sh --iptables=false")}, nil,
			Node{Daemon: docker.Daemon{ConfigPath: home + "docker/daemon.json", Args: []string{"--iptables=false"}}, Unit: "docker.service", User: "ann"}},
	} {
		t.Run(name, func(t *testing.T) {
			node, err := rootOf(t, c.files).Discover(t.Context(), c.opts)
			require.NoError(t, err)
			assert.Equal(t, c.want, *node)

			beside, err := rootOf(t, withFiles(podmanFiles, c.files)).Discover(t.Context(), c.opts)
			require.NoError(t, err)
			assert.Equal(t, node, beside, "with Podman installed")
		})
	}
}

var podmanFiles = testnode.Files{"/usr/bin/podman": standIn, "/etc/containers/containers.conf": ""}

func TestDiscoverPodman(t *testing.T) {
	packaged := withFiles(podmanFiles, testnode.Files{
		"/var/lib/dpkg/status": "Package: podman\nStatus: install ok installed\nVersion: 5.4.2+ds1-2\n",
	})
	for name, root := range map[runtimeconfig.DaemonName]*Root{
		"": rootOf(t, packaged), runtimeconfig.Podman: rootOf(t, withFiles(packaged, allDaemons)),
	} {
		node, err := root.Discover(t.Context(), &DiscoverOptions{Daemon: name})
		require.NoError(t, err)
		assert.Equal(t, Node{Daemon: podman.Daemon{Release: "5.4.2"}}, *node)
	}
}

func TestPodmanIsNotHiddenByWhatItSharesANodeWith(t *testing.T) {
	for name, files := range map[runtimeconfig.DaemonName]testnode.Files{
		"":                   {"/etc/docker/certs.d/registry.example/ca.crt": ""},
		runtimeconfig.Podman: {"/usr/bin/crio": standIn, kubeletUnit: kubeletAt("/run/crio/crio.sock")},
	} {
		node, err := rootOf(t, withFiles(podmanFiles, files)).Discover(t.Context(), &DiscoverOptions{Daemon: name})
		require.NoError(t, err)
		assert.Equal(t, Node{Daemon: podman.Daemon{}}, *node)
	}
}

func TestDiscoverNoticesAnotherInstance(t *testing.T) {
	node, err := rootOf(t, withFiles(allDaemons, testnode.Files{kubeletUnit: kubeletAt("/run/second/containerd.sock")})).Discover(t.Context(), nil)
	require.NoError(t, err)
	assert.True(t, node.Findings.Has(codeDaemonUnused))
}

func TestDiscoverSnapDocker(t *testing.T) {
	root := rootOf(t, testnode.Files{"/var/snap/docker/current -> 3": "", "/var/snap/docker/3/config/daemon.json": `{"data-root": "/data"}`})
	node, err := root.Discover(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "snap.docker.dockerd.service", node.Unit)
	loaded, err := root.Diagnose(node, nil)
	require.NoError(t, err)
	assert.True(t, loaded.Findings.Has("docker.flag-conflict"))
}

func TestDiscoverRefusesToGuess(t *testing.T) {
	for _, c := range []struct {
		files testnode.Files
		opts  DiscoverOptions
		kind  error
		want  []string
	}{
		{files: nil, kind: ErrNoDaemon, want: []string{"no service"}},
		{files: allDaemons, kind: ErrAmbiguous, want: []string{"ambiguous", "/usr/bin/containerd", "/usr/bin/dockerd", "/usr/bin/crio"}},
		{files: testnode.Files{kubeletUnit: kubeletAt("/run/other.sock"), "/usr/bin/crio": standIn}, kind: ErrNoDaemon, want: []string{kubeletUnit + ":2", "/run/other.sock", "crio"}},
		{opts: DiscoverOptions{Daemon: "rkt"}, want: []string{"rkt"}},
		{files: allDaemons, opts: DiscoverOptions{Release: "latest"}, want: []string{"latest"}},
	} {
		_, err := rootOf(t, c.files).Discover(t.Context(), &c.opts)
		for _, kind := range []error{ErrNoDaemon, ErrAmbiguous} {
			assert.Equal(t, errors.Is(c.kind, kind), errors.Is(err, kind), err)
		}
		for _, want := range c.want {
			assert.ErrorContains(t, err, want)
		}
	}
}
