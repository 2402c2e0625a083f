package nvidia

import (
	"io/fs"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/neuron"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/pci"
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
//
// daemon is what the kubelet's daemon loads, or nil to leave it out. A node with
// no accelerator gets no finding, and neither does a GPU bound to vfio-pci.
func Check(node fs.FS, daemon *runtimeconfig.Effective, opts CheckOptions) runtimeconfig.Findings {
	node = argument.OrEmpty(node)
	c := checker{node: node, daemon: daemon, Inventory: Scan(node, ScanOptions{})}
	c.GPUs = slices.DeleteFunc(c.GPUs, GPU.passedThrough)
	if len(c.GPUs) > 0 {
		c.checkDriver()
		c.checkFlavor()
		c.checkGSP()
		c.checkWantedVersion(opts.Driver)
		runtimes := c.checkToolkit()
		c.checkCDI(runtimes)
	}
	return append(c.findings, neuron.Check(node, daemon)...)
}

// checker collects the findings about one node.
type checker struct {
	Inventory
	node     fs.FS
	daemon   *runtimeconfig.Effective
	findings runtimeconfig.Findings
}

func (c *checker) report(f runtimeconfig.Finding) { c.findings = append(c.findings, f) }

// runtimes yields the daemon's runtimes, if there is a daemon, in the order of their names.
func (c *checker) runtimes(yield func(string, runtimeconfig.LoadedRuntime) bool) {
	if c.daemon == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(c.daemon.Runtimes)) {
		if !yield(name, c.daemon.Runtimes[name]) {
			return
		}
	}
}

func (c *checker) describeGPUs() string { return pci.Count(c.node, len(c.GPUs), "NVIDIA GPU") }

func (d PCIDevice) position() runtimeconfig.Position {
	return runtimeconfig.Position{File: pci.Folder + "/" + d.Address}
}
