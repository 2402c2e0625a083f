package nvidia_test

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	specFile      = "/etc/cdi/nvidia.yaml"
	toolkitConfig = "/etc/nvidia-container-runtime/config.toml"
	operatorConf  = "/usr/local/nvidia/toolkit/.config/nvidia-container-runtime/config.toml"

	goodSpec = `cdiVersion: 0.5.0
kind: nvidia.com/gpu
devices:
  - name: ` + uuid0 + `
    containerEdits:
      deviceNodes:
        - path: /dev/nvidia1
containerEdits:
  deviceNodes:
    - path: /dev/nvidia-uvm
      major: 508
  hooks:
    - hookName: createContainer
      path: /usr/bin/nvidia-cdi-hook
      args: [nvidia-cdi-hook, enable-cuda-compat, --host-driver-version=560.35.03]
  mounts:
    - hostPath: /usr/lib64/libcuda.so.560.35.03
      containerPath: /usr/lib64/libcuda.so.560.35.03
    - hostPath: /usr/lib64/libnvidia-egl-gbm.so.1.1.2
      containerPath: /usr/lib64/libnvidia-egl-gbm.so.1.1.2
`
)

func healthy() files {
	return with(hardware(), driver("560.35.03"), toolkit("/usr/bin"), usualRuntimes("/usr/bin"), files{
		specFile:      goodSpec,
		toolkitConfig: "[nvidia-container-cli]\n#root = \"/run/nvidia/driver\"\n[nvidia-container-runtime]\nmode = \"auto\"\n",

		"/usr/lib64/libnvidia-egl-gbm.so.1.1.2": "",
	})
}

func healthyUnderOperator() files {
	const dir = "/usr/local/nvidia/toolkit"
	return with(hardware(), under("/run/nvidia/driver", driver("560.35.03")), toolkit(dir), usualRuntimes(dir), files{
		"/var/run -> ../run":                   "",
		"/run/cdi/management.yaml":             strings.Replace(goodSpec, "kind: ", "kind: management.", 1),
		"/run/nvidia/validations/driver-ready": "IS_HOST_DRIVER=false\nNVIDIA_DRIVER_ROOT=/run/nvidia/driver\n",
		operatorConf:                           "[nvidia-container-cli]\n  root = \"/run/nvidia/driver\"\n",
		toolkitConfig:                          "# left by a package, and not in use\n",
	})
}

func check(t *testing.T, node fs.FS, wanted string) runtimeconfig.Findings {
	t.Helper()
	findings := nvidia.Check(node, inspect(t, containerd17, node), nvidia.CheckOptions{Driver: wanted})
	for _, f := range findings {
		assert.NotEmpty(t, f.Remedy, f)
	}
	return findings
}

func TestCheck(t *testing.T) {
	const (
		module   = " /proc/driver/nvidia/version:1"
		firstGPU = " /sys/bus/pci/devices/0000:00:1e.0"
		stale    = "error nvidia.stale-cdi-spec " + specFile
		noCDI    = "warning nvidia.no-cdi-devices /etc/containerd/config.toml:7"
	)
	spec := func(from, to string) files { return files{specFile: strings.Replace(goodSpec, from, to, 1)} }
	noSpec := without(healthy(), specFile)
	unloaded := without(healthy(), "/proc/driver")
	neuron := testnode.Load(t, "neuron-without-driver")
	for name, c := range map[string]struct {
		node         files
		wanted, want string
	}{
		"healthy":            {node: healthy(), wanted: "560"},
		"healthy, operator":  {node: healthyUnderOperator(), wanted: "560.35.03"},
		"healthy, no sysfs":  {node: without(healthy(), "/sys")},
		"healthy, GKE":       {node: with(hardware(), files{"/home/kubernetes/bin/nvidia/lib64/libnvidia-ml.so.1": ""})},
		"no accelerator":     {node: without(healthy(), "/sys", "/proc/driver/nvidia/gpus", specFile), wanted: "470"},
		"passed through":     {node: with(testnode.Load(t, "gpu-without-driver"), files{gpu0 + "driver -> ../vfio-pci": ""})},
		"unreadable version": {node: with(unloaded, files{"/proc/driver/nvidia/version/x": ""})},

		"not loaded":   {node: unloaded, want: "error nvidia.driver-not-loaded" + firstGPU},
		"nouveau":      {node: with(without(healthy(), "/proc"), files{gpu0 + "driver -> ../nouveau": ""}), want: "error nvidia.driver-not-loaded" + firstGPU},
		"no /proc":     {node: without(healthy(), "/proc"), want: "warning nvidia.driver-not-loaded" + firstGPU},
		"no libraries": {node: without(healthyUnderOperator(), "/run/nvidia/driver"), want: "warning nvidia.no-library" + module},
		"upgraded": {
			node: with(without(healthy(), "/usr/lib64/libnvidia-ml"), without(driver("570.86.15"), "/usr/lib64/libcuda")),
			want: "error nvidia.version-mismatch /usr/lib64/libnvidia-ml.so.570.86.15",
		},

		"V100, open":             {node: with(healthy(), files{gpu0 + "device": "0x1db1"}), want: "error nvidia.wrong-module-flavor" + module},
		"V100, proprietary":      {node: with(healthy(), files{gpu0 + "device": "0x1db1", "/proc/driver/nvidia/version": proprietaryModule})},
		"Blackwell, proprietary": {node: with(healthy(), files{gpu0 + "device": "0x2c3a", "/proc/driver/nvidia/version": proprietaryModule}), want: "error nvidia.wrong-module-flavor" + module},
		"unknown, open":          {node: with(healthy(), files{gpu0 + "device": "0x0123"})},
		"unknown, proprietary":   {node: with(healthy(), files{gpu0 + "device": "0x3fff", "/proc/driver/nvidia/version": proprietaryModule})},
		"G6f without GRID":       {node: with(healthy(), files{gpu0 + "subsystem_device": "0x1733"}), want: "warning nvidia.wrong-module-flavor" + module},
		"G6f with GRID":          {node: with(healthy(), files{gpu0 + "subsystem_device": "0x1733", "/usr/bin/nvidia-gridd": script})},

		"GSP off at load": {node: with(healthy(), files{"/proc/driver/nvidia/params": "EnableGpuFirmware: 0"}), want: "warning nvidia.open-module-gsp-off /proc/driver/nvidia/params:1"},
		"GSP off at next load": {
			node: with(healthy(), files{"/etc/modprobe.d/a.conf": "\r\noptions\tnvidia A=1 NVreg_EnableGpuFirmware=0x0\r\n"}),
			want: "warning nvidia.open-module-gsp-off /etc/modprobe.d/a.conf:2",
		},
		"GSP options that do not count": {node: with(healthy(), files{
			"/lib/modprobe.d/a.conf": "options nvidia NVreg_EnableGpuFirmware=0",
			"/etc/modprobe.d/a.conf": "# options nvidia NVreg_EnableGpuFirmware=0\noptions nvidia NVreg_EnableGpuFirmwareLogs=0",
			"/etc/modprobe.d/b.bak":  "options nvidia NVreg_EnableGpuFirmware=0",
		})},

		"host driver wins":  {node: healthy(), wanted: "56", want: "error nvidia.host-driver-wins" + module},
		"container differs": {node: healthyUnderOperator(), wanted: "570.86.15", want: "warning nvidia.other-driver-version" + module},

		"no toolkit":     {node: with(without(healthy(), "/usr/bin/nvidia-c"), runtimes()), want: "error nvidia.no-toolkit" + firstGPU},
		"wrong root":     {node: with(healthy(), files{toolkitConfig: "[nvidia-container-cli]\nroot = '/run/nvidia/driver'"}), want: "error nvidia.wrong-driver-root " + toolkitConfig + ":2"},
		"no root":        {node: with(healthyUnderOperator(), files{operatorConf: ""}), want: "error nvidia.wrong-driver-root " + operatorConf},
		"no own config":  {node: without(healthyUnderOperator(), operatorConf), want: "error nvidia.wrong-driver-root " + toolkitConfig},
		"two drivers":    {node: with(healthyUnderOperator(), driver("560.35.03"), files{operatorConf: ""}), want: "warning nvidia.wrong-driver-root " + operatorConf},
		"only the hook":  {node: with(without(noSpec, "/usr/bin/nvidia-c"), runtimes(), files{packaged + "-hook": script})},
		"in name only":   {node: with(healthy(), runtimes("nvidia=", "nvidia-cdi="+packaged+".cdi")), want: "warning nvidia.runtime-missing /etc/containerd/config.toml:4"},
		"a wrapper":      {node: with(healthy(), runtimes("nvidia=/opt/wrapper", "nvidia-cdi="+packaged+".cdi"))},
		"daemon exits":   {node: with(healthy(), files{"/etc/containerd/config.toml": "[["})},
		"broken config":  {node: with(healthy(), files{toolkitConfig: "\n[nvidia"}), want: "error nvidia.toolkit-config " + toolkitConfig + ":2"},
		"no nvidia-cdi":  {node: with(noSpec, runtimes("nvidia="+packaged)), want: "warning nvidia.runtime-missing /etc/containerd/config.toml"},
		"an old toolkit": {node: with(without(noSpec, packaged+".cdi"), runtimes("gpu="+packaged))},

		"no spec":       {node: noSpec, want: noCDI},
		"wrong suffix":  {node: with(noSpec, files{"/etc/cdi/nvidia.yml": goodSpec}), want: noCDI},
		"unknown field": {node: with(healthy(), spec("devices:", "colour: red\ndevices:")), want: noCDI},
		"clash":         {node: with(healthy(), files{"/etc/cdi/copy.yaml": goodSpec}), want: noCDI},
		"other vendor":  {node: with(healthy(), spec("nvidia.com", "example.com")), want: noCDI},
		"cdi mode": {
			node: with(without(noSpec, packaged+".cdi"), runtimes("nvidia="+packaged), files{toolkitConfig: "nvidia-container-runtime.mode = 'cdi'"}),
			want: "error nvidia.no-cdi-devices /etc/containerd/config.toml:4",
		},
		"own spec folder": {node: with(noSpec, files{"/opt/cdi/a.yaml": goodSpec, toolkitConfig: "nvidia-container-runtime.modes.cdi.spec-dirs = ['/opt/cdi']"})},

		"stale library": {node: with(healthy(), spec("so.560.35.03", "so.550.54.15")), want: stale + ":17"},
		"stale hook":    {node: with(healthy(), spec("=560.35.03", "=550.54")), want: stale + ":15"},
		"stale major":   {node: with(healthy(), spec("508", "511")), want: stale + ":11"},
		"stale UUID":    {node: with(healthy(), spec("GPU-0", "GPU-f")), want: stale + ":4"},
		"stale minor":   {node: with(healthy(), spec("nvidia1", "nvidia0")), want: stale + ":7"},
		"stale, hidden": {node: with(healthy(), spec("508", "511"), files{"/var/run/cdi/nvidia.yaml": goodSpec}), want: "warning nvidia.stale-cdi-spec " + specFile + ":11"},
		"UUIDs unknown": {node: with(without(healthy(), "/proc/driver/nvidia/gpus/0000:00:1e.0"))},

		"Neuron":                {node: with(neuron, files{"/dev/neuron0": ""})},
		"Neuron, /dev not seen": {node: with(neuron, files{"/sys/devices/virtual/neuron_device/neuron0/info": ""})},
		"Neuron hook": {
			node: with(neuron, files{"/dev/neuron0": ""}, runtimes("neuron=/opt/aws/neuron/bin/oci_neuron_hook_wrapper.sh")),
			want: "error neuron.no-oci-add-hooks /etc/containerd/config.toml:4",
		},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, strings.Join(summary(check(t, c.node.FS(), c.wanted)), "\n"))
		})
	}
}

// The golden file holds, for each node, the result that its header describes.
func TestCheckNodes(t *testing.T) {
	var report strings.Builder
	for _, name := range []string{
		"cri-disabled-by-package", "crio-packaged-monitor", "docker-flag-conflict", "dropin-never-imported", "dropin-replaces-cri",
		"eks-bootstrap-race", "gpu-without-driver", "k3s-without-nvidia-cdi", "neuron-without-driver", "preinstalled-driver", "stale-cdi-spec",
	} {
		node, daemon, opts := testnode.Load(t, name).FS(), containerd17, nvidia.CheckOptions{}
		switch name {
		case "k3s-without-nvidia-cdi":
			daemon = k3s
		case "preinstalled-driver":
			opts.Driver = "510.108.03"
		}
		report.WriteString("== " + name + "\n")
		for _, f := range nvidia.Check(node, inspect(t, daemon, node), opts) {
			report.WriteString(f.String() + "\n  " + f.Remedy + "\n")
		}
	}
	testnode.Golden(t, "testdata/nodes.golden", report.String())
}

func TestSpecThatOnlyTheDaemonReads(t *testing.T) {
	node := with(without(healthy(), specFile), files{"/opt/cdi/nvidia.yaml": goodSpec}).FS()
	loaded := inspect(t, containerd17, node)
	loaded.CDI.SpecDirs = []string{"/opt/cdi"}
	findings := nvidia.Check(node, loaded, nvidia.CheckOptions{})
	require.Equal(t, []string{"nvidia.no-cdi-devices"}, codes(findings))
	assert.Contains(t, findings[0].Remedy, "Add /opt/cdi to spec-dirs")
}

func TestFixDriverRoot(t *testing.T) {
	node := with(healthyUnderOperator(), files{operatorConf: "[nvidia-container-cli]\n  root = '/' # by hand\n"}).FS()
	fixed, err := runtimeconfig.NewPlan(node, "", check(t, node, "").Fix())
	require.NoError(t, err)
	assert.Equal(t, "[nvidia-container-cli]\n  root = '/run/nvidia/driver' # by hand\n", testnode.Read(t, fixed.After())[operatorConf])
	assert.Empty(t, check(t, fixed.After(), ""))
}

// A file that tells nothing must never turn into a finding.
func TestCheckWithUnreadableKernelFiles(t *testing.T) {
	for name := range healthy() {
		if !strings.HasPrefix(name, "/proc") && !strings.HasPrefix(name, "/sys") {
			continue
		}
		for _, broken := range []files{{}, {name: ""}, {name: "\x00\xff: :\n"}, {name + " -> " + name: ""}} {
			assert.Empty(t, nvidia.Check(with(without(healthy(), name), broken).FS(), nil, nvidia.CheckOptions{Driver: "560"}), "%s: %q", name, broken)
		}
	}
}
