// Package hosts finds the hosts.toml that containerd reads for a registry, and sees to
// it that an edit of that file takes effect. The file's own format is containerd.Hosts.
//
// config_path lists root folders. In those, containerd reads only the first folder that
// it finds for a registry: its own, or else "_default". So on a node with
//
//	/etc/containerd/certs.d/_default/hosts.toml    ca = "corp.crt"
//
// a new docker.io/hosts.toml would hide that certificate. It therefore starts with
//
//	ca = ["/etc/containerd/certs.d/_default/corp.crt"]
//
// and if config_path is unset, the edit sets that too.
package hosts
