package nvidia

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// checkToolkit checks that the toolkit is installed, and each config.toml that it has.
func (c *checker) checkToolkit() {
	for _, r := range c.runtimes {
		c.report(c.runtimeFaults(r.binary, r.config)...)
		c.checkConfig(r.config)
		c.checkCSVFiles(r)
	}
	for _, r := range c.routes {
		if r.config != nil {
			c.checkConfig(r.config)
			c.checkHook(r)
		}
	}
	if binary, found := rootfs.LookPath(c.node, autoProgram, c.toolkitPath()); found && c.runtimes == nil {
		c.checkConfig(c.runtimeConfigOf(binary))
	}
	needsToolkit := c.Driver.Root != gkeRoot && !c.servesGuests()
	if needsToolkit && !c.hasToolkit() {
		c.report(problem(codeNoToolkit, c.GPUs[0].position(),
			"the node has "+c.describeGPUs()+" and no NVIDIA Container Toolkit, so no container can use a GPU",
			"Start the node from a GPU image, or install the toolkit from its packages or through the GPU Operator."))
	}
}

// checkConfig checks what holds for any reader of a config.toml. A fault is an error only if it has a reader.
func (c *checker) checkConfig(config *toolkitConfig) {
	loadFaults, rootFaults := config.loadFaults(), c.checkDriverRoot(config)
	// Without a daemon, anything may be in use.
	isRead, needsRoot := c.daemon.Daemon == "", c.daemon.Daemon == ""
	for _, r := range c.routes {
		isRead = isRead || r.reads(config)
		needsRoot = needsRoot || (r.reads(config) && r.mode != RuntimeCDI)
	}
	if !isRead {
		loadFaults = asWarnings(loadFaults)
	}
	if !needsRoot {
		rootFaults = asWarnings(rootFaults)
	}
	c.report(slices.Concat(loadFaults, rootFaults, config.misspeltKeys())...)
}

// misspeltKeys leaves out keys that resemble none of ours, which another release may have.
func (c *toolkitConfig) misspeltKeys() (findings runtimeconfig.Findings) {
	if c.fault != nil {
		return nil
	}
	for _, fault := range model.Check[Config]((*document.Document)(c.doc).Root()) {
		if fault.Unknown && strings.Contains(fault.Cause, "did you mean") {
			findings = append(findings, warning(codeUnknownKey, runtimeconfig.Position(fault.Node.Position()),
				"the toolkit ignores the "+fault.Cause, "Correct the key, or remove it."))
		}
	}
	return findings
}

func (c *checker) checkCSVFiles(r toolkitRuntime) {
	folder := cmp.Or(r.config.Runtime.Modes.CSV.MountSpecPath, csvDir)
	if r.program == autoProgram && r.config.statedMode() == RuntimeCSV && glob(c.node, folder+"/*.csv") == nil {
		c.report(problem(codeBadMode, r.config.at(runtimeTable, "mode"),
			`the mode "csv" is for Tegra boards, and gives no GPU: there is no CSV file in `+folder,
			`Set mode = "auto".`))
	}
}

// hasToolkit reports whether the node has any of the toolkit's programs. Where none is in a
// usual folder, as on NixOS, a runtime, a hook or a spec names them.
func (c *checker) hasToolkit() bool {
	programs := []string{autoProgram, cdiProgram, legacyProgram, hookProgram, ctkProgram, prestartProgram}
	for _, r := range c.runtimes {
		programs = append(programs, r.binary)
	}
	folders := c.toolkitPath() + ":" + c.searchPath() + ":" + draDir
	isInstalled := func(program string) bool { return hasProgram(c.node, program, folders) }
	hasItsHooks := func(file *cdi.File) bool {
		isMissing := func(hook cdi.Hook) bool { return !isInstalled(hook.Path) }
		return isNVIDIA(file) && !slices.ContainsFunc(file.Spec.ContainerEdits.Hooks, isMissing)
	}
	_, hasOCIHook := c.ociHookRoute()
	return slices.ContainsFunc(programs, isInstalled) || hasOCIHook ||
		slices.ContainsFunc(slices.Collect(maps.Values(c.specs.Devices)), hasItsHooks)
}

// checkOffered reports the toolkit's runtimes that are installed, and that the daemon lacks.
func (c *checker) checkOffered() {
	_, hasOCIHook := c.ociHookRoute()
	_, servesFlag := c.gpusRoute()
	// Podman's users ask for a GPU with --device, which needs only a spec.
	servesDevices := c.daemon.Daemon == runtimeconfig.Podman && slices.ContainsFunc(slices.Collect(maps.Values(c.specs.Devices)), isNVIDIA)
	hasOtherWay := hasOCIHook || servesFlag || servesDevices || c.operatorMayUseNRI()
	for _, usual := range (Options{}).Intent().Runtimes {
		c.checkOffers(usual.Name, path.Base(usual.Binary), hasOtherWay)
	}
}

// checkOffers finds the runtime by its usual name or by its program, since either may be customized.
func (c *checker) checkOffers(name, program string, hasOtherWay bool) {
	binary, installed := rootfs.LookPath(c.node, program, c.toolkitPath())
	offered := slices.ContainsFunc(c.runtimes, func(r toolkitRuntime) bool { return r.program == program })
	namesake, hasNamesake := c.daemon.Runtimes[name]
	// Any other program than a bare OCI runtime may be a wrapper of the toolkit's.
	mayBeWrapped := hasNamesake && !isBare(c.programOf(name))
	switch {
	case !installed || offered || mayBeWrapped:
	case hasNamesake:
		message := fmt.Sprintf("runtime %q runs %s, not %s, so it gives containers no GPU",
			name, c.programOf(name), binary)
		c.report(warning(codeRuntimeMissing, namesake.Position, message,
			"Set its binary with nvidia.Ensure, as the enable-gpu program does."))
	default:
		cause := fmt.Sprintf("%s has no runtime %q, though the node has a GPU and %s", c.daemon.Daemon, name, binary)
		f := warning(codeRuntimeMissing, c.mainFile(), cause+": containers that ask for it do not start",
			"Add it with nvidia.Ensure, as the enable-gpu program does.")
		if hasOtherWay {
			f.Severity = runtimeconfig.SeverityInfo
			f.Remedy = "Containers get GPUs in another way here. If some need the runtime, add it with nvidia.Ensure."
		}
		c.report(f)
	}
}
