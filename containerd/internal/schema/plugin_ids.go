package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// The plugins that the rooms name. The first three share CRI's settings from version 3,
// and the next two the shims'.
const (
	PluginCRI           = "io.containerd.grpc.v1.cri"
	PluginCRIRuntime    = "io.containerd.cri.v1.runtime"
	PluginCRIImages     = "io.containerd.cri.v1.images"
	PluginTaskRuntime   = "io.containerd.runtime.v2.task"
	PluginShimManager   = "io.containerd.shim.v1.manager"
	PluginOpt           = "io.containerd.internal.v1.opt"
	PluginScheduler     = "io.containerd.gc.v1.scheduler"
	PluginMetadata      = "io.containerd.metadata.v1.bolt"
	PluginNRI           = "io.containerd.nri.v1.nri"
	PluginLegacyRuntime = "io.containerd.runtime.v1.linux"
	PluginContent       = "io.containerd.content.v1.content"
	PluginDiffService   = "io.containerd.service.v1.diff-service"
	PluginTransfer      = "io.containerd.transfer.v1.local"
	PluginGRPCServer    = "io.containerd.server.v1.grpc"
	PluginTCPServer     = "io.containerd.server.v1.grpc-tcp"

	SnapshotterPrefix = "io.containerd.snapshotter.v1."
	DifferPrefix      = "io.containerd.differ.v1."
	ContentPrefix     = "io.containerd.content.v1."
)

// PluginLists are the top-level keys that hold plugins' ids.
var PluginLists = []string{"disabled_plugins", "required_plugins"}

// PluginIDsIn returns the plugins that a file configures, disables or requires.
func PluginIDsIn(root *tree.Node) []string {
	var ids []string
	for _, list := range PluginLists {
		ids = append(ids, GetAnyCase(root, list).Strings()...)
	}
	for _, plugin := range GetAnyCase(root, "plugins").Members() {
		ids = append(ids, plugin.Key)
	}
	return ids
}

// IsShortPluginID reports whether id is a name of version 1, such as "cri".
func IsShortPluginID(id string) bool { return !strings.Contains(id, ".") }

// ShortPluginID returns a plugin's name in version 1.
func ShortPluginID(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }

// corePlugins holds, by type, the plugins whose short names containerd 2 knows.
var corePlugins = map[string][]string{
	"gc.v1":                {"scheduler"},
	"internal.v1":          {"opt", "restart", "tracing"},
	"metadata.v1":          {"bolt"},
	"monitor.v1":           {"cgroups"},
	"runtime.v1":           {"linux"},
	"runtime.v2":           {"task"},
	"snapshotter.v1":       {"aufs", "btrfs", "devmapper", "native", "overlayfs", "windows", "windows-lcow", "zfs"},
	"tracing.processor.v1": {"otlp"},
}

// FullPluginID returns the id that containerd 2 takes a version 1 name for.
func FullPluginID(name string) string {
	switch {
	case name == "cri": // by far the commonest
		return PluginCRI
	case !IsShortPluginID(name):
		return name
	case strings.HasSuffix(name, "-service"):
		return "io.containerd.service.v1." + name
	}
	for pluginType, names := range corePlugins {
		if slices.Contains(names, name) {
			return "io.containerd." + pluginType + "." + name
		}
	}
	return "io.containerd.grpc.v1." + name
}

// Version1PluginID returns the plugin that containerd 1 gives a name to. It has
// some that [FullPluginID] mistakes.
func Version1PluginID(name string) string {
	for _, id := range []string{PluginNRI, SnapshotterPrefix + "blockfile", PluginTransfer} {
		if ShortPluginID(id) == name {
			return id
		}
	}
	return FullPluginID(name)
}

func withPluginID(path []string, rename func(string) string) []string {
	if len(path) < 2 || !strings.EqualFold(path[0], "plugins") {
		return path
	}
	return slices.Concat([]string{"plugins", rename(path[1])}, path[2:])
}

// IsCRIPlugin reports whether a plugin holds some of CRI's settings.
func IsCRIPlugin(id string) bool {
	return id == PluginCRI || id == PluginCRIRuntime || id == PluginCRIImages
}
