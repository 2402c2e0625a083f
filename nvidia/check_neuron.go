package nvidia

import (
	"fmt"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func (c *checker) checkNeuronDriver() {
	// Any of these views may be hidden from us, so the fullest one counts.
	bound := slices.DeleteFunc(slices.Clone(c.Neurons), func(d PCIDevice) bool { return d.BoundTo == "" })
	served := max(len(bound),
		len(glob(c.node, "/dev/neuron[0-9]*")),
		len(glob(c.node, "/sys/devices/virtual/neuron_device/neuron[0-9]*")))
	if served >= len(c.Neurons) {
		return
	}
	f := runtimeconfig.Finding{
		Code: codeNoNeuronDriver, Severity: runtimeconfig.SeverityError, Position: c.Neurons[0].position(),
		Message: "the node has " + c.describeHardware(len(c.Neurons), "AWS Neuron device"),
	}
	if served == 0 {
		f.Message += " and no Neuron driver: there is no /dev/neuron0"
		f.Remedy = "Use an image with the Neuron driver, or install aws-neuronx-dkms and load the neuron module."
	} else {
		f.Message += fmt.Sprintf(", and the Neuron driver serves only %d", served)
		f.Remedy = "Read the neuron module's lines in the kernel log, then reload it or replace the instance."
	}
	c.report(f)
}

func (c *checker) checkNeuronHooks() {
	if hasProgram(c.node, "oci-add-hooks", programPath+":/opt/aws/neuron/bin") {
		return
	}
	for name, r := range c.runtimes {
		if path.Base(r.Binary) == "oci_neuron_hook_wrapper.sh" {
			c.report(runtimeconfig.Finding{
				Code: codeNoNeuronHooks, Severity: runtimeconfig.SeverityError, Position: r.Position,
				Message: fmt.Sprintf("runtime %q calls oci-add-hooks, which is not installed", name),
				Remedy:  "Install oci-add-hooks, or remove the runtime: Kubernetes needs none for Neuron devices.",
			})
		}
	}
}
