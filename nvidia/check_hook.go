package nvidia

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// driverCapabilities are all that the legacy hook knows.
var driverCapabilities = []string{"compute", "compat32", "graphics", "utility", "video", "display", "ngx"}

// checkHook checks the settings of the legacy hook, on a route that may lead to it.
func (c *checker) checkHook(r route) {
	if !r.mayUseHook() || r.config.fault != nil {
		return
	}
	if r.usesHook() && c.checkHookRefuses(r) {
		return
	}
	c.checkNoCgroups(r)
	if !r.usesHook() {
		return
	}
	if cli := r.config.CLI.Path; cli != "" && !rootfs.IsExecutable(c.node, cli) {
		c.report(problem(codeHookFails, r.config.at(cliTable, "path"),
			fmt.Sprintf("the legacy hook runs %s, which is not installed", cli),
			"Remove path under ["+cliTable+"], or install the package libnvidia-container-tools."))
	}
	for capability := range strings.SplitSeq(r.config.SupportedDriverCapabilities, ",") {
		name := strings.TrimSpace(capability)
		if name != "" && name != "all" && !slices.Contains(driverCapabilities, name) {
			c.report(problem(codeHookFails, r.config.at("supported-driver-capabilities"),
				fmt.Sprintf("the legacy hook fails on %q in supported-driver-capabilities", name),
				"Choose among "+strings.Join(driverCapabilities, ", ")+"."))
		}
	}
}

// refuses reports whether the hook, which takes the mode auto as legacy, turns a request away.
func (r route) refuses() bool {
	mode := r.config.statedMode()
	return mode != RuntimeAuto && mode != RuntimeLegacy && !isTrue(r.config.Hook.SkipModeDetection)
}

func (c *checker) checkHookRefuses(r route) bool {
	// The snap sets the mode cdi itself, and its manual asks for --runtime.
	if r.refuses() && !c.isSnap {
		message := fmt.Sprintf("%s fails under the runtime %q: it reaches the legacy hook, which refuses the mode %q",
			r.subject, r.runtime, r.config.statedMode())
		remedy := `Set mode = "auto", or run such containers under the nvidia runtime.`
		c.report(warning(codeHookFails, r.config.at(runtimeTable, "mode"), message, remedy))
	}
	return r.refuses()
}

func (c *checker) checkNoCgroups(r route) {
	at, noCgroups := r.config.at(cliTable, "no-cgroups"), isTrue(r.config.CLI.NoCgroups)
	switch {
	case noCgroups && !c.isRootless && !c.isSystemContainer():
		const message = "no-cgroups is for rootless daemons: under this one the legacy hook adds GPUs " +
			`that containers may not open, which shows as "Failed to initialize NVML: Unknown Error"`
		c.report(warning(codeNoCgroups, at, message,
			"Remove no-cgroups. A rootless daemon on the same node can use CDI, or a config.toml of its own."))
	case !noCgroups && c.isRootless && r.usesHook():
		const message = "under a rootless daemon the legacy hook cannot edit cgroups, and fails without no-cgroups"
		c.report(warning(codeNoCgroups, at, message, "Set no-cgroups = true under ["+cliTable+"], or use CDI."))
	}
}

// isSystemContainer reports whether the node is itself a container, such as LXC's, whose host allows the devices.
func (c *checker) isSystemContainer() bool {
	return rootfs.Exists(c.node, "/run/systemd/container") || rootfs.Exists(c.node, "/dev/.lxc")
}
