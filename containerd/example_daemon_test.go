package containerd_test

import (
	"fmt"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func ExampleDaemon_Inspect() {
	node := fstest.MapFS{"etc/containerd/config.toml": {Data: []byte(`version = 3

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.example/pause:3.10"
`)}}
	for _, release := range []string{"1.7.35", "2.2.7", "2.4.2"} {
		effective, _ := containerd.Daemon{Release: release}.Inspect(node)
		image := effective.Explain(runtimeconfig.Path{"sandbox_image"})[0]
		fmt.Println(release, effective.Outcome, image.Value, "from", image.Origin)
	}
	// Output:
	// 1.7.35 exits "registry.example/pause:3.10" from /etc/containerd/config.toml:4:1
	// 2.2.7 runs "registry.k8s.io/pause:3.10.1" from built-in default
	// 2.4.2 runs "registry.example/pause:3.10" from /etc/containerd/config.toml:4:1
}

func ExampleDaemon_Ensure() {
	node := fstest.MapFS{"etc/containerd/config.toml": {Data: []byte("version = 2\n")}}
	edit := containerd.Daemon{Release: "1.7.35"}.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "spin", Type: "io.containerd.spin.v2"}},
	})
	plan, _ := runtimeconfig.NewPlan(node, "spin-installer", edit)
	fmt.Print(plan.Diff())
	// Output:
	// --- /etc/containerd/config.toml
	// +++ /etc/containerd/config.toml
	// @@ -1 +1,7 @@
	//  version = 2
	// +
	// +[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
	// +runtime_type = "io.containerd.runc.v2"
	// +
	// +[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.spin]
	// +runtime_type = "io.containerd.spin.v2"
}

func ExampleDaemon_Configure() {
	node := fstest.MapFS{"etc/containerd/config.toml": {Data: []byte("version = 3\n")}}
	edit := containerd.Daemon{Release: "2.4.2"}.Configure(func(c *containerd.Config) error {
		c.CRI.SandboxImage = "registry.example/pause:3.10"
		return nil
	})
	plan, _ := runtimeconfig.NewPlan(node, "node-agent", edit)
	fmt.Print(plan.Diff())
	// Output:
	// --- /etc/containerd/config.toml
	// +++ /etc/containerd/config.toml
	// @@ -1 +1,4 @@
	//  version = 3
	// +
	// +[plugins."io.containerd.cri.v1.images".pinned_images]
	// +sandbox = "registry.example/pause:3.10"
}

func ExampleDaemon_Rewrite() {
	text, _, _ := containerd.Daemon{Release: "2.4.2"}.Rewrite([]byte("version = 3 # since the upgrade\n"), runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}},
	})
	fmt.Print(string(text))
	// Output:
	// version = 3 # since the upgrade
	//
	// [plugins."io.containerd.cri.v1.runtime".containerd.runtimes.crun]
	// runtime_type = "io.containerd.runc.v2"
	//
	// [plugins."io.containerd.cri.v1.runtime".containerd.runtimes.crun.options]
	// BinaryName = "/usr/bin/crun"
}
