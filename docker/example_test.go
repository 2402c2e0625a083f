package docker_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func ExampleDaemon_Inspect() {
	node := fstest.MapFS{
		"usr/lib/systemd/system/docker.service": {Data: []byte("[Service]\nExecStart=/usr/bin/dockerd -H fd://\n")},
		"etc/docker/daemon.json":                {Data: []byte(`{"hosts": ["unix:///run/docker.sock"]}`)},
	}
	effective, err := docker.Daemon{Release: "28.5.2"}.Inspect(node)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(effective.Outcome)
	for _, f := range effective.Findings {
		fmt.Println(f.Code, f.Position, f.Related)
	}
	// Output:
	// exits
	// docker.flag-conflict /etc/docker/daemon.json:1:2 [/usr/lib/systemd/system/docker.service:2:28]
}

func ExampleDaemon_Rewrite() {
	daemon := docker.Daemon{Release: "28.5.2", Args: []string{"--default-runtime=crun"}}
	out, _, err := daemon.Rewrite([]byte(`{"debug": true}`), runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "crun", Binary: "/usr/bin/crun"}},
		Default:  "crun", // the flag supplies it, so it is not written
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(out))
	// Output: {"debug": true, "runtimes": {"crun": {"path": "/usr/bin/crun"}}}
}

func ExampleDaemon_Configure() {
	node := fstest.MapFS{"etc/docker/daemon.json": {Data: []byte("{\n  \"debug\": true\n}\n")}}
	plan, err := runtimeconfig.NewPlan(node, "node-agent", docker.Daemon{}.Configure(func(c *docker.Config) error {
		c.SetCgroupDriver("systemd")
		c.AddMirror("https://mirror.example")
		return nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s%s\n", plan.Files()[0].New, plan.Activation())
	// Output:
	// {
	//   "debug": true,
	//   "exec-opts": ["native.cgroupdriver=systemd"],
	//   "registry-mirrors": ["https://mirror.example"]
	// }
	// restart
}

func ExampleUpdate() {
	doc, err := docker.Parse("daemon.json", []byte(`{"live-restore": true, "not-yet-known": 9007199254740993}`))
	if err != nil {
		log.Fatal(err)
	}
	doc, err = docker.Update(doc, func(c *docker.Config) error {
		c.LiveRestore = new(bool) // false, where nil would leave it unset
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(doc.Bytes()))
	// Output: {"live-restore": false, "not-yet-known": 9007199254740993}
}

func ExampleDecode() {
	// dockerd merges the objects of a repeated key.
	doc, err := docker.Parse("daemon.json", []byte(`{"runtimes": {"a": {"path": "/a"}}, "runtimes": {"b": {"Path": "/b"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	config, err := docker.Decode(doc)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(config.Runtimes["a"].Path, config.Runtimes["b"].Path)
	// Output: /a /b
}

func Example_editFlags() {
	node := fstest.MapFS{
		"usr/lib/systemd/system/docker.service": {Data: []byte(
			"[Service]\nEnvironmentFile=/etc/sysconfig/docker\nExecStart=/usr/bin/dockerd $OPTIONS\n")},
		"etc/sysconfig/docker": {Data: []byte("OPTIONS='--debug --exec-opt native.cgroupdriver=cgroupfs'\n")},
	}
	edit := docker.Daemon{Release: "28.5.2"}.Ensure(runtimeconfig.Intent{CgroupDriver: "systemd"})
	plan, err := runtimeconfig.NewPlan(node, "node-agent", runtimeconfig.Policy{EditFlags: true}.For(edit))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan.Diff())
	// Output:
	// --- /etc/sysconfig/docker
	// +++ /etc/sysconfig/docker
	// @@ -1 +1 @@
	// -OPTIONS='--debug --exec-opt native.cgroupdriver=cgroupfs'
	// +OPTIONS='--debug --exec-opt native.cgroupdriver=systemd'
}
