package distro

// eksAL2 has bootstrap.sh fill in a file and copy it over containerd's.
func eksAL2(n node) *Distribution {
	const source = "/etc/eks/containerd/containerd-config.toml"
	if !n.has(source) {
		return nil
	}
	return &Distribution{
		Name: "EKS AL2", ConfigPath: stockConfig,
		Method: Copy, Input: source, Placeholders: map[string]string{"SANDBOX_IMAGE": "SANDBOX_IMAGE"},
	}
}
