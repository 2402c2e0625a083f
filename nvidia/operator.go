package nvidia

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// installerPID names the process that installs the GPU Operator's toolkit, and stays running.
const installerPID = "/run/nvidia/toolkit/toolkit.pid"

// isOperated reports whether the GPU Operator manages the node.
func (c *checker) isOperated() bool {
	ofOperator := func(r route) bool { return r.config != nil && r.config.ofOperator }
	return rootfs.Exists(c.node, driverReady) || slices.ContainsFunc(c.routes, ofOperator)
}

// operatorServesWithoutSpecs reports whether the operator has set up a runtime that needs no CDI spec.
func (c *checker) operatorServesWithoutSpecs() bool {
	_, found := c.routeWhere(func(r route) bool { return r.config != nil && r.config.ofOperator && r.mode != RuntimeCDI })
	return found && rootfs.Exists(c.node, driverReady)
}

// servesGuests reports whether the driver is the vGPU manager, which gives the GPUs to virtual machines.
func (c *checker) servesGuests() bool {
	return rootfs.Exists(c.node, "/sys/module/nvidia_vgpu_vfio") ||
		hasProgram(chroot(c.node, c.Driver.Root), "nvidia-vgpu-mgr", programPath)
}

// operatorMayUseNRI reports whether the installer serves GPUs as an NRI plugin, and so adds no
// runtime. Only root can read a process's environment, and anyone else has to suppose so.
func (c *checker) operatorMayUseNRI() bool {
	pid, err := strconv.Atoi(readText(c.node, installerPID))
	if err != nil {
		return false
	}
	installer := process{c.node, "/proc/" + strconv.Itoa(pid)}
	_, err = rootfs.ReadFile(c.node, installer.folder+"/environ")
	return errors.Is(err, fs.ErrPermission) || installer.isOn("enable-nri-plugin", "ENABLE_NRI_PLUGIN")
}

// devicePluginPassesDevices reports whether Kubernetes' NVIDIA device plugin names each device to the daemon.
func (c *checker) devicePluginPassesDevices() bool {
	return slices.ContainsFunc(processes(c.node, "nvidia-device-plugin"), func(p process) bool {
		strategy := p.option("device-list-strategy", "DEVICE_LIST_STRATEGY")
		return p.isOn("pass-device-specs", "PASS_DEVICE_SPECS") || strings.Contains(strategy, "cdi")
	})
}
