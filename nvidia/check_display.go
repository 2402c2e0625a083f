package nvidia

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/pci"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// portables are the SMBIOS chassis types of laptops and tablets, whose second GPU has a server GPU's class.
var portables = []string{"8", "9", "10", "14", "30", "31", "32"}

// pcGraphics are the vendors Intel and AMD. A server's console is of neither.
var pcGraphics = []uint16{0x8086, 0x1002}

// isDisplayCard reports whether a GPU may be there only to drive a screen.
func (c *checker) isDisplayCard(gpu GPU) bool {
	const dmi = "/sys/devices/virtual/dmi/id/"
	if readText(c.node, dmi+"sys_vendor") == "Amazon EC2" {
		return false // an instance has no screen
	}
	isVGA := func(d pci.Device) bool { return d.Class == classVGA }
	isThisVGA := func(d pci.Device) bool { return d.Address == gpu.Address && isVGA(d) }
	hasVGA := func(vendor uint16) bool { return slices.ContainsFunc(pci.Devices(c.node, vendor), isVGA) }
	isSecondOfPC := gpu.BoundTo == "nouveau" && slices.ContainsFunc(pcGraphics, hasVGA)
	isInPortable := slices.Contains(portables, readText(c.node, dmi+"chassis_type"))
	return slices.ContainsFunc(c.pciDevices, isThisVGA) || isInPortable || isSecondOfPC
}

// withoutConsole leaves out a display card that the driver does not serve, beside other GPUs.
func (c *checker) withoutConsole(gpus []GPU) []GPU {
	others := slices.DeleteFunc(slices.Clone(gpus), func(gpu GPU) bool {
		isServed := gpu.BoundTo == "nvidia" || gpu.Name != ""
		return c.isDisplayCard(gpu) && !isServed
	})
	if len(others) == 0 {
		return gpus
	}
	return others
}

// wantsGPUs reports whether anything shows that containers are meant to have the node's GPUs.
func (c *checker) wantsGPUs(opts CheckOptions) bool {
	isCompute := func(gpu GPU) bool { return !c.isDisplayCard(gpu) }
	// The snap brings its toolkit to every machine.
	hasToolkit := c.hasToolkit() && !c.isSnap
	return slices.ContainsFunc(c.GPUs, isCompute) || opts.Driver != "" || len(c.runtimes) > 0 || hasToolkit ||
		slices.ContainsFunc(c.specs.Files, isNVIDIA) || rootfs.Exists(c.node, "/run/nvidia")
}

// checkDisplayOnly is for a node whose GPUs no container is meant to have. Nothing in use fails there.
func (c *checker) checkDisplayOnly() {
	if c.Driver.Version != "" {
		c.checkDriver()
		c.checkFlavor()
		c.findings = asWarnings(c.findings)
	}
	c.report(runtimeconfig.Finding{
		Code: codeDisplayOnly, Severity: runtimeconfig.SeverityInfo, Position: c.GPUs[0].position(),
		Message: "the node has " + c.describeGPUs() + " of a kind that drives a screen, " +
			"and nothing that gives one to containers",
		Remedy: "If containers should have it, install NVIDIA's driver and the NVIDIA Container Toolkit.",
	})
}
