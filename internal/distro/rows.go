package distro

import "strings"

// rows are tried in order. docs/distributions.md gives each one's evidence.
func rows() []Distribution {
	const microk8s = "/var/snap/microk8s/current"
	const microk8sSnap = "/snap/microk8s/current"
	return []Distribution{
		rancher("k3s", "/data/current/bin", "k3s", "k3s-agent"),
		rancher("RKE2", "/bin", "rke2-server", "rke2-agent"),
		{
			Name: "k0s", Method: DropIns,
			markers: []string{"/etc/k0s", "/var/lib/k0s"}, services: []string{"k0sworker", "k0scontroller"},
			dataDir: "/var/lib/k0s", endpointOption: "cri-socket",
			ConfigPath: "/etc/k0s/containerd.toml", Socket: "/run/k0s/containerd.sock",
			BinDirs: []string{"/var/lib/k0s/bin"},
			Input:   "/etc/k0s/containerd.d", ManagedMark: "# k0s_managed=true", Merged: "/run/k0s/containerd-cri.toml",
		},
		{
			Name: "MicroK8s", Method: Substitution,
			markers: []string{microk8s + "/args"}, services: []string{"snap.microk8s.daemon-containerd"},
			optionsFile: microk8s + "/args/kubelet", endpointOption: "container-runtime-endpoint",
			ConfigPath: microk8s + "/args/containerd.toml", Socket: "/var/snap/microk8s/common/run/containerd.sock",
			BinDirs: []string{
				microk8sSnap + "/usr/sbin", microk8sSnap + "/usr/bin", microk8sSnap + "/sbin", microk8sSnap + "/bin",
			},
			Input:  microk8s + "/args/containerd-template.toml",
			Spares: []string{"kata", "nvidia-container-runtime"},
			Placeholders: map[string]string{
				"${SNAP}": microk8sSnap, "${SNAP_DATA}": microk8s,
				"${SNAPSHOTTER}": "overlayfs", "${RUNTIME}": "runc", "${RUNTIME_TYPE}": "io.containerd.runc.v2",
			},
		},
		{
			Name: "EKS AL2023", Agent: "nodeadm", Method: Elsewhere,
			markers: []string{
				"/usr/bin/nodeadm",
				"/etc/systemd/system/nodeadm-config.service", "/usr/lib/systemd/system/nodeadm-config.service",
			},
			ConfigPath: stockConfig,
			Input:      "the NodeConfig in the node's user data, which nodeadm merges in at every boot",
			Envelope: "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n" +
				"spec:\n  containerd:\n    config: |\n      ",
		},
		{
			Name: "EKS AL2", Method: Copy,
			markers:    []string{"/etc/eks/containerd/containerd-config.toml"},
			ConfigPath: stockConfig, Input: "/etc/eks/containerd/containerd-config.toml",
			Placeholders: map[string]string{"SANDBOX_IMAGE": "SANDBOX_IMAGE"},
		},
		{
			Name: "Talos", Method: Elsewhere,
			osID: "talos", markers: []string{"/etc/cri/conf.d/cri.toml"}, embedsKubelet: true,
			ConfigPath: "/etc/cri/containerd.toml",
			Input:      "the machine configuration",
			Envelope: "machine:\n  files:\n    - path: /etc/cri/conf.d/20-customization.part\n" +
				"      op: create\n      content: |\n        ",
		},
		{
			Name: "Bottlerocket", Method: Elsewhere,
			osID:       "bottlerocket",
			ConfigPath: stockConfig,
			Input: "the node's settings, as far as they have an equivalent, " +
				"or else a variant of the image that has it",
		},
		{
			Name: "GKE", Method: Elsewhere,
			markers:    []string{"/home/kubernetes/kube-env", "/home/kubernetes/bin/configure-helper.sh"},
			ConfigPath: stockConfig,
			Input:      "the node pool's runtime configuration, as far as it has an equivalent",
		},
		{
			Name: "AKS", Method: Elsewhere,
			markers:    []string{"/opt/azure/containers"},
			ConfigPath: stockConfig,
			Input:      "the node pool's configuration, as far as it has an equivalent",
		},
	}
}

const stockConfig = "/etc/containerd/config.toml"

// rancher returns the row of k3s, or of a distribution that is built from it.
func rancher(name, binDir string, services ...string) Distribution {
	program := strings.ToLower(name)
	data := "/var/lib/rancher/" + program
	return Distribution{
		Name: name, Method: GoTemplate,
		markers: []string{data, "/etc/rancher/" + program}, services: services,
		dataDir: data, optionsFile: "/etc/rancher/" + program + "/config.yaml",
		envPrefix: strings.ToUpper(name) + "_", endpointOption: "container-runtime-endpoint",
		ConfigPath: data + "/agent/etc/containerd/config.toml", Socket: "/run/k3s/containerd/containerd.sock",
		BinDirs: []string{data + binDir}, Input: data + "/agent/etc/containerd",
		Spares:      []string{"runhcs-wcow-process"},
		RuntimeDirs: []string{"/usr/local/nvidia/toolkit", "/opt/kwasm/bin"},
		// Every release that has --default-runtime looks for these.
		Detects: map[string]string{"nvidia": "nvidia-container-runtime", "crun": "crun"},
	}
}
