package testnode

import (
	"fmt"
	"strings"
)

// GPUNode returns a Kubernetes node with eight NVIDIA GPUs among 200 PCI devices, their driver and
// toolkit, a network and three registries. Its kubelet uses containerd.
func GPUNode() Files {
	const version = "560.35.03"
	node := Files{
		"/var/run -> ../run": "",
		"/etc/systemd/system/kubelet.service": "[Service]\nExecStart=/usr/bin/kubelet --config /var/lib/kubelet/config.yaml" +
			" --container-runtime-endpoint unix:///run/containerd/containerd.sock\n",
		"/var/lib/kubelet/config.yaml":               "kind: KubeletConfiguration\ncgroupDriver: cgroupfs\n",
		"/usr/lib/systemd/system/containerd.service": "[Service]\nExecStart=/usr/bin/containerd\n",
		"/etc/containerd/config.toml": "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\n" +
			"config_path = '/etc/containerd/certs.d'\n",
		"/etc/cni/net.d/10-pods.conflist":           `{"name": "pods", "cniVersion": "1.0.0", "plugins": [{"type": "bridge"}]}`,
		"/etc/nvidia-container-runtime/config.toml": "[nvidia-container-runtime]\nmode = 'auto'\n",

		"/proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  " + version + "  Release Build\n",
		"/proc/driver/nvidia/params":  "ModifyDeviceFiles: 1\nEnableGpuFirmware: 18\n",
		"/proc/devices":               "Character devices:\n195 nvidia\n195 nvidiactl\n508 nvidia-uvm\n",
		"/dev/nvidiactl":              "",
		"/dev/nvidia-uvm":             "",

		"/lib/firmware/nvidia/" + version + "/gsp_ga10x.bin": "",
	}
	programs := "kubelet containerd containerd-shim-runc-v2 runc crun conmon nvidia-smi nvidia-ctk nvidia-cdi-hook " +
		"nvidia-container-runtime nvidia-container-runtime.cdi nvidia-container-runtime-hook nvidia-container-cli"
	for program := range strings.FieldsSeq(programs) {
		node["/usr/bin/"+program] = "#!/bin/sh\n"
	}
	node["/opt/cni/bin/bridge"], node["/opt/cni/bin/loopback"] = "#!/bin/sh\n", "#!/bin/sh\n"
	libraries := "cuda cudadebugger nvcuvid nvoptix nvidia-ml nvidia-cfg nvidia-nvvm nvidia-opencl nvidia-encode " +
		"nvidia-gpucomp nvidia-ptxjitcompiler nvidia-allocator nvidia-opticalflow nvidia-glcore nvidia-tls"
	for library := range strings.FieldsSeq(libraries) {
		name := "lib" + library + ".so."
		node["/usr/lib64/"+name+version], node["/usr/lib64/"+name+"1 -> "+name+version] = "", ""
	}
	for _, registry := range []string{"docker.io", "quay.io", "registry.k8s.io"} {
		node["/etc/containerd/certs.d/"+registry+"/hosts.toml"] = "[host.'https://cache.example']\ncapabilities = ['pull']\n"
	}
	for i := range 200 {
		address := fmt.Sprintf("0000:%02x:00.0", i)
		vendor, device, class := "0x8086\n", "0x09a2\n", "0x088000\n"
		if i < 8 {
			vendor, device, class = "0x10de\n", "0x27b8\n", "0x030200\n"
			node[fmt.Sprint("/dev/nvidia", i)] = ""
			node["/proc/driver/nvidia/gpus/"+address+"/information"] = fmt.Sprintf("Model: \t NVIDIA L4\n"+
				"GPU UUID: \t GPU-%08d-0000-4000-8000-000000000000\nBus Location: \t %s\nDevice Minor: \t %d\n", i, address, i)
		}
		folder := "/sys/bus/pci/devices/" + address
		node[folder+"/vendor"], node[folder+"/device"], node[folder+"/class"] = vendor, device, class
	}
	return node
}
