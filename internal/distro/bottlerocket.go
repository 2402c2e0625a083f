package distro

// bottlerocket makes /etc anew at every boot, from the node's settings.
func bottlerocket(n node) *Distribution {
	if n.os["ID"] != "bottlerocket" {
		return nil
	}
	return &Distribution{
		Name: "Bottlerocket", ConfigPath: stockConfig,
		Method: Elsewhere, Input: "the node's settings, or else a variant of the image", Generated: []string{"/etc/containerd"},
		owns: func(e Edit) *Claim {
			if !e.isAt(n, "/etc/containerd/certs.d") {
				return nil
			}
			return &Claim{LostAtBoot, "Bottlerocket makes this folder anew at every boot",
				"Make the change in the node's settings, under settings.container-registry."}
		},
	}
}
