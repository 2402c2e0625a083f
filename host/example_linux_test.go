package host_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	daemon = containerd.Daemon{Release: "2.2.7"}
	wasm   = runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "spin", Type: "io.containerd.spin.v2"}}}
)

// scratchRoot stands in for host.Open("/host").
func scratchRoot() (root *host.Root, remove func()) {
	dir, err := os.MkdirTemp("", "node")
	if err == nil {
		root, err = host.Open(dir)
	}
	if err != nil {
		log.Fatal(err)
	}
	return root, func() { _, _ = root.Close(), os.RemoveAll(dir) }
}

func ExampleRoot_Apply() {
	root, remove := scratchRoot()
	defer remove()

	plan, err := runtimeconfig.NewPlan(root, "wasm", daemon.Ensure(wasm))
	if err != nil {
		panic(err)
	}
	result, err := root.Apply(context.Background(), plan, nil)
	fmt.Println("the daemon still needs:", result.Pending, err)
	// Output: the daemon still needs: restart <nil>
}

// An installer and its uninstall. On a real node, the options would be
// {Node: node, Check: live.Check(root, node)}.
func ExampleRoot_Change() {
	root, remove := scratchRoot()
	defer remove()

	opts := &host.ApplyOptions{Activate: func(context.Context, runtimeconfig.Activation) error { return nil }}
	for _, edit := range []runtimeconfig.Edit{daemon.Ensure(wasm), daemon.Ensure(wasm), runtimeconfig.Revert(daemon)} {
		result, err := root.Change(context.Background(), "wasm", opts, edit)
		fmt.Println(result.Activated, err)
	}
	// Output:
	// restart <nil>
	// none <nil>
	// restart <nil>
}

func ExampleRoot_Watch() {
	root, remove := scratchRoot()
	defer remove()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	report := func(result host.Result, err error) {
		switch {
		case errors.Is(err, host.ErrContended):
			fmt.Println("someone keeps undoing the change")
		case err != nil:
			fmt.Println(err)
		default:
			fmt.Println("wrote", result.Plan.Files()[0].Path)
		}
		stop() // An agent would go on.
	}
	if err := root.Watch(ctx, "wasm", &host.WatchOptions{Report: report}, daemon.Ensure(wasm)); err != nil {
		panic(err)
	}
	// Output: wrote /etc/containerd/config.toml
}

// A DaemonSet that has only certs.d mounted.
func ExampleOpenWith() {
	volume, err := os.MkdirTemp("", "certs.d")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(volume) }()

	root, err := host.OpenWith(host.OpenOptions{
		Mounts: map[string]string{"/etc/containerd/certs.d": volume},
		State:  "/etc/containerd/certs.d/.state",
	})
	if err != nil {
		panic(err)
	}
	defer func() { _ = root.Close() }()

	mirror := daemon.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
		h.Prefer("http://localhost:5000")
		return nil
	})
	result, err := root.Change(context.Background(), "mirror", nil, mirror)
	fmt.Println(result.Plan.Files()[0].Path, err)

	_, err = root.Change(context.Background(), "wasm", nil, daemon.Ensure(wasm))
	fmt.Println("a runtime needs more mounts:", errors.Is(err, runtimeconfig.ErrUnseen))
	// Output:
	// /etc/containerd/certs.d/docker.io/hosts.toml <nil>
	// a runtime needs more mounts: true
}
