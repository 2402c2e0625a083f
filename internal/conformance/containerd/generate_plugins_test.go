//go:build linux

package containerd_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// pluginChoices are the mistakes that people make outside CRI's tables, and their healthy twins.
// None names a cgroup or a device-mapper pool that exists, since no namespace confines those.
func pluginChoices() []choice {
	list := func(values ...string) []string { return values }
	same := func(place string, good, bad []string) choice { return choice{place, place, good, bad} }
	in := func(id, key string, good, bad []string) choice {
		return same(`plugins."io.containerd.`+id+`" `+key, good, bad)
	}
	unpack := func(entries ...string) string { return "[{" + strings.Join(entries, "}, {") + "}]" }
	const (
		amd64   = `platform = "linux/amd64", `
		overlay = `snapshotter = "overlayfs"`
		walking = `, differ = "walking"`
	)
	durations := list(`"10"`, "10", "0", `""`, `"1 s"`, "true")
	return []choice{
		in("service.v1.diff-service", "default", list(`["walking"]`), list(`["walkng"]`, `["erofs", "walking"]`, `["walking", "far"]`, `[""]`, "[]", `"walking"`)),
		in("runtime.v2.task", "platforms", list(`["linux/amd64"]`, `["linux/amd64", "linux/arm64/v8"]`, `["linux"]`, `["x86_64"]`),
			list(`["linux/amd64,linux/arm64"]`, `["linux/*"]`, `["linux-amd64"]`, `[""]`, `["linux/"]`, `["linux/arm64/v8.2"]`, `["linux(+erofs)/amd64"]`, `["a/b/c/d"]`, `["Linux/AMD64"]`, "[]")),
		in("transfer.v1.local", "unpack_config",
			list(unpack(amd64+overlay), unpack(amd64+overlay+walking, `platform = "linux/arm64", snapshotter = "native"`+walking)),
			list(unpack(amd64+`snapshotter = "overlay2"`), unpack(overlay), unpack(`platform = "linux"`), unpack(`platform = "linux/arm64", `+overlay),
				unpack(`platform = "windows/amd64", `+overlay), unpack(amd64+overlay+`, differ = "erofs"`), unpack(amd64+overlay+`, differ = "far"`),
				unpack(amd64+`snapshotter = "remote"`), unpack(amd64+`snapshotter = "blockfile"`), unpack(amd64+`snapshotter = "nope", optional = true`),
				unpack(`platform = "amd 64", optional = true, `+overlay), "{"+amd64+overlay+"}", `["overlayfs"]`, "[]")),
		in("snapshotter.v1.blockfile", "scratch_file", nil, list(`"/etc/none.img"`, `"/etc/spec.json"`)),
		in("snapshotter.v1.erofs", "default_size", list(`"1GiB"`), list(`"big"`, `"-1"`)),
		in("snapshotter.v1.erofs", "dmverity_mode", list(`"off"`), list(`"false"`)),
		in("snapshotter.v1.overlayfs", "root_path", list(`"/var/lib/containerd/layers"`), list(`"/etc/spec.json"`)),
		in("snapshotter.v1.erofs", "layer_content_caches", nil, list(`["cache"]`, `["/var/cache"]`)),
		in("internal.v1.tracing", "sampling_ratio", nil, list("1", "1.0", `"1"`)),
		same("N socket_path", nil, list(`"/etc/containerd"`, `"/run/a/nri.sock"`)),
		same("N plugin_path", nil, list(`"/etc/spec.json"`)),
		same("G stream_server_address", nil, list(`"127.0.0.1:10010"`, `"::1"`)),
		same("grpc tcp_address", nil, list(`"127.0.0.1:99999"`)),
		{`G.registry.auths."http://a b" username`, `I.registry.auths."http://a b" username`, nil, list(`"a"`)},
		in("shim.v1.manager", "socket_dir", list(`"/run/shims"`), list(`"shims"`, `"/run/`+strings.Repeat("long", 10)+`"`)),
		in("metadata.v1.bolt", "content_sharing_policy", list(`"isolated"`), list(`"private"`, `""`)),
		in("gc.v1.scheduler", "pause_threshold", list("0.05"), list("1", `"0.02"`, "-1.0")),
		in("gc.v1.scheduler", "startup_delay", list(`"1s"`), durations),
		in("image-verifier.v1.bindir", "per_verifier_timeout", list(`"1s"`), durations),
		in("service.v1.tasks-service", "blockio_config_file", nil, list(`"/etc/none.yaml"`)),
		in("internal.v1.opt", "path", list(`"/var/opt"`), list(`"/etc/spec.json"`)),
		{`plugins."io.containerd.internal.v1.restart" interval`, `plugins."io.containerd.monitor.container.v1.restart" interval`, list(`"1m"`), durations},
		same("I.runtime_platforms.kata platform", nil, list(`"linux/amd64"`, `"linux amd64"`, `""`)),
		same("proxy_plugins far", nil, list(`{type = "diff", address = "/run/far.sock"}`, `{type = "snapshot", address = "/run/far.sock", platform = "*"}`)),
		same("proxy_plugins.remote address", nil, list(`"/run/remote.sock"`)),
		same("stream_processors.gzip accepts", list(`["application/example"]`), list(`"application/example"`)),
		same("grpc tcp_tls_cert", nil, list(`"/etc/none.pem"`)),
		same("debug address", nil, list(`"127.0.0.1:6060"`, `"6060"`)),
		same("ttrpc address", nil, list(`"/etc/containerd"`, `"/run/shims.ttrpc"`)),
		same(" temp", nil, list(`"/var/tmp"`, `"/etc/spec.json"`)),
		same(" state", nil, list(`"/run/other"`, `"/etc/spec.json"`)),
	}
}

// halfDevmapper has a pool's name, and fails before it looks for the pool.
func (g *generator) halfDevmapper() []entry {
	const table = `plugins."io.containerd.snapshotter.v1.devmapper"`
	return append([]entry{{table, "pool_name", `"none"`}}, pick(g, nil, []entry{{table, "base_image_size", `"ten"`}})...)
}

// pluginList names a built-in plugin for disabled_plugins or required_plugins.
func (g *generator) pluginList() string {
	return `["io.containerd.` + pick(g, "snapshotter.v1.overlayfs", "snapshotter.v1.native", "snapshotter.v1.blockfile",
		"differ.v1.walking", "differ.v1.erofs", "service.v1.diff-service", "service.v1.tasks-service", "transfer.v1.local",
		"runtime.v2.task", "shim.v1.manager", "metadata.v1.bolt", "gc.v1.scheduler", "lease.v1.manager", "grpc.v1.diff",
		"grpc.v1.transfer", "image-verifier.v1.bindir", "mount-manager.v1.bolt", "streaming.v1.manager", "internal.v1.opt",
		"sandbox.store.v1.local", "sandbox.controller.v1.shim", "podsandbox.controller.v1.podsandbox") + `"]`
}

var defaultEntries sync.Map

// defaultsOf returns each value of a release's "config default", so that no table goes untried.
func defaultsOf(t *testing.T, release string) []entry {
	load, _ := defaultEntries.LoadOrStore(release, sync.OnceValue(func() (entries []entry) {
		node := harness.New(t, nil)
		defer node.Close()
		text, err := node.Run(release, "containerd", "config", "default")
		require.NoError(t, err)
		doc, err := document.Parse("default", []byte(text), tree.TOML)
		require.NoError(t, err)
		for path, leaf := range doc.Root().Leaves() {
			isStructural := slices.Contains([]string{"version", "imports"}, path[0])
			if !isStructural && !leaf.Is(tree.Table) && leaf.Key != "unpack_config" {
				entries = append(entries, entry{tableName(path[:len(path)-1]), tree.FormatPath(path[len(path)-1:]), leaf.JSON()})
			}
		}
		return entries
	}))
	return load.(func() []entry)()
}

// tableName spells a path as the generator's own entries do.
func tableName(path []string) string {
	name := tree.FormatPath(path)
	for letter, id := range pluginIDs {
		name = strings.Replace(name, fmt.Sprintf("plugins.%q", id), letter, 1)
	}
	return name
}

// someDefaults returns a few default values, of which the odd one has lost or gained its quotes or brackets.
func (g *generator) someDefaults() (entries []entry) {
	for range pick(g, 0, 3, 12) {
		e := pick(g, g.defaults...)
		// Whether verity works is the kernel's and the filesystem's affair.
		if g.odd() && !strings.HasSuffix(e.key, "verity") {
			e.value = pick(g, "7", "true", "["+e.value+"]", "1.5")
		}
		entries = append(entries, e)
	}
	return entries
}
