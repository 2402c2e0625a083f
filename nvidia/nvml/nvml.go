// Package nvml asks NVIDIA's management library about a node's GPUs.
//
// [nvidia.Scan] reads files, which do not name a GPU's MIG devices. NVML, the driver's
// libnvidia-ml.so.1, does. Its answer takes the place of the GPUs that Scan found:
//
//	inv := nvidia.Scan(node, nvidia.ScanOptions{})
//	inv, err := nvml.Complete("/host", inv)
//
// This is the module's only cgo. Built without cgo, or for a system other than
// Linux, it compiles and its functions return an error that says so.
package nvml

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

// ErrUnavailable means that the library cannot be loaded, as opposed to its
// reporting a fault. What [nvidia.Scan] found is then all that can be known.
var ErrUnavailable = errors.New("NVML is unavailable")

// ErrOtherDriver means that the process has used the library of another driver version.
// It stays bound to that one, so only a new process can ask this one.
var ErrOtherDriver = errors.New("this process is bound to another driver's NVML")

// Complete returns inv, which comes from [nvidia.Scan], with the GPUs that the driver serves
// and its CUDA version. The GPUs have their names, UUIDs, minor numbers and MIG devices.
// With an error it returns inv as it is. root is the folder where this process sees
// the node, such as "/" or "/host".
//
// It loads inv.Driver.Library into the process, so root must be trusted. After a driver
// upgrade it returns [ErrOtherDriver].
func Complete(root string, inv nvidia.Inventory) (nvidia.Inventory, error) {
	if inv.Driver.Library == "" {
		searched := cmp.Or(inv.Driver.Root, "any driver root")
		return inv, fmt.Errorf("%w: the node has no libnvidia-ml.so.1 under %s", ErrUnavailable, searched)
	}
	told, err := load(filepath.Join(root, inv.Driver.Library), inv.Driver)
	if err != nil {
		return inv, err
	}
	inv.GPUs = told.gpus
	inv.Driver.CUDAVersion = told.cudaVersion
	return inv, nil
}

// GPUs is [Complete] for the GPUs alone.
func GPUs(root string, driver nvidia.Driver) ([]nvidia.GPU, error) {
	inv, err := Complete(root, nvidia.Inventory{Driver: driver})
	return inv.GPUs, err
}

// answer is what the library tells.
type answer struct {
	gpus        []nvidia.GPU
	cudaVersion string
}
