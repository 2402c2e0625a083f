package nvidia

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/neuron"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/pci"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// CheckOptions adjust [Check].
type CheckOptions struct {
	// Driver is the driver version that the node should run, as asked of the GPU
	// Operator: "510.108.03", or a branch such as "510".
	Driver string
}

// Check follows the chain from PCI device to pod, through kernel module,
// libraries, toolkit, runtimes and CDI specs, and reports each broken link.
// An error means that something in use fails.
//
// daemon is what the kubelet's daemon loads, or nil to leave it out. A GPU bound
// to vfio-pci gets no finding. Nor does a node with no accelerator, unless an
// NVIDIA runtime is its default and fails every container.
func Check(node fs.FS, daemon *runtimeconfig.Effective, opts CheckOptions) runtimeconfig.Findings {
	node = argument.OrEmpty(node)
	c := checker{view: newView(node, daemon), Inventory: Scan(node, ScanOptions{})}
	c.pciDevices = pci.Devices(node, vendorNVIDIA)
	c.GPUs = c.withoutConsole(slices.DeleteFunc(c.GPUs, GPU.passedThrough))
	c.runtimes = c.toolkitRuntimes()
	if rootfs.IsPartial(node) {
		return c.checkPartial()
	}
	if len(c.GPUs) > 0 {
		c.specs = cdi.Load(node, daemon)
		c.checkGPUs(opts)
	} else if r, isNVIDIA := c.defaultRuntime(); isNVIDIA {
		c.report(c.runtimeFaults(r.binary, r.config)...)
	}
	return append(c.findings, neuron.Check(node, daemon)...)
}

// checker collects the findings about one node.
type checker struct {
	*view
	Inventory
	pciDevices []pci.Device
	runtimes   []toolkitRuntime
	// specs are those that the daemon reads.
	specs    *cdi.Registry
	routes   []route
	findings runtimeconfig.Findings
}

func (c *checker) checkGPUs(opts CheckOptions) {
	c.routes = c.findRoutes()
	if !c.wantsGPUs(opts) {
		c.checkDisplayOnly()
		return
	}
	c.checkDriver()
	c.checkFlavor()
	c.checkGSP()
	c.checkWantedVersion(opts.Driver)
	c.checkFabric()
	c.checkToolkit()
	// A daemon that exits may have files that could not be read.
	if c.daemon.Daemon != "" && c.daemon.Outcome != runtimeconfig.Exits {
		c.checkOffered()
		c.checkSnapPaths()
		c.checkGPUsFlag()
		c.checkReload()
	}
	c.checkCDI()
}

// report leaves out repeats, as when several runtimes share a file.
func (c *checker) report(findings ...runtimeconfig.Finding) {
	for _, f := range findings {
		isSame := func(old runtimeconfig.Finding) bool { return old.Position == f.Position && old.Message == f.Message }
		if !slices.ContainsFunc(c.findings, isSame) {
			c.findings = append(c.findings, f)
		}
	}
}

func (c *checker) describeGPUs() string { return pci.Count(c.node, len(c.GPUs), "NVIDIA GPU") }

func (d PCIDevice) position() runtimeconfig.Position {
	return runtimeconfig.Position{File: pciDevices + "/" + d.Address}
}
