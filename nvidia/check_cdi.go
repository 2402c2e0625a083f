package nvidia

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const regenerate = "Generate the spec with nvidia.EnsureSpec, as the generate-cdi program does, or with nvidia-ctk cdi generate."

// checkCDI looks at the specs that the daemon reads, and at those of each runtime
// that needs some. A runtime reads its own folders, with its own CDI library.
func (c *checker) checkCDI(runtimes []offered) {
	registries := []*cdi.Registry{cdi.Load(c.node, c.daemon)}
	for _, r := range runtimes {
		if r.program != cdiProgram && (r.program != autoProgram || r.config.Runtime.Mode != "cdi") {
			continue
		}
		dirs := r.config.Runtime.Modes.CDI.SpecDirs
		if len(dirs) == 0 {
			dirs = defaultSpecDirs
		}
		registry := cdi.Load(c.node, &runtimeconfig.Effective{CDI: runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: dirs}})
		c.checkDevices(r, dirs, registry, registries[0])
		registries = append(registries, registry)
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

// isNVIDIA also takes the GPU Operator's kinds, such as management.nvidia.com/gpu.
func isNVIDIA(file *cdi.File) bool {
	return file.Spec != nil && strings.HasSuffix("."+path.Dir(file.Spec.Kind), ".nvidia.com")
}

// checkDevices looks for a device in the registry of the runtime's own folders.
func (c *checker) checkDevices(r offered, dirs []string, registry, daemons *cdi.Registry) {
	if slices.ContainsFunc(slices.Collect(maps.Values(registry.Devices)), isNVIDIA) {
		return
	}
	f := runtimeconfig.Finding{Code: codeNoCDIDevices, Severity: runtimeconfig.SeverityError, Position: r.at, Remedy: regenerate}
	cause := "there is no NVIDIA spec in " + strings.Join(dirs, " or ")
	for _, fault := range registry.Findings {
		otherVendors := func(file *cdi.File) bool { return file.Path == fault.File && file.Spec != nil && !isNVIDIA(file) }
		if fault.Severity == runtimeconfig.SeverityInfo || slices.ContainsFunc(registry.Files, otherVendors) {
			continue
		}
		if f.Related = append(f.Related, fault.Position); len(f.Related) == 1 {
			cause = fault.File + ": " + fault.Message
		}
	}
	// Generating again would only replace a spec that the daemon alone reads.
	if i := slices.IndexFunc(daemons.Files, isNVIDIA); i >= 0 && f.Related == nil {
		f.Remedy = fmt.Sprintf("Add %s to spec-dirs under [nvidia-container-runtime.modes.cdi] in the toolkit's config.toml.", path.Dir(daemons.Files[i].Path))
	}
	f.Message = fmt.Sprintf("runtime %q has no CDI devices to give: %s", r.name, cause)
	c.report(f)
}

// maxRelated limits the further places that are shown for one cause.
const maxRelated = 2

// staleness collects what one spec says that is no longer so.
type staleness struct {
	*checker
	file     *cdi.File
	severity runtimeconfig.Severity
	majors   map[string]int64
	// reported holds the place in findings of each cause, so that a hundred libraries make one finding.
	reported map[string]int
}

func (c *checker) checkStale(file *cdi.File, registry *cdi.Registry) {
	s := staleness{checker: c, file: file, severity: runtimeconfig.SeverityWarning, majors: c.deviceMajors(), reported: map[string]int{}}
	if slices.ContainsFunc(file.Spec.Devices, func(d cdi.Device) bool {
		winner := registry.Devices[file.Spec.Kind+"="+d.Name]
		return winner == nil || winner == file
	}) {
		s.severity = runtimeconfig.SeverityError
	}
	for i, device := range file.Spec.Devices {
		at := runtimeconfig.Path{"devices", strconv.Itoa(i)}
		s.identity(at, device)
		s.edits(at, device.ContainerEdits)
	}
	s.edits(nil, file.Spec.ContainerEdits)
}

func (s staleness) found(at runtimeconfig.Path, cause string) {
	position := s.file.Document.Position(at)
	position.File = s.file.Path
	if i, seen := s.reported[cause]; seen {
		if related := &s.findings[i].Related; len(*related) < maxRelated {
			*related = append(*related, position)
		}
		return
	}
	s.reported[cause] = len(s.findings)
	s.report(runtimeconfig.Finding{Code: codeStaleSpec, Severity: s.severity, Position: position, Message: "the CDI spec is stale: " + cause, Remedy: regenerate})
}

// inEdits returns the path of an item of a list in the container edits at parent.
func inEdits(parent runtimeconfig.Path, list string, i int, keys ...string) runtimeconfig.Path {
	return slices.Concat(parent, runtimeconfig.Path{"containerEdits", list, strconv.Itoa(i)}, keys)
}

// identity checks a device that is named after a GPU.
func (s staleness) identity(at runtimeconfig.Path, device cdi.Device) {
	gpu := slices.IndexFunc(s.GPUs, func(g GPU) bool { return strings.EqualFold(g.UUID, device.Name) })
	switch {
	case !strings.HasPrefix(device.Name, "GPU-"):
	case gpu >= 0:
		for i, node := range device.ContainerEdits.DeviceNodes {
			minor, err := strconv.Atoi(strings.TrimPrefix(path.Base(cmp.Or(node.HostPath, node.Path)), "nvidia"))
			if now := s.GPUs[gpu].Minor; err == nil && minor != now {
				s.found(inEdits(at, "deviceNodes", i), fmt.Sprintf("%s is now /dev/nvidia%d, not /dev/nvidia%d", device.Name, now, minor))
			}
		}
	case !slices.ContainsFunc(s.GPUs, func(g GPU) bool { return g.UUID == "" }):
		s.found(append(at, "name"), "the node has no GPU "+device.Name)
	}
}

func (s staleness) edits(at runtimeconfig.Path, edits cdi.ContainerEdits) {
	for i, mount := range edits.Mounts {
		_, suffix, _ := strings.Cut(path.Base(mount.HostPath), ".so.")
		s.version(inEdits(at, "mounts", i, "hostPath"), suffix)
	}
	for i, hook := range edits.Hooks {
		for j, arg := range hook.Args {
			if version, ok := strings.CutPrefix(arg, "--host-driver-version="); ok {
				s.version(inEdits(at, "hooks", i, "args", strconv.Itoa(j)), version)
			}
		}
	}
	for i, node := range edits.DeviceNodes {
		// A device, or its folder, is named after its kernel driver.
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSuffix(node.Path, "-tools"), "/dev/"), "/")
		if major, known := s.majors[name]; known && node.Major != 0 && node.Major != major {
			s.found(inEdits(at, "deviceNodes", i, "major"), fmt.Sprintf("it gives %s the major number %d, which is now %d", name, node.Major, major))
		}
	}
}

func (s staleness) version(at runtimeconfig.Path, version string) {
	if loaded := s.Driver.Version; version != "" && version == driverVersion.FindString(version) && loaded != "" && version != loaded {
		s.found(at, fmt.Sprintf("it is for driver %s, and %s is loaded", version, loaded))
	}
}

// deviceMajors returns the driver's major numbers. The kernel picks some anew at each load.
func (c *checker) deviceMajors() map[string]int64 {
	majors := map[string]int64{}
	for _, l := range readLines(c.node, "/proc/devices") {
		number, name, _ := strings.Cut(l.text, " ")
		if major, err := strconv.ParseInt(number, 10, 64); err == nil && strings.HasPrefix(name, "nvidia") {
			majors[name] = major
		}
	}
	return majors
}
