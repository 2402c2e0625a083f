package containerd

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The plugins that CRI settings belong to.
const (
	pluginCRI        = "io.containerd.grpc.v1.cri"
	pluginCRIRuntime = "io.containerd.cri.v1.runtime"
	pluginCRIImages  = "io.containerd.cri.v1.images"
	pluginNRI        = "io.containerd.nri.v1.nri"
)

// The plugins that share the shims' settings from version 3.
const (
	pluginTaskRuntime = "io.containerd.runtime.v2.task"
	pluginShimManager = "io.containerd.shim.v1.manager"
)

// configLayout is an arrangement of the settings: that of a config version from
// 1 to 4, or modelLayout.
type configLayout int

const (
	// modelLayout is the arrangement of [Config].
	modelLayout  configLayout = 0
	newestLayout configLayout = 4
)

// placement is the path of one setting or table in each layout, or nil where it
// has none. Version 1 shares the column of version 2.
type placement struct{ model, v2, v3, v4 []string }

// placements lists what does not stay where it is. The longest match decides,
// and "*" stands for any one key.
var placements = func() []placement {
	const (
		cri     = "plugins " + pluginCRI
		runtime = "plugins " + pluginCRIRuntime
		images  = "plugins " + pluginCRIImages
		nri     = "plugins " + pluginNRI
		server  = "plugins io.containerd.server.v1."
		cgroups = "plugins io.containerd.monitor.task.v1.cgroups"
		restart = "plugins io.containerd.monitor.container.v1.restart"
	)
	var rows []placement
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
			rows = append(rows, placement{at(model), at(v2), at(v3), at(v4)})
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
	movedIn3("plugins "+pluginShimManager, "", "plugins "+pluginShimManager)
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

func (p placement) in(l configLayout) []string {
	return [...][]string{p.model, p.v2, p.v2, p.v3, p.v4}[l]
}

// path returns where l keeps a setting that is named as [Config]'s tags name it,
// such as "cri", "runtimes", "runc". It is nil if l has no such setting.
func (l configLayout) path(setting ...string) []string { return modelLayout.follow(setting, l) }

// counterpart returns where the layout to keeps what l keeps at path. It is nil
// if to has no such setting, or if path is not where l keeps one.
func (l configLayout) counterpart(path []string, to configLayout) []string {
	if there := l.follow(path, to); slices.EqualFunc(to.follow(there, l), path, strings.EqualFold) {
		return there
	}
	return nil
}

// follow is counterpart for a path that is known to be in its right place.
func (l configLayout) follow(path []string, to configLayout) []string {
	if l == 1 {
		path = withPluginID(path, version1PluginID)
	}
	var best placement
	for _, p := range placements {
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
		return withPluginID(moved, shortPluginID)
	}
	return moved
}

// scatters reports whether the members of the table at path may each have a
// place of their own in another layout.
func (l configLayout) scatters(path []string) bool {
	if l == 1 {
		path = withPluginID(path, version1PluginID)
	}
	return slices.ContainsFunc(placements, func(p placement) bool {
		return len(p.in(l)) > len(path) && keysAgree(p.in(l), path)
	})
}

// keysAgree compares a pattern and a path as far as both go. Case counts only in
// a plugin's id.
func keysAgree(pattern, path []string) bool {
	for i := range min(len(pattern), len(path)) {
		if key := pattern[i]; key != path[i] && key != "*" && (!strings.EqualFold(key, path[i]) || strings.Contains(key, ".")) {
			return false
		}
	}
	return true
}

// namedEntries are the tables whose keys are names, in which case counts.
var namedEntries = []string{"plugins", "proxy_plugins", "exports", "runtimes", "pinned_images", "mirrors", "configs", "headers"}

// asSpelt returns path with each key in the case that root gives it.
func asSpelt(root *tree.Node, path ...string) []string {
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

// getAnyCase is Get for keys that containerd matches in any case.
func getAnyCase(root *tree.Node, path ...string) *tree.Node {
	return root.Get(asSpelt(root, path...)...)
}

// layoutOf returns the version that a file declares, or else the one that its
// tables belong to. known is false if nothing tells; the layout is then 2, which
// every release reads.
func layoutOf(root *tree.Node) (l configLayout, known bool, err error) {
	declared := getAnyCase(root, "version")
	switch version, ok := declared.Int(); {
	case declared != nil && !ok:
		return 0, false, declared.Position().Errorf("version is %s, not an integer", declared.Kind)
	case version < 0 || version > int64(newestLayout):
		return 0, false, declared.Position().Errorf("version %d is not a config version from 1 to %d", version, newestLayout)
	case version > 0:
		return configLayout(version), true, nil
	}
	plugins, ids := getAnyCase(root, "plugins"), pluginIDsIn(root)
	// Take the oldest layout that has a sign: containerd migrates upwards from there.
	l = newestLayout
	for _, id := range ids {
		if sign := layoutOfPlugin(id, plugins.Get(id)); sign != 0 {
			l, known = min(l, sign), true
		}
	}
	switch {
	case !known:
		return 2, false, nil
	case l == 3 && slices.ContainsFunc(ids, func(id string) bool { return layoutOfPlugin(id, nil) == 4 }):
		return 4, true, nil
	}
	return l, true, nil
}

// pluginLists are the top-level keys that hold plugins' ids.
var pluginLists = []string{"disabled_plugins", "required_plugins"}

// pluginIDsIn returns the plugins that a file configures, disables or requires.
func pluginIDsIn(root *tree.Node) []string {
	var ids []string
	for _, list := range pluginLists {
		ids = append(ids, getAnyCase(root, list).Strings()...)
	}
	for _, plugin := range getAnyCase(root, "plugins").Members() {
		ids = append(ids, plugin.Key)
	}
	return ids
}

// layoutOfPlugin returns the version that a plugin's table points to, or 0.
func layoutOfPlugin(id string, table *tree.Node) configLayout {
	path := []string{"plugins", id}
	switch {
	case isShortPluginID(id):
		return 1
	case id == pluginCRI:
		// The stream server's settings are in this table in every version.
		if slices.ContainsFunc(table.Members(), func(m *tree.Node) bool { return configLayout(3).counterpart(append(path, m.Key), 2) == nil }) {
			return 2
		}
	case strings.HasPrefix(id, "io.containerd.server.v1."):
		return 4
	case !slices.Equal(configLayout(3).follow(path, 2), path):
		return 3
	case !slices.Equal(configLayout(2).follow(path, 3), path):
		return 2
	}
	return 0
}

// corePluginIDs are the plugins whose short names containerd 2 knows.
var corePluginIDs = []string{
	pluginCRI,
	"io.containerd.gc.v1.scheduler",
	"io.containerd.internal.v1.opt",
	"io.containerd.internal.v1.restart",
	"io.containerd.internal.v1.tracing",
	"io.containerd.metadata.v1.bolt",
	"io.containerd.monitor.v1.cgroups",
	"io.containerd.runtime.v1.linux",
	pluginTaskRuntime,
	"io.containerd.snapshotter.v1.aufs",
	"io.containerd.snapshotter.v1.btrfs",
	"io.containerd.snapshotter.v1.devmapper",
	"io.containerd.snapshotter.v1.native",
	"io.containerd.snapshotter.v1.overlayfs",
	"io.containerd.snapshotter.v1.windows",
	"io.containerd.snapshotter.v1.windows-lcow",
	"io.containerd.snapshotter.v1.zfs",
	"io.containerd.tracing.processor.v1.otlp",
}

func isShortPluginID(id string) bool { return !strings.Contains(id, ".") }

// shortPluginID returns a plugin's name in version 1.
func shortPluginID(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }

// fullPluginID returns the id that containerd 2 takes a version 1 name for.
func fullPluginID(name string) string {
	switch i := slices.IndexFunc(corePluginIDs, func(id string) bool { return shortPluginID(id) == name }); {
	case !isShortPluginID(name):
		return name
	case i >= 0:
		return corePluginIDs[i]
	case strings.HasSuffix(name, "-service"):
		return "io.containerd.service.v1." + name
	}
	return "io.containerd.grpc.v1." + name
}

// version1PluginID returns the plugin that containerd 1 gives a name to. It has
// some that fullPluginID mistakes.
func version1PluginID(name string) string {
	for _, id := range []string{pluginNRI, "io.containerd.snapshotter.v1.blockfile", "io.containerd.transfer.v1.local"} {
		if shortPluginID(id) == name {
			return id
		}
	}
	return fullPluginID(name)
}

func withPluginID(path []string, rename func(string) string) []string {
	if len(path) < 2 || !strings.EqualFold(path[0], "plugins") {
		return path
	}
	return slices.Concat([]string{"plugins", rename(path[1])}, path[2:])
}

// retirement is a setting of version 2 that containerd 2 does not have.
type retirement struct {
	// setting is its path in modelLayout.
	setting []string
	// instead says what takes its place, if anything does.
	instead string
}

var retirements = []retirement{
	{strings.Fields("cri systemd_cgroup"), "set SystemdCgroup in each runtime's options"},
	{strings.Fields("cri disable_cgroup"), ""},
	{strings.Fields("cri containerd no_pivot"), "set NoPivotRoot in each runtime's options"},
	{strings.Fields("cri containerd default_runtime"), "declare it under runtimes, and name it in default_runtime_name"},
	{strings.Fields("cri containerd untrusted_workload_runtime"), `declare it as the runtime "untrusted"`},
	{strings.Fields("cri runtimes * runtime_engine"), "set BinaryName in the runtime's options"},
	{strings.Fields("cri runtimes * runtime_root"), "set Root in the runtime's options"},
	{strings.Fields("cri runtimes * options CriuPath"), "put criu on containerd's PATH"},
	{strings.Fields("cri registry configs * tls"), "set ca, client or skip_verify in the registry's hosts.toml"},
	{strings.Fields("plugins io.containerd.runtime.v1.linux"), "use the runtime type io.containerd.runc.v2 and its options"},
	{strings.Fields("plugins io.containerd.snapshotter.v1.aufs"), "use the overlayfs snapshotter"},
}

// retired returns the retirement of exactly the setting that l keeps at path, or nil.
func (l configLayout) retired(path []string) *retirement {
	setting := l.follow(path, modelLayout)
	for i, r := range retirements {
		if len(r.setting) == len(setting) && keysAgree(r.setting, setting) {
			return &retirements[i]
		}
	}
	return nil
}
