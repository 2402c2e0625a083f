package migration

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	schedCoreVariable = "SCHED_CORE=1"
	usualGRPCAddress  = "/run/containerd/containerd.sock"
)

var (
	schedCorePath = []string{"plugins", schema.PluginTaskRuntime, "sched_core"}
	shimEnvPath   = []string{"plugins", schema.PluginShimManager, "env"}
	// snapshotterKeys are what containerd 2 takes from a version 2 file only if it declares runtimes.
	snapshotterKeys = []string{"snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"}
	removedShims    = []string{"io.containerd.runtime.v1.linux", "io.containerd.runc.v1"}
)

func (m *migration) upTo2() {
	for _, plugin := range schema.GetAnyCase(m.root, "plugins").Members() {
		id := schema.Version1PluginID(plugin.Key)
		if other := schema.GetAnyCase(m.root, "plugins", id); id != plugin.Key && other != nil {
			m.err = other.Position().Errorf("the plugin %s is also configured as %s, and releases differ in which they read: remove one", id, plugin.Key)
		}
	}
	m.rearrange(1, func(path []string, n *tree.Node) ([]string, *tree.Node) { return m.layout.Follow(path, 2), n })
	m.renameListedPlugins(func(id *tree.Node) string { return schema.Version1PluginID(id.Text) })
}

func (m *migration) renameListedPlugins(rename func(id *tree.Node) string) {
	for _, key := range schema.PluginLists {
		list := schema.GetAnyCase(m.root, key)
		ids := slices.Clone(list.Items())
		for i, id := range ids {
			if id.Is(tree.String) {
				ids[i] = tree.NewString(rename(id))
			}
		}
		if len(ids) > 0 {
			m.set([]string{key}, list.WithChildren(ids))
		}
	}
}

func (m *migration) upTo3() {
	runtimes := m.get("cri", "runtimes")
	for _, key := range snapshotterKeys {
		if n := m.get("cri", key); n != nil && runtimes == nil && !schema.Keys(3).At(schema.Layout(3).Path("cri", key), schema.AnyRelease).IsDefault(n) {
			m.report(codeMigrateTakesEffect, n, "Remove it if the node already runs containerd 2 and must stay as it is.",
				"containerd 2 ignores %s in a version 2 file without runtimes, and will act on it now", key)
		}
	}
	for _, runtime := range runtimes.Members() {
		if shim := schema.GetAnyCase(runtime, "runtime_type"); slices.Contains(removedShims, shim.Str()) {
			m.report(codeMigrateNotPortable, shim, "Use io.containerd.runc.v2.", "containerd 2 has no shim %s", shim.Text)
		}
	}
	m.moveVersion2Tables()
	m.renameListedPlugins(func(id *tree.Node) string {
		// The CRI plugin keeps its id, though most of its settings move.
		renamed := m.layout.Follow([]string{"plugins", id.Text}, 3)[1]
		if renamed == id.Text || id.Text == schema.PluginCRI {
			return id.Text
		}
		m.report(codeMigrateTakesEffect, id, "", "containerd 2 knows the plugin %s as %s, and will act on the new name", id.Text, renamed)
		return renamed
	})
}

// gatherVersion3 puts in their places the settings of a version 3 file that only
// some releases read where they are.
func (m *migration) gatherVersion3() {
	for _, n := range schema.GetAnyCase(m.root, "plugins", schema.PluginCRI).Members() {
		if m.layout.Counterpart([]string{"plugins", schema.PluginCRI, n.Key}, 2) == nil {
			m.report(codeMigrateTakesEffect, n, "Remove it if it is a leftover.",
				"%s is in a table of version 2, which containerd ignores in this file before 2.3; it is migrated too", keyOf(n))
		}
	}
	if dir := m.get("cri", "cni", "bin_dir"); dir.Str() != "" {
		m.report(codeMigrateTakesEffect, dir, "", "containerd 2.4 ignores bin_dir in a version 3 file, and will act on it now")
	}
	m.root = schema.WithBinDirs(m.root)
	m.moveVersion2Tables()
}

func (m *migration) moveVersion2Tables() {
	const old schema.Layout = 2
	m.settleRivals(old, nil, m.root)
	m.rearrange(old, func(path []string, n *tree.Node) ([]string, *tree.Node) {
		if r := schema.RetiredAt(path); r != nil {
			m.leftOut(n, 3, r.Instead)
			return nil, nil
		}
		to := old.Follow(path, 3)
		if n.Is(tree.String) && slices.Equal(to, schema.Layout(3).Path(schema.BinDirsSetting...)) {
			if m.from < 3 && n.Text != "/opt/cni/bin" {
				m.report(codeMigrateNotPortable, n, "For containerd 2.0, write bin_dir again.", "bin_dir becomes bin_dirs, which containerd reads from 2.1")
			}
			return to, n.AsList()
		}
		if !old.Scatters(path) {
			n = m.withoutRetired(path, n)
		}
		return to, n
	})
	if schedCore := schema.GetAnyCase(m.root, schedCorePath...); schedCore.Is(tree.Bool) {
		m.set(schedCorePath, nil)
		if env := schema.GetAnyCase(m.root, shimEnvPath...).Strings(); schedCore.True() && !slices.Contains(env, schedCoreVariable) {
			m.set(shimEnvPath, tree.NewStrings(append(env, schedCoreVariable)).InPlaceOf(schedCore))
			m.report(codeMigrateTakesEffect, schedCore, "", "sched_core becomes a variable in the shims' env; containerd 2.4 ignores it in this file, and will act on it now")
		}
	}
}

// withoutRetired returns the version 2 table at path without what containerd 2 has lost.
func (m *migration) withoutRetired(path []string, n *tree.Node) *tree.Node {
	return n.Map(func(member *tree.Node) *tree.Node {
		path := append(slices.Clip(path), member.Key)
		if r := schema.RetiredAt(path); r != nil {
			m.leftOut(member, 3, r.Instead)
			return nil
		}
		return m.withoutRetired(path, member)
	})

}

// settleRivals drops one of each two settings under path that would meet in the
// next version, as containerd 2 does: the newer one wins, except for images, the
// CNI folder and the renamed monitors.
func (m *migration) settleRivals(l schema.Layout, path []string, table *tree.Node) {
	for _, n := range table.Members() {
		from := append(slices.Clip(path), n.Key)
		to := l.Follow(from, l+1)
		rival := schema.GetAnyCase(m.root, to...)
		if rival == nil || rival.Same(n) || l.Scatters(from) && n.Key != "runtimes" {
			if l.Scatters(from) {
				m.settleRivals(l, from, n)
			}
			continue
		}
		winner, loser, lost := rival, n, from
		if to[1] == schema.PluginCRIImages || to[len(to)-1] == "bin_dirs" || strings.HasPrefix(to[1], "io.containerd.monitor.") {
			winner, loser, lost = n, rival, to
		}
		if !tree.Equal(winner, loser) {
			finding := m.report(codeMigrateOverridden, loser, "Keep the one that is meant and migrate again.",
				"%s is set in the tables of two versions; this one is left out", keyOf(loser))
			finding.Related = []runtimeconfig.Position{runtimeconfig.Position(winner.Position())}
		}
		m.set(lost, nil)
	}
}

func (m *migration) upTo4() {
	// Up to version 3 these are left to their defaults when empty. Later, an empty address switches a server off.
	for _, server := range []string{"grpc", "ttrpc", "debug", "metrics"} {
		for _, n := range m.get(server).Members() {
			if n.Key != "level" && n.Key != "format" && n.IsZero() && (n.Is(tree.String) || strings.HasPrefix(n.Key, "max_")) {
				m.set([]string{server, n.Key}, nil)
			}
		}
	}
	m.pinTTRPCToGRPC()
	m.settleRivals(3, nil, m.root)
	m.rearrange(3, func(path []string, n *tree.Node) ([]string, *tree.Node) { return m.layout.Follow(path, 4), n })
	const l schema.Layout = 4
	if tcp := l.Path("grpc", "tcp_address"); schema.GetAnyCase(m.root, tcp...) != nil {
		for _, key := range []string{"max_recv_message_size", "max_send_message_size"} {
			if size := schema.GetAnyCase(m.root, l.Path("grpc", key)...); size != nil {
				m.set([]string{tcp[0], tcp[1], key}, plainCopy(size))
			}
		}
	}
}

// pinTTRPCToGRPC writes down what the shims' socket takes from the API's up to version 3.
func (m *migration) pinTTRPCToGRPC() {
	address := m.get("grpc", "address")
	if !address.Is(tree.String) || m.get("ttrpc", "address") != nil || schema.GetAnyCase(m.root, schema.Layout(4).Path("ttrpc")...) != nil {
		return
	}
	before := m.root
	if address.Text != usualGRPCAddress {
		m.set([]string{"ttrpc", "address"}, tree.NewString(address.Text+".ttrpc"))
	}
	for _, key := range []string{"uid", "gid"} {
		if id := m.get("grpc", key); !id.IsZero() && m.get("ttrpc", key).IsZero() {
			m.set([]string{"ttrpc", key}, plainCopy(id))
		}
	}
	if m.root != before {
		m.adjusted(address, "the ttrpc socket's settings are written out, since in version 4 they do not follow grpc's")
	}
}

// plainCopy returns a scalar without its position and comments.
func plainCopy(n *tree.Node) *tree.Node { return &tree.Node{Kind: n.Kind, Text: n.Text} }
