package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// DeviceOptions adjust [Root.MakeNVIDIADevices].
type DeviceOptions struct {
	// LoadModules runs modprobe for the driver's modules that are not loaded.
	LoadModules bool
	// DriverRoot is the node's folder that holds modprobe and the modules, if that is not "/".
	DriverRoot string
	// DryRun loads and makes nothing, and returns what would be made for the loaded modules.
	DryRun bool
}

// DeviceFile is a character device, or a link to one.
type DeviceFile struct {
	Path         string
	Major, Minor uint32
	// Target is the device that a link leads to, and "" for the device itself.
	Target string
}

// String returns "/dev/nvidiactl (195:255)", or "/dev/char/195:255 -> /dev/nvidiactl".
func (f DeviceFile) String() string {
	if f.Target != "" {
		return f.Path + " -> " + f.Target
	}
	return fmt.Sprintf("%s (%d:%d)", f.Path, f.Major, f.Minor)
}

// controlDevice is a device that all NVIDIA GPUs share.
type controlDevice struct {
	path   string
	module string
	minor  uint32
}

const (
	nvidiaModule = "nvidia"
	uvmModule    = "nvidia-uvm"
)

var controlDevices = []controlDevice{
	{"/dev/nvidiactl", nvidiaModule, 255},
	{"/dev/nvidia-modeset", nvidiaModule, 254},
	{"/dev/nvidia-uvm", uvmModule, 0},
	{"/dev/nvidia-uvm-tools", uvmModule, 1},
}

// MakeNVIDIADevices makes the files in /dev that NVIDIA's driver does not make at boot, and
// returns those that it made, also with an error:
//
//   - The control devices, such as /dev/nvidia-uvm. One that has an earlier load's number is replaced.
//   - A link in /dev/char for each of the driver's devices. Without it, some releases of
//     runc and systemd take a container's GPUs away at "systemctl daemon-reload".
//
// A reboot empties /dev, so these belong to no plan or owner. It needs CAP_MKNOD. opts may be nil.
func (r *Root) MakeNVIDIADevices(ctx context.Context, opts *DeviceOptions) ([]DeviceFile, error) {
	if err := r.checkCall(ctx); err != nil {
		return nil, err
	}
	if opts == nil {
		opts = &DeviceOptions{}
	}
	// What the loaded modules serve is made even if another fails to load, as in the middle of an upgrade.
	var loadErr error
	if opts.LoadModules && !opts.DryRun {
		loadErr = r.loadNVIDIAModules(ctx, opts.DriverRoot)
	}
	nodes, nodesErr := r.missingControlDevices()
	if opts.LoadModules && opts.DryRun && errors.Is(nodesErr, errNotLoaded) {
		nodesErr = nil
	}
	files := slices.Concat(nodes, r.missingCharLinks(nodes))
	if opts.DryRun {
		return files, nodesErr
	}
	for i, file := range files {
		if err := r.makeDeviceFile(file); err != nil {
			return files[:i], errors.Join(loadErr, naming("make", file.Path, err))
		}
	}
	return files, errors.Join(loadErr, nodesErr)
}

var errNotLoaded = errors.New("the kernel module is not loaded")

// missingControlDevices returns those that can be made, and why any other cannot.
func (r *Root) missingControlDevices() ([]DeviceFile, error) {
	majors := r.characterMajors()
	var missing []DeviceFile
	var unloaded []string
	for _, control := range controlDevices {
		major, loaded := majors[control.module]
		if !loaded {
			unloaded = append(unloaded, control.module)
			continue
		}
		want := DeviceFile{Path: control.path, Major: major, Minor: control.minor}
		have, isDevice := r.deviceAt(control.path)
		if !isDevice && rootfs.Exists(r, control.path) {
			return missing, fmt.Errorf("%s is not a character device: remove it first", control.path)
		}
		if have != want {
			missing = append(missing, want)
		}
	}
	if unloaded != nil {
		return missing, fmt.Errorf("/proc/devices does not list %s: %w", unloaded[0], errNotLoaded)
	}
	return missing, nil
}

// missingCharLinks returns the links that the driver's devices lack, those about to be made among them.
func (r *Root) missingCharLinks(coming []DeviceFile) []DeviceFile {
	devices := slices.Clone(coming)
	for _, pattern := range []string{"/dev/nvidia*", "/dev/nvidia-caps/nvidia-cap*"} {
		names, _ := rootfs.Glob(r, pattern)
		for _, name := range names {
			isComing := slices.ContainsFunc(coming, func(f DeviceFile) bool { return f.Path == name })
			if device, isDevice := r.deviceAt(name); isDevice && !isComing {
				devices = append(devices, device)
			}
		}
	}
	var links []DeviceFile
	for _, device := range devices {
		link := device
		link.Path = fmt.Sprintf("/dev/char/%d:%d", device.Major, device.Minor)
		link.Target = device.Path
		reached, _ := r.deviceAt(link.Path)
		leadsThere := reached.Major == device.Major && reached.Minor == device.Minor
		if !leadsThere {
			links = append(links, link)
		}
	}
	return links
}

// deviceAt returns the character device that name leads to.
func (r *Root) deviceAt(name string) (DeviceFile, bool) {
	info, err := rootfs.Stat(r, name)
	if err != nil || info.Mode()&fs.ModeCharDevice == 0 {
		return DeviceFile{}, false
	}
	major, minor := deviceNumber(info)
	return DeviceFile{Path: name, Major: major, Minor: minor}, true
}

// characterMajors returns the major number of each loaded driver of character devices.
func (r *Root) characterMajors() map[string]uint32 {
	content, _ := rootfs.ReadFile(r, "/proc/devices")
	character, _, _ := strings.Cut(string(content), "Block devices:")
	majors := map[string]uint32{}
	for line := range strings.Lines(character) {
		number, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if major, err := strconv.ParseUint(number, 10, 32); err == nil {
			// Older drivers call themselves nvidia-frontend.
			majors[strings.TrimSuffix(name, "-frontend")] = uint32(major)
		}
	}
	return majors
}

// deviceAccess says who may open a device.
type deviceAccess struct {
	mode     fs.FileMode
	uid, gid int
}

// accessTo returns what the driver's own helper would give a device. The module's
// parameters can restrict its devices, and do not govern those of nvidia-uvm.
func (r *Root) accessTo(device DeviceFile) deviceAccess {
	access := deviceAccess{mode: 0o666}
	if strings.HasPrefix(path.Base(device.Path), uvmModule) {
		return access
	}
	content, _ := rootfs.ReadFile(r, "/proc/driver/nvidia/params")
	for line := range strings.Lines(string(content)) {
		name, text, _ := strings.Cut(line, ":")
		value, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
		if err != nil {
			continue
		}
		switch name {
		case "DeviceFileMode":
			access.mode = fs.FileMode(value).Perm()
		case "DeviceFileUID":
			access.uid = int(value)
		case "DeviceFileGID":
			access.gid = int(value)
		}
	}
	return access
}

// makeDeviceFile gives the file its name only when it is complete, in place of a stale one.
func (r *Root) makeDeviceFile(file DeviceFile) error {
	folder, err := rootfs.Resolve(r, path.Dir(file.Path))
	if err != nil {
		return err
	}
	dir, err := inMount(r.dir, rootfs.Name(folder), func(mounted *os.Root, name string) (*os.Root, error) {
		if err := mounted.MkdirAll(name, 0o755); err != nil {
			return nil, err
		}
		return mounted.OpenRoot(name)
	})
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	name := path.Base(file.Path)
	temporary := "." + name + ".new"
	_ = dir.Remove(temporary)
	defer func() { _ = dir.Remove(temporary) }()
	if file.Target != "" {
		err = dir.Symlink(file.Target, temporary)
	} else {
		err = makeCharDevice(dir, temporary, file, r.accessTo(file))
	}
	if err != nil {
		return err
	}
	return dir.Rename(temporary, name)
}
