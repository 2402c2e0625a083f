package nvidia

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// isHidden reports whether only the caller is kept from reading the file.
func (c *toolkitConfig) isHidden() bool { return rootfs.IsBeyondCaller(c.fault) }

// loadFaults returns why the toolkit's programs reject the file.
func (c *toolkitConfig) loadFaults() runtimeconfig.Findings {
	const rejects = "the NVIDIA runtimes cannot read their configuration: "
	const correct = "Correct the file, or remove it for the defaults."
	if fault, ok := errs.As[*runtimeconfig.SourceError](c.fault); ok && !c.isHidden() {
		at := runtimeconfig.Position{File: c.file, Line: fault.Line, Column: fault.Column}
		return runtimeconfig.Findings{problem(codeToolkitConfig, at, rejects+fault.Cause, correct)}
	}
	if c.fault != nil && !c.isHidden() {
		return runtimeconfig.Findings{problem(codeToolkitConfig, c.at(), rejects+c.fault.Error(), correct)}
	}
	isInContainer := c.stated.Has(cliTable, "ldconfig") && !strings.HasPrefix(c.CLI.Ldconfig, "@")
	isAllowed := isTrue(c.Features.AllowLdconfigFromContainer) || c.isBefore(needsHostLdconfig)
	if !isInContainer || isAllowed {
		return nil
	}
	cause := fmt.Sprintf(`ldconfig = %q lacks the "@" of a host path, which is required from v%s`,
		c.CLI.Ldconfig, needsHostLdconfig)
	remedy := fmt.Sprintf("Set ldconfig = %q.", "@"+path.Join(c.driverRoot(), defaultLdconfig[1:]))
	return runtimeconfig.Findings{problem(codeToolkitConfig, c.at(cliTable, "ldconfig"), rejects+cause, remedy)}
}

// runtimeFaults returns what makes an NVIDIA runtime fail every container, with a GPU or without.
func (v *view) runtimeFaults(program string, c *toolkitConfig) runtimeconfig.Findings {
	if faults := c.loadFaults(); faults != nil || c.fault != nil {
		return faults
	}
	faults := v.lowLevelFaults(c)
	if path.Base(program) == autoProgram {
		faults = append(faults, v.modeFaults(c)...)
	}
	return faults
}

func (v *view) modeFaults(c *toolkitConfig) runtimeconfig.Findings {
	fault := func(message, remedy string) runtimeconfig.Findings {
		return runtimeconfig.Findings{problem(codeBadMode, c.at(runtimeTable, "mode"), message, remedy)}
	}
	const fails = ", so the NVIDIA runtime fails every container"
	switch mode := v.modeOf(autoProgram, c); mode {
	case RuntimeAuto, RuntimeCDI, RuntimeCSV:
	case RuntimeJITCDI:
		if c.isBefore(hasJITCDI) {
			cause := fmt.Sprintf("the mode %q came with v%s, and the toolkit is v%s", mode, hasJITCDI, c.release)
			return fault(cause+fails, `Upgrade the toolkit, or set mode = "auto".`)
		}
	case RuntimeLegacy:
		if hook := cmp.Or(c.Hook.Path, prestartProgram); !v.mayHave(hook) && !c.ofOperator {
			return fault(fmt.Sprintf("the mode %q runs %s, which is not installed%s", mode, hook, fails),
				`Install the package nvidia-container-toolkit, or set mode = "cdi" and generate a spec.`)
		}
	default:
		return fault(fmt.Sprintf("the mode %q is none of auto, legacy, csv, cdi and jit-cdi%s", mode, fails),
			`Set mode = "auto".`)
	}
	return nil
}

// lowLevelFaults is silent on a node that shows no low-level runtime at all, where the toolkit is not at fault.
func (v *view) lowLevelFaults(c *toolkitConfig) runtimeconfig.Findings {
	at := c.at(runtimeTable, "runtimes")
	wrapped, found := v.wrapped(c)
	other, nodeHasOne := v.anyLowLevel()
	remedy := fmt.Sprintf("Put %q first in runtimes, as nvidia.Ensure does.", cmp.Or(other, "runc"))
	switch {
	case found && v.leadsToToolkit(wrapped):
		message := fmt.Sprintf("the NVIDIA runtime wraps %s, which leads back to itself", wrapped)
		return runtimeconfig.Findings{problem(codeNoLowLevel, at, message, remedy)}
	case !found && (nodeHasOne || len(c.candidates()) == 0):
		message := fmt.Sprintf("the NVIDIA runtime finds none of the runtimes %q to wrap, so it fails every container",
			c.candidates())
		return runtimeconfig.Findings{problem(codeNoLowLevel, at, message, remedy)}
	}
	return nil
}
