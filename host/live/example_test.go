package live_test

import (
	"context"
	"fmt"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// A DaemonSet installs a runtime. If the daemon does not come back with it, the
// files are restored.
func ExampleCheck() {
	ctx := context.Background()
	root, err := host.Open("/host")
	if err != nil {
		panic(err)
	}
	defer func() { _ = root.Close() }()
	node, err := root.Discover(ctx, nil)
	if err != nil {
		panic(err)
	}
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "spin", Type: "io.containerd.spin.v2"}}}
	opts := &host.ApplyOptions{Node: node, Check: live.Check(root, node)}
	result, err := root.Change(ctx, "spin", opts, node.Daemon.Ensure(intent))
	fmt.Println(result.Activated, err)
}

// An agent also restarts a daemon that has not loaded its files, though the edit changes none.
func ExampleBehind() {
	ctx := context.Background()
	root, err := host.Open("/host")
	if err != nil {
		panic(err)
	}
	defer func() { _ = root.Close() }()
	node, err := root.Discover(ctx, nil)
	if err != nil {
		panic(err)
	}
	opts := &host.ApplyOptions{Node: node, Check: live.Check(root, node), CatchUp: live.Behind(root, node)}
	result, err := root.Change(ctx, "agent", opts, node.Daemon.Ensure(runtimeconfig.Intent{CDIIfSupported: true}))
	fmt.Println(result.Activated, err)
}
