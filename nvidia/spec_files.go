package nvidia

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

// What a driver installs, besides the libraries that are named after its version.
var (
	utilities = []string{
		"nvidia-smi", "nvidia-debugdump", "nvidia-persistenced", "nvidia-cuda-mps-control",
		"nvidia-cuda-mps-server", "nvidia-imex", "nvidia-imex-ctl",
	}
	eglPlatforms = []string{"gbm", "wayland", "wayland2", "xcb", "xlib"}
	// graphicsConfigs are found under any of configDirs, and go where a container's loaders look.
	graphicsConfigs = map[string][]string{
		"/usr/share": {
			"glvnd/egl_vendor.d/10_nvidia.json",
			"egl/egl_external_platform.d/09_nvidia_wayland2.json",
			"egl/egl_external_platform.d/10_nvidia_wayland.json",
			"egl/egl_external_platform.d/15_nvidia_gbm.json",
			"egl/egl_external_platform.d/20_nvidia_xcb.json",
			"egl/egl_external_platform.d/20_nvidia_xlib.json",
			"nvidia/nvoptix.bin",
			"X11/xorg.conf.d/10-nvidia.conf",
			"X11/xorg.conf.d/nvidia-drm-outputclass.conf",
		},
		"/etc": {
			"OpenCL/vendors/nvidia.icd",
			"vulkan/icd.d/nvidia_icd.json",
			"vulkan/icd.d/nvidia_icd.x86_64.json",
			"vulkan/icd.d/nvidia_icd.aarch64.json",
			"vulkan/icd.d/nvidia_layers.json",
			"vulkan/implicit_layer.d/nvidia_layers.json",
		},
	}
	configDirs = []string{"/etc", "/usr/local/share", "/usr/share", "/"}
)

// driverFiles finds a driver's files. Their paths start at the driver root, and so
// are a container's paths too.
type driverFiles struct {
	node fs.FS
	// root is the driver root, and fsys the node as seen from there.
	root    string
	fsys    fs.FS
	version string
	// libraries are free of links. libraryDirs hold those that are named after the version.
	libraries, libraryDirs []string
}

func findDriverFiles(node fs.FS, d Driver) driverFiles {
	root := cmp.Or(d.Root, "/")
	f := driverFiles{node: node, fsys: chroot(node, root), root: root, version: d.LibraryVersion}
	if f.version == "" {
		return f
	}
	library, _ := findLibrary(f.fsys)
	searched := append(slices.Clone(libraryDirs), path.Dir(library))
	f.libraryDirs = folders(f.locateReal(searched, "lib*.so."+f.version))
	versioned := "*.so." + f.version
	for _, pattern := range []string{versioned, "vdpau/" + versioned, "libnvidia-nvvm70.so.*", nvmlLibrary} {
		f.libraries = append(f.libraries, f.locateReal(f.libraryDirs, pattern)...)
	}
	return f
}

// locateReal is locate with links followed.
func (f driverFiles) locateReal(dirs []string, pattern string) []string {
	found := locate(f.fsys, dirs, pattern)
	for i, name := range found {
		found[i] = resolve(f.fsys, name)
	}
	return found
}

// locateFirst returns at most one file.
func (f driverFiles) locateFirst(dirs []string, pattern string) []string {
	found := locate(f.fsys, dirs, pattern)
	return found[:min(1, len(found))]
}

// hostPath returns the node's path for a file. An absolute link in a driver
// container is followed here, since the node would follow it out of the container.
func (f driverFiles) hostPath(name string) string {
	plain := path.Join(f.root, name)
	followed := path.Join(f.root, resolve(f.fsys, name))
	if resolve(f.node, plain) == resolve(f.node, followed) {
		return plain
	}
	return followed
}

// mount gives a container a file or folder to read.
func (f driverFiles) mount(name string) cdi.Mount { return bindMount(f.hostPath(name), name, "ro") }

func (f driverFiles) mounts(names []string) []cdi.Mount {
	var mounts []cdi.Mount
	for _, name := range names {
		mounts = append(mounts, f.mount(name))
	}
	return mounts
}

func bindMount(hostPath, containerPath, option string) cdi.Mount {
	options := []string{option, "nosuid", "nodev", "rbind", "rprivate"}
	return cdi.Mount{HostPath: hostPath, ContainerPath: containerPath, Options: options}
}

// sortMounts returns one mount for each path in the container, in the order of those paths.
func sortMounts(lists ...[]cdi.Mount) []cdi.Mount {
	mounts := slices.Concat(lists...)
	slices.SortStableFunc(mounts, func(a, b cdi.Mount) int { return strings.Compare(a.ContainerPath, b.ContainerPath) })
	return slices.CompactFunc(mounts, func(a, b cdi.Mount) bool { return a.ContainerPath == b.ContainerPath })
}

// computeMounts are what CUDA and nvidia-smi need.
func (f driverFiles) computeMounts() []cdi.Mount {
	mounts := f.mounts(slices.Concat(f.libraries, f.firmware(), f.programs(utilities...)))
	for _, name := range f.sockets() {
		mounts = append(mounts, bindMount(f.hostPath(name), name, "noexec"))
	}
	return mounts
}

// graphicsMounts are what EGL, Vulkan, OpenCL and X11 need besides.
func (f driverFiles) graphicsMounts() []cdi.Mount {
	mounts := f.mounts(slices.Concat(f.graphicsLibraries(), f.programs("nvidia-xconfig")))
	for folder, configs := range graphicsConfigs {
		for _, config := range configs {
			for _, name := range f.locateFirst(configDirs, config) {
				mounts = append(mounts, bindMount(f.hostPath(name), path.Join(folder, config), "ro"))
			}
		}
	}
	return mounts
}

func (f driverFiles) environment() []string {
	return []string{"NVIDIA_CTK_LIBCUDA_DIR=" + strings.Join(f.libraryDirs, ":")}
}

// switchLibraries are what a program needs to monitor NVSwitches.
func (f driverFiles) switchLibraries() []string {
	var found []string
	for _, library := range []string{"libnvsdm.so.1", "libibumad.so.3", "libibmad.so.5"} {
		found = append(found, f.locateReal(f.libraryDirs, library)...)
	}
	return found
}

func (f driverFiles) graphicsLibraries() []string {
	var found, xorgDirs []string
	eglDirs := slices.Concat(libraryDirs, f.libraryDirs)
	for _, platform := range eglPlatforms {
		found = append(found, f.locateReal(eglDirs, "libnvidia-egl-"+platform+".so.*.*")...)
	}
	for _, dir := range f.libraryDirs {
		xorgDirs = append(xorgDirs, dir+"/nvidia/xorg", dir+"/xorg/modules/*", dir+"/xorg/modules/updates/*")
	}
	for _, dir := range []string{"/usr/lib/xorg", "/usr/lib64/xorg", "/usr/X11R6/lib", "/usr/X11R6/lib64"} {
		xorgDirs = append(xorgDirs, dir+"/modules/*", dir+"/modules/updates/*")
	}
	for _, module := range []string{"nvidia_drv.so", "libglxserver_nvidia.so." + f.version} {
		found = append(found, f.locateFirst(xorgDirs, module)...)
	}
	return found
}

func (f driverFiles) firmware() []string {
	kernel := readText(f.node, "/proc/sys/kernel/osrelease")
	const top = "/lib/firmware"
	dirs := []string{top + "/updates/" + kernel, top + "/updates", top + "/" + kernel, top}
	if custom := readText(f.node, "/sys/module/firmware_class/parameters/path"); custom != "" {
		dirs = append(dirs, custom)
	}
	folder := "nvidia/" + f.version
	return slices.Concat(locate(f.fsys, dirs, folder+"/gsp*.bin"), locate(f.fsys, dirs, folder+"/ucodes*.bin"))
}

func (f driverFiles) programs(names ...string) []string {
	var found []string
	for _, program := range names {
		if name, ok := rootfs.LookPath(f.fsys, program, programPath); ok {
			found = append(found, name)
		}
	}
	return found
}

func (f driverFiles) sockets() []string {
	runDirs := []string{"/run", "/var/run"}
	return slices.Concat(
		f.locateFirst(runDirs, "nvidia-persistenced/socket"),
		f.locateFirst(runDirs, "nvidia-fabricmanager/socket"),
		f.locateFirst([]string{"/tmp"}, "nvidia-mps"))
}

// links returns the targets of the links that a container needs beside its
// libraries, by the links' paths.
func (f driverFiles) links(libraries []string) map[string]string {
	links := map[string]string{}
	// The driver's own links: libcuda.so.1 to the library, and libcuda.so to that.
	for _, library := range libraries {
		dir, file := path.Split(library)
		stem, _, _ := strings.Cut(file, ".so.")
		for _, name := range locate(f.fsys, []string{dir}, stem+".so*") {
			target, err := rootfs.ReadLink(f.fsys, name)
			if err != nil || resolve(f.fsys, name) != library {
				continue
			}
			if strings.Contains(target, "/") {
				target = file // the container may lack the folders on the way
			}
			links[name] = target
		}
	}
	// Names that programs open, whether or not the driver's package made them.
	for _, library := range libraries {
		dir, file := path.Split(library)
		switch versionedStem(file) {
		case "libcuda":
			links[dir+"libcuda.so"] = "libcuda.so.1"
		case "libnvidia-opticalflow":
			links[dir+"libnvidia-opticalflow.so"] = "libnvidia-opticalflow.so.1"
		case "libGLX_nvidia":
			links[dir+"libGLX_indirect.so.0"] = file
		}
	}
	return links
}

// addGraphicsLinks adds the names by which GBM, Vulkan and X11 open some of the libraries.
func addGraphicsLinks(links map[string]string, libraries []string) {
	for _, library := range libraries {
		dir, file := path.Split(library)
		switch stem := versionedStem(file); stem {
		case "libnvidia-allocator":
			links[dir+"gbm/nvidia-drm_gbm.so"] = "../libnvidia-allocator.so.1"
		case "libnvidia-vulkan-producer", "libglxserver_nvidia":
			links[dir+stem+".so"] = file
		}
	}
}

// versionedStem returns "libcuda" for libcuda.so.560.35.03, and "" for a name such as libcuda.so.1.
func versionedStem(file string) string {
	stem, version, _ := strings.Cut(file, ".so.")
	if !strings.Contains(version, ".") {
		return ""
	}
	return stem
}

// folders returns the folders that hold the files, sorted, each once.
func folders(files []string) []string {
	var dirs []string
	for _, name := range files {
		dirs = append(dirs, path.Dir(name))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}
