package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Layout is an arrangement of the settings: that of a config version from
// 1 to 4, or ModelLayout.
type Layout int

const (
	// ModelLayout is the arrangement of containerd.Config.
	ModelLayout Layout = 0
	// NewestLayout is that of the newest config version.
	NewestLayout Layout = 4
)

// placements lists the settings and tables that do not stay where they are. The longest
// match decides, and "*" stands for any one key. Version 1 has the paths of version 2
// here, since only the plugins' names differ.
var placements = func() (rows []Setting) {
	const (
		cri     = "plugins " + PluginCRI
		runtime = "plugins " + PluginCRIRuntime
		images  = "plugins " + PluginCRIImages
		nri     = "plugins " + PluginNRI
		server  = "plugins io.containerd.server.v1."
	)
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
			rows = append(rows, Setting{at(model), at(v2), at(v2), at(v3), at(v4)})
		}
	}
	movedIn3 := func(model, v2, v3 string, keys ...string) { add(model, v2, v3, v3, keys...) }
	movedIn4 := func(v3, v4 string, keys ...string) { add(v3, v3, v3, v4, keys...) }

	movedIn3("cri", cri, runtime)
	movedIn3("cri", cri, cri, "disable_tcp_service", "stream_server_address", "stream_server_port",
		"stream_idle_timeout", "enable_tls_streaming", "x509_key_pair_streaming")
	movedIn3("cri", cri+" containerd", runtime+" containerd", "runtimes", "default_runtime_name",
		"ignore_blockio_not_enabled_errors", "ignore_rdt_not_enabled_errors")
	movedIn3("cri runtimes * sandboxer",
		cri+" containerd runtimes * sandbox_mode", runtime+" containerd runtimes * sandboxer")
	movedIn3("cri cni bin_dirs", cri+" cni bin_dir", runtime+" cni bin_dirs")
	movedIn3("cri sandbox_image", cri+" sandbox_image", images+" pinned_images sandbox")
	movedIn3("cri", cri, images, "registry", "image_decryption", "max_concurrent_downloads",
		"image_pull_progress_timeout", "image_pull_with_sync_fs", "stats_collect_period")
	movedIn3("cri", cri+" containerd", images, SnapshotterKeys...)
	movedIn3("cri", "", images, "use_local_image_pull", "concurrent_layer_fetch_buffer", "runtime_platforms")
	movedIn3(images, "", images)
	movedIn3("plugins "+PluginShimManager, "", "plugins "+PluginShimManager)
	movedIn3("nri", nri, nri)
	for old, renamed := range RenamedPlugins {
		movedIn3("plugins "+renamed, "plugins "+old, "plugins "+renamed)
	}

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

// Move is a setting of the old CRI table that version 3 keeps in another plugin than
// [PluginCRIRuntime]. Its paths start below the plugins' tables.
type Move struct {
	From, To []string
	Plugin   string
}

// MovesFromCRI are all such settings.
var MovesFromCRI = func() (moves []Move) {
	for _, p := range placements {
		if from, to := p[2], p[3]; tree.HasPrefix(from, []string{"plugins", PluginCRI}) && to[1] != PluginCRIRuntime {
			moves = append(moves, Move{From: from[2:], To: to[2:], Plugin: to[1]})
		}
	}
	return moves
}()

// RenamedPlugins gives the new id of each plugin whose table moves whole in version 3.
var RenamedPlugins = map[string]string{
	"io.containerd.monitor.v1.cgroups":  "io.containerd.monitor.task.v1.cgroups",
	"io.containerd.internal.v1.restart": "io.containerd.monitor.container.v1.restart",
}

// SnapshotterKeys are what containerd 2 takes from a version 2 file only if that declares runtimes.
var SnapshotterKeys = []string{"snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"}

// SocketTables are the top-level tables that version 4 turns into plugins.
var SocketTables = []string{"grpc", "ttrpc", "debug", "metrics"}

// Path returns where l keeps a setting that is named as containerd.Config's tags name it,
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

// Follow is [Layout.Counterpart] for a path that is known to be in its right place.
func (l Layout) Follow(path []string, to Layout) []string {
	if l == 1 {
		path = withPluginID(path, Version1PluginID)
	}
	best := &Setting{}
	for i := range placements {
		p := &placements[i]
		if from := p[l]; len(from) > len(best[l]) && len(from) <= len(path) && keysAgree(from, path) {
			best = p
		}
	}
	from := best[l]
	if from != nil && best[to] == nil {
		return nil
	}
	moved := slices.Concat(best[to], path[len(from):])
	if i := slices.Index(best[to], "*"); i >= 0 {
		moved[i] = path[slices.Index(from, "*")]
	}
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
	return slices.ContainsFunc(placements, func(p Setting) bool {
		return len(p[l]) > len(path) && keysAgree(p[l], path)
	})
}

// keysAgree compares a pattern and a path as far as both go.
func keysAgree(pattern, path []string) bool {
	// Paths share their first keys, so the last ones tell them apart soonest.
	for i := min(len(pattern), len(path)) - 1; i >= 0; i-- {
		if key := pattern[i]; key != path[i] && key != "*" && !differsInCaseOnly(key, path[i]) {
			return false
		}
	}
	return true
}

// differsInCaseOnly reports whether containerd takes one key for the other. Case counts in a plugin's id.
func differsInCaseOnly(key, other string) bool {
	return strings.EqualFold(key, other) && !strings.Contains(key, ".")
}

// namedEntries are the tables whose keys are names, in which case counts.
var namedEntries = []string{
	"plugins", "proxy_plugins", "exports", "runtimes", "pinned_images", "mirrors", "configs", "headers",
}

// AsSpelt returns path with each key in the case that root gives it.
func AsSpelt(root *tree.Node, path ...string) []string {
	path = slices.Clone(path)
	for i, key := range path {
		if root.Get(key) == nil {
			j := slices.IndexFunc(root.Members(), func(m *tree.Node) bool { return strings.EqualFold(m.Key, key) })
			if j >= 0 && (i == 0 || !slices.Contains(namedEntries, strings.ToLower(path[i-1]))) {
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
