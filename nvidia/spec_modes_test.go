package nvidia_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	csvDir   = "/etc/nvidia-container-runtime/host-files-for-container.d/"
	tegraLib = "/usr/lib/aarch64-linux-gnu/nvidia/"
	wslStore = "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_1"
)

// gpuNode has GPUs, a driver, a toolkit and no spec.
func gpuNode() files {
	return with(hardware(), driver("560.35.03"), toolkit("/usr/bin"), files{"/dev/null": "", "/var/run -> ../run": ""})
}

func jetson() files {
	return with(toolkit("/usr/bin"), files{
		"/etc/nv_tegra_release": "# R36 (release)\n",
		csvDir + "devices.csv":  "dev, /dev/nvhost-*\ndev, /dev/absent\n",
		csvDir + "drivers.csv":  "lib, " + tegraLib + "libcuda.so.1.1\nsym, /usr/lib/libcuda.so\ndir, /lib/firmware/ga10b\n",

		"/dev/nvhost-gpu": "", "/lib/firmware/ga10b/gpmu.bin": "", tegraLib + "libcuda.so.1.1": "",
		tegraLib + "libcuda.so.1 -> libcuda.so.1.1":           "",
		"/usr/lib/libcuda.so -> " + tegraLib + "libcuda.so.1": "",
	})
}

func wsl() files {
	return with(toolkit("/usr/bin"), files{
		"/dev/dxg": "", "/usr/lib/wsl/lib/libdxcore.so": "", "/usr/lib/wsl/lib/nvidia-smi": "new",
		wslStore + "/libcuda.so.1.1": "", wslStore + "/nvidia-smi": "new", wslStore + "/nv_dispi.inf": "",
		"/usr/lib/wsl/drivers/iigd.inf_amd64_2/libigd.so": "",
	})
}

func generate(node files, opts nvidia.SpecOptions) (*runtimeconfig.Plan, error) {
	return runtimeconfig.NewPlan(node.FS(), "gpu", ensureSpec(node.FS(), opts))
}

// generated returns the one spec that the node has afterwards.
func generated(t *testing.T, node files, opts nvidia.SpecOptions) *cdi.File {
	t.Helper()
	p, err := generate(node, opts)
	require.NoError(t, err)
	registry := cdi.Load(p.After(), nil)
	require.Empty(t, registry.Findings)
	require.Len(t, registry.Files, 1)
	return registry.Files[0]
}

// nodesByDevice gives each device's files, without "/dev/".
func nodesByDevice(spec *cdi.Spec) map[string]string {
	nodes := map[string]string{}
	for _, device := range spec.Devices {
		var names []string
		for _, node := range device.ContainerEdits.DeviceNodes {
			names = append(names, strings.TrimPrefix(node.Path, "/dev/"))
		}
		nodes[device.Name] = strings.Join(names, " ")
	}
	return nodes
}

func mounted(edits cdi.ContainerEdits) []string {
	var paths []string
	for _, mount := range edits.Mounts {
		paths = append(paths, mount.ContainerPath)
	}
	return paths
}

func hookLines(edits cdi.ContainerEdits) []string {
	var lines []string
	for _, hook := range edits.Hooks {
		lines = append(lines, strings.Join(hook.Args[1:], " "))
	}
	return lines
}

func TestModesBesideTheGPUs(t *testing.T) {
	node := with(gpuNode(), files{
		"/proc/driver/nvidia-caps/mig-minors": "config 1\nmonitor 2\n",
		"/dev/nvidia-caps/nvidia-cap1":        "", "/dev/nvidia-caps/nvidia-cap2": "",
		"/dev/nvidia-caps-imex-channels/channel7": "", "/dev/nvidia-nvswitchctl": "", "/dev/nvidia-fs0": "",
		"/dev/gdrdrv": "", "/dev/infiniband/uverbs0": "", "/dev/infiniband/rdma_cm": "", "/dev/infiniband/umad0": "",
	})
	const config, monitor, channel = "nvidia-caps/nvidia-cap1", "nvidia-caps/nvidia-cap2", "nvidia-caps-imex-channels/channel7"
	for mode, c := range map[nvidia.SpecMode]struct {
		kind  string
		nodes map[string]string
	}{
		nvidia.SpecIMEX:     {"nvidia.com/imex-channel", map[string]string{"7": channel, "all": channel}},
		nvidia.SpecMIGCaps:  {"nvidia.com/mig-caps", map[string]string{"config": config, "monitor": monitor, "all": config + " " + monitor}},
		nvidia.SpecNVSwitch: {"nvidia.com/nvswitch", map[string]string{"all": "nvidia-nvswitchctl"}},
		nvidia.SpecGDS:      {"nvidia.com/gds", map[string]string{"all": "nvidia-fs0"}},
		nvidia.SpecGDRCopy:  {"nvidia.com/gdrcopy", map[string]string{"all": "gdrdrv"}},
		nvidia.SpecMOFED:    {"nvidia.com/mofed", map[string]string{"all": "infiniband/rdma_cm infiniband/uverbs0"}},
		nvidia.SpecManagement: {"management.nvidia.com/gpu", map[string]string{
			"all": channel + " " + config + " " + monitor + " nvidia-uvm nvidia0 nvidia1 nvidiactl",
		}},
	} {
		file := generated(t, node, nvidia.SpecOptions{Mode: mode})
		assert.Equal(t, c.kind, file.Spec.Kind)
		assert.Equal(t, "/etc/cdi/"+strings.Replace(c.kind, "/", "-", 1)+".yaml", file.Path)
		assert.Equal(t, c.nodes, nodesByDevice(file.Spec), mode)

		_, err := generate(without(node, "/dev/"), nvidia.SpecOptions{Mode: mode})
		assert.ErrorContains(t, err, "/dev/", mode)
	}
}

func TestNamingAndSelection(t *testing.T) {
	names := func(opts nvidia.SpecOptions) []string {
		return slices.Sorted(maps.Keys(nodesByDevice(generated(t, gpuNode(), opts).Spec)))
	}
	assert.Equal(t, []string{"all", "gpu0", "gpu1"}, names(nvidia.SpecOptions{Naming: []nvidia.Naming{nvidia.ByTypeIndex, nvidia.ByTypeIndex}}))
	assert.Equal(t, []string{uuid0, uuid1, "all"}, names(nvidia.SpecOptions{Naming: []nvidia.Naming{nvidia.ByUUID}}))
	for _, name := range []string{"1", "gpu1", uuid1} {
		// The other GPU's file is not needed.
		spec := generated(t, without(gpuNode(), "/dev/nvidia1"), nvidia.SpecOptions{Devices: []string{name}}).Spec
		assert.Equal(t, map[string]string{"1": "nvidia0", uuid1: "nvidia0", "all": "nvidia0"}, nodesByDevice(spec))
	}
}

func TestBadSpecOptions(t *testing.T) {
	for want, opts := range map[string]nvidia.SpecOptions{
		`no mode "tegra": the modes are csv, `: {Mode: "tegra"},
		`no naming "UUID"`:                     {Naming: []nvidia.Naming{"UUID"}},
		`no device "2": the node has 0, 1`:     {Devices: []string{"0", "2"}},
		`"a.csv" is not an absolute path`:      {CSVFiles: []string{"a.csv"}},
		`cannot ignore "["`:                    {CSVIgnore: []string{"["}},
		"/absent.csv":                          {Mode: nvidia.SpecTegra, CSVFiles: []string{"/absent.csv"}},
		"has no devices.csv":                   {Mode: nvidia.SpecTegra},
		"needs /dev/dxg":                       {Mode: nvidia.SpecWSL},
		"would reject the CDI spec":            {Kind: "gpu"},
	} {
		_, err := generate(gpuNode(), opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestDetectSpecMode(t *testing.T) {
	thor := files{"/proc/driver/nvidia/gpus/0000:01:00.0/information": "Model: NVIDIA Thor\nGPU UUID: GPU-1\nDevice Minor: 0\n"}
	for name, c := range map[string]struct {
		node files
		want nvidia.SpecMode
	}{
		"nothing":                   {files{}, nvidia.SpecNVML},
		"server":                    {gpuNode(), nvidia.SpecNVML},
		"WSL":                       {wsl(), nvidia.SpecWSL},
		"Jetson":                    {jetson(), nvidia.SpecTegra},
		"by family":                 {files{"/sys/devices/soc0/family": "Tegra\n"}, nvidia.SpecTegra},
		"another family":            {files{"/sys/devices/soc0/family": "Snapdragon\n"}, nvidia.SpecNVML},
		"Thor":                      {with(driver("580.00"), thor), nvidia.SpecTegra},
		"Tegra with a discrete GPU": {with(jetson(), gpuNode()), nvidia.SpecNVML},
	} {
		node := c.node.FS()
		assert.Equal(t, c.want, nvidia.DetectSpecMode(node, nvidia.Scan(node, nvidia.ScanOptions{})), name)
	}
}

func TestTegra(t *testing.T) {
	spec := generated(t, jetson(), nvidia.SpecOptions{}).Spec
	assert.Equal(t, map[string]string{"0": "nvhost-gpu", "all": "nvhost-gpu"}, nodesByDevice(spec))
	assert.Equal(t, []string{"/etc/nv_tegra_release", "/lib/firmware/ga10b", tegraLib + "libcuda.so.1.1"}, mounted(spec.ContainerEdits))
	link := " --link " + tegraLib + "libcuda.so.1::/usr/lib/libcuda.so"
	assert.Equal(t, []string{
		"create-symlinks --link libcuda.so.1::" + tegraLib + "libcuda.so --link libcuda.so.1.1::" + tegraLib + "libcuda.so.1" + link,
		"update-ldcache --folder " + strings.TrimSuffix(tegraLib, "/"),
	}, hookLines(spec.ContainerEdits))

	ignoring := generated(t, jetson(), nvidia.SpecOptions{CSVIgnore: []string{"**/libcuda.*"}}).Spec
	assert.NotContains(t, hookLines(ignoring.ContainerEdits)[0], link)

	_, err := generate(jetson(), nvidia.SpecOptions{Naming: []nvidia.Naming{nvidia.ByUUID}})
	assert.ErrorContains(t, err, "no UUID")
	_, err = generate(without(jetson(), "/dev/"), nvidia.SpecOptions{})
	assert.ErrorContains(t, err, "none of the 2 devices")
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	p, err := generate(with(jetson(), files{
		csvDir + "devices.csv": "\ufeffdev,\t/dev/nvhost-gpu\r\n\r\n# more\r\ndevice, /dev/nvmap\r\nlib",
		csvDir + "l4t.csv":     "",
	}), nvidia.SpecOptions{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"warning nvidia.incomplete-cdi-spec " + csvDir + "devices.csv:4", "warning nvidia.incomplete-cdi-spec " + csvDir + "devices.csv:5",
	}, summary(p.Findings()))
}

func TestCompatHookOnlyWithFlagsThatTheProgramKnows(t *testing.T) {
	for program, want := range map[string]bool{"": false, "--host-cuda-version": true} {
		node := with(jetson(), files{"/usr/bin/nvidia-cdi-hook": "#! update-ldcache enable-cuda-compat " + program}).FS()
		inv := nvidia.Inventory{Driver: nvidia.Driver{CUDAVersion: "12.6"}}
		text := written(t, plan(t, node, nvidia.EnsureSpec(nil, inv, nvidia.SpecOptions{})), "/etc/cdi/nvidia.yaml")
		assert.Equal(t, want, strings.Contains(text, "--host-cuda-version=12.6"))
	}
}

func TestWSL(t *testing.T) {
	const oldStore = "/usr/lib/wsl/drivers/nv_dispi.inf_amd64_0"
	upgraded := with(wsl(), files{oldStore + "/libcuda.so.1.1": "", oldStore + "/nvidia-smi": "old"})
	for _, node := range []files{wsl(), upgraded} {
		spec := generated(t, node, nvidia.SpecOptions{}).Spec
		assert.Equal(t, map[string]string{"all": "dxg"}, nodesByDevice(spec))
		assert.Equal(t, []string{wslStore + "/libcuda.so.1.1", wslStore + "/nvidia-smi", "/usr/lib/wsl/lib/libdxcore.so"}, mounted(spec.ContainerEdits))
	}
	unclear := without(upgraded, "/usr/lib/wsl/lib/nvidia-smi")
	_, err := generate(unclear, nvidia.SpecOptions{})
	assert.ErrorContains(t, err, "one of "+oldStore+", "+wslStore)
	assert.Contains(t, mounted(generated(t, unclear, nvidia.SpecOptions{DriverStore: oldStore}).Spec.ContainerEdits), oldStore+"/nvidia-smi")
	_, err = generate(without(wsl(), wslStore), nvidia.SpecOptions{})
	assert.ErrorContains(t, err, "install NVIDIA's driver on Windows")
}
