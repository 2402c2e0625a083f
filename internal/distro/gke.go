package distro

// gke writes containerd's file from the node pool's configuration.
func gke(n node) *Distribution {
	if !n.has("/home/kubernetes/kube-env", "/home/kubernetes/bin/configure-helper.sh") {
		return nil
	}
	const input = "the node pool's runtime configuration"
	return &Distribution{
		Name: "GKE", ConfigPath: stockConfig, Method: Elsewhere, Input: input,
		owns: func(e Edit) *Claim {
			if n.os["ID"] != "cos" || !e.isAt(n, "/etc/containerd") || e.isAt(n, stockConfig) {
				return nil
			}
			return &Claim{LostAtBoot, "GKE's Container-Optimized OS keeps /etc in memory", "The place that lasts is " + input + "."}
		},
	}
}
