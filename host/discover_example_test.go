package host_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
)

// dockerNode stands in for host.Open("/host").
func dockerNode() (root *host.Root, remove func()) {
	dir, err := os.MkdirTemp("", "node")
	if err != nil {
		log.Fatal(err)
	}
	err = os.CopyFS(dir, fstest.MapFS{
		"etc/systemd/system/kubelet.service": {Data: []byte("[Service]\nExecStart=/usr/bin/kubelet --container-runtime=docker --cgroup-driver=cgroupfs\n")},
		"etc/docker/daemon.json":             {Data: []byte(`{"exec-opts": ["native.cgroupdriver=systemd"]}`)},
	})
	if err != nil {
		log.Fatal(err)
	}
	if root, err = host.Open(dir); err != nil {
		log.Fatal(err)
	}
	return root, func() { _, _ = root.Close(), os.RemoveAll(dir) }
}

func ExampleRoot_Discover() {
	root, remove := dockerNode()
	defer remove()

	node, err := root.Discover(context.Background(), nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(node.Daemon.Name(), node.Unit)
	// Output: docker docker.service
}

func ExampleRoot_Diagnose() {
	root, remove := dockerNode()
	defer remove()

	node, err := root.Discover(context.Background(), &host.DiscoverOptions{Release: "20.10.24"})
	if err != nil {
		fmt.Println(err)
		return
	}
	loaded, err := root.Diagnose(node, nil)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, finding := range loaded.Findings {
		fmt.Println(finding.File, finding.Code)
	}
	// Output: /etc/docker/daemon.json host.cgroup-driver-mismatch
}
