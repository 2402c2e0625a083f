package nvidia

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/pci"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	fabricProgram = "nv-fabricmanager"
	fabricUnit    = "nvidia-fabricmanager.service"

	classBridge = 0x068000
	// firstSwitchID is the oldest NVSwitch. The bridges below it are parts of nForce chipsets.
	firstSwitchID = 0x1ac0
)

// fabricPackage matches nvidia-fabricmanager-580, and not its -dev package.
var fabricPackage = regexp.MustCompile(`^nvidia-fabric-?manager(-\d+)?$`)

// checkFabric checks the fabric manager, without which CUDA fails on GPUs that are joined by
// NVSwitch. A driver container runs its own.
func (c *checker) checkFabric() {
	at, hasSwitch := c.findSwitch()
	loaded := c.Driver.Version
	if !hasSwitch || loaded == "" || c.Driver.Source != FromHost || len(processes(c.node, fabricProgram)) > 0 {
		return
	}
	const fails = `, so CUDA fails with error 802, "system not yet initialized"`
	install := fmt.Sprintf("Install nvidia-fabricmanager %s, and enable %s.", loaded, fabricUnit)
	command, _ := service.Read(c.node, fabricUnit)
	version, packaged := c.fabricVersion()
	program, hasProgram := c.findFabricProgram(command)
	switch {
	case !packaged && !hasProgram:
		c.report(problem(codeNoFabricManager, at, "the node has an NVSwitch and no fabric manager"+fails, install))
	case packaged && version != loaded:
		message := fmt.Sprintf("the fabric manager is %s, and exits because the driver is %s", version, loaded)
		c.report(problem(codeFabricVersion, at, message+fails, install))
	case !packaged && c.lacksDriverVersion(program):
		message := fmt.Sprintf("the fabric manager seems to be of another version than the driver's %s", loaded)
		c.report(warning(codeFabricVersion, runtimeconfig.Position{File: program}, message+fails, install))
	case rootfs.Exists(c.node, "/proc/1/cmdline"):
		c.report(warning(codeNoFabricManager, at,
			"the node has an NVSwitch, and its fabric manager is not running"+fails,
			"Start "+fabricUnit+". If it exits, compare "+fabricProgram+" --version with the driver's."))
	case command != nil && !c.startsAtBoot(command):
		c.report(warning(codeNoFabricManager, runtimeconfig.Position{File: command.File},
			"the node has an NVSwitch, and nothing starts its fabric manager"+fails,
			"Run systemctl enable --now "+fabricUnit+", after unmasking it if need be."))
	}
}

// findSwitch leaves out a switch that is set aside for a virtual machine.
func (c *checker) findSwitch() (at runtimeconfig.Position, found bool) {
	for _, device := range pci.Devices(c.node, vendorNVIDIA) {
		isChipset := device.ID != 0 && device.ID < firstSwitchID
		if device.Class == classBridge && !isChipset && !pci.IsForGuests(device.BoundTo) {
			return publicDevice(device).position(), true
		}
	}
	if files := glob(c.node, "/proc/driver/nvidia-nvswitch/devices/*"); files != nil {
		return runtimeconfig.Position{File: files[0]}, true
	}
	return at, false
}

// findFabricProgram prefers the fabric manager itself to a script that its unit starts it with.
func (c *checker) findFabricProgram(command *service.Command) (string, bool) {
	if command == nil || !rootfs.IsExecutable(c.node, command.Program.Text) {
		return rootfs.LookPath(c.node, fabricProgram, programPath)
	}
	started := command.Program.Text
	program, _ := rootfs.LookPath(c.node, fabricProgram, path.Dir(started)+":"+programPath)
	return cmp.Or(program, started), true
}

// lacksDriverVersion looks in the program for what it prints for --version, as
// in "Fabric Manager version is : 580.95.05". One without those words tells nothing.
func (c *checker) lacksDriverVersion(program string) bool {
	content, _ := rootfs.ReadFile(c.node, program)
	holds := func(text string) bool { return bytes.Contains(content, []byte(text)) }
	return holds("Fabric Manager version is") && !holds(c.Driver.Version)
}

// fabricVersion returns the packaged fabric manager's version, the loaded driver's if there are several.
func (c *checker) fabricVersion() (version string, packaged bool) {
	packages := installed.Packages(c.node)
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		found := driverVersion.FindString(packages[name])
		if fabricPackage.MatchString(name) && found != "" && version != c.Driver.Version {
			version = found
		}
	}
	return version, version != ""
}

func (c *checker) startsAtBoot(command *service.Command) bool {
	isWanted := func(top string) bool { return glob(c.node, top+"/systemd/system/*/"+fabricUnit) != nil }
	return canStart(command) && slices.ContainsFunc([]string{"/etc", "/run", "/usr/lib", "/lib"}, isWanted)
}
