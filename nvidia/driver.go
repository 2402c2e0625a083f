package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	versionFile = procDriver + "/version"
	moduleDir   = "/sys/module/nvidia"
	nvmlLibrary = "libnvidia-ml.so.1"
	// gkeRoot holds GKE's driver, which its device plugin mounts with no toolkit.
	gkeRoot = "/home/kubernetes/bin/nvidia"

	// What the GPU Operator uses.
	containerRoot  = "/run/nvidia/driver"
	containerReady = "/run/nvidia/validations/.driver-ctr-ready"
	driverReady    = "/run/nvidia/validations/driver-ready"
)

var (
	// smiDirs are where the GPU Operator looks for a host driver.
	smiDirs = []string{"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/opt/bin", "/usr/lib/wsl/lib"}
	// libraryDirs hold 64-bit libraries only.
	libraryDirs = []string{
		"/usr/lib64", "/usr/lib/*64-linux-gnu", "/usr/lib/*64-linux-gnu/nvidia/current",
		"/lib64", "/lib/*64-linux-gnu", "/lib/*64-linux-gnu/nvidia/current",
		"/run/opengl-driver/lib", // NixOS
	}
	libraryDir32Bit = regexp.MustCompile(`i[36]86|lib32`)
	// driverVersion matches 560.35.03, and not a library's own version, such as 1.1.1.
	driverVersion = regexp.MustCompile(`\b\d{3,}\.\d+(\.\d+)?\b`)
)

// Driver is a node's NVIDIA driver.
type Driver struct {
	// Version and Flavor describe the loaded kernel module.
	Version string
	Flavor  Flavor
	GSP     GSPState
	// Source says who installed the driver's files, and Root is the folder that
	// they are under: "/" for most hosts.
	Source Source
	Root   string
	// Library is the node's path, free of links, of libnvidia-ml.so.1, and
	// LibraryVersion the version in its name, or else in that of libcuda beside it.
	Library, LibraryVersion string
	// CUDAVersion is the newest CUDA that the driver serves, such as "12.6". Only NVML tells it.
	CUDAVersion string `json:",omitempty"`
}

// Flavor is a kind of kernel module, or "" if it is unknown.
type Flavor string

// The flavors.
const (
	OpenModule        Flavor = "open"
	ProprietaryModule Flavor = "proprietary"
)

// GSPState says whether the driver runs firmware on the GPU System Processor. It is "" if unknown.
type GSPState string

// The GSP states.
const (
	GSPOn  GSPState = "on"
	GSPOff GSPState = "off"
)

// Source says who installed a driver. It is "" if none is found.
type Source string

// The sources.
const (
	FromHost      Source = "host"
	FromContainer Source = "container"
)

func scanDriver(node fs.FS, root string) Driver {
	banner, _, _ := strings.Cut(readText(node, versionFile), "\n")
	d := Driver{Version: driverVersion.FindString(banner + " " + readText(node, moduleDir+"/version"))}
	switch {
	case strings.Contains(banner, "Open Kernel Module"):
		d.Flavor = OpenModule
	case strings.Contains(banner, "Kernel Module"):
		d.Flavor = ProprietaryModule
	}
	switch {
	case d.Flavor == OpenModule || showsFirmware(node):
		d.GSP = GSPOn
	case switchesGSPOff(gspParameter(node).text):
		d.GSP = GSPOff
	}

	d.Root, d.Source = findDriverRoot(node)
	if asked := path.Join("/", root); root != "" && asked != d.Root {
		d.Root = asked
		d.Source = FromHost
		if d.Root == containerRoot {
			d.Source = FromContainer
		}
	}
	if library, version := findLibrary(chroot(node, d.Root)); library != "" {
		d.Library = path.Join(resolve(node, d.Root), library)
		d.LibraryVersion = version
	}
	return d
}

// findDriverRoot returns the driver root that the GPU Operator has recorded. Without a
// record it searches in the operator's order, in which a host driver wins.
func findDriverRoot(node fs.FS) (string, Source) {
	record := readFields(node, driverReady, "=")
	root := record["NVIDIA_DRIVER_ROOT"].text
	isHostDriver := record["IS_HOST_DRIVER"].text
	switch {
	case isHostDriver == "true" || root == "/":
		return path.Join("/", root), FromHost
	case isHostDriver == "false" || root != "":
		return path.Join("/", cmp.Or(root, containerRoot)), FromContainer
	case hostSMI(node) != "":
		return "/", FromHost
	case rootfs.Exists(node, containerReady) || hasLibrary(node, containerRoot):
		return containerRoot, FromContainer
	case hasLibrary(node, gkeRoot):
		return gkeRoot, FromContainer
	case hasLibrary(node, "/"):
		return "/", FromHost
	}
	return "", ""
}

// hostSMI returns the nvidia-smi that makes the GPU Operator use the host's driver.
func hostSMI(node fs.FS) string {
	for _, name := range locate(node, smiDirs, "nvidia-smi") {
		if info, err := rootfs.Stat(node, name); err == nil && info.Size() > 0 && rootfs.IsExecutable(node, name) {
			return name
		}
	}
	return ""
}

// findLibrary returns the NVML library under a driver root, free of links, and its version.
func findLibrary(root fs.FS) (library, version string) {
	folders := slices.Clone(libraryDirs)
	for _, conf := range append(glob(root, "/etc/ld.so.conf.d/*.conf"), "/etc/ld.so.conf") {
		for _, l := range readLines(root, conf) {
			if path.IsAbs(l.text) && !libraryDir32Bit.MatchString(l.text) {
				folders = append(folders, l.text)
			}
		}
	}
	// Last, since some distributions keep their 32-bit libraries there.
	folders = append(folders, "/usr/lib")
	if found := locate(root, folders, nvmlLibrary); found != nil {
		library = resolve(root, found[0])
		// In a tree that was copied without its links, only the neighbours tell the version.
		neighbours := locate(root, []string{path.Dir(library)}, "libcuda.so.*.*")
		return library, cmp.Or(soleVersion(library), soleVersion(neighbours...))
	}
	// The link is missing until ldconfig has run.
	found := locate(root, folders, "libnvidia-ml.so.*.*")
	version = soleVersion(found...)
	if version == "" {
		return "", ""
	}
	return resolve(root, found[0]), version
}

func hasLibrary(node fs.FS, root string) bool {
	library, _ := findLibrary(chroot(node, root))
	return library != ""
}

// soleVersion returns the driver version in the files' names. Between two it does not guess.
func soleVersion(files ...string) string {
	var versions []string
	for _, name := range files {
		versions = append(versions, driverVersion.FindString(path.Base(name)))
	}
	versions = slices.Compact(versions)
	if len(versions) != 1 {
		return ""
	}
	return versions[0]
}

// showsFirmware reports whether some GPU shows the version of running GSP firmware.
func showsFirmware(node fs.FS) bool {
	return slices.ContainsFunc(glob(node, procDriver+"/gpus/*/information"), func(name string) bool {
		return driverVersion.MatchString(readFields(node, name, ":")["GPU Firmware"].text)
	})
}

// gspParameter returns what the loaded module was asked to do with GSP.
func gspParameter(node fs.FS) line {
	return readFields(node, procDriver+"/params", ":")["EnableGpuFirmware"]
}

// switchesGSPOff reads a value of EnableGpuFirmware, whose low four bits are the mode.
func switchesGSPOff(value string) bool {
	bits, err := strconv.ParseUint(value, 0, 32)
	return err == nil && bits&0xf == 0
}

// mismatched reports whether the module and the library are known to differ.
func (d Driver) mismatched() bool {
	return d.Version != "" && d.LibraryVersion != "" && d.Version != d.LibraryVersion
}

func (d Driver) describeMismatch() string {
	const format = "driver version mismatch: the libraries are %s and the loaded kernel module is %s"
	return fmt.Sprintf(format, d.LibraryVersion, d.Version)
}

func (d Driver) describeNoLibrary() string {
	return "there is no " + nvmlLibrary + " under " + cmp.Or(d.Root, "/ or "+containerRoot)
}

// versionPosition is where the node shows the loaded module's version.
func versionPosition(node fs.FS) runtimeconfig.Position {
	if rootfs.Exists(node, versionFile) {
		return runtimeconfig.Position{File: versionFile, Line: 1}
	}
	return runtimeconfig.Position{File: moduleDir + "/version", Line: 1}
}
