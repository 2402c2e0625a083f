package runtimeconfig_test

import (
	"context"
	"fmt"
	"os"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// scratchNode stands in for a node: a folder that holds these programs.
func scratchNode(programs ...string) (dir string, remove func()) {
	dir, err := os.MkdirTemp("", "node")
	check(err)
	files := fstest.MapFS{}
	for _, program := range programs {
		files["usr/bin/"+program] = &fstest.MapFile{Mode: 0o755}
	}
	check(os.CopyFS(dir, files))
	return dir, func() { check(os.RemoveAll(dir)) }
}

// Give the node's daemon the NVIDIA runtimes.
func Example() {
	ctx := context.Background()
	dir, remove := scratchNode("dockerd", "nvidia-container-runtime", "nvidia-container-runtime.cdi")
	defer remove()

	root, err := host.Open(dir) // "/", or where a container sees the node: "/host"
	check(err)
	node, err := root.Discover(ctx, nil)
	check(err)
	edit := nvidia.Ensure(node.Daemon, nvidia.Options{Default: "nvidia"})
	plan, err := runtimeconfig.NewPlan(root, "gpu-agent", edit)
	check(err)
	fmt.Print(plan.Diff())
	_, err = root.Apply(ctx, plan, nil)
	check(err)

	check(root.Close())
	// Output:
	// --- /dev/null
	// +++ /etc/docker/daemon.json
	// @@ -0,0 +1,14 @@
	// +{
	// +  "runtimes": {
	// +    "nvidia": {
	// +      "path": "/usr/bin/nvidia-container-runtime"
	// +    },
	// +    "nvidia-cdi": {
	// +      "path": "/usr/bin/nvidia-container-runtime.cdi"
	// +    }
	// +  },
	// +  "default-runtime": "nvidia",
	// +  "features": {
	// +    "cdi": true
	// +  }
	// +}
}
