package runtimeconfig_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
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

		const pause, mirror = "mirror.example/pause:3.10", "mirror.example"
		var edits []runtimeconfig.Edit
		switch daemon := node.Daemon.(type) {
		case containerd.Daemon:
			edits = append(edits, daemon.Configure(func(c *containerd.Config) error {
				c.CRI.SandboxImage = pause
				return c.SetCgroupDriver("systemd")
			}), daemon.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
				h.Prefer("https://" + mirror)
				return nil
			}))
		case docker.Daemon: // The pause image is a flag of cri-dockerd.
			edits = append(edits, daemon.Configure(func(c *docker.Config) error {
				c.SetCgroupDriver("systemd")
				c.AddMirror("https://" + mirror)
				return nil
			}))
		case crio.Daemon: // Mirrors are in registries.conf, which has no model.
			edits = append(edits, daemon.Configure(func(c *crio.Config) error {
				c.Image.PauseImage = pause
				c.Runtime.CgroupManager = "systemd"
				return nil
			}), func(draft *runtimeconfig.Draft) error {
				text := fmt.Appendf(nil, "[[registry]]\nlocation = 'docker.io'\nmirror = [{location = %q}]\n", mirror)
				return draft.Write("/etc/containers/registries.conf.d/50-node-agent.conf", text,
					runtimeconfig.WriteOptions{Activation: runtimeconfig.Reload})
			})
		}
		result, err := root.Change(ctx, "node-agent", nil, edits...)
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
	//   /etc/containers/registries.conf.d/50-node-agent.conf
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
