package state_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

func ExampleParse() {
	file, err := state.Parse("state.yaml", []byte(`
owner: node-agent
cgroupDriver: systemd
settings:
  docker: {log-driver: local}
`))
	if err != nil {
		log.Fatal(err)
	}
	node := fstest.MapFS{}
	plan, err := runtimeconfig.NewPlan(node, file.Owner, file.Edit(docker.Daemon{Release: "28.5.2"}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan.Diff())
	// Output:
	// --- /dev/null
	// +++ /etc/docker/daemon.json
	// @@ -0,0 +1,4 @@
	// +{
	// +  "log-driver": "local",
	// +  "exec-opts": ["native.cgroupdriver=systemd"]
	// +}
}
