package toolkit

import (
	"fmt"
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

const (
	wslLibraries = "/usr/lib/wsl/lib"
	csvDir       = "/etc/nvidia-container-runtime/host-files-for-container.d/"
)

func TestModesBesideTheGPUs(t *testing.T) {
	for place, n := range driverPlaces {
		n.gpus = 2
		t.Run(place, func(t *testing.T) {
			if !enter(t, n.build) {
				return
			}
			for _, c := range []struct {
				opts    nvidia.SpecOptions
				devices string
			}{
				{nvidia.SpecOptions{Mode: nvidia.SpecManagement, LdconfigPath: "/opt/bin/ldconfig"}, "all"},
				{nvidia.SpecOptions{Mode: nvidia.SpecIMEX}, "0 12 all"},
				{nvidia.SpecOptions{Mode: nvidia.SpecIMEX, Devices: []string{"12"}}, "12 all"},
				{nvidia.SpecOptions{Mode: nvidia.SpecMIGCaps, Devices: []string{"config", "monitor"}}, "all config monitor"},
				{nvidia.SpecOptions{Mode: nvidia.SpecNVSwitch}, "all"},
				{nvidia.SpecOptions{Mode: nvidia.SpecGDS}, "all"},
				{nvidia.SpecOptions{Mode: nvidia.SpecGDRCopy}, "all"},
				{nvidia.SpecOptions{Mode: nvidia.SpecMOFED}, "all"},
			} {
				t.Run(string(c.opts.Mode), func(t *testing.T) {
					require.Equal(t, strings.Fields(c.devices), n.compare(t, c.opts))
				})
			}
		})
	}
}

func TestNamingAndSelection(t *testing.T) {
	n := driverPlaces["host"]
	n.gpus, n.macros = 2, []string{"-DMIG=0b10"}
	if !enter(t, n.build) {
		return
	}
	by := func(naming nvidia.Naming, devices ...string) string {
		return strings.Join(n.compare(t, nvidia.SpecOptions{Naming: []nvidia.Naming{naming}, Devices: devices}), " ")
	}
	const gpu, part = "GPU-00000000-000f-4000-8000-000000000000", "MIG-00000001-0003-4000-8000-000000000000"
	require.Equal(t, "0 1:0 1:1 1:3 all", by(nvidia.ByIndex))
	require.Equal(t, "all gpu0 mig1:0 mig1:1 mig1:3", by(nvidia.ByTypeIndex))
	require.Equal(t, gpu+" "+part+" all", by(nvidia.ByUUID, "0", "1:3"))
}

// jetson is laid out as NVIDIA's Linux for Tegra is. With gpus, it has NVML.
func (n node) jetson(t *testing.T) string {
	t.Helper()
	lib := n.libraryDir + "/"
	files, devices := testnode.Files{}, map[string]device{}
	if n.gpus > 1 {
		files, devices = n.hardware()
		devices["nvidia2"] = device{195, 2, 0o666, 0}
	}
	maps.Copy(devices, map[string]device{
		"nvhost-ctrl-gpu": {502, 2, 0o660, videoGroup}, "nvhost-gpu": {502, 1, 0o660, videoGroup}, "nvgpu/igpu0/ctrl": {502, 9, 0o660, videoGroup},
		"nvidia0": {195, 0, 0o666, 0}, "nvidiactl": {195, 255, 0o666, 0},
	})
	maps.Copy(files, testnode.Files{
		"/etc/nv_tegra_release":               "# R36 (release), REVISION: 4.0\n",
		"/etc/ld.so.conf.d/nvidia-tegra.conf": n.libraryDir + "\n",
		csvDir + "devices.csv": "dev, /dev/nvhost-*\ndev, /dev/nvgpu/igpu0/ctrl\ndev, /dev/absent\n" +
			"dev, /dev/nvidia0\ndev, /dev/nvidia1\ndev, /dev/nvidiactl\n",
		csvDir + "drivers.csv": strings.ReplaceAll(`lib, @libcuda.so.1.1
sym, @libcuda.so.1
sym, /usr/lib/aarch64-linux-gnu/libcuda.so
lib, @libGLX_nvidia.so.0
lib, @libnvrm_*.so
lib, @absent.so
sym, @libv4l2.so.0
sym, /etc/vulkan/icd.d/nvidia_icd.json
lib, /usr/lib/aarch64-linux-gnu/gstreamer-1.0/libgstnvtee.so
dir, /lib/firmware/ga10b
`, "@", lib),
		csvDir + "l4t.csv":  "lib, /usr/sbin/nvidia-smi\n",
		csvDir + "cuda.csv": "dir, /usr/local/cuda\n",

		"/usr/local/cuda/version.json": "", "/usr/sbin/nvidia-smi": "", "/lib/firmware/ga10b/gpmu.bin": "", lib + "nvidia_icd.json": "",
		"/etc/vulkan/icd.d/nvidia_icd.json -> " + lib + "nvidia_icd.json": "",
		"/usr/lib/aarch64-linux-gnu/libcuda.so -> nvidia/libcuda.so":      "",
		lib + "libcuda.so -> libcuda.so.1":                                "",
		lib + "libv4l2.so.0 -> libnvv4l2.so":                              "",
	})
	maps.Copy(files, library(t, lib+"libcuda.so.1.1", "libcuda.so.1"))
	for _, name := range []string{"libGLX_nvidia.so.0", "libnvrm_gpu.so", "libnvrm_mem.so", "libnvv4l2.so", "../gstreamer-1.0/libgstnvtee.so"} {
		maps.Copy(files, library(t, path.Join(lib, name), path.Base(name)))
	}
	if n.gpus > 0 {
		maps.Copy(files, n.nvml(t, "libnvidia-ml.so.1"))
		// The toolkit would find it through the linker's cache.
		files["/usr/lib/aarch64-linux-gnu/libnvidia-ml.so.1 -> nvidia/libnvidia-ml.so.1"] = ""
	}
	return n.write(t, files, devices)
}

// Neither generator is told the mode here, or in TestWSL.
func TestTegra(t *testing.T) {
	const integrated, discrete = "GPU-00000000-000f-4000-8000-000000000000", "GPU-00000001-000f-4000-8000-000000000000"
	for name, c := range map[string]struct {
		gpus    int
		devices []string
	}{
		"without-nvml":        {0, []string{"0", "all"}},
		"orin":                {1, []string{"0", "all"}},
		"beside-discrete-gpu": {2, []string{"0", "1", integrated, discrete, "all"}},
	} {
		t.Run(name, func(t *testing.T) {
			n := node{driverRoot: "/", libraryDir: "/usr/lib/aarch64-linux-gnu/nvidia", gpus: c.gpus, macros: []string{"-DTEGRA"}}
			if !enter(t, n.jetson) {
				return
			}
			require.Equal(t, c.devices, n.compare(t, nvidia.SpecOptions{}))
			n.compare(t, nvidia.SpecOptions{CSVIgnore: []string{"**/libv4l2.*", "/etc/vulkan/*/*"}})
			n.compare(t, nvidia.SpecOptions{CSVFiles: []string{csvDir + "devices.csv", csvDir + "cuda.csv"}})
		})
	}
}

func TestWSL(t *testing.T) {
	const old, store = "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_1", "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_2"
	n := node{driverRoot: "/"}
	build := func(t *testing.T) string {
		t.Helper()
		files := library(t, wslLibraries+"/libdxcore.so", "libdxcore.so", fmt.Sprintf("-DSTORE=%q", store), "testdata/dxcore.c")
		files["/usr/lib/libdxcore.so -> wsl/lib/libdxcore.so"] = "" // in place of the linker's cache
		files[wslLibraries+"/nvidia-smi"] = store
		for _, folder := range []string{old, store} {
			for _, name := range []string{
				"libcuda.so.1.1", "libcuda_loader.so", "libnvidia-ml.so.1", "libnvidia-gpucomp.so.580.65.06",
				"nvcubins.bin", "nvoptix.bin", "nvapi64.dll", "nvidia-smi", "nvidia-smi.exe", "nv_dispi.inf",
			} {
				files[folder+"/"+name] = folder
			}
		}
		return n.write(t, files, map[string]device{"dxg": {10, 127, 0o666, 0}})
	}
	if enter(t, build) {
		require.Equal(t, []string{"all"}, n.compare(t, nvidia.SpecOptions{}))
	}
}
