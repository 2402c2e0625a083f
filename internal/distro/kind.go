package distro

// kind has containerd's file in the node's image, and patches it once, when the cluster is made.
func kind(n node) *Distribution {
	if !n.has("/kind/version") {
		return nil
	}
	return &Distribution{Name: "kind", ConfigPath: stockConfig}
}
