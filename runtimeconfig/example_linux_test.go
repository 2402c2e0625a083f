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

// Make nvidia the default runtime of the node's daemon.
func Example() {
	ctx := context.Background()
	dir, remove := scratchNode("dockerd", "runc", "nvidia-container-runtime")
	defer remove()
	check(os.CopyFS(dir, fstest.MapFS{
		"etc/docker/daemon.json": {Data: []byte("{\n  \"log-driver\": \"local\"\n}\n")},
		"var/lib/dpkg/status":    {Data: []byte("Package: docker-ce\nStatus: install ok installed\nVersion: 5:28.5.2-1\n")},
	}))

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
	// --- /etc/docker/daemon.json
	// +++ /etc/docker/daemon.json
	// @@ -1,3 +1,9 @@
	//  {
	// -  "log-driver": "local"
	// +  "log-driver": "local",
	// +  "runtimes": {
	// +    "nvidia": {
	// +      "path": "/usr/bin/nvidia-container-runtime"
	// +    }
	// +  },
	// +  "default-runtime": "nvidia"
	//  }
}
