package schema

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
)

// furtherKeys are the keys that built-in plugins have in some release, besides those in keys.go.
// Their types and releases are not modelled.
var furtherKeys = map[string]string{
	"differ.v1.erofs":            "mkfs_options enable_tar_index enable_dmverity",
	"gc.v1.scheduler":            "pause_threshold schedule_delay startup_delay",
	"image-verifier.v1.bindir":   "bin_dir max_verifiers per_verifier_timeout",
	"internal.v1.tracing":        "service_name sampling_ratio",
	"metadata.v1.bolt":           "no_sync",
	"metrics.v1.grpc-prometheus": "grpc_histogram",
	"nri.v1.nri":                 "default_validator",
	"runtime.v1.linux":           "runtime_root",
	"runtime.v2.task":            "sched_core",
	"server.v1.grpc-tcp":         "tls_ca tls_cert tls_key tls_common_name max_recv_message_size max_send_message_size",
	"service.v1.diff-service":    "sync_fs",
	"service.v1.tasks-service":   "blockio_config_file rdt_config_file",
	"shim.v1.manager":            "env socket_dir",
	"snapshotter.v1.blockfile":   "fs_type mount_options recreate_scratch",
	"snapshotter.v1.devmapper":   "async_remove discard_blocks fs_type fs_options",
	"snapshotter.v1.overlayfs":   "sync_remove slow_chown mount_options",
	"tracing.processor.v1.otlp":  "endpoint protocol insecure",
	"snapshotter.v1.erofs": `ovl_mount_options enable_fsverity set_immutable default_size dmverity_mode
		layer_content_caches`,
	"transfer.v1.local": `max_concurrent_uploaded_layers max_concurrent_unpacks concurrent_layer_fetch_buffer
		check_platform_supported unpack_config`,
}

// Locate returns where [ModelLayout] keeps what a file of any version has at path. The table of an
// unknown plugin, and the options of a runtime, may have any keys.
func Locate(path []string) (setting []string, stray *engine.Stray) {
	path = slices.Clone(path)
	if path[0] = strings.ToLower(path[0]); path[0] == "plugins" && len(path) > 1 {
		path[1] = Version1PluginID(path[1])
	}
	layout := LayoutAt(path)
	proper, stray := properSpelling(path, layout)
	// containerd 2 takes a runtime's new keys from the old table too.
	if setting := layout.Follow(path, ModelLayout); stray != nil && layout == 2 && IsInRuntimes(setting) {
		if converted, newStray := properSpelling(layout.Follow(path, 3), 3); newStray == nil {
			proper, layout, stray = converted, 3, nil
		}
	}
	if stray != nil {
		return nil, stray
	}
	return layout.Follow(proper, ModelLayout), nil
}

func properSpelling(path []string, layout Layout) (proper []string, stray *engine.Stray) {
	table := Keys(layout)
	for depth, key := range path {
		member := table.Member(key, AnyRelease)
		switch {
		case !table.IsGroup():
		case member != nil:
			key = member.Name
		case table.takesUnlisted(key):
		default:
			return nil, table.strayAt(depth, key)
		}
		proper, table = append(proper, key), member
	}
	return proper, nil
}

// strayAt looks for a key that a table lacks among its own names, and then in the CRI plugins' tables.
func (f *Field) strayAt(depth int, key string) *engine.Stray {
	stray := engine.StrayAt(depth, key, slices.Values(f.allNames()))
	for _, plugin := range slices.Concat(PluginKeys(3).Members, PluginKeys(2).Members) {
		if below := plugin.Find(key, AnyRelease); below != nil && IsCRIPlugin(plugin.Name) && len(stray.Meant) == 0 {
			stray.Meant = append([]string{"plugins", plugin.Name}, below...)
		}
	}
	return stray
}

// takesUnlisted reports whether some release reads a key of this table that keys.go does not list.
func (f *Field) takesUnlisted(key string) bool {
	switch {
	case f.Name == "plugins":
		return suggest.Closest(key, slices.Values(f.allNames())) == ""
	case strings.HasPrefix(f.Name, pluginPrefix):
		return slices.Contains(f.allNames(), key)
	}
	return f.Open
}

const pluginPrefix = "io.containerd."

func (f *Field) allNames() []string {
	if f.Name == "plugins" {
		f = PluginKeys(NewestLayout)
	}
	further := furtherKeys[strings.TrimPrefix(f.Name, pluginPrefix)]
	return append(slices.Collect(f.Names(AnyRelease)), strings.Fields(further)...)
}
