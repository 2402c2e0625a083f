package nvidia_test

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type files = testnode.Files

const (
	script = "#!/bin/sh\n"
	gpu0   = "/sys/bus/pci/devices/0000:00:1e.0/"
	uuid0  = "GPU-00000000-0000-4000-8000-000000000000"
	uuid1  = "GPU-11111111-0000-4000-8000-000000000000"

	openModule        = "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  560.35.03  Release Build  (builder@host)\nGCC version:  gcc version 12.2.0\n"
	proprietaryModule = "NVRM version: NVIDIA UNIX x86_64 Kernel Module  560.35.03  Sat Feb 17 22:55:48 UTC 2024\n"
)

var (
	containerd17 = containerd.Daemon{Release: "1.7.35"}
	k3s          = containerd.Daemon{Release: "1.7.35", ConfigPath: "/var/lib/rancher/k3s/agent/etc/containerd/config.toml"}
)

// with returns the union of nodes, of which later ones win.
func with(nodes ...files) files {
	union := files{}
	for _, node := range nodes {
		maps.Copy(union, node)
	}
	return union
}

// without returns the node less the files whose names start with a prefix.
func without(node files, prefixes ...string) files {
	rest := maps.Clone(node)
	for _, prefix := range prefixes {
		maps.DeleteFunc(rest, func(name, _ string) bool { return strings.HasPrefix(name, prefix) })
	}
	return rest
}

func under(root string, node files) files {
	moved := files{}
	for name, text := range node {
		moved[strings.TrimSuffix(root, "/")+name] = text
	}
	return moved
}

func gpu(address, uuid string, minor int) files {
	return with(under("/sys/bus/pci/devices/"+address, files{"/vendor": "0x10de\n", "/device": "0x27b8\n", "/class": "0x030200\n"}), files{
		"/proc/driver/nvidia/gpus/" + address + "/information": fmt.Sprintf(
			"Model: \t\t NVIDIA L4\nGPU UUID: \t %s\nBus Location: \t %s\nDevice Minor: \t %d\nGPU Excluded:\t No\n", uuid, address, minor),
	})
}

// hardware is two GPUs, whose minor numbers run against their addresses, and their loaded module.
func hardware() files {
	return with(gpu("0000:00:1e.0", uuid0, 1), gpu("0000:00:1f.0", uuid1, 0), files{
		"/proc/driver/nvidia/version": openModule,
		"/proc/driver/nvidia/params":  "ModifyDeviceFiles: 1\nEnableGpuFirmware: 18\nEnableGpuFirmwareLogs: 0\n",
		"/proc/devices":               "Character devices:\n195 nvidia\n195 nvidiactl\n508 nvidia-uvm\n\nBlock devices:\n259 blkext\n",
	})
}

func driver(version string) files {
	return files{
		"/usr/bin/nvidia-smi":                                        script,
		"/usr/lib64/libnvidia-ml.so." + version:                      "",
		"/usr/lib64/libnvidia-ml.so.1 -> libnvidia-ml.so." + version: "",
		"/usr/lib64/libcuda.so." + version:                           "",
		"/usr/lib64/libcuda.so.1 -> libcuda.so." + version:           "",
		"/lib/firmware/nvidia/" + version + "/gsp_ga10x.bin":         "",
		"/usr/share/vulkan/icd.d/nvidia_icd.json":                    "",
		"/run/nvidia-persistenced/socket":                            "",

		"/dev/nvidia0": "", "/dev/nvidia1": "", "/dev/nvidiactl": "", "/dev/nvidia-uvm": "",
	}
}

func toolkit(dir string) files {
	return under(dir, files{"/nvidia-container-runtime": script, "/nvidia-container-runtime.cdi": script, "/nvidia-cdi-hook": script})
}

func runtimes(binaries ...string) files {
	text := "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nenable_cdi = true\n"
	for _, binary := range append(binaries, "runc=") {
		name, binary, _ := strings.Cut(binary, "=")
		text += fmt.Sprintf("[plugins.'io.containerd.grpc.v1.cri'.containerd.runtimes.%s]\nruntime_type = 'io.containerd.runc.v2'\noptions.BinaryName = %q\n", name, binary)
	}
	return files{"/etc/containerd/config.toml": text}
}

func usualRuntimes(dir string) files {
	return runtimes("nvidia="+path.Join(dir, "nvidia-container-runtime"), "nvidia-cdi="+path.Join(dir, "nvidia-container-runtime.cdi"))
}

func inspect(t *testing.T, daemon runtimeconfig.Daemon, node fs.FS) *runtimeconfig.Effective {
	t.Helper()
	loaded, err := daemon.Inspect(node)
	require.NoError(t, err)
	return loaded
}

func plan(t *testing.T, node fs.FS, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	p, err := runtimeconfig.NewPlan(node, "gpu", edit)
	require.NoError(t, err)
	return p
}

// summary gives each finding's severity, code, file and line.
func summary(findings runtimeconfig.Findings) []string {
	var lines []string
	for _, f := range findings {
		f.Column = 0
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Severity, " ", f.Code, " ", f.Position)))
	}
	return lines
}

func codes(findings runtimeconfig.Findings) []string {
	var list []string
	for _, f := range findings {
		list = append(list, string(f.Code))
	}
	return list
}
