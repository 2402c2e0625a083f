package migration

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// The switch sched_core of version 2 is a variable of the shims from version 3.
const schedCoreVariable = "SCHED_CORE=1"

var (
	schedCorePath = []string{"plugins", schema.PluginTaskRuntime, "sched_core"}
	shimEnvPath   = []string{"plugins", schema.PluginShimManager, "env"}
)

func (m *migration) upTo2() {
	for _, plugin := range m.at("plugins").Members() {
		id := schema.Version1PluginID(plugin.Key)
		if other := m.at("plugins", id); id != plugin.Key && other != nil {
			m.err = other.Position().Errorf(
				"the plugin %s is also configured as %s, and releases differ in which they read: remove one",
				id, plugin.Key)
		}
	}
	m.rearrange(1, m.placeAbove)
	m.renameListedPlugins(func(id *tree.Node) string { return schema.Version1PluginID(id.Text) })
}

// placeAbove is the [schema.PlaceFunc] for the version after the present one.
func (m *migration) placeAbove(path []string, n *tree.Node) ([]string, *tree.Node) {
	return m.layout.Follow(path, m.layout+1), n
}

func (m *migration) renameListedPlugins(rename func(id *tree.Node) string) {
	for _, key := range schema.PluginLists {
		if list := m.at(key); len(list.Items()) > 0 {
			m.set([]string{key}, list.Map(func(id *tree.Node) *tree.Node {
				if !id.Is(tree.String) {
					return id
				}
				return tree.NewString(rename(id))
			}))
		}
	}
}

func (m *migration) upTo3() {
	runtimes := m.get("cri", "runtimes")
	for _, key := range schema.SnapshotterKeys {
		field := schema.Keys(3).At(schema.Layout(3).Path("cri", key), schema.AnyRelease)
		if n := m.get("cri", key); n != nil && runtimes == nil && !field.IsDefault(n) {
			m.report(codeTakesEffect, n,
				"containerd 2 ignores %s in a version 2 file without runtimes, and will act on it now", key).
				Remedy = "Remove it if the node already runs containerd 2 and must stay as it is."
		}
	}
	m.modernizeRuntimes()
	m.moveVersion2Tables()
	m.renameListedPlugins(func(id *tree.Node) string {
		renamed, isRenamed := schema.RenamedPlugins[id.Text]
		if !isRenamed {
			return id.Text
		}
		m.report(codeTakesEffect, id,
			"containerd 2 knows the plugin %s as %s, and will act on the new name", id.Text, renamed)
		return renamed
	})
}

// gatherVersion3 puts in their places the settings of a version 3 file that only
// some releases read where they are.
func (m *migration) gatherVersion3() {
	for _, n := range m.at("plugins", schema.PluginCRI).Members() {
		if schema.IsOldCRISetting(n) {
			m.report(codeTakesEffect, n,
				"%s is in a table of version 2, which containerd ignores in this file before 2.3; it is migrated too",
				keyOf(n)).
				Remedy = "Remove it if it is a leftover."
		}
	}
	if dir := m.get("cri", "cni", "bin_dir"); dir.Str() != "" {
		m.report(codeTakesEffect, dir, "containerd 2.4 ignores bin_dir in a version 3 file, and will act on it now")
	}
	m.root = schema.WithBinDirs(m.root)
	m.moveVersion2Tables()
}

func (m *migration) moveVersion2Tables() {
	const old schema.Layout = 2
	m.resolveDuplicates(old, nil, m.root)
	m.rearrange(old, func(path []string, n *tree.Node) ([]string, *tree.Node) {
		if retired := schema.RetiredAt(path); retired != nil {
			m.leftOut(n, 3, retired.Instead)
			return nil, nil
		}
		to := old.Follow(path, 3)
		if n.Is(tree.String) && slices.Equal(to, schema.Layout(3).Path(schema.BinDirsSetting...)) {
			if m.from < 3 && n.Text != "/opt/cni/bin" {
				m.report(codeNotPortable, n, "bin_dir becomes bin_dirs, which containerd reads from 2.1").
					Remedy = "For containerd 2.0, write bin_dir again."
			}
			return to, n.AsList()
		}
		if !old.Scatters(path) {
			n = m.withoutRetired(path, n)
		}
		return to, n
	})
	if schedCore := m.at(schedCorePath...); schedCore.Is(tree.Bool) {
		m.set(schedCorePath, nil)
		env := m.at(shimEnvPath...).Strings()
		if schedCore.True() && !slices.Contains(env, schedCoreVariable) {
			m.set(shimEnvPath, tree.NewStrings(append(env, schedCoreVariable)).InPlaceOf(schedCore))
			m.report(codeTakesEffect, schedCore, "sched_core becomes a variable in the shims' env; "+
				"containerd 2.4 ignores it in this file, and will act on it now")
		}
	}
}

// withoutRetired returns the version 2 table at path without what containerd 2 has lost.
func (m *migration) withoutRetired(path []string, n *tree.Node) *tree.Node {
	return n.Map(func(member *tree.Node) *tree.Node {
		path := append(slices.Clip(path), member.Key)
		if retired := schema.RetiredAt(path); retired != nil {
			m.leftOut(member, 3, retired.Instead)
			return nil
		}
		return m.withoutRetired(path, member)
	})
}

// resolveDuplicates drops one of each two settings under path that would meet in the
// next version, as containerd 2 does.
func (m *migration) resolveDuplicates(l schema.Layout, path []string, table *tree.Node) {
	for _, n := range table.Members() {
		from := append(slices.Clip(path), n.Key)
		to := l.Follow(from, l+1)
		newer := m.at(to...)
		isDuplicate := newer != nil && !newer.Same(n)
		switch {
		case l.Scatters(from) && (!isDuplicate || n.Key != "runtimes"):
			// Tables meet member by member, except that one table of runtimes replaces the other.
			m.resolveDuplicates(l, from, n)
		case isDuplicate && olderWins(to):
			m.dropDuplicate(to, newer, n)
		case isDuplicate:
			m.dropDuplicate(from, n, newer)
		}
	}
}

// olderWins reports whether containerd prefers the old table's value to one at this path of the
// newer version. It does for images, the CNI folder and the renamed monitors.
func olderWins(path []string) bool {
	plugin, key := path[1], path[len(path)-1]
	return plugin == schema.PluginCRIImages || key == "bin_dirs" || strings.HasPrefix(plugin, "io.containerd.monitor.")
}

func (m *migration) dropDuplicate(path []string, loser, winner *tree.Node) {
	if !tree.Equal(winner, loser) {
		finding := m.report(codeOverridden, loser,
			"%s is set in the tables of two versions; this one is left out", keyOf(loser))
		finding.Remedy = "Keep the one that is meant and migrate again."
		finding.Related = []runtimeconfig.Position{runtimeconfig.Position(winner.Position())}
	}
	m.set(path, nil)
}

func (m *migration) upTo4() {
	// Up to version 3 these are left to their defaults when empty. Later, an empty address switches a server off.
	for _, server := range schema.SocketTables {
		for _, n := range m.get(server).Members() {
			isLogSetting := n.Key == "level" || n.Key == "format"
			isTextOrLimit := n.Is(tree.String) || strings.HasPrefix(n.Key, "max_")
			if n.IsZero() && isTextOrLimit && !isLogSetting {
				m.set([]string{server, n.Key}, nil)
			}
		}
	}
	m.pinTTRPCToGRPC()
	m.resolveDuplicates(3, nil, m.root)
	m.rearrange(3, m.placeAbove)
	// Up to version 3 the TCP listener has the limits of the socket.
	const l schema.Layout = 4
	if tcp := l.Path("grpc", "tcp_address"); m.at(tcp...) != nil {
		for _, key := range []string{"max_recv_message_size", "max_send_message_size"} {
			if size := m.at(l.Path("grpc", key)...); size != nil {
				m.set([]string{tcp[0], tcp[1], key}, plainCopy(size))
			}
		}
	}
}

// pinTTRPCToGRPC writes down what the shims' socket takes from the API's up to version 3.
func (m *migration) pinTTRPCToGRPC() {
	address := m.get("grpc", "address")
	hasOwnSocket := m.get("ttrpc", "address") != nil || m.at(schema.Layout(4).Path("ttrpc")...) != nil
	if !address.Is(tree.String) || hasOwnSocket {
		return
	}
	before := m.root
	if address.Text != schema.DefaultSocket {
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
