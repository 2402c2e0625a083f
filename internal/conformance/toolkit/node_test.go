package toolkit

import (
	"fmt"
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
)

// node is a machine with a stand-in driver.
type node struct {
	driverRoot, libraryDir string
	gpus                   int
	macros                 []string // see testdata/nvml.c
}

// enter reports whether the test is now rooted in the node. If not, it has already
// run there, in a process of its own: a process can load only one NVML library, and
// the toolkit reads /proc and /sys by their absolute paths.
func (n node) enter(t *testing.T) bool {
	t.Helper()
	if dir := os.Getenv(nodeEnv); dir != "" {
		require.NoError(t, unix.Chroot(dir))
		t.Chdir("/")
		return true
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$")
	child.Env = []string{nodeEnv + "=" + n.build(t)}
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

func (n node) build(t *testing.T) string {
	t.Helper()
	files := testnode.Files{
		"/proc/devices":               "Character devices:\n195 nvidia\n195 nvidiactl\n508 nvidia-uvm\n511 nvidia-caps\n",
		"/usr/bin/nvidia-cdi-hook":    "#!/bin/sh\n",
		"/proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  " + version + "  Release Build\n",
	}
	for name, text := range n.driverFiles(t) {
		files[strings.TrimSuffix(n.driverRoot, "/")+name] = text
	}
	type device struct{ major, minor, mode, group uint32 }
	devices := map[string]device{
		"nvidiactl": {195, 255, 0o666, 0}, "nvidia-modeset": {195, 254, 0o666, 0},
		"nvidia-uvm": {508, 0, 0o666, 0}, "nvidia-uvm-tools": {508, 1, 0o666, 0},
	}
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
			files["/proc/driver/nvidia-caps/mig-minors"] += fmt.Sprintf("gpu%d/%s/access %d\n", i, capability, minor)
		}
	}
	dir := files.Dir(t)
	mknod := func(name string, d device) {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, unix.Mknod(name, unix.S_IFCHR, int(unix.Mkdev(d.major, d.minor))), "this test needs root")
		require.NoError(t, os.Chmod(name, os.FileMode(d.mode)))
		require.NoError(t, os.Chown(name, 0, int(d.group)))
	}
	for name, d := range devices {
		mknod(filepath.Join(dir, n.driverRoot, "dev", name), d)
	}
	mknod(filepath.Join(dir, "dev/null"), device{1, 3, 0o666, 0})
	return dir
}

// driverFiles is what the driver's installer leaves, with some files that are not the driver's.
func (n node) driverFiles(t *testing.T) testnode.Files {
	t.Helper()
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
		"/run/nvidia-persistenced/socket", "/var/run/nvidia-fabricmanager/socket", "/tmp/nvidia-mps/control",
	} {
		files[name] = ""
	}
	library := func(file, soname string, source ...string) {
		out := filepath.Join(t.TempDir(), "lib.so")
		run(t, "gcc", append([]string{"-shared", "-fPIC", "-w", "-o", out, "-Wl,-soname," + soname}, source...)...)
		content, err := os.ReadFile(out)
		require.NoError(t, err)
		file = path.Join(n.libraryDir, file)
		files[file] = string(content)
		if soname != path.Base(file) {
			files[path.Join(path.Dir(file), soname)+" -> "+path.Base(file)] = ""
		}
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
	} {
		library(file, soname, "-x", "c", os.DevNull)
	}
	headers := run(t, "go", "list", "-f", "{{.Dir}}", "github.com/NVIDIA/go-nvml/pkg/nvml")
	library("libnvidia-ml.so."+version, "libnvidia-ml.so.1",
		append([]string{"-I", headers, fmt.Sprintf("-DVERSION=%q", version), fmt.Sprint("-DGPUS=", n.gpus), "testdata/nvml.c"}, n.macros...)...)
	files[n.libraryDir+"/libnvidia-ml.so -> libnvidia-ml.so.1"] = ""
	return files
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
