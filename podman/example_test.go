package podman_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func ExampleDaemon_Ensure() {
	node := fstest.MapFS{"usr/bin/crun": {Mode: 0o755}, "opt/youki": {Mode: 0o755}}
	edit := podman.Daemon{Release: "5.4.2"}.Ensure(runtimeconfig.Intent{
		Runtimes: []runtimeconfig.Runtime{{Name: "youki", Binary: "/opt/youki"}},
		Default:  "youki",
	})
	plan, err := runtimeconfig.NewPlan(node, "my-installer", edit)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan.Diff())
	// Output:
	// --- /dev/null
	// +++ /etc/containers/containers.conf.d/99-runtimeconfig.conf
	// @@ -0,0 +1,7 @@
	// +# Written by go-runtimeconfig.
	// +
	// +[engine]
	// +runtime = "youki"
	// +
	// +[engine.runtimes]
	// +youki = ["/opt/youki"]
}

func ExampleDaemon_Inspect() {
	node := fstest.MapFS{
		"usr/bin/crun":                   {Mode: 0o755},
		"etc/containers/containers.conf": {Data: []byte("[engine]\ncdi_spec_dirs = ['/opt/cdi']\n")},
	}
	loaded, err := podman.Daemon{Release: "5.4.2"}.Inspect(node)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(loaded.Default, loaded.CDI.SpecDirs)
	fmt.Println(loaded.Findings[0].Message)
	// Output:
	// crun [/etc/cdi /var/run/cdi]
	// Podman 5.4.2 accepts cdi_spec_dirs, and never opens its folders
}

func ExampleUpdate() {
	doc, err := podman.Parse("containers.conf", []byte("[containers]\nenv = ['A=1', {append = true}] # Ours.\n"))
	if err != nil {
		log.Fatal(err)
	}
	doc, err = podman.Update(doc, func(c *podman.Config) error {
		c.Containers.Env = append(c.Containers.Env, "B=2")
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", doc.Bytes())
	// Output:
	// [containers]
	// env = ['A=1', 'B=2', {append = true}] # Ours.
}
