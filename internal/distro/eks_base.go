package distro

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// nodeadmBase returns what nodeadm's template of a config version yields. Images differ, so a
// value is the live file's, unless the last input has overridden it there.
func nodeadmBase(fsys fs.FS, version int64, live, last *tree.Node) *tree.Node {
	base := tree.NewTable(tree.NewInt(version).Named("version"))
	take := func(usual *tree.Node, at func(root *tree.Node) []string) {
		value := live.Get(at(live)...)
		for _, version := range []int64{2, 3} {
			if last.Get(at(tree.NewTable(tree.NewInt(version).Named("version")))...) != nil {
				value = usual
			}
		}
		base = tree.Put(base, at(base), value)
	}
	top := func(key ...string) func(*tree.Node) []string { return func(*tree.Node) []string { return key } }
	cri := func(key ...string) func(*tree.Node) []string {
		return func(root *tree.Node) []string { return slices.Concat(runtimeSetting(root)[:2], key) }
	}
	snapshot := func(key string) func(*tree.Node) []string {
		return func(root *tree.Node) []string { return snapshotSetting(root, key) }
	}
	text, on := tree.NewString, tree.NewBool(true)

	take(text("/var/lib/containerd"), top("root"))
	take(text("/run/containerd"), top("state"))
	take(text("/run/containerd/containerd.sock"), top("grpc", "address"))
	take(nil, top("proxy_plugins", "soci"))
	take(nil, snapshot("snapshotter"))
	take(nil, snapshot("disable_snapshot_annotations"))
	take(on, snapshot("discard_unpacked_layers"))
	take(text("localhost/kubernetes/pause:latest"), pauseImageSetting)
	take(text("/etc/containerd/certs.d:/etc/docker/certs.d"), func(root *tree.Node) []string {
		return imageSetting(root, "registry config_path", "registry config_path")
	})
	take(on, cri("enable_cdi"))
	take(text("/opt/cni/bin"), cri("cni", "bin_dir"))
	take(text("/etc/cni/net.d"), cri("cni", "conf_dir"))

	// The runtime is the one for today's programs, with the settings of the last.
	name, program := nodeadmRuntime(fsys), "/usr/sbin/runc"
	runtimes := live.Get(runtimeSetting(live, "runtimes")...)
	if rootfs.Hides(fsys, nvidiaRuntime) && runtimes.Get("runc") == nil {
		name = "nvidia"
	}
	if name == "nvidia" {
		program = nvidiaRuntime
	}
	take(text("/etc/containerd/base-runtime-spec.json"), cri("containerd", "runtimes", name, "base_runtime_spec"))
	take(text(program), cri("containerd", "runtimes", name, "options", "BinaryName"))
	runtime := runtimeSetting(base, "runtimes", name)
	if runtimes.Get(name) == nil {
		base = tree.Put(base, slices.Concat(runtime, []string{"options", "BinaryName"}), text(program))
	}
	base = tree.Put(base, slices.Concat(runtime, []string{"runtime_type"}), text(runcShim))
	base = tree.Put(base, slices.Concat(runtime, []string{"options", "SystemdCgroup"}), on)
	return tree.Put(base, runtimeSetting(base, defaultKey), text(name))
}
