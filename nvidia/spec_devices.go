package nvidia

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const migMinors = "/proc/driver/nvidia-caps/mig-minors"

// unit is what a container can ask for: a whole GPU, or a MIG device.
type unit struct {
	// index is a name such as "0", or "0:1" for a MIG device.
	index, uuid string
	// nodes are its device files, by their paths in the container.
	nodes []string
	hooks []cdi.Hook
}

// devices names each unit by index and by UUID, and all of them together "all".
func (g *generator) devices(gpus []GPU) ([]cdi.Device, error) {
	var units []unit
	for _, gpu := range gpus {
		more, err := g.units(gpu)
		if err != nil {
			return nil, fmt.Errorf("GPU %s: %w", gpu.Address, err)
		}
		units = append(units, more...)
	}
	if units == nil {
		return nil, errors.New("every GPU is in MIG mode and has no MIG device: create some with nvidia-smi mig")
	}
	var devices []cdi.Device
	var all unit
	for _, u := range units {
		if i := slices.IndexFunc(u.nodes, g.lacksDevice); i >= 0 {
			return nil, fmt.Errorf("%s is missing: run nvidia-smi on the node to create it", u.nodes[i])
		}
		edits := g.deviceEdits(u)
		for _, name := range []string{u.index, u.uuid} {
			devices = append(devices, cdi.Device{Name: name, ContainerEdits: edits})
		}
		all.nodes = append(all.nodes, u.nodes...)
		all.hooks = append(all.hooks, u.hooks...)
	}
	return append(devices, cdi.Device{Name: "all", ContainerEdits: g.deviceEdits(all)}), nil
}

// units returns a GPU's MIG devices if it is partitioned, and otherwise the whole GPU.
func (g *generator) units(gpu GPU) ([]unit, error) {
	if gpu.MIG == MIGEnabled {
		return g.migUnits(gpu)
	}
	return []unit{{
		index: strconv.Itoa(gpu.Index),
		uuid:  gpu.UUID,
		nodes: append(g.drmNodes(gpu), gpu.deviceFile()),
		hooks: g.hook(hookMemoryLimits, "--driver-root", g.files.root, "--gpu-id", gpu.UUID),
	}}, nil
}

func (g GPU) deviceFile() string { return "/dev/nvidia" + strconv.Itoa(g.Minor) }

// migUnits gives each MIG device the files of its two capabilities. The line
// "gpu0/gi1/access 12" in mig-minors stands for /dev/nvidia-caps/nvidia-cap12.
func (g *generator) migUnits(gpu GPU) ([]unit, error) {
	minors := readFields(g.node, migMinors, " ")
	var units []unit
	for _, part := range gpu.MIGDevices {
		if part.UUID == "" {
			return nil, errors.New("it is in MIG mode, and only NVML can name its MIG devices")
		}
		nodes := []string{gpu.deviceFile()}
		gpuInstance := fmt.Sprintf("gpu%d/gi%d", gpu.Minor, part.GPUInstance)
		computeInstance := fmt.Sprintf("%s/ci%d", gpuInstance, part.ComputeInstance)
		for _, capability := range []string{gpuInstance + "/access", computeInstance + "/access"} {
			minor, listed := minors[capability]
			if !listed {
				return nil, fmt.Errorf("%s does not list %s", migMinors, capability)
			}
			nodes = append(nodes, "/dev/nvidia-caps/nvidia-cap"+minor.text)
		}
		if part.Graphics {
			nodes = append(nodes, g.drmNodes(gpu)...)
		}
		units = append(units, unit{index: fmt.Sprintf("%d:%d", gpu.Index, part.Index), uuid: part.UUID, nodes: nodes})
	}
	return units, nil
}

// drmNodes returns the files that graphics programs open, such as /dev/dri/renderD128.
func (g *generator) drmNodes(gpu GPU) []string {
	var nodes []string
	for _, entry := range glob(g.node, pciDevices+"/"+gpu.Address+"/drm/*") {
		if name := "/dev/dri/" + path.Base(entry); !g.lacksDevice(name) {
			nodes = append(nodes, name)
		}
	}
	return nodes
}

// hostDevice returns the node's path for a device, or "". A driver container
// keeps its own /dev, but some leave the devices to the host.
func (g *generator) hostDevice(name string) string {
	for _, host := range []string{path.Join(g.files.root, name), name} {
		if rootfs.Exists(g.node, host) {
			return host
		}
	}
	return ""
}

func (g *generator) lacksDevice(name string) bool { return g.hostDevice(name) == "" }

// deviceEdits gives a container the unit's device files, the groups that may open
// them, and the links that lead to them.
func (g *generator) deviceEdits(u unit) cdi.ContainerEdits {
	var edits cdi.ContainerEdits
	links := map[string]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(u.nodes))) {
		node := g.deviceNode(name)
		edits.DeviceNodes = append(edits.DeviceNodes, node)
		if node.GID != nil {
			edits.AdditionalGIDs = append(edits.AdditionalGIDs, *node.GID)
		}
		if strings.HasPrefix(name, "/dev/dri/") {
			for _, link := range glob(g.node, path.Dir(g.hostDevice(name))+"/by-path/pci-*") {
				if linkedName(g.node, link) == path.Base(name) {
					links["/dev/dri/by-path/"+path.Base(link)] = "../" + path.Base(name)
				}
			}
		}
	}
	slices.Sort(edits.AdditionalGIDs)
	edits.AdditionalGIDs = slices.Compact(edits.AdditionalGIDs)
	edits.Hooks = append(g.linkHook(links), u.hooks...)
	return edits
}

// deviceNode states no device numbers. The runtime reads them from the host at
// each start, so they cannot go stale.
func (g *generator) deviceNode(name string) cdi.DeviceNode {
	node := cdi.DeviceNode{Path: name}
	host := g.hostDevice(name)
	if host != name {
		node.HostPath = host
	}
	info, err := rootfs.Stat(g.node, host)
	if err != nil || info.Mode()&fs.ModeDevice == 0 {
		return node
	}
	const openToAll = 0o666
	if mode := info.Mode().Perm(); mode != openToAll {
		node.FileMode = ptr.To(uint32(mode))
		if group := groupOf(info); group != 0 {
			node.GID = &group
		}
	}
	return node
}
