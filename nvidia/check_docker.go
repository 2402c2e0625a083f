package nvidia

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const gpusFlag = "docker run --gpus"

// gpusTriesCDI is the first Docker whose --gpus asks for nvidia.com/gpu devices before it turns to the legacy hook.
var gpusTriesCDI = release.Of(29, 2, 0)

// gpusMayUseCDI reports whether dockerd takes --gpus for a CDI request, as far as its release is known.
func (v *view) gpusMayUseCDI() bool {
	number, _ := release.Parse(v.daemon.Release)
	return (number == 0 || number >= gpusTriesCDI) && v.has(hookProgram)
}

// daemonHasGPUs reports whether the daemon itself can apply a device of the kind nvidia.com/gpu.
func (c *checker) daemonHasGPUs() bool {
	isGPU := func(device string) bool { return strings.HasPrefix(device, specKind+"=") }
	return c.daemon.CDI.Enabled && slices.ContainsFunc(slices.Collect(maps.Keys(c.specs.Devices)), isGPU)
}

func (c *checker) gpusRoute() (route, bool) {
	switch {
	case c.daemon.Daemon != runtimeconfig.Docker:
	case c.gpusMayUseCDI() && c.daemonHasGPUs():
		return route{subject: gpusFlag, position: c.mainFile(), mode: RuntimeCDI, runtime: c.daemon.Default}, true
	case c.has(prestartProgram):
		return c.hookRoute(gpusFlag, prestartProgram, c.mainFile()), true
	}
	return route{}, false
}

// checkGPUsFlag reports a Docker that has a toolkit, and nothing in it that serves --gpus.
func (c *checker) checkGPUsFlag() {
	_, served := c.gpusRoute()
	if served || c.daemon.Daemon != runtimeconfig.Docker || !c.hasToolkit() {
		return
	}
	const install = "install the package nvidia-container-toolkit and restart dockerd."
	cause, remedy := "there is no "+prestartProgram+" on dockerd's PATH", "To use --gpus, "+install
	switch {
	case !c.gpusMayUseCDI():
	case !c.daemon.CDI.Enabled:
		cause, remedy = "CDI is switched off, and "+cause, "Switch CDI on, or "+install
	default:
		cause = fmt.Sprintf("no CDI spec gives %s devices, and %s", specKind, cause)
		remedy = remedyGenerate + " Or " + install
	}
	if c.isSnap {
		remedy = "With the snap, use --runtime=nvidia."
	}
	f := warning(codeGPUsUnserved, c.mainFile(), gpusFlag+" fails: "+cause, remedy)
	// The snap never meant to serve the flag. Nor did NixOS and the GPU Operator, which keep their toolkits off PATH.
	isOnPath := c.has(hookProgram) || c.has(ctkProgram) || c.has(autoProgram)
	if c.isSnap || !isOnPath {
		f.Severity = runtimeconfig.SeverityInfo
	}
	c.report(f)
}

// checkSnapPaths reports an NVIDIA runtime that Docker's snap cannot execute.
func (c *checker) checkSnapPaths() {
	for _, r := range c.runtimes {
		if strings.HasPrefix(r.binary, "/") && !c.canReach(r.binary) {
			message := fmt.Sprintf("%s names %s, which is the host's: Docker's snap cannot run it", r.subject, r.binary)
			c.report(problem(codeOutsideSnap, r.position, message,
				"Give it the snap's own program with nvidia.Ensure, as the enable-gpu program does."))
		}
	}
}

// gpusNeedsRestart returns the reminder that dockerd looks for what serves --gpus only as it starts.
func (v *view) gpusNeedsRestart() runtimeconfig.Findings {
	if v.daemon.Daemon != runtimeconfig.Docker || v.isSnap || (!v.has(prestartProgram) && !v.gpusMayUseCDI()) {
		return nil
	}
	const message = "a reload adds the runtimes, but " + gpusFlag +
		" works only if dockerd has started since the toolkit was installed"
	const remedy = "If it has not, restart dockerd when its containers may stop. --runtime needs no restart."
	return runtimeconfig.Findings{warning(codeGPUsNeedsRestart, v.mainFile(), message, remedy)}
}
