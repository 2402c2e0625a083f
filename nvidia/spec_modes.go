package nvidia

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// SpecMode says what a CDI spec describes. The values are those of "nvidia-ctk cdi generate --mode".
type SpecMode string

// The modes that describe a node's GPUs, as kind nvidia.com/gpu. One of them suits each node.
const (
	// SpecNVML is for discrete GPUs and their MIG devices.
	SpecNVML SpecMode = "nvml"
	// SpecTegra is for Jetson and other boards with an integrated GPU, whose files are listed in CSV files.
	SpecTegra SpecMode = "csv"
	// SpecWSL is for the Windows Subsystem for Linux.
	SpecWSL SpecMode = "wsl"
)

// The modes whose specs stand beside that of the GPUs.
const (
	// SpecManagement gives management.nvidia.com/gpu=all: the driver, and every GPU whatever its MIG mode.
	SpecManagement SpecMode = "management"
	// SpecIMEX gives nvidia.com/imex-channel=N for each IMEX channel.
	SpecIMEX SpecMode = "imex"
	// SpecMIGCaps gives nvidia.com/mig-caps=config and monitor, the rights to change and to watch MIG devices.
	SpecMIGCaps SpecMode = "mig-caps"
	// SpecNVSwitch gives nvidia.com/nvswitch=all.
	SpecNVSwitch SpecMode = "nvswitch"
	// SpecGDS gives nvidia.com/gds=all, for GPUDirect Storage.
	SpecGDS SpecMode = "gds"
	// SpecGDRCopy gives nvidia.com/gdrcopy=all.
	SpecGDRCopy SpecMode = "gdrcopy"
	// SpecMOFED gives nvidia.com/mofed=all, for InfiniBand.
	SpecMOFED SpecMode = "mofed"
)

const (
	specKind     = "nvidia.com/gpu"
	imexChannels = "/dev/nvidia-caps-imex-channels/channel"
)

var specModes = map[SpecMode]struct {
	kind string
	find func(*generator) (offer, error)
}{
	SpecNVML:       {specKind, (*generator).discreteGPUs},
	SpecTegra:      {specKind, (*generator).tegra},
	SpecWSL:        {specKind, (*generator).wsl},
	SpecManagement: {"management.nvidia.com/gpu", (*generator).management},
	SpecIMEX:       {"nvidia.com/imex-channel", (*generator).imex},
	SpecMIGCaps:    {"nvidia.com/mig-caps", (*generator).migCaps},
	SpecGDS:        {"nvidia.com/gds", (*generator).gds},
	SpecNVSwitch:   {"nvidia.com/nvswitch", allOf("/dev/nvidia-nvswitch*")},
	SpecGDRCopy:    {"nvidia.com/gdrcopy", allOf("/dev/gdrdrv")},
	SpecMOFED:      {"nvidia.com/mofed", allOf("/dev/infiniband/uverbs*", "/dev/infiniband/rdma_cm")},
}

func listModes() string {
	var names []string
	for _, mode := range slices.Sorted(maps.Keys(specModes)) {
		names = append(names, string(mode))
	}
	return strings.Join(names, ", ")
}

// DetectSpecMode returns the mode that describes the node's GPUs: [SpecWSL], [SpecTegra] or [SpecNVML].
func DetectSpecMode(node fs.FS, inv Inventory) SpecMode {
	node = argument.OrEmpty(node)
	// A Tegra board can also run on a discrete GPU alone.
	hasDiscrete := slices.ContainsFunc(inv.GPUs, GPU.identified) && inv.Driver.Library != ""
	switch {
	case rootfs.Exists(node, dxgDevice) || rootfs.Exists(node, dxcoreLibrary):
		return SpecWSL
	case slices.ContainsFunc(inv.GPUs, GPU.Integrated), isTegra(node) && !hasDiscrete:
		return SpecTegra
	}
	return SpecNVML
}

// allOf returns a mode with the one device "all", which has the device files that match.
func allOf(patterns ...string) func(*generator) (offer, error) {
	return func(g *generator) (offer, error) {
		nodes, err := g.requireDevices(patterns...)
		return offer{units: []unit{{name: allDevices, nodes: nodes}}}, err
	}
}

func (g *generator) gds() (offer, error) {
	nodes, err := g.requireDevices("/dev/nvidia-fs*")
	all := unit{name: allDevices, nodes: nodes}
	for _, name := range []string{"/etc/cufile.json", "/run/udev"} {
		if rootfs.Exists(g.files.fsys, name) {
			all.mounts = append(all.mounts, g.files.mount(name))
		}
	}
	return offer{units: []unit{all}}, err
}

func (g *generator) imex() (offer, error) {
	nodes, err := g.requireDevices(imexChannels + "*")
	var channels []unit
	for _, name := range nodes {
		channels = append(channels, unit{name: strings.TrimPrefix(name, imexChannels), nodes: []string{name}})
	}
	return offer{units: channels}, err
}

func (g *generator) migCaps() (offer, error) {
	var rights []unit
	for _, capability := range []string{"config", "monitor"} {
		nodes, err := g.capabilityNodes(capability)
		if err != nil {
			return offer{}, err
		}
		rights = append(rights, unit{name: capability, nodes: nodes})
	}
	return offer{units: rights}, nil
}

// management is for containers that look after the GPUs, and so may make device nodes and need no graphics.
func (g *generator) management() (offer, error) {
	if err := g.Driver.validate(); err != nil {
		return offer{}, err
	}
	nodes := g.matchDevices("/dev/nvidia*", capabilityDevices+"*", imexChannels+"*")
	nodes = slices.DeleteFunc(nodes, func(name string) bool {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(path.Base(name), prefix) }
		return slices.ContainsFunc([]string{"nvidia-fs", "nvidia-nvswitch", "nvidia-nvlink"}, hasPrefix)
	})
	if len(nodes) == 0 {
		return offer{}, fmt.Errorf("the node has no /dev/nvidia*: %s", remedyCreateNodes)
	}
	common := cdi.ContainerEdits{
		Env:    g.files.environment(),
		Mounts: sortMounts(g.files.computeMounts(), g.files.mounts(g.files.switchLibraries())),
		Hooks:  g.libraryHooks(g.files.links(g.files.libraries)),
	}
	return offer{[]unit{{name: allDevices, nodes: nodes}}, common}, nil
}
