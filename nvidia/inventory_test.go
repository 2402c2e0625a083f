package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
)

func scan(node files) nvidia.Inventory { return nvidia.Scan(node.FS(), nvidia.ScanOptions{}) }

func TestScanDevices(t *testing.T) {
	inv := scan(with(hardware(), testnode.Load(t, "neuron-without-driver"), gpu("0000:00:1d.0", "GPU-????????-????", 2), files{
		gpu0 + "subsystem_device":                                  "0x16ca\n",
		gpu0 + "driver -> ../../drivers/nvidia":                    "",
		"/proc/driver/nvidia/capabilities/gpu1/mig/gi5/ci2/access": "",
		// An NVSwitch.
		"/sys/bus/pci/devices/0000:00:10.0/vendor": "0x10de\n",
		"/sys/bus/pci/devices/0000:00:10.0/class":  "0x068000\n",
	}))
	assert.Equal(t, []nvidia.PCIDevice{{Address: "0000:00:1f.0", ID: 0x7064}}, inv.Neurons)
	assert.Equal(t, []nvidia.GPU{
		{PCIDevice: nvidia.PCIDevice{Address: "0000:00:1d.0", ID: 0x27b8}, Name: "NVIDIA L4"},
		{
			PCIDevice: nvidia.PCIDevice{Address: "0000:00:1e.0", ID: 0x27b8, SubsystemID: 0x16ca, BoundTo: "nvidia"},
			Name:      "NVIDIA L4", UUID: uuid0, Index: 1, Minor: 1,
			MIG: nvidia.MIGEnabled, MIGDevices: []nvidia.MIGDevice{{GPUInstance: 5, ComputeInstance: 2}},
		},
		// Only the driver tells of this one.
		{PCIDevice: nvidia.PCIDevice{Address: "0000:00:1f.0"}, Name: "NVIDIA L4", UUID: uuid1, Index: 2},
	}, inv.GPUs)
}

func TestScanDriver(t *testing.T) {
	const container = "/run/nvidia/driver"
	inContainer := under(container, driver("560.35.03"))
	for name, c := range map[string]struct {
		node files
		want nvidia.Driver
	}{
		"nothing": {},
		"open":    {hardware(), nvidia.Driver{Version: "560.35.03", Flavor: nvidia.OpenModule, GSP: nvidia.GSPOn}},
		"proprietary": {
			files{"/proc/driver/nvidia/version": proprietaryModule, "/proc/driver/nvidia/params": "EnableGpuFirmware: 18\n"},
			nvidia.Driver{Version: "560.35.03", Flavor: nvidia.ProprietaryModule},
		},
		"GSP off":      {files{"/proc/driver/nvidia/params": "EnableGpuFirmware: 0\n"}, nvidia.Driver{GSP: nvidia.GSPOff}},
		"GSP firmware": {files{"/proc/driver/nvidia/gpus/a/information": "GPU Firmware: \t 560.35.03\n"}, nvidia.Driver{GSP: nvidia.GSPOn}},
		"sysfs only":   {files{"/sys/module/nvidia/version": "418.67\n"}, nvidia.Driver{Version: "418.67"}},
		"garbage":      {files{"/proc/driver/nvidia/version": "\x00\xff", "/proc/driver/nvidia/params/x": "", "/usr -> usr": ""}, nvidia.Driver{}},
		"container": {inContainer, nvidia.Driver{
			Source: nvidia.FromContainer, Root: container, Library: container + "/usr/lib64/libnvidia-ml.so.560.35.03", LibraryVersion: "560.35.03",
		}},
		"the host wins":          {with(inContainer, files{"/opt/bin/nvidia-smi": script}), nvidia.Driver{Source: nvidia.FromHost, Root: "/"}},
		"a dead nvidia-smi link": {files{"/usr/bin/nvidia-smi -> gone": ""}, nvidia.Driver{}},
		"the operator's verdict": {
			files{"/usr/bin/nvidia-smi": script, "/run/nvidia/validations/driver-ready": "IS_HOST_DRIVER=false\nNVIDIA_DRIVER_ROOT=/opt/driver/\n"},
			nvidia.Driver{Source: nvidia.FromContainer, Root: "/opt/driver"},
		},
		"an absolute link stays in the container": {
			under(container, files{"/usr/lib/x86_64-linux-gnu/libnvidia-ml.so.1 -> /opt/libnvidia-ml.so.470.82": "", "/opt/libnvidia-ml.so.470.82": ""}),
			nvidia.Driver{Source: nvidia.FromContainer, Root: container, Library: container + "/opt/libnvidia-ml.so.470.82", LibraryVersion: "470.82"},
		},
		"before ldconfig": {
			files{"/usr/lib64/libnvidia-ml.so.470.82": ""},
			nvidia.Driver{Source: nvidia.FromHost, Root: "/", Library: "/usr/lib64/libnvidia-ml.so.470.82", LibraryVersion: "470.82"},
		},
		"two versions, no link": {files{"/usr/lib64/libnvidia-ml.so.470.82": "", "/usr/lib64/libnvidia-ml.so.560.35.03": ""}, nvidia.Driver{}},
		"the linker's folders": {
			files{"/etc/ld.so.conf.d/nvidia.conf": "# driver\n/opt/nvidia/lib\n", "/opt/nvidia/lib/libnvidia-ml.so.1": ""},
			nvidia.Driver{Source: nvidia.FromHost, Root: "/", Library: "/opt/nvidia/lib/libnvidia-ml.so.1"},
		},
	} {
		assert.Equal(t, c.want, scan(c.node).Driver, name)
	}
}

func TestScanGivenDriverRoot(t *testing.T) {
	node := with(driver("470.82"), under("/opt/driver", driver("560.35.03"))).FS()
	found := nvidia.Scan(node, nvidia.ScanOptions{DriverRoot: "/opt/driver/"}).Driver
	assert.Equal(t, "/opt/driver", found.Root)
	assert.Equal(t, "560.35.03", found.LibraryVersion)
}
