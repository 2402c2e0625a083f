package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// LayoutOf returns the version that a file declares, or else the one that its
// tables belong to. known is false if nothing tells; the layout is then 2, which
// every release reads.
func LayoutOf(root *tree.Node) (l Layout, known bool, err error) {
	declared := GetAnyCase(root, "version")
	switch version, ok := declared.Int(); {
	case declared != nil && !ok:
		return 0, false, declared.Position().Errorf("version is %s, not an integer", declared.Kind)
	case version < 0 || version > int64(NewestLayout):
		return 0, false, declared.Position().Errorf("version %d is not a config version from 1 to %d", version, NewestLayout)
	case version > 0:
		return Layout(version), true, nil
	}
	plugins, ids := GetAnyCase(root, "plugins"), PluginIDsIn(root)
	// Take the oldest layout that has a sign: containerd migrates upwards from there.
	l = NewestLayout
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

// layoutOfPlugin returns the version that a plugin's table points to, or 0.
func layoutOfPlugin(id string, table *tree.Node) Layout {
	path := []string{"plugins", id}
	switch {
	case IsShortPluginID(id):
		return 1
	case id == PluginCRI:
		// The stream server's settings are in this table in every version.
		if slices.ContainsFunc(table.Members(), func(m *tree.Node) bool { return Layout(3).Counterpart(append(path, m.Key), 2) == nil }) {
			return 2
		}
	case strings.HasPrefix(id, "io.containerd.server.v1."):
		return 4
	case !slices.Equal(Layout(3).Follow(path, 2), path):
		return 3
	case !slices.Equal(Layout(2).Follow(path, 3), path):
		return 2
	}
	return 0
}

// corePluginIDs are the plugins whose short names containerd 2 knows.
var corePluginIDs = []string{
	PluginCRI,
	"io.containerd.gc.v1.scheduler",
	"io.containerd.internal.v1.opt",
	"io.containerd.internal.v1.restart",
	"io.containerd.internal.v1.tracing",
	"io.containerd.metadata.v1.bolt",
	"io.containerd.monitor.v1.cgroups",
	"io.containerd.runtime.v1.linux",
	PluginTaskRuntime,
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

// IsShortPluginID reports whether id is a name of version 1, such as "cri".
func IsShortPluginID(id string) bool { return !strings.Contains(id, ".") }

// ShortPluginID returns a plugin's name in version 1.
func ShortPluginID(id string) string { return id[strings.LastIndexByte(id, '.')+1:] }

// FullPluginID returns the id that containerd 2 takes a version 1 name for.
func FullPluginID(name string) string {
	switch i := slices.IndexFunc(corePluginIDs, func(id string) bool { return ShortPluginID(id) == name }); {
	case !IsShortPluginID(name):
		return name
	case i >= 0:
		return corePluginIDs[i]
	case strings.HasSuffix(name, "-service"):
		return "io.containerd.service.v1." + name
	}
	return "io.containerd.grpc.v1." + name
}

// Version1PluginID returns the plugin that containerd 1 gives a name to. It has
// some that fullPluginID mistakes.
func Version1PluginID(name string) string {
	for _, id := range []string{pluginNRI, "io.containerd.snapshotter.v1.blockfile", "io.containerd.transfer.v1.local"} {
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

// LayoutAt returns the oldest layout that a path of a file can belong to.
func LayoutAt(path []string) Layout {
	if len(path) < 2 || path[0] != "plugins" {
		return 2
	}
	return cmp.Or(layoutOfPlugin(path[1], nil), 2)
}

// IsCRIPlugin reports whether a plugin holds some of CRI's settings.
func IsCRIPlugin(id string) bool {
	return id == PluginCRI || id == PluginCRIRuntime || id == PluginCRIImages
}
