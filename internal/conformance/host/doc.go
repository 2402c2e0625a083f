// Package host tests live changes against what is real: other processes, kills,
// mounts, systemd and the daemons. It needs root, systemd installed, a cgroup v2
// hierarchy, and the daemons that .ci/daemons provides.
package host
