package nvidia

import (
	"cmp"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// CUDA needs /dev/nvidia-uvm, which appears after a boot only once something on the host has asked for it.

const remedyMakeUVM = "Make it at each boot, with nvidia-modprobe -u -c 0 or " +
	"nvidia-ctk system create-device-nodes --control-devices --load-kernel-modules."

// checkUVM takes the NVIDIA specs that are in use.
func (c *checker) checkUVM(specs []*cdi.File) {
	for _, file := range specs {
		_, hasUVM := hostPathOf(file, uvmDevice)
		_, hasCtl := hostPathOf(file, ctlDevice)
		if hasCtl && !hasUVM && file.Spec.Kind == specKind && !isTegra(c.node) {
			c.report(warning(codeIncompleteSpec, runtimeconfig.Position{File: file.Path},
				"the CDI spec lacks "+uvmDevice+", so containers start and CUDA fails in them",
				remedyMakeUVM+" Then generate the spec again."))
		}
	}
	const cause = " is missing, as after a boot until a program on the host uses CUDA: "
	for _, file := range specs {
		if device, named := hostPathOf(file, uvmDevice); named && c.lacksUVM(device, ctlDevice, "/dev/null") {
			c.report(warning(codeNoUVM, runtimeconfig.Position{File: file.Path},
				device+cause+"containers that use this spec do not start",
				remedyMakeUVM+" The spec is right, and nvidia-ctk would now generate one that is not."))
			return
		}
	}
	// The legacy hook makes the file itself, unless it is told not to load modules.
	needsIt := func(r route) bool {
		if r.usesHook() {
			return r.config.CLI.LoadKmods != nil && !*r.config.CLI.LoadKmods
		}
		return r.mode == RuntimeJITCDI || r.mode == RuntimeAuto
	}
	device := path.Join("/", c.Driver.Root, uvmDevice)
	if r, found := c.routeWhere(needsIt); found && c.lacksUVM(device, ctlDevice) {
		c.report(warning(codeNoUVM, runtimeconfig.Position{File: device},
			device+cause+"CUDA fails in the containers of "+r.subject, remedyMakeUVM))
	}
}

// lacksUVM needs one of the other devices beside it, since a tree may come without its /dev.
func (c *checker) lacksUVM(device string, others ...string) bool {
	isBeside := func(other string) bool { return rootfs.Exists(c.node, path.Join(path.Dir(device), path.Base(other))) }
	_, err := rootfs.Stat(c.node, device)
	return rootfs.IsMissing(err) && slices.ContainsFunc(others, isBeside)
}

// hostPathOf returns the host's file that a spec gives containers as a device.
func hostPathOf(file *cdi.File, device string) (hostPath string, named bool) {
	nodes := slices.Clone(file.Spec.ContainerEdits.DeviceNodes)
	for _, d := range file.Spec.Devices {
		nodes = append(nodes, d.ContainerEdits.DeviceNodes...)
	}
	i := slices.IndexFunc(nodes, func(node cdi.DeviceNode) bool { return node.Path == device })
	if i < 0 {
		return "", false
	}
	return cmp.Or(nodes[i].HostPath, device), true
}
