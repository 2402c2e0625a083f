package distro

// aks writes containerd's file while it provisions a node, and not again.
func aks(n node) *Distribution {
	const folder = "/opt/azure/containers"
	if !n.has(folder) {
		return nil
	}
	d := &Distribution{Name: "AKS", ConfigPath: stockConfig}
	if !n.has(folder + "/provision.complete") {
		d.Method, d.Input = Elsewhere, "the node pool's configuration, unless you can wait until the node is provisioned"
		return d
	}
	d.owns = func(e Edit) *Claim {
		if !e.isAt(n, stockConfig) {
			return nil
		}
		return &Claim{LostWithNode, "AKS writes this file anew when it reimages or replaces the node, as in an upgrade",
			"Run again on each new node, as a DaemonSet does."}
	}
	return d
}
