// Package node runs the library and its example programs on a real node: a virtual
// machine with systemd, containerd, Docker and a kubelet. It needs .ci/daemons and .ci/node-image.
package node
