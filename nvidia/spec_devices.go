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
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const migMinors = "/proc/driver/nvidia-caps/mig-minors"

// unit is what a container can ask for: a whole GPU, or a part of one.
type unit struct {
	index, uuid string
	nodes       []string
	hooks       []cdi.Hook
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
		devices = append(devices, cdi.Device{Name: u.index, ContainerEdits: edits}, cdi.Device{Name: u.uuid, ContainerEdits: edits})
		all.nodes, all.hooks = append(all.nodes, u.nodes...), append(all.hooks, u.hooks...)
	}
	return append(devices, cdi.Device{Name: "all", ContainerEdits: g.deviceEdits(all)}), nil
}

func (g *generator) units(gpu GPU) ([]unit, error) {
	index, node := strconv.Itoa(gpu.Index), "/dev/nvidia"+strconv.Itoa(gpu.Minor)
	if gpu.MIG != MIGEnabled {
		limits := g.hook(hookMemoryLimits, "--driver-root", g.files.root, "--gpu-id", gpu.UUID)
		return []unit{{index, gpu.UUID, append(g.drmNodes(gpu), node), limits}}, nil
	}
	minors := readFields(g.node, migMinors, " ")
	var units []unit
	for _, part := range gpu.MIGDevices {
		if part.UUID == "" {
			return nil, errors.New("it is in MIG mode, and only NVML can name its MIG devices")
		}
		u := unit{index: index + ":" + strconv.Itoa(part.Index), uuid: part.UUID, nodes: []string{node}}
		instance := fmt.Sprintf("gpu%d/gi%d", gpu.Minor, part.GPUInstance)
		for _, capability := range []string{instance + "/access", fmt.Sprintf("%s/ci%d/access", instance, part.ComputeInstance)} {
			minor, listed := minors[capability]
			if !listed {
				return nil, fmt.Errorf("%s does not list %s", migMinors, capability)
			}
			u.nodes = append(u.nodes, "/dev/nvidia-caps/nvidia-cap"+minor.text)
		}
		if part.Graphics {
			u.nodes = append(u.nodes, g.drmNodes(gpu)...)
		}
		units = append(units, u)
	}
	return units, nil
}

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

// deviceEdits states no device numbers. The runtime reads them from the host at
// each start, so they cannot go stale.
func (g *generator) deviceEdits(u unit) cdi.ContainerEdits {
	var edits cdi.ContainerEdits
	links := map[string]string{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(u.nodes))) {
		host := g.hostDevice(name)
		node := cdi.DeviceNode{Path: name}
		if host != name {
			node.HostPath = host
		}
		if info, err := rootfs.Stat(g.node, host); err == nil && info.Mode()&fs.ModeDevice != 0 && info.Mode().Perm() != 0o666 {
			node.FileMode = new(uint32(info.Mode().Perm()))
			if group := groupOf(info); group != 0 {
				node.GID = &group
				edits.AdditionalGIDs = append(edits.AdditionalGIDs, group)
			}
		}
		edits.DeviceNodes = append(edits.DeviceNodes, node)
		if strings.HasPrefix(name, "/dev/dri/") {
			for _, link := range glob(g.node, path.Dir(host)+"/by-path/pci-*") {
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
