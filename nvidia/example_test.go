package nvidia_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func ExampleEnsure() {
	node := fstest.MapFS{
		"usr/bin/nvidia-container-runtime":     {Mode: 0o755},
		"usr/bin/nvidia-container-runtime.cdi": {Mode: 0o755},
	}
	edit := nvidia.Ensure(docker.Daemon{Release: "28.2.2"}, nvidia.Options{Default: "nvidia"})
	plan, err := runtimeconfig.NewPlan(node, "gpu-agent", edit)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan.Diff())
	// Output:
	// --- /dev/null
	// +++ /etc/docker/daemon.json
	// @@ -0,0 +1,11 @@
	// +{
	// +  "runtimes": {
	// +    "nvidia": {
	// +      "path": "/usr/bin/nvidia-container-runtime"
	// +    },
	// +    "nvidia-cdi": {
	// +      "path": "/usr/bin/nvidia-container-runtime.cdi"
	// +    }
	// +  },
	// +  "default-runtime": "nvidia"
	// +}
}

func ExampleUpdate() {
	doc, err := nvidia.Parse("config.toml", []byte(`[nvidia-container-cli]
root = "/run/nvidia/driver" # the driver container
ldconfig = "@/run/nvidia/driver/sbin/ldconfig"
`))
	if err != nil {
		log.Fatal(err)
	}
	doc, err = nvidia.Update(doc, func(c *nvidia.Config) error {
		c.SetDriverRoot("/opt/driver")
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(doc.Bytes()))
	// Output:
	// [nvidia-container-cli]
	// root = "/opt/driver" # the driver container
	// ldconfig = "@/opt/driver/sbin/ldconfig"
}

func ExampleConfigure() {
	node := fstest.MapFS{"usr/bin/nvidia-container-runtime": {Mode: 0o755}}
	edit := nvidia.Configure(nil, func(c *nvidia.Config) error {
		c.Runtime.Mode = nvidia.RuntimeCDI
		return nil
	})
	plan, err := runtimeconfig.NewPlan(node, "gpu-agent", edit)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(plan.Diff())
	// Output:
	// --- /dev/null
	// +++ /etc/nvidia-container-runtime/config.toml
	// @@ -0,0 +1,2 @@
	// +[nvidia-container-runtime]
	// +mode = "cdi"
}

func ExampleOptions_RuntimeClasses() {
	objects, err := nvidia.Options{Name: "gpu"}.RuntimeClasses()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(objects))
	// Output:
	// apiVersion: node.k8s.io/v1
	// kind: RuntimeClass
	// metadata:
	//   name: "gpu"
	// handler: "gpu"
	// ---
	// apiVersion: node.k8s.io/v1
	// kind: RuntimeClass
	// metadata:
	//   name: "nvidia-cdi"
	// handler: "nvidia-cdi"
}

func ExampleCheck() {
	node := fstest.MapFS{
		"sys/bus/pci/devices/0000:00:1e.0/vendor": {Data: []byte("0x10de\n")},
		"sys/bus/pci/devices/0000:00:1e.0/class":  {Data: []byte("0x030200\n")},
	}
	for _, finding := range nvidia.Check(node, nil, nvidia.CheckOptions{}) {
		fmt.Println(finding.Code)
	}
	// Output:
	// nvidia.no-driver
	// nvidia.no-toolkit
}

func ExampleScan() {
	node := healthy().FS() // on a machine, a host.Root
	inv := nvidia.Scan(node, nvidia.ScanOptions{})
	fmt.Println(inv.Driver.Source, inv.Driver.Flavor, inv.Driver.Version)
	for _, gpu := range inv.GPUs {
		fmt.Println(gpu.Address, gpu.Name)
	}
	// Output:
	// host open 560.35.03
	// 0000:00:1e.0 NVIDIA L4
	// 0000:00:1f.0 NVIDIA L4
}

func ExampleEnsureSpec() {
	node := healthy().FS() // on a machine, a host.Root
	edit := nvidia.EnsureSpec(docker.Daemon{Release: "28.2.2"}, nvidia.Scan(node, nvidia.ScanOptions{}), nvidia.SpecOptions{})
	plan, err := runtimeconfig.NewPlan(node, "gpu-agent", edit)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.Files()[0].Path)
	// Output: /etc/cdi/nvidia.yaml
}
