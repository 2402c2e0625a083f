package host_test

import (
	"fmt"
	"log"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
)

func ExampleOpenBundle() {
	root, err := host.OpenBundle("report.txtar", []byte(`
-- etc/containerd/config.toml --
version = 2
plugins."io.containerd.grpc.v1.cri".registry.config_path = "/etc/containerd/certs.d"
-- etc/containerd/certs.d/docker.io/hosts.toml --
[host."http://mirror.example:5000"]
`))
	if err != nil {
		log.Fatal(err)
	}
	pull, err := containerd.Daemon{Release: "2.2.7"}.Endpoints(root, "alpine")
	if err != nil {
		log.Fatal(err)
	}
	for _, endpoint := range pull.Endpoints {
		fmt.Printf("%s (%s)\n", endpoint.URL, endpoint.Origin)
	}
	// Output:
	// http://mirror.example:5000/v2 (/etc/containerd/certs.d/docker.io/hosts.toml:1:1)
	// https://registry-1.docker.io/v2 (built-in default)
}
