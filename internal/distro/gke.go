package distro

// gke writes containerd's file from the node pool's configuration.
func gke(n node) *Distribution {
	if !n.has("/home/kubernetes/kube-env", "/home/kubernetes/bin/configure-helper.sh") {
		return nil
	}
	return &Distribution{Name: "GKE", ConfigPath: stockConfig, Method: Elsewhere, Input: "the node pool's runtime configuration"}
}
