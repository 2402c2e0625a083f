package runtimeconfig_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// containerdNode opens a scratch node that has containerd 1.7, this config.toml and these programs.
func containerdNode(config string, programs ...string) (root *host.Root, node *host.Node, remove func()) {
	dir, removeDir := scratchNode(append(programs, "containerd")...)
	check(os.CopyFS(dir, fstest.MapFS{"etc/containerd/config.toml": {Data: []byte(config)}}))
	root, err := host.Open(dir)
	check(err)
	node, err = root.Discover(context.Background(), &host.DiscoverOptions{Release: "1.7.35"})
	check(err)
	return root, node, func() { check(root.Close()); removeDir() }
}

// A DaemonSet registers a Wasm shim, and takes it out again when it is uninstalled.
func Example_installer() {
	ctx := context.Background()
	root, node, remove := containerdNode("version = 2\n", "containerd-shim-spin-v2")
	defer remove()

	// On a real node: &host.ApplyOptions{Node: node, Check: live.Check(root, node)}
	opts := &host.ApplyOptions{
		Activate: func(_ context.Context, need runtimeconfig.Activation) error { fmt.Println(need); return nil },
		Check:    func(context.Context) error { fmt.Println("check"); return nil },
	}

	install := node.Daemon.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "spin", Type: "io.containerd.spin.v2"}},
	})
	result, err := root.Change(ctx, "spin-installer", opts, install)
	check(err)
	fmt.Print(result.Plan.Diff(), result.Plan.Findings().Describe(result.Plan.After()))

	result, err = root.Change(ctx, "spin-installer", opts, install)
	check(err)
	fmt.Println("nothing to do the second time:", result.Plan.Empty())

	_, err = root.Change(ctx, "spin-installer", opts, runtimeconfig.Revert(node.Daemon))
	check(err)
	// Output:
	// restart
	// check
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
	// nothing to do the second time: true
	// restart
	// check
}

// A node agent sets the pause image, the cgroup driver and a mirror on whichever daemon it finds.
func Example_nodeAgent() {
	ctx := context.Background()
	for _, programs := range [][]string{{"containerd"}, {"dockerd"}, {"crio", "crun", "conmon"}} {
		dir, remove := scratchNode(programs...)
		root, err := host.Open(dir)
		check(err)
		node, err := root.Discover(ctx, nil)
		check(err)

		in := runtimeconfig.Intent{
			CgroupDriver: runtimeconfig.Systemd,
			Registries:   []runtimeconfig.Registry{{Host: "docker.io", Mirrors: []string{"https://mirror.example"}}},
		}
		if node.Daemon.Name() != runtimeconfig.Docker { // There it is a flag of cri-dockerd.
			in.PauseImage = "mirror.example/pause:3.10"
		}
		result, err := root.Change(ctx, "node-agent", nil, node.Daemon.Ensure(in))
		check(err)

		fmt.Println(node.Daemon.Name(), "needs a", result.Pending)
		for _, file := range result.Plan.Files() {
			fmt.Println(" ", file.Path)
		}
		check(root.Close())
		remove()
	}
	// Output:
	// containerd needs a restart
	//   /etc/containerd/config.toml
	//   /etc/containerd/certs.d/docker.io/hosts.toml
	//   /var/lib/runtimeconfig/owners/node-agent.json
	// docker needs a restart
	//   /etc/docker/daemon.json
	//   /var/lib/runtimeconfig/owners/node-agent.json
	// crio needs a restart
	//   /etc/crio/crio.conf.d/99-runtimeconfig-node-agent.conf
	//   /etc/containers/registries.conf.d/99-runtimeconfig-docker.io.registry.conf
	//   /var/lib/runtimeconfig/owners/node-agent.json
}

// Merge users' fragments, of any config version, into a base file, and judge the result.
func Example_mergeFragments() {
	base := []byte("# Fleet defaults.\nversion = 3\n")
	fragments := []struct{ name, text string }{
		{"pause.toml", "[plugins.\"io.containerd.grpc.v1.cri\"]\n# Our mirror.\nsandbox_image = \"mirror.example/pause:3.10\"\n"},
		{"debug.toml", "[debug]\nlevl = \"debug\"\n"},
	}

	doc, err := containerd.Parse("base.toml", base)
	check(err)
	for _, fragment := range fragments {
		overlay, err := containerd.Parse(fragment.name, []byte(fragment.text))
		check(err)
		merged, findings, err := containerd.Merge(doc, overlay)
		check(err)
		for _, finding := range findings {
			fmt.Println(finding)
		}
		doc = merged
	}
	node := fstest.MapFS{"etc/containerd/config.toml": {Data: doc.Bytes()}}
	effective, err := containerd.Daemon{Release: "2.2.7"}.Inspect(node)
	check(err)

	fmt.Printf("%s\n%s\n", doc.Bytes(), effective.Outcome)
	for _, finding := range effective.Findings {
		fmt.Println(finding.Position, finding.Code)
	}
	// Output:
	// # Fleet defaults.
	// version = 3
	//
	// [plugins."io.containerd.cri.v1.images".pinned_images]
	// # Our mirror.
	// sandbox = "mirror.example/pause:3.10"
	//
	// [debug]
	// levl = "debug"
	//
	// runs
	// /etc/containerd/config.toml:9:1 containerd.unknown-key
}

// What takes AddRuntime, EnableCDI and Save in the NVIDIA toolkit's engine.Interface is one intent.
func Example_engineInterface() {
	ctx := context.Background()
	root, node, remove := containerdNode("version = 2\n", "nvidia-container-runtime")
	defer remove()

	on := true
	_, err := root.Change(ctx, "my-agent", nil, node.Daemon.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "nvidia", Binary: "/usr/bin/nvidia-container-runtime"}},
		Default:  "nvidia",
		CDI:      &on,
	}))
	check(err)
	effective, err := node.Daemon.Inspect(root)
	check(err)
	fmt.Println(effective.Default, effective.Runtimes["nvidia"].Binary, effective.CDI.Enabled)
	// Output: nvidia /usr/bin/nvidia-container-runtime true
}

// Render a file for an image or for user data, with no node at hand.
func Example_render() {
	src := []byte("{\n  \"debug\": true\n}\n")

	text, findings, err := docker.Daemon{Release: "28.5.2"}.Rewrite(src, runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}},
	})
	check(err)

	fmt.Printf("%s%d findings\n", text, len(findings))
	// Output:
	// {
	//   "debug": true,
	//   "runtimes": {
	//     "crun": {
	//       "path": "/usr/bin/crun"
	//     }
	//   }
	// }
	// 0 findings
}

// Say what is wrong with a node, and apply the safe fixes.
func Example_diagnoseAndFix() {
	ctx := context.Background()
	root, node, remove := containerdNode("disabled_plugins = [\"cri\"]\n")
	defer remove()

	effective, err := root.Diagnose(node, nil)
	check(err)
	for _, finding := range effective.Findings.Errors() {
		fmt.Println(finding.Position, finding.Code)
	}
	result, err := root.Change(ctx, "", nil, effective.Findings.Fix())
	check(err)

	fmt.Print(result.Plan.Diff())
	// Output:
	// /etc/containerd/config.toml:1:21 containerd.cri-disabled
	// --- /etc/containerd/config.toml
	// +++ /etc/containerd/config.toml
	// @@ -1 +1 @@
	// -disabled_plugins = ["cri"]
	// +disabled_plugins = []
}

// Ask what the next release would make of the same files. containerd 2 drops this snapshotter.
func Example_upgradeCheck() {
	ctx := context.Background()
	root, node, remove := containerdNode("version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd]\nsnapshotter = 'native'\n")
	defer remove()

	now, err := node.Daemon.Inspect(root)
	check(err)
	upgraded, err := root.Discover(ctx, &host.DiscoverOptions{Daemon: node.Daemon.Name(), Release: "2.2.7"})
	check(err)
	next, err := upgraded.Daemon.Inspect(root)
	check(err)
	fmt.Println(now.Outcome, "->", next.Outcome)
	for _, change := range now.Compare(next) {
		if change.Old != nil && change.Old.Origin.Kind == runtimeconfig.FromFile {
			fmt.Println(change)
		}
	}
	// Output:
	// runs -> runs
	// plugins."io.containerd.cri.v1.images".snapshotter: "native" (/etc/containerd/config.toml:3:1) -> "overlayfs" (built-in default)
}

// Put a runtime back when a boot script overwrites the file.
func Example_watch() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dir, remove := scratchNode("dockerd", "crun")
	defer remove()
	root, err := host.Open(dir)
	check(err)
	node, err := root.Discover(ctx, nil)
	check(err)

	rounds := 0
	report := func(result host.Result, err error) {
		check(err)
		fmt.Println(result.Plan.Files()[0].Action, result.Plan.Files()[0].Path)
		if rounds++; rounds == 2 {
			stop()
			return
		}
		check(os.WriteFile(filepath.Join(dir, "etc/docker/daemon.json"), []byte(`{"debug": true}`), 0o644))
	}

	edit := node.Daemon.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}},
	})
	err = root.Watch(ctx, "crun-agent", &host.WatchOptions{Report: report}, edit)
	check(err)

	check(root.Close())
	// Output:
	// create /etc/docker/daemon.json
	// update /etc/docker/daemon.json
}

// Keys in the newest layout land where containerd 1.7 reads them.
func ExampleSet() {
	node := fstest.MapFS{"etc/containerd/config.toml": {Data: []byte("version = 2\n[debug]\nformat = \"json\"\n")}}
	daemon := containerd.Daemon{Release: "1.7.35"}

	plan, err := runtimeconfig.NewPlan(node, "mirror-agent",
		runtimeconfig.Set(daemon, runtimeconfig.Path{"plugins", "io.containerd.cri.v1.images", "discard_unpacked_layers"}, false),
		runtimeconfig.Delete(daemon, runtimeconfig.Path{"debug"}),
	)
	check(err)

	fmt.Printf("%s", plan.Files()[0].New)
	// Output:
	// version = 2
	// [plugins."io.containerd.grpc.v1.cri".containerd]
	// discard_unpacked_layers = false
}

// Ask what a release has in effect, also where no file says.
func Example_inEffect() {
	node, daemon := fstest.MapFS{}, containerd.Daemon{Release: "2.2.7"}

	config, err := daemon.InEffect(node)
	check(err)
	fmt.Println("NRI:", !*config.NRI.Disable, "discards layers:", *config.CRI.DiscardUnpackedLayers)
	// Output: NRI: true discards layers: false
}

// Lay a fragment over daemon.json, and keep the name servers that it has.
func ExampleDaemon_overlay() {
	node := fstest.MapFS{"etc/docker/daemon.json": {Data: []byte(`{"dns": ["192.0.2.1"]}`)}}
	fragment, err := runtimeconfig.Parse("site.yaml", []byte("dns: [192.0.2.2]\nmtu: 1400\n"), runtimeconfig.YAML)
	check(err)

	lists := &runtimeconfig.MergeOptions{Lists: runtimeconfig.AppendToLists}
	plan, err := runtimeconfig.NewPlan(node, "site", docker.Daemon{Release: "28.5.2"}.Overlay(fragment.Get(nil), lists))
	check(err)

	fmt.Printf("%s", plan.Files()[0].New)
	// Output: {"dns": ["192.0.2.1", "192.0.2.2"], "mtu": 1400}
}
