package containerd_test

import (
	"errors"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var pluginInitial = regexp.MustCompile(`\b[GRI]\b`)

// parseSpelt parses TOML in which G, R and I stand for the three CRI plugins.
func parseSpelt(t *testing.T, src string) *runtimeconfig.Document {
	t.Helper()
	ids := map[string]string{"G": `"io.containerd.grpc.v1.cri"`, "R": `"io.containerd.cri.v1.runtime"`, "I": `"io.containerd.cri.v1.images"`}
	doc, err := containerd.Parse("config.toml", []byte(pluginInitial.ReplaceAllStringFunc(src, func(s string) string { return ids[s] })))
	require.NoError(t, err)
	return doc
}

func requireMeans(t *testing.T, want string, got *runtimeconfig.Document) {
	t.Helper()
	require.JSONEq(t, treeOfDocument(parseSpelt(t, want)).JSON(), treeOfDocument(got).JSON())
}

func treeOfDocument(doc *runtimeconfig.Document) *tree.Node { return (*document.Document)(doc).Root() }

func TestUpdateUsesTheVersionsTables(t *testing.T) {
	change := func(c *containerd.Config) error {
		c.GRPC.TCPAddress = ":1"
		c.CRI.SandboxImage = "p"
		c.CRI.Snapshotter = "zfs"
		c.CRI.CNI.BinDirs = []string{"/b"}
		c.CRI.Runtime("a").Sandboxer = "shim"
		c.NRI.Disable = ptr.To(false)
		return nil
	}
	const (
		nri = "[plugins.'io.containerd.nri.v1.nri']\ndisable = false\n"
		cri = "sandbox_image = 'p'\ncni.bin_dir = '/b'\ncontainerd = {snapshotter = 'zfs', runtimes.a = {runtime_type = 'io.containerd.runc.v2', sandbox_mode = 'shim'}}\n"
		v2  = "version = 2\ngrpc.tcp_address = ':1'\n[plugins.G]\n" + cri + nri
		v3  = "[plugins.I]\npinned_images.sandbox = 'p'\nsnapshotter = 'zfs'\n[plugins.R]\ncni.bin_dirs = ['/b']\ncontainerd.runtimes.a = {runtime_type = 'io.containerd.runc.v2', sandboxer = 'shim'}\n" + nri
	)
	var first *containerd.Config
	for src, want := range map[string]string{
		"":              v2,
		"# nothing yet": v2,
		"version = 2":   v2,
		"[plugins.cri]": "grpc.tcp_address = ':1'\n[plugins.nri]\ndisable = false\n[plugins.cri]\n" + cri,
		"[plugins.R]":   "grpc.tcp_address = ':1'\n" + v3,
		"version = 3":   "version = 3\ngrpc.tcp_address = ':1'\n" + v3,
		"version = 4":   "version = 4\n[plugins.'io.containerd.server.v1.grpc-tcp']\naddress = ':1'\n" + v3,
	} {
		doc, err := containerd.Update(parseSpelt(t, src), change)
		require.NoError(t, err, src)
		requireMeans(t, want, doc)

		again, err := containerd.Update(doc, change)
		require.NoError(t, err)
		assert.Equal(t, doc.Bytes(), again.Bytes())

		config, err := containerd.Decode(doc)
		require.NoError(t, err)
		if config.Version = 0; first == nil {
			first = config
		}
		assert.Equal(t, first, config, src)
	}
}

func TestUpdateChangesOnlyWhatWasAsked(t *testing.T) {
	type config = containerd.Config
	for _, test := range []struct {
		name, src string
		change    func(*config)
		want      string
	}{
		{"spelling", "VERSION = 2\n[plugins.G.containerd]\nDEFAULT_RUNTIME_NAME = 'a' # why\n", func(c *config) { c.CRI.DefaultRuntimeName += "b" },
			"VERSION = 2\n[plugins.G.containerd]\nDEFAULT_RUNTIME_NAME = 'ab' # why\n"},
		{"an option's spelling", "[plugins.R.containerd.runtimes.a.options]\nbinaryname = 'x'\nOther = 1\n", func(c *config) { c.CRI.Runtime("a").Options.BinaryName = "y" },
			"[plugins.R.containerd.runtimes.a.options]\nbinaryname = 'y'\nOther = 1\n"},
		{"names differ by case", "[plugins.R.containerd.runtimes.a]\n", func(c *config) { c.CRI.Runtime("A") },
			"[plugins.R.containerd.runtimes.a]\n\n[plugins.R.containerd.runtimes.A]\nruntime_type = \"io.containerd.runc.v2\"\n"},
		{"false is not unset", "[plugins.R]\nenable_cdi = true\nenable_selinux = false\nnovel = 1\n", func(c *config) { c.CRI.EnableCDI, c.CRI.EnableSELinux = ptr.To(false), nil },
			"[plugins.R]\nenable_cdi = false\nnovel = 1\n"},
		{"the last setting", "version = 3\n\n[plugins.I.pinned_images]\nsandbox = 'p'\n", func(c *config) { c.CRI.SandboxImage = "" }, "version = 3\n"},
		{"a runtime goes whole", "version = 2\n\n[plugins.G.containerd.runtimes.a]\nsandboxer = 'x'\nnovel = 1\n", func(c *config) { delete(c.CRI.Runtimes, "a") }, "version = 2\n"},
		{"bin_dir stays", "version = 3\n[plugins.R.cni]\nbin_dir = '/a'\n", func(c *config) { c.CRI.CNI.BinDirs[0] += "b" }, "version = 3\n[plugins.R.cni]\nbin_dir = '/ab'\n"},
		{"bin_dir gives way", "version = 3\n[plugins.R.cni]\nbin_dir = '/a'\n", func(c *config) { c.CRI.CNI.BinDirs = append(c.CRI.CNI.BinDirs, "/b") },
			"version = 3\n[plugins.R.cni]\nbin_dirs = ['/a', '/b']\n"},
		{"a new file's version", "", func(c *config) { c.Version, c.CRI.EnableCDI = 3, ptr.To(true) }, "version = 3\n\n[plugins.R]\nenable_cdi = true\n"},
		{"no plugin, no version", "", func(c *config) { c.Root = "/r" }, "root = \"/r\"\n"},
		{"CRI switched back on", "disabled_plugins = ['cri']\n", func(c *config) { c.DisabledPlugins = []string{} }, "disabled_plugins = []\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := containerd.Update(parseSpelt(t, test.src), func(c *config) error { test.change(c); return nil })
			require.NoError(t, err)
			assert.Equal(t, string(parseSpelt(t, test.want).Bytes()), string(got.Bytes()))
		})
	}
}

func TestDecodeSkipsAnotherVersionsTables(t *testing.T) {
	config, err := containerd.Decode(parseSpelt(t, "version = 4\ngrpc.address = '/a'\ncri.snapshotter = 'x'\nplugins.G.sandbox_image = 'p'\nplugins.R.snapshotter = 'zfs'"))
	require.NoError(t, err)
	assert.Equal(t, &containerd.Config{Version: 4}, config)
}

func TestDecodeLocatesAWrongType(t *testing.T) {
	for _, line := range []string{"plugins.G.sandbox_image = 1", "plugins.G.cni.bin_dir = 1", "plugins.G.containerd.runtimes = []", "plugins = 1", "imports = 'a'"} {
		_, err := containerd.Decode(parseSpelt(t, "version = 2\n"+line))
		var fault *runtimeconfig.SourceError
		require.ErrorAs(t, err, &fault, line)
		assert.Equal(t, 2, fault.Line, line)
	}
}

func TestUpdateRefuses(t *testing.T) {
	doc := parseSpelt(t, "version = 2\nplugins.G.sandbox_image = 'p'")
	for want, change := range map[string]func(*containerd.Config){
		"version 2 has no use_local_image_pull": func(c *containerd.Config) { c.CRI.UseLocalImagePull = ptr.To(true) },
		"holds one CNI bin_dir, not 2":          func(c *containerd.Config) { c.CRI.CNI.BinDirs = []string{"/a", "/b"} },
		"use Migrate":                           func(c *containerd.Config) { c.Version = 3 },
	} {
		_, err := containerd.Update(doc, func(c *containerd.Config) error { change(c); return nil })
		assert.ErrorContains(t, err, want)
	}
	own := errors.New("the caller's own")
	_, err := containerd.Update(doc, func(*containerd.Config) error { return own })
	assert.ErrorIs(t, err, own)
}

func ExampleUpdate() {
	doc, _ := containerd.Parse("config.toml", []byte("version = 3 # since the upgrade\n"))
	doc, _ = containerd.Update(doc, func(c *containerd.Config) error {
		c.CRI.SandboxImage = "registry.example/pause:3.10"
		c.CRI.Runtime("runc").Options.SystemdCgroup = ptr.To(true)
		c.CRI.Registry.Mirrors["docker.io"] = containerd.Mirror{Endpoints: []string{"https://mirror.example"}}
		return nil
	})
	fmt.Print(string(doc.Bytes()))
	// Output:
	// version = 3 # since the upgrade
	//
	// [plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc]
	// runtime_type = "io.containerd.runc.v2"
	//
	// [plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]
	// SystemdCgroup = true
	//
	// [plugins."io.containerd.cri.v1.images".pinned_images]
	// sandbox = "registry.example/pause:3.10"
	//
	// [plugins."io.containerd.cri.v1.images".registry.mirrors."docker.io"]
	// endpoint = ["https://mirror.example"]
}
