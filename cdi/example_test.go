package cdi_test

import (
	"fmt"
	"io/fs"
	"log"
	"testing/fstest"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const sample = `cdiVersion: 1.1.0
kind: example.com/gpu
devices:
  - name: 0 # the first card
    containerEdits:
      mounts:
        - hostPath: /usr/lib/libgpu.so.1
          containerPath: /usr/lib/libgpu.so.1
`

// A daemon's Inspect method returns such a description.
var containerd = &runtimeconfig.Effective{
	Daemon: runtimeconfig.Containerd, Release: "1.7.35", CDI: runtimeconfig.CDI{Supported: true, Enabled: true},
}

func ExampleCheck() {
	node := fstest.MapFS{"etc/cdi/gpu.yaml": {Data: []byte(sample)}}
	for _, finding := range cdi.Check(node, containerd) {
		fmt.Println(finding)
	}
	// Output:
	// /etc/cdi/gpu.yaml:1:1: error: the CDI spec is rejected: cdiVersion is 1.1.0, and containerd 1.7.35 reads up to 0.8.0 [cdi.version]
	// /etc/cdi/gpu.yaml:7:11: error: the CDI spec mounts "/usr/lib/libgpu.so.1", which does not exist [cdi.missing-path]
}

func ExampleLoad() {
	node := fstest.MapFS{"etc/cdi/gpu.yaml": {Data: []byte(sample)}, "var/run/cdi/gpu.yaml": {Data: []byte(sample)}}
	fmt.Println(cdi.Load(node, nil).Devices["example.com/gpu=0"].Path)
	// Output: /var/run/cdi/gpu.yaml
}

func ExampleUpdate() {
	doc, err := cdi.Parse("gpu.yaml", []byte(sample))
	if err != nil {
		log.Fatal(err)
	}
	doc, err = cdi.Update(doc, func(spec *cdi.Spec) error {
		spec.Devices[0].ContainerEdits.Mounts[0].Options = []string{"ro", "bind"}
		spec.Version = spec.MinimumVersion()
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s%d findings\n", doc.Bytes(), len(cdi.Validate(doc, containerd)))
	// Output:
	// cdiVersion: 0.5.0
	// kind: example.com/gpu
	// devices:
	//   - name: 0 # the first card
	//     containerEdits:
	//       mounts:
	//         - hostPath: /usr/lib/libgpu.so.1
	//           containerPath: /usr/lib/libgpu.so.1
	//           options:
	//             - ro
	//             - bind
	// 0 findings
}

func ExampleWrite() {
	spec := &cdi.Spec{Kind: "example.com/gpu", Devices: []cdi.Device{{
		Name:           "0",
		ContainerEdits: cdi.ContainerEdits{DeviceNodes: []cdi.DeviceNode{{Path: "/dev/gpu0"}}},
	}}}
	plan, err := runtimeconfig.NewPlan(fstest.MapFS{}, "gpu-agent", cdi.Write("/etc/cdi/gpu.yaml", spec, containerd))
	if err != nil {
		log.Fatal(err)
	}
	text, err := fs.ReadFile(plan.After(), "etc/cdi/gpu.yaml")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", text)
	// Output:
	// cdiVersion: 0.5.0
	// kind: example.com/gpu
	// devices:
	//   - name: "0"
	//     containerEdits:
	//       deviceNodes:
	//         - path: /dev/gpu0
}
