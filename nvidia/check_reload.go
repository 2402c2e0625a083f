package nvidia

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// At a daemon-reload, systemd sets each container's allowed devices anew, from what runc has told it.

const losesGPUs = `running containers lose their GPUs at "systemctl daemon-reload": `

// These releases name devices to systemd by their links in /dev/char.
var (
	firstRuncByLink = release.Of(1, 1, 3)
	lastRuncByLink  = release.Of(1, 1, 6)
)

const firstSystemdByNumber = 240

func (c *checker) checkReload() {
	if c.isRootless {
		return
	}
	passesDevices := c.isOperated() || c.devicePluginPassesDevices()
	hidesDevices := func(r route) bool {
		// With no-cgroups the hook allows nothing that could be lost.
		return r.usesHook() && !passesDevices && !r.refuses() && !isTrue(r.config.CLI.NoCgroups)
	}
	if r, found := c.routeWhere(func(r route) bool { return c.usesSystemd(r.runtime) && hidesDevices(r) }); found {
		c.reportHookUnderSystemd(r)
	}
	tellsRunc := func(r route) bool { return !r.usesHook() || passesDevices }
	if r, found := c.routeWhere(func(r route) bool { return c.usesSystemd(r.runtime) && tellsRunc(r) }); found {
		c.checkCharLinks(r.runtime)
	} else if len(c.specs.Devices) > 0 && c.daemon.CDI.Enabled && c.usesSystemd(c.daemon.Default) {
		c.checkCharLinks(c.daemon.Default)
	}
}

func (c *checker) reportHookUnderSystemd(r route) {
	remedy := `Use CDI: mode = "jit-cdi" from toolkit v1.18, or "cdi" with a spec. Or set the device plugin's ` +
		"PASS_DEVICE_SPECS=true."
	if c.daemon.Daemon == runtimeconfig.Docker {
		remedy = "Use CDI with a spec: --device nvidia.com/gpu=all, or --gpus from Docker 29.2. " +
			"Or also pass each /dev/nvidia* file with --device."
	}
	cause := "systemd manages their cgroups, and " + r.subject + " uses the legacy hook, " +
		"which does not tell it of the devices"
	c.report(warning(codeLostAtReload, r.position, losesGPUs+cause, remedy))
}

// checkCharLinks reports missing links in /dev/char, where the node's runc or systemd needs them.
func (c *checker) checkCharLinks(runtime string) {
	binary := c.locateBinary(c.lowLevelOf(runtime).program)
	if path.Base(binary) != "runc" || !rootfs.Exists(c.node, ctlDevice) {
		return
	}
	missing := slices.DeleteFunc(c.charLinks(), func(link string) bool {
		_, err := rootfs.Lstat(c.node, link)
		return !rootfs.IsMissing(err)
	})
	if len(missing) == 0 {
		return
	}
	var culprit string
	if runc := installed.Runc.Release(c.node, binary); firstRuncByLink <= runc && runc <= lastRuncByLink {
		culprit = "runc " + runc.String()
	} else if systemd := c.systemdRelease(); systemd != 0 && systemd < firstSystemdByNumber {
		culprit = fmt.Sprint("systemd ", systemd)
	} else {
		return
	}
	c.report(warning(codeLostAtReload, runtimeconfig.Position{File: missing[0]},
		losesGPUs+culprit+" needs a link in /dev/char for each device, and the node lacks "+strings.Join(missing, ", "),
		"Make the links at each boot, as nvidia-ctk system create-dev-char-symlinks does. Or upgrade "+culprit+"."))
}

// charLinks returns the links for the devices that every GPU container has.
func (c *checker) charLinks() []string {
	const gpuMajor, ctlMinor = 195, 255
	link := func(major int64, minor int) string { return fmt.Sprintf("/dev/char/%d:%d", major, minor) }
	links := []string{link(gpuMajor, ctlMinor)}
	for _, gpu := range c.GPUs {
		if gpu.UUID != "" {
			links = append(links, link(gpuMajor, gpu.Minor))
		}
	}
	if major, known := c.deviceMajors()["nvidia-uvm"]; known {
		links = append(links, link(major, 0))
	}
	return links
}

var systemdNumber = regexp.MustCompile(`\b\d{3}\b`)

// systemdRelease returns 0 if nothing tells.
func (c *checker) systemdRelease() int {
	libraries := locate(c.node, []string{"/usr/lib", "/lib", "/usr/lib64"}, "systemd/libsystemd-shared-*")
	text := installed.Packages(c.node)["systemd"] + " " + strings.Join(libraries, " ")
	number, _ := strconv.Atoi(systemdNumber.FindString(text))
	return number
}
