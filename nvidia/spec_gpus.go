package nvidia

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	migMinors         = "/proc/driver/nvidia-caps/mig-minors"
	capabilityDevices = "/dev/nvidia-caps/nvidia-cap"
)

// The control devices, which all GPUs share.
const (
	ctlDevice      = "/dev/nvidiactl"
	uvmDevice      = "/dev/nvidia-uvm"
	uvmToolsDevice = "/dev/nvidia-uvm-tools"
	modesetDevice  = "/dev/nvidia-modeset"
)

var controlDevices = []string{ctlDevice, uvmDevice, uvmToolsDevice, modesetDevice}

// discreteGPUs offers each GPU or MIG device. The control devices and the driver's files are common.
func (g *generator) discreteGPUs() (offer, error) {
	gpus, gpuErr := servedGPUs(g.Inventory)
	if err := errors.Join(g.Driver.validate(), gpuErr); err != nil {
		return offer{}, err
	}
	var units []unit
	for _, gpu := range gpus {
		more, err := g.units(gpu)
		if err != nil {
			return offer{}, fmt.Errorf("GPU %s: %w", gpu.Address, err)
		}
		units = append(units, more...)
	}
	if units == nil {
		return offer{}, errors.New("every GPU is in MIG mode and has no MIG device: create some with nvidia-smi mig")
	}
	links := g.files.links(g.files.libraries)
	addGraphicsLinks(links, slices.Concat(g.files.libraries, g.files.graphicsLibraries()))
	common := g.deviceEdits(unit{
		nodes:  g.controlNodes(),
		mounts: sortMounts(g.files.computeMounts(), g.files.graphicsMounts()),
		hooks:  slices.Concat(g.libraryHooks(links), g.hook(hookNoNewNodes), g.hook(hookProfile)),
	})
	common.Env = g.files.environment()
	if slices.ContainsFunc(gpus, func(gpu GPU) bool { return gpu.MIG == "" }) {
		g.findings = append(g.findings, runtimeconfig.Finding{
			Code: codeMIGUnknown, Severity: runtimeconfig.SeverityInfo,
			Message: "the GPUs were described without NVML, so their MIG mode is unknown: " +
				"the CDI spec offers each one whole",
			Remedy: "If a GPU is in MIG mode, generate the spec where NVML can be loaded.",
		})
	}
	return offer{units, common}, nil
}

// servedGPUs returns the GPUs that belong in a spec. One that the driver has named
// and not identified is an error, since "all" would quietly lack it.
func servedGPUs(inv Inventory) ([]GPU, error) {
	var served []GPU
	for _, gpu := range inv.GPUs {
		switch {
		case gpu.displayOnly():
		case gpu.identified():
			served = append(served, gpu)
		case gpu.Name != "":
			const remedy = "run nvidia-smi on the node first"
			return nil, fmt.Errorf("the driver shows no UUID or minor number for GPU %s: %s", gpu.Address, remedy)
		}
	}
	switch {
	case len(inv.GPUs) == 0:
		return nil, errors.New("the node shows no NVIDIA GPU")
	case served == nil:
		return nil, fmt.Errorf("neither NVML nor %s/gpus describes the node's GPUs: is the driver loaded?", procDriver)
	}
	return served, nil
}

// validate returns why a spec made of the driver's files would not work.
func (d Driver) validate() error {
	switch {
	case d.Library == "":
		return errors.New(d.describeNoLibrary())
	case d.LibraryVersion == "":
		return fmt.Errorf("the name of %s does not tell the driver's version", d.Library)
	case d.mismatched():
		return errors.New(d.describeMismatch() + ": reboot to finish the upgrade")
	}
	return nil
}

// units returns a GPU's MIG devices if it is partitioned, and otherwise the whole GPU.
func (g *generator) units(gpu GPU) ([]unit, error) {
	if gpu.MIG == MIGEnabled {
		return g.migUnits(gpu)
	}
	return []unit{g.wholeGPU(gpu)}, nil
}

func (g *generator) wholeGPU(gpu GPU) unit {
	return unit{
		name:     strconv.Itoa(gpu.Index),
		typeName: "gpu",
		uuid:     gpu.UUID,
		nodes:    append(g.drmNodes(gpu), gpu.deviceFile()),
		hooks:    g.hook(hookMemoryLimits, "--driver-root", g.files.root, "--gpu-id", gpu.UUID),
	}
}

func (g GPU) deviceFile() string { return "/dev/nvidia" + strconv.Itoa(g.Minor) }

// migUnits gives each MIG device the files of its two capabilities.
func (g *generator) migUnits(gpu GPU) ([]unit, error) {
	var units []unit
	for _, part := range gpu.MIGDevices {
		if part.UUID == "" {
			return nil, errors.New("it is in MIG mode, and only NVML can name its MIG devices")
		}
		gpuInstance := fmt.Sprintf("gpu%d/gi%d", gpu.Minor, part.GPUInstance)
		computeInstance := fmt.Sprintf("%s/ci%d", gpuInstance, part.ComputeInstance)
		nodes, err := g.capabilityNodes(gpuInstance+"/access", computeInstance+"/access")
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, gpu.deviceFile())
		if part.Graphics {
			nodes = append(nodes, g.drmNodes(gpu)...)
		}
		index := fmt.Sprintf("%d:%d", gpu.Index, part.Index)
		units = append(units, unit{name: index, typeName: "mig", uuid: part.UUID, nodes: nodes})
	}
	return units, nil
}

// capabilityNodes returns the files of MIG capabilities. The line "gpu0/gi1/access 12"
// in mig-minors stands for /dev/nvidia-caps/nvidia-cap12.
func (g *generator) capabilityNodes(capabilities ...string) ([]string, error) {
	if g.migMinors == nil {
		g.migMinors = readFields(g.node, migMinors, " ")
	}
	var nodes []string
	for _, capability := range capabilities {
		minor, listed := g.migMinors[capability]
		if !listed {
			return nil, fmt.Errorf("%s does not list %s", migMinors, capability)
		}
		nodes = append(nodes, capabilityDevices+minor.text)
	}
	return nodes, nil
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

// controlNodes returns the control devices that the node has. One that CUDA needs is
// missing after a boot until something asks for it, and stays if the present spec names it:
// without it containers would start, and CUDA would fail in them.
func (g *generator) controlNodes() []string {
	const remedy = "Make the node with nvidia-modprobe -u -c 0, or with generate-cdi -device-nodes -apply"
	nodes := slices.DeleteFunc(slices.Clone(controlDevices), g.lacksDevice)
	for _, name := range []string{ctlDevice, uvmDevice} {
		switch {
		case !g.lacksDevice(name):
		case g.presentSpecNames(name):
			nodes = append(nodes, name)
			if name == uvmDevice && g.presentSpecNames(uvmToolsDevice) {
				nodes = append(nodes, uvmToolsDevice)
			}
			g.incomplete("the CDI spec keeps "+name+", which CUDA needs: no container starts while the node lacks it",
				remedy+".")
		default:
			g.incomplete("the CDI spec lacks "+name+", which CUDA needs and the node does not have",
				remedy+", and generate the spec again.")
		}
	}
	return nodes
}

// presentSpecNames reports whether a spec of the same kind gives containers a device file.
func (g *generator) presentSpecNames(name string) bool {
	gives := func(edits cdi.ContainerEdits) bool {
		return slices.ContainsFunc(edits.DeviceNodes, func(node cdi.DeviceNode) bool { return node.Path == name })
	}
	deviceGives := func(device cdi.Device) bool { return gives(device.ContainerEdits) }
	return slices.ContainsFunc(g.specsOfKind(g.onDisk), func(file *cdi.File) bool {
		return gives(file.Spec.ContainerEdits) || slices.ContainsFunc(file.Spec.Devices, deviceGives)
	})
}
