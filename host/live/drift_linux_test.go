package live

import (
	"cmp"
	"context"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	daemonJSON = "/etc/docker/daemon.json"
	dockerUnit = "/etc/systemd/system/docker.service"
)

func TestWhatDockerNeeds(t *testing.T) {
	const none, reload, restart = runtimeconfig.NoActivation, runtimeconfig.Reload, runtimeconfig.Restart
	for name, test := range map[string]struct {
		file, command, info, want string
		needs                     runtimeconfig.Activation
	}{
		"tidied mirrors":     {file: `{"registry-mirrors": ["https://b", "https://a", "https://a/"]}`, info: `"RegistryConfig": {"Mirrors": ["https://a/", "https://b/"]}`},
		"a new mirror":       {file: `{"registry-mirrors": ["https://a"]}`, info: `"RegistryConfig": {"Mirrors": []}`, want: `registry-mirrors = \[\], .*"https://a"`, needs: reload},
		"a key that is gone": {info: `"RegistryConfig": {"Mirrors": ["https://a/"]}`, want: "registry-mirrors", needs: restart},
		"a reload loses a flag": {
			file: `{"runtimes": {"a": {"path": "/a"}}}`, command: "/usr/bin/dockerd --add-runtime b=/b", info: `"Runtimes": {"b": {"path": "/b"}}`,
			want: `lacks runtime "a"; it needs a restart`, needs: restart,
		},
		"cgroup driver":        {file: `{"exec-opts": ["native.cgroupdriver=systemd"]}`, info: `"CgroupDriver": "cgroupfs"`, want: "cgroupdriver", needs: restart},
		"the machine's driver": {info: `"CgroupDriver": "systemd"`},
		"CDI is still off":     {info: `"CDISpecDirs": []`, want: "features.cdi = false", needs: restart},
		"a linked data root":   {file: `{"data-root": "/var/run/data/"}`, info: `"DockerRootDir": "/run/data"`},
		"a wrapper's flags":    {command: "/opt/start-docker", info: `"Runtimes": {"b": {"path": "/b"}}, "LoggingDriver": "local"`},
		"despite a wrapper":    {file: `{"log-driver": "syslog"}`, command: "/opt/start-docker", info: `"LoggingDriver": "local"`, want: "log-driver", needs: restart},
		"files that fail":      {file: `{"log-driver": `, info: `"Debug": false`, want: "live.restart-fails", needs: none},
		"a secret": {
			file: `{"runtimes": {"a": {"path": "/a", "runtimeArgs": ["--token=hunter2"]}}}`,
			info: `"Runtimes": {"a": {"path": "/a", "runtimeArgs": ["--debug", "--token=hunter2"]}}`, want: "runtimeArgs", needs: reload,
		},
	} {
		t.Run(name, func(t *testing.T) {
			root, listener := listening(t, testnode.Files{
				daemonJSON: cmp.Or(test.file, "{}"), dockerUnit: "[Service]\nExecStart=" + cmp.Or(test.command, "/usr/bin/dockerd") + "\n",
			}, "/run/docker.sock")
			serve(listener, "/info", `{"ServerVersion": "28.5.2", "DefaultRuntime": "runc", `+test.info+"}")
			node := &host.Node{Daemon: docker.Daemon{}}
			found := drift(t, root, node)
			assert.Regexp(t, cmp.Or(test.want, "^$"), found)
			assert.NotContains(t, found, "hunter2")
			lag, err := Behind(root, node)(t.Context())
			require.NoError(t, err)
			assert.Equal(t, test.needs, lag.Needs)
		})
	}
}

// A reload for one runtime must not be rolled back for what someone else left pending.
func TestCheckSparesOtherSettings(t *testing.T) {
	root, listener := listening(t, testnode.Files{daemonJSON: `{"log-driver": "local"}`}, "/run/docker.sock")
	serve(listener, "/info", `{"ServerVersion": "28.5.2", "DefaultRuntime": "runc", "LoggingDriver": "json-file"}`)
	node := &host.Node{Daemon: docker.Daemon{}}
	assert.NotEmpty(t, drift(t, root, node))
	assert.NoError(t, Check(root, node)(t.Context()))
}

func TestDefaultsOfAnotherReleaseAreNoDrift(t *testing.T) {
	root, listener := listening(t, testnode.Files{}, "/run/containerd/containerd.sock")
	serveContainerd(t, listener, `{"enableCDI": false, "enableUnprivilegedPorts": false, "sandboxImage": "vendor.example/pause",
		"containerd": {"defaultRuntimeName": "runc", "runtimes": {"runc": {"runtimeType": "io.containerd.runc.v2"}}}}`, "")
	for _, release := range []string{"", "1.7.35", "2.2.7"} {
		assert.Empty(t, drift(t, root, &host.Node{Daemon: containerd.Daemon{Release: release}}), release)
	}
}

// Another tool has added a runtime to a generated file, and pods may be using it.
func TestNoCatchingUpDropsWhatWasAddedToAGeneratedFile(t *testing.T) {
	const folder = "/var/lib/rancher/k3s/agent/etc/containerd/"
	declaring := func(name string) string {
		return "[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes." + name + "]\nruntime_type = 'io.containerd.runc.v2'\n"
	}
	for added, want := range map[string]string{"": "^$", declaring("ours"): `lacks runtime "ours"$`} {
		root, listener := listening(t, testnode.Files{
			"/etc/systemd/system/k3s.service": "[Service]\nExecStart=/usr/local/bin/k3s server\n",
			folder + "config.toml":            "version = 2\n" + declaring("runc") + declaring("theirs"),
			folder + "config.toml.tmpl":       "{{ template \"base\" . }}\n" + added,
		}, "/run/k3s/containerd/containerd.sock")
		serveContainerd(t, listener, `{"containerd": {"defaultRuntimeName": "runc", "runtimes": {
			"runc": {"runtimeType": "io.containerd.runc.v2"}, "theirs": {"runtimeType": "io.containerd.runc.v2"}}}}`, "")
		lag, err := Behind(root, &host.Node{Daemon: containerd.Daemon{Release: "1.7.35"}})(t.Context())
		require.NoError(t, err)
		require.NotNil(t, lag)
		assert.Equal(t, runtimeconfig.NoActivation, lag.Needs)
		var messages string
		for _, f := range lag.Findings {
			messages += f.Message
		}
		assert.Regexp(t, want, messages)
	}
}

func TestCRIODrift(t *testing.T) {
	const loaded = "[crio.image]\npause_image = 'old.example/pause'\n[crio.runtime]\ndefault_runtime = 'runc'\ncgroup_manager = 'cgroupfs'\n" +
		"runtimes.runc.runtime_path = '/usr/bin/runc'\nruntimes.gone.runtime_path = '/gone'\n"
	root, listener := listening(t, testnode.Files{
		"/etc/crio/crio.conf": "[crio.image]\npause_image = 'new.example/pause'\n",
		"/usr/bin/runc":       "#!", "/usr/bin/crun": "#!", "/usr/bin/conmon": "#!", "/usr/bin/pinns": "#!",
	}, "/run/crio/crio.sock")
	serve(listener, "/config", loaded)
	// The release is unknown, and with it the built-in runtime.
	assert.Equal(t, `crio.conf:0 live.undeclared-runtime: the running crio has runtime "gone", which its files do not declare; it needs a restart
crio.conf:2 live.differs: the running crio has crio.image.pause_image = "old.example/pause", and its files say "new.example/pause"; it needs a restart
`, drift(t, root, &host.Node{Daemon: crio.Daemon{}}))
}

func assertNoAnswer(t *testing.T, root *host.Root, node *host.Node) {
	t.Helper()
	lag, err := Behind(root, node)(t.Context())
	require.NoError(t, err)
	assert.Nil(t, lag)
}

func assertNeverCalled(t *testing.T, listener net.Listener) {
	t.Helper()
	require.NoError(t, listener.(*net.UnixListener).SetDeadline(time.Now().Add(10*time.Millisecond)))
	_, err := listener.Accept()
	assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
}

func TestAStoppedDockerIsNotWoken(t *testing.T) {
	root, listener := listening(t, testnode.Files{"/run/systemd/units/invocation:other.service -> 1": ""}, "/run/docker.sock")
	assertNoAnswer(t, root, &host.Node{Daemon: docker.Daemon{}, Unit: "docker.service"})
	assertNeverCalled(t, listener)
}

func TestASocketOutsideTheRootIsNotCalled(t *testing.T) {
	outside := t.TempDir()
	t.Chdir(outside)
	listener, err := net.Listen("unix", "s")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	for _, files := range []testnode.Files{
		{daemonJSON: `{"hosts": ["unix://` + outside + `/s"]}`},
		{"/var/run/docker.sock -> " + outside + "/s": ""},
		{"/var/run/docker.sock -> ../../../../../../../.." + outside + "/s": ""},
	} {
		root, err := host.Open(files.Dir(t))
		require.NoError(t, err)
		assertNoAnswer(t, root, &host.Node{Daemon: docker.Daemon{}})
		require.NoError(t, root.Close())
	}
	assertNeverCalled(t, listener)
}

func TestAnswersThatAreNoDaemons(t *testing.T) {
	for _, answer := range []string{"", "{}", "[]", "null", "<html>"} {
		root, listener := listening(t, testnode.Files{}, "/run/docker.sock")
		serve(listener, "/info", answer)
		assertNoAnswer(t, root, &host.Node{Daemon: docker.Daemon{}})
	}
}

func TestBehindTellsOfACancelledContext(t *testing.T) {
	root, _ := listening(t, testnode.Files{}, "/run/docker.sock")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := Behind(root, &host.Node{Daemon: docker.Daemon{}})(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}
