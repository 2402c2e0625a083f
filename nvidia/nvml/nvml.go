// Package nvml asks NVIDIA's management library about a node's GPUs.
//
// [nvidia.Scan] reads files, which do not name a GPU's MIG devices. NVML, the driver's
// libnvidia-ml.so.1, does. Its answer takes the place of the GPUs that Scan found:
//
//	inv := nvidia.Scan(node, nvidia.ScanOptions{})
//	if gpus, err := nvml.GPUs("/host", inv.Driver); err == nil {
//		inv.GPUs = gpus
//	}
//
// This is the module's only cgo. Built without cgo, or for a system other than
// Linux, it compiles and [GPUs] returns an error that says so.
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

// GPUs returns the GPUs that the driver serves, with their names, UUIDs, minor
// numbers and MIG devices. root is the folder where this process sees the node,
// such as "/" or "/host", and driver comes from [nvidia.Scan].
//
// It loads driver.Library into the process, so root must be trusted. The process
// stays bound to the first library that it loads: after a driver upgrade, restart it.
func GPUs(root string, driver nvidia.Driver) ([]nvidia.GPU, error) {
	if driver.Library == "" {
		searched := cmp.Or(driver.Root, "any driver root")
		return nil, fmt.Errorf("%w: the node has no libnvidia-ml.so.1 under %s", ErrUnavailable, searched)
	}
	return load(filepath.Join(root, driver.Library), driver)
}
