package nvidia

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// maxRelated limits the further places that are shown for one cause.
const maxRelated = 2

// staleCheck looks for what one spec says that is no longer so, such as a mount of
// libcuda.so.550.54.15 on a node that has since loaded driver 560.35.03.
type staleCheck struct {
	*checker
	file     *cdi.File
	severity runtimeconfig.Severity
	majors   map[string]int64
	// reported maps each cause to the index of its finding, so that a hundred libraries make one.
	reported map[string]int
}

func (c *checker) checkStale(file *cdi.File, registry *cdi.Registry) {
	s := staleCheck{
		checker:  c,
		file:     file,
		severity: runtimeconfig.SeverityError,
		majors:   c.deviceMajors(),
		reported: map[string]int{},
	}
	if isOverridden(file, registry) {
		s.severity = runtimeconfig.SeverityWarning
	}
	for i, device := range file.Spec.Devices {
		at := runtimeconfig.Path{"devices", strconv.Itoa(i)}
		s.checkUUID(at, device)
		s.checkEdits(at, device.ContainerEdits)
	}
	s.checkEdits(nil, file.Spec.ContainerEdits)
}

// isOverridden reports whether other specs supply all of a file's devices.
func isOverridden(file *cdi.File, registry *cdi.Registry) bool {
	for _, device := range file.Spec.Devices {
		supplier := registry.Devices[file.Spec.Kind+"="+device.Name]
		if supplier == nil || supplier == file {
			return false
		}
	}
	return true
}

func (s staleCheck) reportAt(at runtimeconfig.Path, cause string) {
	position := s.file.Document.Position(at)
	position.File = s.file.Path
	if i, seen := s.reported[cause]; seen {
		if first := &s.findings[i]; len(first.Related) < maxRelated {
			first.Related = append(first.Related, position)
		}
		return
	}
	s.reported[cause] = len(s.findings)
	s.report(runtimeconfig.Finding{
		Code: codeStaleSpec, Severity: s.severity, Position: position,
		Message: "the CDI spec is stale: " + cause,
		Remedy:  remedyGenerate,
	})
}

// inEdits returns the path of an item of a list in the container edits at parent.
func inEdits(parent runtimeconfig.Path, list string, i int, keys ...string) runtimeconfig.Path {
	return slices.Concat(parent, runtimeconfig.Path{"containerEdits", list, strconv.Itoa(i)}, keys)
}

// checkUUID checks that a device that is named after a GPU still leads to that GPU.
func (s staleCheck) checkUUID(at runtimeconfig.Path, device cdi.Device) {
	if !strings.HasPrefix(device.Name, "GPU-") {
		return
	}
	found := slices.IndexFunc(s.GPUs, func(g GPU) bool { return strings.EqualFold(g.UUID, device.Name) })
	if found < 0 {
		// A GPU that the driver has not identified may be the one.
		if !slices.ContainsFunc(s.GPUs, func(g GPU) bool { return g.UUID == "" }) {
			s.reportAt(append(at, "name"), "the node has no GPU "+device.Name)
		}
		return
	}
	actual := s.GPUs[found].Minor
	for i, node := range device.ContainerEdits.DeviceNodes {
		name := path.Base(cmp.Or(node.HostPath, node.Path))
		stated, err := strconv.Atoi(strings.TrimPrefix(name, "nvidia"))
		if err == nil && stated != actual {
			cause := fmt.Sprintf("%s is now /dev/nvidia%d, not /dev/nvidia%d", device.Name, actual, stated)
			s.reportAt(inEdits(at, "deviceNodes", i), cause)
		}
	}
}

func (s staleCheck) checkEdits(at runtimeconfig.Path, edits cdi.ContainerEdits) {
	for i, mount := range edits.Mounts {
		_, suffix, _ := strings.Cut(path.Base(mount.HostPath), ".so.")
		s.checkVersion(inEdits(at, "mounts", i, "hostPath"), suffix)
	}
	for i, hook := range edits.Hooks {
		for j, arg := range hook.Args {
			if version, ok := strings.CutPrefix(arg, "--host-driver-version="); ok {
				s.checkVersion(inEdits(at, "hooks", i, "args", strconv.Itoa(j)), version)
			}
		}
	}
	for i, node := range edits.DeviceNodes {
		name := kernelDriverOf(node.Path)
		major, known := s.majors[name]
		if known && node.Major != 0 && node.Major != major {
			cause := fmt.Sprintf("it gives %s the major number %d, which is now %d", name, node.Major, major)
			s.reportAt(inEdits(at, "deviceNodes", i, "major"), cause)
		}
	}
}

// kernelDriverOf returns the name that /proc/devices has for a device file's driver:
// "nvidia-uvm" for /dev/nvidia-uvm-tools, and "nvidia-caps" for /dev/nvidia-caps/nvidia-cap1.
func kernelDriverOf(device string) string {
	device = strings.TrimSuffix(device, "-tools")
	name, _, _ := strings.Cut(strings.TrimPrefix(device, "/dev/"), "/")
	return name
}

// checkVersion reports text that is the version of another driver than the loaded one.
func (s staleCheck) checkVersion(at runtimeconfig.Path, text string) {
	isVersion := text != "" && text == driverVersion.FindString(text)
	loaded := s.Driver.Version
	if isVersion && loaded != "" && text != loaded {
		s.reportAt(at, fmt.Sprintf("it is for driver %s, and %s is loaded", text, loaded))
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
