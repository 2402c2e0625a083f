// Package nvidia takes a node's NVIDIA GPUs from PCI device to pod.
//
// [Ensure] adds the NVIDIA Container Toolkit's runtimes to any daemon, and
// [EnsureSpec] writes the CDI spec that they hand devices out of. [Scan] lists
// the node's accelerators and its driver, and [Check] says why a pod would get
// no GPU. Those two also know AWS Neuron devices.
//
// The package reads files only, and links no cgo. What only the driver's own
// library can tell, such as MIG devices, comes from package nvml.
package nvidia
