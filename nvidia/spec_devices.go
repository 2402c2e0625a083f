package nvidia

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const remedyCreateNodes = "run nvidia-smi on the node to create the driver's device files"

// unit is what a container can ask for, such as a whole GPU, a MIG device or an IMEX channel.
type unit struct {
	// name is an index such as "0", or "0:1" for a MIG device, or else a word such as "config".
	name string
	// typeName is "gpu" or "mig" for a unit that has a name in each [Naming].
	typeName, uuid string
	// nodes are its device files, by their paths in the container.
	nodes  []string
	mounts []cdi.Mount
	hooks  []cdi.Hook
}

// devices gives each selected unit its names, and calls all of them together "all".
func (g *generator) devices(units []unit) ([]cdi.Device, error) {
	units, err := selectUnits(units, g.Devices)
	if err != nil {
		return nil, err
	}
	var devices []cdi.Device
	var all unit
	for _, u := range units {
		if i := slices.IndexFunc(u.nodes, g.lacksDevice); i >= 0 {
			return nil, fmt.Errorf("%s is missing: %s", u.nodes[i], remedyCreateNodes)
		}
		names := u.names(g.Naming)
		if len(names) == 0 {
			return nil, fmt.Errorf("GPU %s has no UUID to be named by: name it by index", u.name)
		}
		edits := g.deviceEdits(u)
		for _, name := range names {
			if name != allDevices {
				devices = append(devices, cdi.Device{Name: name, ContainerEdits: edits})
			}
		}
		all.nodes = append(all.nodes, u.nodes...)
		all.mounts = append(all.mounts, u.mounts...)
		all.hooks = append(all.hooks, u.hooks...)
	}
	return append(devices, cdi.Device{Name: allDevices, ContainerEdits: g.deviceEdits(all)}), nil
}

// matchDevices returns the device files that match, under the driver root or on the host.
func (g *generator) matchDevices(patterns ...string) []string {
	var nodes []string
	for _, pattern := range patterns {
		nodes = append(nodes, locate(g.files.fsys, []string{"/"}, pattern)...)
		nodes = append(nodes, locate(g.node, []string{"/"}, pattern)...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// requireDevices is matchDevices for a mode that has nothing to offer without them.
func (g *generator) requireDevices(patterns ...string) ([]string, error) {
	nodes := g.matchDevices(patterns...)
	if len(nodes) == 0 {
		return nil, fmt.Errorf("mode %s needs %s, which the node lacks", g.Mode, strings.Join(patterns, " or "))
	}
	return nodes, nil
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
	edits := cdi.ContainerEdits{Mounts: u.mounts}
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
