// Package nvidia takes a node's NVIDIA GPUs from PCI device to pod.
//
// A container gets a GPU only if each of these is in place:
//
//   - The driver: a kernel module, and libraries of the same version. They are the
//     host's own, or a driver container's, under /run/nvidia/driver.
//   - The NVIDIA Container Toolkit, whose programs wrap runc and add GPUs to a container.
//   - A runtime in the daemon's configuration that runs such a program. [Ensure] adds them.
//   - For CDI, a spec that lists each GPU's device files and the driver's libraries.
//     [EnsureSpec] writes it.
//
// For example, on a node that has /usr/bin/nvidia-container-runtime, Ensure gives
// Docker this runtime, among others:
//
//	"runtimes": {"nvidia": {"path": "/usr/bin/nvidia-container-runtime"}}
//
// The toolkit has a config.toml of its own, which says what its runtime wraps and how it
// adds GPUs. Ensure keeps that file in step with the daemon's. [Config] is its model,
// for [Decode], [Update] and [Configure].
//
// [Scan] lists the node's accelerators and its driver, and [Check] says what is missing
// or out of date. Those two also know AWS Neuron devices.
//
// The package reads files only, and links no cgo. What only the driver's own
// library can tell, such as MIG devices, comes from package nvml.
package nvidia
