package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The plugins that CRI settings belong to.
const (
	PluginCRI        = "io.containerd.grpc.v1.cri"
	PluginCRIRuntime = "io.containerd.cri.v1.runtime"
	PluginCRIImages  = "io.containerd.cri.v1.images"
	pluginNRI        = "io.containerd.nri.v1.nri"
)

// The plugins that share the shims' settings from version 3.
const (
	PluginTaskRuntime = "io.containerd.runtime.v2.task"
	PluginShimManager = "io.containerd.shim.v1.manager"
)

// Layout is an arrangement of the settings: that of a config version from
// 1 to 4, or ModelLayout.
type Layout int

const (
	// ModelLayout is the arrangement of [Config].
	ModelLayout Layout = 0
	// NewestLayout is that of the newest config version.
	NewestLayout Layout = 4
)

// Placement is the path of one setting or table in each layout, or nil where it
// has none. Version 1 shares the column of version 2.
type Placement struct{ model, V2, V3, v4 []string }

// Placements lists what does not stay where it is. The longest match decides,
// and "*" stands for any one key.
var Placements = func() []Placement {
	const (
		cri     = "plugins " + PluginCRI
		runtime = "plugins " + PluginCRIRuntime
		images  = "plugins " + PluginCRIImages
		nri     = "plugins " + pluginNRI
		server  = "plugins io.containerd.server.v1."
		cgroups = "plugins io.containerd.monitor.task.v1.cgroups"
		restart = "plugins io.containerd.monitor.container.v1.restart"
	)
	var rows []Placement
	// add places a setting, or, given keys, those members of a table.
	add := func(model, v2, v3, v4 string, keys ...string) {
		if keys == nil {
			keys = []string{""}
		}
		for _, key := range keys {
			at := func(table string) []string {
				if table == "" {
					return nil
				}
				return strings.Fields(table + " " + key)
			}
			rows = append(rows, Placement{at(model), at(v2), at(v3), at(v4)})
		}
	}
	movedIn3 := func(model, v2, v3 string, keys ...string) { add(model, v2, v3, v3, keys...) }
	movedIn4 := func(v3, v4 string, keys ...string) { add(v3, v3, v3, v4, keys...) }

	movedIn3("cri", cri, runtime)
	movedIn3("cri", cri, cri, "disable_tcp_service", "stream_server_address", "stream_server_port",
		"stream_idle_timeout", "enable_tls_streaming", "x509_key_pair_streaming")
	movedIn3("cri", cri+" containerd", runtime+" containerd", "runtimes", "default_runtime_name",
		"ignore_blockio_not_enabled_errors", "ignore_rdt_not_enabled_errors")
	movedIn3("cri runtimes * sandboxer", cri+" containerd runtimes * sandbox_mode", runtime+" containerd runtimes * sandboxer")
	movedIn3("cri cni bin_dirs", cri+" cni bin_dir", runtime+" cni bin_dirs")
	movedIn3("cri sandbox_image", cri+" sandbox_image", images+" pinned_images sandbox")
	movedIn3("cri", cri, images, "registry", "image_decryption", "max_concurrent_downloads",
		"image_pull_progress_timeout", "image_pull_with_sync_fs", "stats_collect_period")
	movedIn3("cri", cri+" containerd", images, "snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers")
	movedIn3("cri", "", images, "use_local_image_pull", "concurrent_layer_fetch_buffer", "runtime_platforms")
	movedIn3(images, "", images)
	movedIn3("plugins "+PluginShimManager, "", "plugins "+PluginShimManager)
	movedIn3("nri", nri, nri)
	movedIn3(cgroups, "plugins io.containerd.monitor.v1.cgroups", cgroups)
	movedIn3(restart, "plugins io.containerd.internal.v1.restart", restart)

	movedIn4("grpc", server+"grpc")
	for _, key := range []string{"address", "tls_ca", "tls_cert", "tls_key", "tls_common_name"} {
		movedIn4("grpc tcp_"+key, server+"grpc-tcp "+key)
	}
	add(server+"grpc-tcp", "", "", server+"grpc-tcp")
	movedIn4("ttrpc", server+"ttrpc")
	movedIn4("debug", server+"debug", "address", "uid", "gid")
	movedIn4("metrics", server+"metrics")
	movedIn4("metrics", "plugins io.containerd.metrics.v1.grpc-prometheus", "grpc_histogram")
	return rows
}()

func (p *Placement) in(l Layout) []string {
	switch l {
	case ModelLayout:
		return p.model
	case 1, 2:
		return p.V2
	case 3:
		return p.V3
	}
	return p.v4
}

// Path returns where l keeps a setting that is named as [Config]'s tags name it,
// such as "cri", "runtimes", "runc". It is nil if l has no such setting.
func (l Layout) Path(setting ...string) []string { return ModelLayout.Follow(setting, l) }

// Counterpart returns where the layout to keeps what l keeps at path. It is nil
// if to has no such setting, or if path is not where l keeps one.
func (l Layout) Counterpart(path []string, to Layout) []string {
	if there := l.Follow(path, to); slices.EqualFunc(to.Follow(there, l), path, strings.EqualFold) {
		return there
	}
	return nil
}

// Follow is counterpart for a path that is known to be in its right place.
func (l Layout) Follow(path []string, to Layout) []string {
	if l == 1 {
		path = withPluginID(path, Version1PluginID)
	}
	best := &Placement{}
	for i := range Placements {
		p := &Placements[i]
		if from := p.in(l); len(from) > len(best.in(l)) && len(from) <= len(path) && keysAgree(from, path) {
			best = p
		}
	}
	from, moved := best.in(l), slices.Clone(best.in(to))
	if from != nil && moved == nil {
		return nil
	}
	if i := slices.Index(moved, "*"); i >= 0 {
		moved[i] = path[slices.Index(from, "*")]
	}
	moved = append(moved, path[len(from):]...)
	if to == 1 {
		return withPluginID(moved, ShortPluginID)
	}
	return moved
}

// Scatters reports whether the members of the table at path may each have a
// place of their own in another layout.
func (l Layout) Scatters(path []string) bool {
	if l == 1 {
		path = withPluginID(path, Version1PluginID)
	}
	return slices.ContainsFunc(Placements, func(p Placement) bool {
		return len(p.in(l)) > len(path) && keysAgree(p.in(l), path)
	})
}

// keysAgree compares a pattern and a path as far as both go. Case counts only in
// a plugin's id.
func keysAgree(pattern, path []string) bool {
	// Paths share their first keys, so the last ones tell them apart soonest.
	for i := min(len(pattern), len(path)) - 1; i >= 0; i-- {
		if key := pattern[i]; key != path[i] && key != "*" && (!strings.EqualFold(key, path[i]) || strings.Contains(key, ".")) {
			return false
		}
	}
	return true
}

// namedEntries are the tables whose keys are names, in which case counts.
var namedEntries = []string{"plugins", "proxy_plugins", "exports", "runtimes", "pinned_images", "mirrors", "configs", "headers"}

// AsSpelt returns path with each key in the case that root gives it.
func AsSpelt(root *tree.Node, path ...string) []string {
	path = slices.Clone(path)
	for i, key := range path {
		if root.Get(key) == nil && (i == 0 || !slices.Contains(namedEntries, strings.ToLower(path[i-1]))) {
			if j := slices.IndexFunc(root.Members(), func(m *tree.Node) bool { return strings.EqualFold(m.Key, key) }); j >= 0 {
				path[i] = root.Children[j].Key
			}
		}
		root = root.Get(path[i])
	}
	return path
}

// GetAnyCase is Get for keys that containerd matches in any case.
func GetAnyCase(root *tree.Node, path ...string) *tree.Node {
	return root.Get(AsSpelt(root, path...)...)
}

// FileLayouts are those that a file can have, the oldest first.
var FileLayouts = []Layout{1, 2, 3, 4}
