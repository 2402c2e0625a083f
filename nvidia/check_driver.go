package nvidia

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func (c *checker) checkDriver() {
	d := c.Driver
	mayBeLoaded := c.mayBeLoaded()
	switch {
	case !mayBeLoaded && d.Library == "" && hostSMI(c.node) == "":
		c.report(runtimeconfig.Finding{
			Code: codeNoDriver, Severity: runtimeconfig.SeverityError, Position: c.GPUs[0].position(),
			Message: "the node has " + c.describeGPUs() + " and no driver: it needs a GPU image",
			Remedy:  "Start the node from a GPU image, or let the GPU Operator run a driver container.",
		})
	case !mayBeLoaded:
		c.reportNotLoaded()
	case d.Version != "" && d.Library == "":
		c.report(runtimeconfig.Finding{
			Code: codeNoLibrary, Severity: runtimeconfig.SeverityWarning, Position: versionPosition(c.node),
			Message: "driver " + d.Version + " is loaded, and " + d.describeNoLibrary(),
			Remedy:  "Install the driver's libraries, or restart the driver container.",
		})
	case d.mismatched():
		c.report(runtimeconfig.Finding{
			Code: codeVersionMismatch, Severity: runtimeconfig.SeverityError,
			Position: runtimeconfig.Position{File: d.Library},
			Related:  []runtimeconfig.Position{versionPosition(c.node)},
			Message:  d.describeMismatch(),
			Remedy:   "Reboot, or reload the nvidia modules, to finish the upgrade.",
		})
	}
}

// mayBeLoaded reports whether anything shows the kernel module, or could hide it.
func (c *checker) mayBeLoaded() bool {
	shown := func(name string) bool {
		_, err := rootfs.Stat(c.node, name)
		return !rootfs.IsMissing(err)
	}
	isBound := func(g GPU) bool { return g.BoundTo == "nvidia" }
	return shown(procDriver) || shown(moduleDir) || slices.ContainsFunc(c.GPUs, isBound)
}

func (c *checker) reportNotLoaded() {
	gpu := c.GPUs[0]
	driver := strings.TrimSpace("NVIDIA driver " + c.Driver.LibraryVersion)
	f := runtimeconfig.Finding{
		Code: codeNotLoaded, Severity: runtimeconfig.SeverityError, Position: gpu.position(),
		Message: driver + " is installed, and its kernel module is not loaded",
		Remedy: "Run modprobe nvidia. If that fails, read the kernel log: " +
			"the module may not be built or signed for this kernel.",
	}
	if family, known := gpu.family(); known {
		f.Remedy += fmt.Sprintf(" A %s GPU needs the %s module.", family.name, family.needs)
	}
	switch {
	case gpu.BoundTo != "":
		f.Message += ": " + gpu.BoundTo + " holds the GPU"
		f.Remedy = "Blacklist " + gpu.BoundTo + " in /etc/modprobe.d, rebuild the initramfs and reboot."
	case glob(c.node, "/proc/*") == nil && glob(c.node, "/sys/module/*") == nil:
		f.Severity = runtimeconfig.SeverityWarning
		f.Message = "whether the NVIDIA kernel module is loaded is unknown: neither /proc nor /sys/module is there"
		f.Remedy = "Mount the node's /proc and /sys under its root. If they are mounted, run modprobe nvidia."
	}
	c.report(f)
}

// checkFlavor checks that the loaded module can drive the GPUs. It reports each
// product once, however many the node has.
func (c *checker) checkFlavor() {
	if c.Driver.Flavor == "" {
		return
	}
	seen := map[uint16]bool{}
	for _, gpu := range c.GPUs {
		if !seen[gpu.ID] {
			seen[gpu.ID] = true
			c.checkFlavorFor(gpu)
		}
	}
}

func (c *checker) checkFlavorFor(gpu GPU) {
	f := runtimeconfig.Finding{
		Code:     codeWrongFlavor,
		Position: versionPosition(c.node),
		Related:  []runtimeconfig.Position{gpu.position()},
	}
	family, known := gpu.family()
	switch {
	case known && family.needs != c.Driver.Flavor:
		f.Severity = runtimeconfig.SeverityError
		f.Message = fmt.Sprintf("the %s kernel module is loaded, and GPU %s (%s, id %04x) needs the %s one",
			c.Driver.Flavor, gpu.Address, family.name, gpu.ID, family.needs)
		f.Remedy = fmt.Sprintf("Install the %s kernel module and reboot.", family.needs)
	case gpu.needsGRID() && !hasProgram(chroot(c.node, c.Driver.Root), "nvidia-gridd", programPath):
		f.Severity = runtimeconfig.SeverityWarning
		name := fmt.Sprintf("GPU %s (id %04x:%04x)", gpu.Address, gpu.ID, gpu.SubsystemID)
		f.Message = name + " needs the GRID driver, and the installed one has no nvidia-gridd"
		f.Remedy = "Install the GRID driver and reboot."
	default:
		return
	}
	c.report(f)
}

// checkGSP reports an option that switches GSP firmware off under the open module.
func (c *checker) checkGSP() {
	if c.Driver.Flavor != OpenModule {
		return
	}
	var places []runtimeconfig.Position
	for _, setting := range []line{c.gspOption(), gspParameter(c.node)} {
		if switchesGSPOff(setting.text) {
			places = append(places, setting.at)
		}
	}
	if places != nil {
		c.report(runtimeconfig.Finding{
			Code: codeOpenWithoutGSP, Severity: runtimeconfig.SeverityWarning,
			Position: places[0], Related: append(places[1:], versionPosition(c.node)),
			Message: "GSP firmware is switched off (NVreg_EnableGpuFirmware=0), " +
				"but the open kernel module is loaded, which cannot run without it",
			Remedy: "To run without GSP, as EKS does on g4dn, g5 and g5g, install the proprietary module. " +
				"Otherwise remove the option.",
		})
	}
}

// modprobeParents hold the modprobe.d folders. A file hides one of its name in an earlier folder.
var modprobeParents = []string{"/lib", "/usr/lib", "/usr/local/lib", "/run", "/etc"}

// gspOption returns the value that modprobe will pass, from a line such as "options
// nvidia NVreg_EnableGpuFirmware=0". The last one wins, in the order of the files' names.
func (c *checker) gspOption() line {
	files := map[string]string{}
	for _, name := range locate(c.node, modprobeParents, "modprobe.d/*.conf") {
		files[path.Base(name)] = name
	}
	var option line
	for _, base := range slices.Sorted(maps.Keys(files)) {
		for _, l := range readLines(c.node, files[base]) {
			words := strings.Fields(l.text)
			if len(words) < 3 || words[0] != "options" || words[1] != "nvidia" {
				continue
			}
			for _, word := range words {
				if value, ok := strings.CutPrefix(word, "NVreg_EnableGpuFirmware="); ok {
					option = line{strings.Trim(value, `"`), l.at}
				}
			}
		}
	}
	return option
}

func (c *checker) checkWantedVersion(wanted string) {
	version := cmp.Or(c.Driver.Version, c.Driver.LibraryVersion)
	// The branch "510" matches 510.108.03, and "51" does not.
	matches := strings.HasPrefix(version+".", wanted+".")
	if wanted == "" || version == "" || matches {
		return
	}
	actual := "driver " + version + " is loaded"
	if c.Driver.Version == "" {
		actual = "driver " + version + " is installed"
	}
	f := runtimeconfig.Finding{
		Code: codeOtherVersion, Severity: runtimeconfig.SeverityWarning, Position: versionPosition(c.node),
		Message: actual + ", not the wanted " + wanted,
		Remedy:  "Check the driver container's image tag, and whether its upgrade waits for GPU pods to leave.",
	}
	if c.Driver.Source == FromHost {
		f.Code = codeHostDriver
		f.Severity = runtimeconfig.SeverityError
		f.Message = actual + " and is the host's own, so the GPU Operator ignores the wanted " + wanted +
			": that needs an image without a driver"
		f.Remedy = fmt.Sprintf("Start the node from an image without a driver, or from one that has %s.", wanted)
		if smi := hostSMI(c.node); smi != "" {
			f.Related = []runtimeconfig.Position{{File: smi}}
		}
	}
	c.report(f)
}
