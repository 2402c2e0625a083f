package migration

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// newInContainerd2 are the keys that containerd 2 also reads from a version 2 file.
var newInContainerd2 = []string{
	"cgroup_writable", "io_type", "disable_pause_image_pull", "use_internal_loopback",
	"enable_criu", "enable_experimental_restore_via_create", "stats_retention_period",
}

func (m *migration) downTo3() {
	address := m.get("grpc", "address")
	hasOtherAddress := address != nil && address.Text != schema.DefaultSocket
	hasOtherOwner := !m.get("grpc", "uid").IsZero() || !m.get("grpc", "gid").IsZero()
	if m.get("ttrpc", "address") == nil && (hasOtherAddress || hasOtherOwner) {
		m.set(m.layout.Path("ttrpc", "address"), tree.NewString(schema.DefaultSocket+".ttrpc"))
		m.adjusted(m.get("grpc"),
			"the ttrpc socket's address is written out, since up to version 3 it would follow grpc's")
	}
	// Up to version 3 the two listeners share their limits.
	tcp := m.layout.Path("grpc", "tcp_address")[:2]
	for _, n := range m.at(tcp...).Members() {
		if shared := m.get("grpc", n.Key); n.Is(tree.Int) && tree.Equal(n, shared) {
			m.set(append(tcp, n.Key), nil)
		}
	}
	// Version 4 ignores the old CRI settings, and version 3 would act on them.
	for _, n := range m.at("plugins", schema.PluginCRI).Members() {
		if schema.IsOldCRISetting(n) {
			m.leftOut(n, 3, "")
			m.set([]string{"plugins", schema.PluginCRI, n.Key}, nil)
		}
	}
	m.rearrange(4, m.placeBelow)
}

func (m *migration) downTo2() {
	if env := m.at(shimEnvPath...); slices.Equal(env.Strings(), []string{schedCoreVariable}) {
		m.set(shimEnvPath, nil)
		m.set(schedCorePath, tree.NewBool(true).InPlaceOf(env))
	}
	for path, n := range m.at("plugins", schema.PluginCRIRuntime).Leaves() {
		if slices.Contains(newInContainerd2, n.Key) && !slices.Contains(path, "options") && !n.IsZero() {
			m.report(codeNotPortable, n, "containerd 1 ignores %s", n.Key)
		}
	}
	m.rearrange(3, func(path []string, n *tree.Node) ([]string, *tree.Node) {
		to, n := m.placeBelow(path, n)
		if !n.Is(tree.Array) || !slices.Equal(to, schema.Layout(2).Path(schema.BinDirsSetting...)) {
			return to, n
		}
		if len(n.Children) > 1 {
			m.report(codeNoEquivalent, n, "version 2 holds one bin_dir, so all but the first of bin_dirs are left out").
				Remedy = "Gather the CNI plugins in the first folder."
		}
		return to, n.Get("0").InPlaceOf(n)
	})
}

// placeBelow is the [schema.PlaceFunc] for the version before the present one.
func (m *migration) placeBelow(path []string, n *tree.Node) ([]string, *tree.Node) {
	below := m.layout - 1
	to := m.layout.Counterpart(path, below)
	if to == nil && !m.layout.Scatters(path) {
		m.leftOut(n, below, "")
		return nil, nil
	}
	return to, n
}

// declareRunc writes down the built-in runtime where version 2 needs that:
// containerd 1 loses it with the first declared one, and containerd 2 reads the
// snapshotter's settings only beside a runtime.
func (m *migration) declareRunc() {
	cause := m.get("cri", "runtimes")
	for _, key := range schema.SnapshotterKeys {
		cause = cmp.Or(cause, m.get("cri", key))
	}
	if cause != nil && m.get("cri", "runtimes", "runc", "runtime_type") == nil {
		m.set(m.layout.Path("cri", "runtimes", "runc", "runtime_type"), tree.NewString(schema.RuncShim))
		m.adjusted(cause, "the built-in runtime runc is declared, since version 2 needs that beside %s", cause.Key)
	}
}
