package toolkit

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const (
	version    = "580.65.06"
	videoGroup = 44
	nodeEnv    = "STAND_IN_NODE"

	procDevices = "Character devices:\n195 nvidia\n195 nvidiactl\n508 nvidia-uvm\n511 nvidia-caps\n"
)

// node is a machine with a stand-in driver.
type node struct {
	driverRoot, libraryDir string
	gpus                   int
	macros                 []string // see testdata/nvml.c
	// version is the driver's, if it is not the usual one.
	version string
}

var driverPlaces = map[string]node{
	"host":      {driverRoot: "/", libraryDir: "/usr/lib64"},
	"container": {driverRoot: "/run/nvidia/driver", libraryDir: "/usr/lib/x86_64-linux-gnu"},
}

type device struct{ major, minor, mode, group uint32 }

// enter reports whether the test is now rooted in the folder that build returns. If not, it
// has already run there, in a process of its own: a process can load only one NVML library,
// and the toolkit reads /proc and /sys by their absolute paths.
func enter(t *testing.T, build func(*testing.T) string) bool {
	t.Helper()
	if dir := os.Getenv(nodeEnv); dir != "" {
		require.NoError(t, unix.Chroot(dir))
		t.Chdir("/")
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = []string{nodeEnv + "=" + build(t)}
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

func (n node) build(t *testing.T) string {
	t.Helper()
	files, devices := n.hardware()
	for name, text := range n.driverFiles(t) {
		files[strings.TrimSuffix(n.driverRoot, "/")+name] = text
	}
	return n.write(t, files, devices)
}

// write makes a tree of files, and of devices that are named from the driver root's /dev.
func (n node) write(t *testing.T, files testnode.Files, devices map[string]device) string {
	t.Helper()
	files["/usr/bin/nvidia-cdi-hook"] = "#!/bin/sh\n"
	dir := files.Dir(t)
	for name, d := range devices {
		mknod(t, filepath.Join(dir, n.driverRoot, "dev", name), d)
	}
	mknod(t, filepath.Join(dir, "dev/null"), device{1, 3, 0o666, 0})
	return dir
}

func mknod(t *testing.T, name string, d device) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, unix.Mknod(name, unix.S_IFCHR, int(unix.Mkdev(d.major, d.minor))), "this test needs root")
	require.NoError(t, os.Chmod(name, os.FileMode(d.mode)))
	require.NoError(t, os.Chown(name, 0, int(d.group)))
}

// hardware is what the kernel shows of the GPUs and of the devices that go with them.
func (n node) hardware() (testnode.Files, map[string]device) {
	banner := "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  " + cmp.Or(n.version, version) + "  Release Build\n"
	files := testnode.Files{"/proc/devices": procDevices, "/proc/driver/nvidia/version": banner}
	devices := map[string]device{
		"nvidiactl": {195, 255, 0o666, 0}, "nvidia-modeset": {195, 254, 0o666, 0},
		"nvidia-uvm": {508, 0, 0o666, 0}, "nvidia-uvm-tools": {508, 1, 0o666, 0},

		"nvidia-caps/nvidia-cap1": {511, 1, 0o400, 0}, "nvidia-caps/nvidia-cap2": {511, 2, 0o444, 0},
		"nvidia-caps-imex-channels/channel0": {509, 0, 0o666, 0}, "nvidia-caps-imex-channels/channel12": {509, 12, 0o666, 0},
		"nvidia-nvswitchctl": {507, 255, 0o666, 0}, "nvidia-nvswitch0": {507, 0, 0o666, 0}, "nvidia-nvlink": {506, 0, 0o666, 0},
		"nvidia-fs0": {505, 0, 0o666, 0}, "nvidia-fs1": {505, 1, 0o666, 0}, "gdrdrv": {504, 0, 0o666, 0},
		"infiniband/uverbs0": {231, 192, 0o660, videoGroup}, "infiniband/rdma_cm": {10, 58, 0o666, 0}, "infiniband/umad0": {231, 0, 0o600, 0},
	}
	minors := "config 1\nmonitor 2\n"
	for i := range uint32(n.gpus) {
		address := fmt.Sprintf("0000:%02x:00.0", 0xa0+i)
		files["/proc/driver/nvidia/gpus/"+address+"/information"] = fmt.Sprintf(
			"GPU UUID: \t GPU-%08x-000f-4000-8000-000000000000\nDevice Minor: \t %d\n", i, uint32(n.gpus)-1-i)
		devices[fmt.Sprint("nvidia", i)] = device{195, i, 0o666, 0}
		for kind, drm := range map[string]struct {
			name  string
			minor uint32
		}{"card": {"card", 1 + i}, "render": {"renderD", 128 + i}} {
			name := fmt.Sprint(drm.name, drm.minor)
			devices["dri/"+name] = device{226, drm.minor, 0o660, videoGroup}
			files["/sys/bus/pci/devices/"+address+"/drm/"+name+"/dev"] = ""
			files[path.Join(n.driverRoot, "dev/dri/by-path/pci-"+address+"-"+kind)+" -> ../"+name] = ""
		}
		for j, capability := range []string{"gi5", "gi5/ci0", "gi5/ci1", "gi9", "gi9/ci0"} {
			minor := 3 + 135*i + uint32(j)
			devices[fmt.Sprint("nvidia-caps/nvidia-cap", minor)] = device{511, minor, 0o444, 0}
			minors += fmt.Sprintf("gpu%d/%s/access %d\n", i, capability, minor)
		}
	}
	// A driver container has /proc mounted too, and the toolkit reads this file in both places.
	for _, root := range []string{"/", n.driverRoot} {
		files[path.Join(root, "proc/driver/nvidia-caps/mig-minors")] = minors
	}
	return files, devices
}

// driverFiles is what the driver's installer leaves, with some files that are not the driver's.
func (n node) driverFiles(t *testing.T) testnode.Files {
	t.Helper()
	version := cmp.Or(n.version, version)
	files := testnode.Files{}
	for _, name := range []string{"nvidia-smi", "nvidia-debugdump", "nvidia-persistenced", "nvidia-cuda-mps-control", "nvidia-imex", "nvidia-xconfig", "nvidia-settings"} {
		files["/usr/bin/"+name] = "#!/bin/sh\n"
	}
	for _, name := range []string{
		"/lib/firmware/nvidia/" + version + "/gsp_ga10x.bin", "/lib/firmware/updates/nvidia/" + version + "/ucodes_tu10x.bin",
		"/lib/firmware/nvidia/550.54.15/gsp_ga10x.bin", n.libraryDir + "/libz.so.1.3.1", "/usr/lib/i386-linux-gnu/libcuda.so." + version,
		"/usr/share/glvnd/egl_vendor.d/10_nvidia.json", "/usr/share/egl/egl_external_platform.d/15_nvidia_gbm.json",
		"/usr/share/nvidia/nvoptix.bin", "/etc/X11/xorg.conf.d/10-nvidia.conf", "/etc/OpenCL/vendors/nvidia.icd",
		"/usr/share/vulkan/icd.d/nvidia_icd.json", "/etc/vulkan/implicit_layer.d/nvidia_layers.json",
		"/usr/lib/xorg/modules/drivers/nvidia_drv.so", "/usr/lib/xorg/modules/extensions/libglxserver_nvidia.so." + version,
		"/run/nvidia-persistenced/socket", "/run/nvidia-fabricmanager/socket", "/var/run -> ../run", "/tmp/nvidia-mps/control",
		"/etc/cufile.json", "/run/udev/control",
	} {
		files[name] = ""
	}
	for file, soname := range map[string]string{
		"libcuda.so." + version:                   "libcuda.so.1",
		"libnvidia-opticalflow.so." + version:     "libnvidia-opticalflow.so.1",
		"libnvidia-allocator.so." + version:       "libnvidia-allocator.so.1",
		"libGLX_nvidia.so." + version:             "libGLX_nvidia.so.0",
		"libnvidia-glcore.so." + version:          "libnvidia-glcore.so." + version,
		"libnvidia-vulkan-producer.so." + version: "libnvidia-vulkan-producer.so." + version,
		"vdpau/libvdpau_nvidia.so." + version:     "libvdpau_nvidia.so.1",
		"libnvidia-nvvm70.so.4":                   "libnvidia-nvvm70.so.4",
		"libnvidia-egl-gbm.so.1.1.2":              "libnvidia-egl-gbm.so.1",
		"libibumad.so.3.2.50":                     "libibumad.so.3",
	} {
		maps.Copy(files, library(t, path.Join(n.libraryDir, file), soname))
	}
	maps.Copy(files, n.nvml(t, "libnvidia-ml.so."+version))
	files[n.libraryDir+"/libnvidia-ml.so -> libnvidia-ml.so.1"] = ""
	return files
}

func (n node) nvml(t *testing.T, file string) testnode.Files {
	t.Helper()
	headers := run(t, "go", "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml")
	source := []string{"-I", headers, fmt.Sprintf("-DVERSION=%q", cmp.Or(n.version, version)), fmt.Sprint("-DGPUS=", n.gpus), "testdata/nvml.c"}
	return library(t, path.Join(n.libraryDir, file), "libnvidia-ml.so.1", append(source, n.macros...)...)
}

// compiled holds the libraries that gcc has built, by its arguments.
var compiled = map[string]string{}

// library returns a shared library and the link that is named after its soname. With no source it is empty.
func library(t *testing.T, file, soname string, source ...string) testnode.Files {
	t.Helper()
	if source == nil {
		source = []string{"-x", "c", os.DevNull}
	}
	args := append([]string{"-shared", "-fPIC", "-w", "-Wl,-soname," + soname}, source...)
	key := strings.Join(args, " ")
	if compiled[key] == "" {
		out := filepath.Join(t.TempDir(), "lib.so")
		run(t, "gcc", append(args, "-o", out)...)
		compiled[key] = read(t, out)
	}
	files := testnode.Files{file: compiled[key]}
	if soname != path.Base(file) {
		files[path.Join(path.Dir(file), soname)+" -> "+path.Base(file)] = ""
	}
	return files
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	require.NoError(t, err, "%s: %s", program, &stderr)
	return strings.TrimSpace(string(output))
}
