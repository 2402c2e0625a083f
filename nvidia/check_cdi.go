package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const remedyGenerate = "Generate the spec with nvidia.EnsureSpec, as the generate-cdi program does, " +
	"or with nvidia-ctk cdi generate."

// checkCDI looks at the specs that the daemon reads, and at those of each runtime
// that needs some. A runtime reads its own folders, with its own CDI library.
func (c *checker) checkCDI() {
	registries := []*cdi.Registry{c.specs}
	for _, r := range c.runtimes {
		if !r.readsSpecs() {
			continue
		}
		ofRuntime := loadSpecs(c.node, r.config.specDirs())
		c.checkHasDevices(r, ofRuntime)
		registries = append(registries, ofRuntime)
	}
	checked := map[string]bool{}
	var inUse []*cdi.File
	for _, registry := range registries {
		for _, file := range registry.Files {
			name := resolve(c.node, file.Path)
			if !isNVIDIA(file) || checked[name] {
				continue
			}
			checked[name] = true
			c.checkStale(file, registry)
			if !isOverridden(file, registry) {
				inUse = append(inUse, file)
			}
		}
	}
	c.checkUVM(inUse)
}

// loadSpecs reads folders as an NVIDIA runtime does.
func loadSpecs(node fs.FS, dirs []string) *cdi.Registry {
	settings := runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: dirs}
	return cdi.Load(node, &runtimeconfig.Effective{CDI: settings})
}

// readsSpecs knows that the kind runtime.nvidia.com/gpu is generated for each container.
func (r toolkitRuntime) readsSpecs() bool {
	return r.mode == RuntimeCDI && r.config.Runtime.Modes.CDI.DefaultKind != "runtime.nvidia.com/gpu"
}

// isNVIDIA reports whether a spec's vendor is nvidia.com or lies under it, as in the GPU
// Operator's management.nvidia.com/gpu.
func isNVIDIA(file *cdi.File) bool {
	return file.Spec != nil && strings.HasSuffix("."+path.Dir(file.Spec.Kind), ".nvidia.com")
}

// givesGPUs is false for the specs that only stand beside that of the GPUs, such as nvidia.com/gds.
func givesGPUs(file *cdi.File) bool {
	if !isNVIDIA(file) {
		return false
	}
	for _, mode := range specModes {
		if mode.kind == file.Spec.Kind {
			return path.Base(mode.kind) == path.Base(specKind)
		}
	}
	return true
}

// checkHasDevices reports a runtime that finds no NVIDIA GPU in its own folders.
func (c *checker) checkHasDevices(r toolkitRuntime, ofRuntime *cdi.Registry) {
	suppliers := slices.Collect(maps.Values(ofRuntime.Devices))
	kind := cmp.Or(r.config.Runtime.Modes.CDI.DefaultKind, specKind)
	if slices.ContainsFunc(suppliers, func(file *cdi.File) bool { return file.Spec.Kind == kind }) {
		return
	}
	if slices.ContainsFunc(suppliers, givesGPUs) {
		c.reportUnservedKind(r, kind)
		return
	}
	f := runtimeconfig.Finding{
		Code: codeNoCDIDevices, Severity: runtimeconfig.SeverityError, Position: r.position,
		Remedy: remedyGenerate,
	}
	cause := "there is no spec of NVIDIA GPUs in " + strings.Join(r.config.specDirs(), " or ")
	if faults := possibleCauses(ofRuntime); len(faults) > 0 {
		cause = faults[0].File + ": " + faults[0].Message
		for _, fault := range faults {
			f.Related = append(f.Related, fault.Position)
		}
	} else if i := slices.IndexFunc(c.specs.Files, givesGPUs); i >= 0 {
		// Generating again would only replace a spec that the daemon alone reads.
		const setting = "spec-dirs under [nvidia-container-runtime.modes.cdi] in the toolkit's config.toml"
		f.Remedy = fmt.Sprintf("Add %s to %s.", path.Dir(c.specs.Files[i].Path), setting)
	}
	f.Message = fmt.Sprintf("runtime %q has no CDI devices to give: %s", r.name, cause)
	if c.isSpare(r) {
		f.Severity = runtimeconfig.SeverityWarning
		// The GPU Operator adds the runtime even with CDI off. Under an NVIDIA default, pods name none.
		if _, isNVIDIA := c.defaultRuntime(); isNVIDIA || c.operatorServesWithoutSpecs() {
			f.Severity = runtimeconfig.SeverityInfo
		}
	}
	c.report(f)
}

// reportUnservedKind is silent on the toolkit's own default, beside which a device plugin asks by full names.
func (c *checker) reportUnservedKind(r toolkitRuntime, kind string) {
	if kind == specKind || c.isSpare(r) {
		return
	}
	message := fmt.Sprintf("no CDI spec has the default-kind %s, so requests such as NVIDIA_VISIBLE_DEVICES=all fail", kind)
	c.report(warning(codeNoCDIDevices, r.config.at(runtimeTable, "modes", "cdi", "default-kind"), message,
		"Set default-kind to the kind of the node's spec, or generate a spec of that kind."))
}

// possibleCauses returns the findings that may explain why a registry has no NVIDIA device.
func possibleCauses(registry *cdi.Registry) runtimeconfig.Findings {
	ofOtherVendor := map[string]bool{}
	for _, file := range registry.Files {
		ofOtherVendor[file.Path] = file.Spec != nil && !isNVIDIA(file)
	}
	return slices.DeleteFunc(slices.Clone(registry.Findings), func(f runtimeconfig.Finding) bool {
		return f.Severity == runtimeconfig.SeverityInfo || ofOtherVendor[f.File]
	})
}
