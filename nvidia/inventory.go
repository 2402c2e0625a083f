package nvidia

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/neuron"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/pci"
)

const (
	pciDevices = pci.Folder
	procDriver = "/proc/driver/nvidia"

	vendorNVIDIA = 0x10de
	classVGA     = 0x030000
	class3D      = 0x030200
)

// Inventory is a node's accelerators and its NVIDIA driver. What the node does
// not tell is zero.
type Inventory struct {
	// GPUs and Neurons are in the order of their addresses.
	GPUs    []GPU
	Neurons []PCIDevice
	Driver  Driver
}

// PCIDevice is a device on the PCI bus.
type PCIDevice struct {
	// Address is the device's name in sysfs, such as "0000:00:1e.0".
	Address string
	// ID and SubsystemID say which product it is.
	ID, SubsystemID uint16
	// BoundTo is the kernel driver that owns it, such as "nvidia" or "vfio-pci".
	BoundTo string
}

// GPU is an NVIDIA GPU. Only the loaded driver knows more than its PCIDevice.
type GPU struct {
	PCIDevice
	Name string
	// UUID is "" for a GPU that the driver has not identified. The fields below then mean nothing.
	UUID string
	// Index is the GPU's number in nvidia-smi, and Minor the N of its /dev/nvidiaN.
	Index, Minor int
	// MIG says whether the GPU is partitioned, and MIGDevices are its parts.
	MIG        MIGMode
	MIGDevices []MIGDevice
}

// MIGMode is the state of a GPU's Multi-Instance GPU mode, or "" if it is unknown.
type MIGMode string

// The MIG modes.
const (
	MIGEnabled  MIGMode = "enabled"
	MIGDisabled MIGMode = "disabled"
)

// MIGDevice is one part of a partitioned GPU.
type MIGDevice struct {
	// UUID and Index, its number within the GPU, are known to NVML only.
	UUID  string
	Index int

	GPUInstance, ComputeInstance int
	// Graphics is set for a "+gfx" profile, which also uses the GPU's DRM nodes.
	Graphics bool
}

// ScanOptions adjust [Scan].
type ScanOptions struct {
	// DriverRoot is the node's folder that holds the driver's files, such as
	// /run/nvidia/driver. Without it, Scan finds it as the GPU Operator does.
	DriverRoot string
}

// Scan takes a node's inventory from its files, /sys and /proc among them. It
// cannot fail: a missing or unreadable file leaves something unknown.
func Scan(node fs.FS, opts ScanOptions) Inventory {
	node = argument.OrEmpty(node)
	var inv Inventory
	gpus := map[string]GPU{}
	for _, device := range pci.Devices(node, vendorNVIDIA) {
		if device.Class == classVGA || device.Class == class3D {
			gpus[device.Address] = GPU{PCIDevice: publicDevice(device)}
		}
	}
	for _, device := range neuron.Devices(node) {
		inv.Neurons = append(inv.Neurons, publicDevice(device))
	}
	// The driver numbers the GPUs that it serves by their addresses.
	index := 0
	for _, dir := range glob(node, procDriver+"/gpus/*") {
		gpu := gpus[path.Base(dir)]
		gpu.Address = path.Base(dir)
		info := readFields(node, dir+"/information", ":")
		if info["GPU Excluded"].text != "Yes" {
			gpu.identify(node, info, index)
			index++
		}
		gpus[gpu.Address] = gpu
	}
	for _, address := range slices.Sorted(maps.Keys(gpus)) {
		inv.GPUs = append(inv.GPUs, gpus[address])
	}
	inv.Driver = scanDriver(node, opts.DriverRoot)
	return inv
}

// identify takes what the GPU's information file says. A driver that has not
// opened the GPU yet shows question marks for its UUID.
func (g *GPU) identify(node fs.FS, info map[string]line, index int) {
	g.Name = info["Model"].text
	uuid := info["GPU UUID"].text
	minor, err := strconv.Atoi(info["Device Minor"].text)
	if err != nil || uuid == "" || strings.Contains(uuid, "?") {
		return
	}
	g.UUID = uuid
	g.Index = index
	g.Minor = minor
	// A folder such as mig/gi1/ci0 is a MIG device. With none, the mode stays unknown.
	for _, dir := range glob(node, fmt.Sprintf("%s/capabilities/gpu%d/mig/gi*/ci*", procDriver, minor)) {
		var part MIGDevice
		_, _ = fmt.Sscanf(dir[strings.LastIndex(dir, "/gi"):], "/gi%d/ci%d", &part.GPUInstance, &part.ComputeInstance)
		g.MIG = MIGEnabled
		g.MIGDevices = append(g.MIGDevices, part)
	}
}

func publicDevice(d pci.Device) PCIDevice {
	return PCIDevice{Address: d.Address, ID: d.ID, SubsystemID: d.SubsystemID, BoundTo: d.BoundTo}
}

func (g GPU) identified() bool { return g.UUID != "" }

// Integrated reports whether the GPU is part of a Tegra chip, as "Orin (nvgpu)" is.
func (g GPU) Integrated() bool {
	return strings.Contains(g.Name, "(nvgpu)") || strings.Contains(g.Name, "NVIDIA Thor")
}

// passedThrough reports whether the device is set aside for a virtual machine.
func (d PCIDevice) passedThrough() bool { return pci.IsForGuests(d.BoundTo) }
