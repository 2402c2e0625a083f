package nvidia

import (
	"fmt"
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
func (c *checker) checkCDI(runtimes []toolkitRuntime) {
	ofDaemon := cdi.Load(c.node, c.daemon)
	registries := []*cdi.Registry{ofDaemon}
	for _, r := range runtimes {
		if !r.usesCDI() {
			continue
		}
		settings := runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: r.specDirs()}
		ofRuntime := cdi.Load(c.node, &runtimeconfig.Effective{CDI: settings})
		c.checkHasDevices(r, ofRuntime, ofDaemon)
		registries = append(registries, ofRuntime)
	}
	checked := map[string]bool{}
	for _, registry := range registries {
		for _, file := range registry.Files {
			if name := resolve(c.node, file.Path); isNVIDIA(file) && !checked[name] {
				checked[name] = true
				c.checkStale(file, registry)
			}
		}
	}
}

func (r toolkitRuntime) usesCDI() bool {
	if r.program == autoProgram {
		return r.config.Runtime.Mode == "cdi"
	}
	return r.program == cdiProgram
}

func (r toolkitRuntime) specDirs() []string {
	if dirs := r.config.Runtime.Modes.CDI.SpecDirs; len(dirs) > 0 {
		return dirs
	}
	return defaultSpecDirs
}

// isNVIDIA reports whether a spec's vendor is nvidia.com or lies under it, as in the GPU
// Operator's management.nvidia.com/gpu.
func isNVIDIA(file *cdi.File) bool {
	return file.Spec != nil && strings.HasSuffix("."+path.Dir(file.Spec.Kind), ".nvidia.com")
}

// checkHasDevices reports a runtime that finds no NVIDIA device in its own folders.
func (c *checker) checkHasDevices(r toolkitRuntime, ofRuntime, ofDaemon *cdi.Registry) {
	if slices.ContainsFunc(slices.Collect(maps.Values(ofRuntime.Devices)), isNVIDIA) {
		return
	}
	f := runtimeconfig.Finding{
		Code: codeNoCDIDevices, Severity: runtimeconfig.SeverityError, Position: r.position,
		Remedy: remedyGenerate,
	}
	cause := "there is no NVIDIA spec in " + strings.Join(r.specDirs(), " or ")
	if faults := possibleCauses(ofRuntime); len(faults) > 0 {
		cause = faults[0].File + ": " + faults[0].Message
		for _, fault := range faults {
			f.Related = append(f.Related, fault.Position)
		}
	} else if i := slices.IndexFunc(ofDaemon.Files, isNVIDIA); i >= 0 {
		// Generating again would only replace a spec that the daemon alone reads.
		const setting = "spec-dirs under [nvidia-container-runtime.modes.cdi] in the toolkit's config.toml"
		f.Remedy = fmt.Sprintf("Add %s to %s.", path.Dir(ofDaemon.Files[i].Path), setting)
	}
	f.Message = fmt.Sprintf("runtime %q has no CDI devices to give: %s", r.name, cause)
	c.report(f)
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
