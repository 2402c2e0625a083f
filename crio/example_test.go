package crio_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// exampleNode stands in for the root that host.Open returns.
func exampleNode() fstest.MapFS {
	return fstest.MapFS{
		"usr/bin/crun":            {Mode: 0o755},
		"usr/bin/youki":           {Mode: 0o755},
		"usr/libexec/crio/conmon": {Mode: 0o755},
		"etc/crio/crio.conf.d/10-crio.conf": {Mode: 0o644, Data: []byte(`[crio.image]
pause_image = "registry.k8s.io/pause:3.9"

[crio.runtime.runtimes.crun]
monitor_path = "/usr/libexec/crio/conmon"
`)},
	}
}

func ExampleDaemon_Inspect() {
	effective, err := crio.Daemon{Release: "1.33.2"}.Inspect(exampleNode())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(effective.Outcome, effective.Default)
	fmt.Println(effective.Explain(runtimeconfig.Path{"pause_image"})[0])
	// Output:
	// runs crun
	// crio.image.pause_image = "registry.k8s.io/pause:3.9"  (/etc/crio/crio.conf.d/10-crio.conf:2:1)
	//   shadows "registry.k8s.io/pause:3.10"  (built-in default)
}

func ExampleDaemon_Ensure() {
	plan, err := runtimeconfig.NewPlan(exampleNode(), "agent", crio.Daemon{Release: "1.33.2"}.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "youki", Binary: "/usr/bin/youki"}},
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s", plan.Files()[0].Path, plan.Files()[0].New)
	// Output:
	// /etc/crio/crio.conf.d/99-runtimeconfig-agent.conf
	// # Written by go-runtimeconfig for agent.
	//
	// [crio.runtime.runtimes.youki]
	// runtime_path = "/usr/bin/youki"
	// monitor_path = "/usr/libexec/crio/conmon"
}

func ExampleDaemon_Configure() {
	plan, err := runtimeconfig.NewPlan(exampleNode(), "agent", crio.Daemon{Release: "1.33.2"}.Configure(func(c *crio.Config) error {
		c.Image.PauseImage = "mirror.example/pause:3.10"
		return nil
	}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Files()[0].Action, plan.Files()[0].Path)
	// Output: update /etc/crio/crio.conf.d/10-crio.conf
}

func ExampleUpdate() {
	doc, err := crio.Parse("crio.conf", []byte("[crio.runtime]\nlog_level = \"debug\" # as the site wants\n"))
	if err != nil {
		log.Fatal(err)
	}
	doc, err = crio.Update(doc, func(c *crio.Config) error {
		c.Runtime.LogLevel = "info"
		c.Runtime.SELinux = new(bool) // false, where nil would leave it unset
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", doc.Bytes())
	// Output:
	// [crio.runtime]
	// log_level = "info" # as the site wants
	// selinux = false
}
