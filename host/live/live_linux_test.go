package live

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	introspection "github.com/containerd/containerd/api/services/introspection/v1"
	version "github.com/containerd/containerd/api/services/version/v1"
	gocmp "github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// listening returns a node whose /var/run is an absolute link, and a socket in it.
func listening(t *testing.T, files testnode.Files, socket string) (*host.Root, net.Listener) {
	t.Helper()
	files["/var/run -> /run"] = ""
	dir := files.Dir(t)
	folder := filepath.Join(dir, path.Dir(socket))
	require.NoError(t, os.MkdirAll(folder, 0o755))
	t.Chdir(folder) // The whole path is too long for an address.
	listener, err := net.Listen("unix", path.Base(socket))
	require.NoError(t, err)
	root, err := host.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), root.Close() })
	return root, listener
}

// serve gives the answers in turn, and then repeats the last.
func serve(listener net.Listener, route string, answers ...string) {
	var asked atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+route, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, answers[min(int(asked.Add(1)), len(answers))-1])
	})
	go func() { _ = http.Serve(listener, mux) }()
}

func drift(t *testing.T, root *host.Root, node *host.Node) string {
	t.Helper()
	findings, err := Drift(t.Context(), root, node)
	require.NoError(t, err)
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%s:%d %s: %s\n", path.Base(f.File), f.Line, f.Code, f.Message)
	}
	return text.String()
}

const (
	dockerFile  = "{\n\"default-runtime\": \"a\",\n\"runtimes\": {\n\"a\": {\"path\": \"/a\"},\n\"b\": {\"path\": \"/b\"}}}"
	dockerStale = `{"ServerVersion": "24.0.7", "DefaultRuntime": "runc", "Runtimes": {"runc": {}, "io.containerd.runc.v2": {}, "a": {"path": "/old"}, "c": {}}}`
	dockerFresh = `{"ServerVersion": "24.0.7", "DefaultRuntime": "a", "Runtimes": {"runc": {}, "a": {"path": "/a"}, "b": {"path": "/b"}}}`
)

func TestDockerThatIsLateToReload(t *testing.T) {
	root, listener := listening(t, testnode.Files{"/etc/docker/daemon.json": dockerFile}, "/run/docker.sock")
	serve(listener, "/info", dockerStale, dockerStale, dockerFresh)
	node := &host.Node{Daemon: docker.Daemon{}}
	assert.Equal(t, `daemon.json:2 live.differs: the running docker has the default runtime "runc", and its files say "a"; it needs a reload
daemon.json:4 live.differs: the running docker has runtime "a" with binary "/old", and its files say "/a"; it needs a reload
daemon.json:5 live.differs: the running docker lacks runtime "b"; it needs a reload
daemon.json:0 live.undeclared-runtime: the running docker has runtime "c", which its files do not declare; it needs a reload
`, drift(t, root, node))
	require.NoError(t, Check(root, node)(t.Context()))
	assert.Empty(t, drift(t, root, node))
}

func TestFilesThatWouldStopTheRunningDaemon(t *testing.T) {
	root, listener := listening(t, testnode.Files{"/etc/docker/daemon.json": `{"default-runtime": "gone"}`}, "/run/docker.sock")
	serve(listener, "/info", dockerFresh)
	assert.Contains(t, drift(t, root, &host.Node{Daemon: docker.Daemon{}}), "daemon.json:1 live.restart-fails")
}

func TestCRIO(t *testing.T) {
	const config = "[crio.runtime]\ndefault_runtime = \"a\"\n[crio.runtime.runtimes.a]\nruntime_path = \"/a\"\n"
	root, listener := listening(t, testnode.Files{}, "/run/crio/crio.sock")
	serve(listener, "/config", config)
	status, err := Ask(t.Context(), root, &host.Node{Daemon: crio.Daemon{}})
	require.NoError(t, err)
	runtimes := map[string]runtimeconfig.LoadedRuntime{"a": {Binary: "/a"}}
	assert.Empty(t, gocmp.Diff(&Status{Outcome: runtimeconfig.Runs, Default: "a", Runtimes: runtimes}, status))
}

func TestADaemonThatNeverAnswers(t *testing.T) {
	root, listener := listening(t, testnode.Files{}, "/run/other.sock")
	require.NoError(t, listener.Close())
	synctest.Test(t, func(t *testing.T) {
		err := Check(root, &host.Node{Daemon: docker.Daemon{}})(t.Context())
		require.ErrorIs(t, err, os.ErrNotExist)
		assert.ErrorContains(t, err, "docker does not answer: dial /var/run/docker.sock")
	})
}

// serveContainerd has no CRI if criConfig is empty, and then fails the plugin if cause is set.
func serveContainerd(t *testing.T, listener net.Listener, criConfig, cause string) {
	plugin := &introspection.Plugin{Type: "io.containerd.grpc.v1", ID: "cri", InitErr: grpcstatus.New(codes.Unknown, cause).Proto()}
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		switch method, _ := grpc.MethodFromServerStream(stream); {
		case path.Base(method) == "Version":
			return stream.SendMsg(&version.VersionResponse{Version: "v1.7.35"})
		case path.Base(method) == "Plugins" && cause != "":
			return stream.SendMsg(&introspection.PluginsResponse{Plugins: []*introspection.Plugin{plugin}})
		case path.Base(method) == "Plugins":
			return stream.SendMsg(&introspection.PluginsResponse{})
		case criConfig != "":
			return stream.SendMsg(&cri.StatusResponse{Info: map[string]string{"config": criConfig}})
		}
		return grpcstatus.Error(codes.Unimplemented, "unknown service")
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
}

func TestContainerd(t *testing.T) {
	const loaded = `{"enableCDI": %t, "containerd": {"defaultRuntimeName": "runc",
		"runtimes": {"runc": {"runtimeType": "io.containerd.runc.v2", "options": {"systemdcgroup": %[1]t}}}}}`
	for name, test := range map[string]struct{ file, criConfig, cause, want string }{
		"as in the files": {criConfig: fmt.Sprintf(loaded, false)},
		"other settings":  {criConfig: fmt.Sprintf(loaded, true), want: `enable_cdi = true.*\n.*"runc" with SystemdCgroup true`},
		"CRI failed":      {cause: "bad mirror https://me:hunter2@example.com", want: `live.no-cri: .*io.containerd.grpc.v1.cri: bad mirror`},
		"CRI is off":      {want: "live.no-cri: .*disabled"},
		"on purpose":      {file: `disabled_plugins = ["cri"]`},
	} {
		t.Run(name, func(t *testing.T) {
			root, listener := listening(t, testnode.Files{"/etc/containerd/config.toml": test.file}, "/run/containerd/containerd.sock")
			serveContainerd(t, listener, test.criConfig, test.cause)
			node := &host.Node{Daemon: containerd.Daemon{}}
			found := drift(t, root, node)
			assert.Regexp(t, cmp.Or(test.want, "^$"), found)
			assert.NotContains(t, found, "hunter2")
			_, err := checkOnce(t.Context(), root, node)
			assert.Equal(t, test.want != "", err != nil, err)
		})
	}
}

func TestFlags(t *testing.T) {
	const unit = "[Service]\nExecStart=/usr/bin/dockerd -H fd:// --label=a=secret --debug\n"
	for running, want := range map[string]string{
		"dockerd -H fd:// --label=a=secret --debug":                 "",
		"dockerd --debug --label a=secret -Hfd://":                  "",
		"dockerd -H fd:// --label=a=hidden --add-runtime=x=/x":      "the running dockerd and its service differ in --add-runtime, --debug, --label",
		"dockerd --other|dockerd -H fd:// --label=a=secret --debug": "",
		"containerd": "",
	} {
		files := testnode.Files{"/etc/systemd/system/docker.service": unit}
		for pid, command := range strings.Split(running, "|") {
			files[fmt.Sprintf("/proc/%d/cmdline", pid+2)] = strings.ReplaceAll(command+" ", " ", "\x00")
		}
		got := ""
		for _, f := range compareFlags(files.FS(), &host.Node{Daemon: docker.Daemon{}, Unit: "docker.service"}) {
			got += f.Message
		}
		assert.Equal(t, want, got, running)
	}
}
