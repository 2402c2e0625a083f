//go:build linux && cgo

package nvml

import (
	"fmt"
	"strings"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/dl"
	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

// loading serializes calls, since go-nvml rebinds its package variables at each load.
var loading sync.Mutex

func load(file string, driver nvidia.Driver) ([]nvidia.GPU, error) {
	loading.Lock()
	defer loading.Unlock()
	// A handle of our own tells which symbols exist before any is called, and why loading
	// fails. go-nvml tells neither.
	probe := dl.New(file, dl.RTLD_LAZY|dl.RTLD_LOCAL)
	if err := probe.Open(); err != nil {
		reason := strings.TrimPrefix(err.Error(), file+": ")
		return nil, fmt.Errorf("%w: loading %s: %s", ErrUnavailable, driver.Library, reason)
	}
	defer func() { _ = probe.Close() }()
	gpus, err := library{nvml.New(nvml.WithLibraryPath(file)), probe.Lookup}.gpus(driver)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", driver.Library, err)
	}
	return gpus, nil
}
