package nvidia

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// What Windows provides in WSL.
const (
	dxgDevice     = "/dev/dxg"
	wslLibraries  = "/usr/lib/wsl/lib"
	dxcoreLibrary = wslLibraries + "/libdxcore.so"
	// driverStores has a folder for each of Windows's drivers, of any vendor.
	driverStores = "/usr/lib/wsl/drivers"
	// storeMark is in NVIDIA's only.
	storeMark = "libcuda.so.1.1"
)

// wsl offers all GPUs as one, since they share a device file.
func (g *generator) wsl() (offer, error) {
	nodes, err := g.requireDevices(dxgDevice)
	if err != nil {
		return offer{}, err
	}
	store, err := g.driverStore()
	if err != nil {
		return offer{}, err
	}
	var files []string
	for _, pattern := range []string{"*.so*", "*.bin", "*.dll", "nvidia-smi"} {
		files = append(files, locate(g.node, []string{store}, pattern)...)
	}
	files = append(files, locate(g.node, []string{"/"}, dxcoreLibrary)...)
	var mounts []cdi.Mount
	links := map[string]string{}
	for _, name := range files {
		mounts = append(mounts, bindMount(name, name, "ro"))
		if path.Base(name) == "nvidia-smi" {
			links["/usr/bin/nvidia-smi"] = name
		}
	}
	common := cdi.ContainerEdits{Mounts: sortMounts(mounts), Hooks: append(g.linkHook(links), g.cacheHook(files)...)}
	return offer{[]unit{{name: allDevices, nodes: nodes}}, common}, nil
}

// driverStore returns the folder of the driver in use. Windows keeps those of earlier drivers
// too, and only libdxcore could be asked which is which. Of several, this takes the one
// whose nvidia-smi Windows has also put among the libraries.
func (g *generator) driverStore() (string, error) {
	if g.DriverStore != "" {
		if !rootfs.Exists(g.node, path.Join(g.DriverStore, storeMark)) {
			return "", fmt.Errorf("the driver store %s has no %s", g.DriverStore, storeMark)
		}
		return g.DriverStore, nil
	}
	stores := folders(locate(g.node, []string{driverStores + "/*"}, storeMark))
	switch len(stores) {
	case 0:
		return "", fmt.Errorf("no folder in %s has %s: install NVIDIA's driver on Windows", driverStores, storeMark)
	case 1:
		return stores[0], nil
	}
	inUse, _ := rootfs.ReadFile(g.node, wslLibraries+"/nvidia-smi")
	matching := slices.DeleteFunc(slices.Clone(stores), func(store string) bool {
		own, err := rootfs.ReadFile(g.node, store+"/nvidia-smi")
		return err != nil || len(own) == 0 || !bytes.Equal(own, inUse)
	})
	if len(matching) != 1 {
		return "", fmt.Errorf("name the driver store that Windows uses, one of %s", strings.Join(stores, ", "))
	}
	return matching[0], nil
}
