//go:build linux && cgo

package nvml

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/dl"
	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

// These are the state of the process, and so cannot be a caller's.
var (
	// loading serializes calls, since go-nvml rebinds its package variables at each load.
	loading sync.Mutex
	// boundVersion is that of the library which the dynamic linker has bound go-nvml's calls to.
	boundVersion string
)

func load(file string, driver nvidia.Driver) (answer, error) {
	loading.Lock()
	defer loading.Unlock()
	if boundVersion != "" && driver.LibraryVersion != "" && driver.LibraryVersion != boundVersion {
		const format = "%w: restart it to go from %s to %s"
		return answer{}, fmt.Errorf(format, ErrOtherDriver, boundVersion, driver.LibraryVersion)
	}
	// A handle of our own tells which symbols exist before any is called, and why loading
	// fails. go-nvml tells neither.
	probe := dl.New(file, dl.RTLD_LAZY|dl.RTLD_LOCAL)
	if err := probe.Open(); err != nil {
		reason := strings.TrimPrefix(err.Error(), file+": ")
		return answer{}, fmt.Errorf("%w: loading %s: %s", ErrUnavailable, driver.Library, reason)
	}
	defer func() { _ = probe.Close() }()
	boundVersion = cmp.Or(boundVersion, driver.LibraryVersion)
	told, err := library{nvml.New(nvml.WithLibraryPath(file)), probe.Lookup}.ask(driver)
	if err != nil {
		return answer{}, fmt.Errorf("%s: %w", driver.Library, err)
	}
	return told, nil
}
