package distro

import "cmp"

// canonicalKubernetes, the snap k8s, writes containerd's file once, when the node joins a cluster.
func canonicalKubernetes(n node) *Distribution {
	const args = "/var/snap/k8s/common/args/"
	if !n.has(args + "containerd") {
		return nil
	}
	flags := readFlags(n, args+"containerd")
	d := &Distribution{
		Name: "Canonical Kubernetes", Options: readFlags(n, args+"kubelet"),
		ConfigPath: cmp.Or(flags.Last("config", "c").Text, stockConfig),
		Socket:     cmp.Or(flags.Last("address", "a").Text, "/run/containerd/containerd.sock"),
		Args:       flags.command.Args, BinDirs: []string{"/snap/k8s/current/bin"},
	}
	d.ExternalRuntime = d.Options.endpointBesides(d.Socket)
	return d.startedBy(n, n.unit("snap.k8s.containerd"))
}
