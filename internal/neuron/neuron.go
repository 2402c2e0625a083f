// Package neuron finds a node's AWS Neuron devices, Inferentia and Trainium, and checks what serves them.
package neuron

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/pci"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	// Error. The node has an AWS Neuron device that no driver serves.
	codeNoDriver runtimeconfig.Code = "neuron.no-driver"
	// Error. A runtime is Neuron's hook wrapper, and oci-add-hooks, which it calls, is missing.
	codeNoHooks runtimeconfig.Code = "neuron.no-oci-add-hooks"
)

const (
	vendorAmazon = 0x1d0f
	hookWrapper  = "oci_neuron_hook_wrapper.sh"
	programPath  = rootfs.DefaultPath + ":/opt/bin:/opt/aws/neuron/bin"
)

// ids tell the chips from Amazon's other devices.
var ids = []uint16{0x7064, 0x7065, 0x7066, 0x7067, 0x7164, 0x7264, 0x7364, 0x7564, 0x7565}

// Devices returns the node's Neuron devices, in the order of their addresses.
func Devices(node fs.FS) []pci.Device {
	isOther := func(d pci.Device) bool { return !slices.Contains(ids, d.ID) }
	return slices.DeleteFunc(pci.Devices(node, vendorAmazon), isOther)
}

// Check reports what keeps containers from the node's Neuron devices. daemon may be nil.
func Check(node fs.FS, daemon *runtimeconfig.Effective) runtimeconfig.Findings {
	devices := slices.DeleteFunc(Devices(node), func(d pci.Device) bool { return pci.IsForGuests(d.BoundTo) })
	if len(devices) == 0 {
		return nil
	}
	return append(checkDriver(node, devices), checkHooks(node, daemon)...)
}

func checkDriver(node fs.FS, devices []pci.Device) runtimeconfig.Findings {
	bound := slices.DeleteFunc(slices.Clone(devices), func(d pci.Device) bool { return d.BoundTo == "" })
	inDev, _ := rootfs.Glob(node, "/dev/neuron[0-9]*")
	inSys, _ := rootfs.Glob(node, "/sys/devices/virtual/neuron_device/neuron[0-9]*")
	// Any of these views may be hidden from us, so the fullest one counts.
	served := max(len(bound), len(inDev), len(inSys))
	if served >= len(devices) {
		return nil
	}
	f := runtimeconfig.Finding{
		Code: codeNoDriver, Severity: runtimeconfig.SeverityError,
		Position: runtimeconfig.Position{File: path.Join(pci.Folder, devices[0].Address)},
		Message:  "the node has " + pci.Count(node, len(devices), "AWS Neuron device"),
	}
	if served == 0 {
		f.Message += " and no Neuron driver: there is no /dev/neuron0"
		f.Remedy = "Use an image with the Neuron driver, or install aws-neuronx-dkms and load the neuron module."
	} else {
		f.Message += fmt.Sprintf(", and the Neuron driver serves only %d", served)
		f.Remedy = "Read the neuron module's lines in the kernel log, then reload it or replace the instance."
	}
	return runtimeconfig.Findings{f}
}

func checkHooks(node fs.FS, daemon *runtimeconfig.Effective) (findings runtimeconfig.Findings) {
	if _, installed := rootfs.LookPath(node, "oci-add-hooks", programPath); installed || daemon == nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(daemon.Runtimes)) {
		if r := daemon.Runtimes[name]; path.Base(r.Binary) == hookWrapper {
			findings = append(findings, runtimeconfig.Finding{
				Code: codeNoHooks, Severity: runtimeconfig.SeverityError, Position: r.Position,
				Message: fmt.Sprintf("runtime %q calls oci-add-hooks, which is not installed", name),
				Remedy:  "Install oci-add-hooks, or remove the runtime: Kubernetes needs none for Neuron devices.",
			})
		}
	}
	return findings
}
