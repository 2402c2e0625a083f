// Package systemd checks the service reader against systemd on generated units.
// It needs systemd and util-linux installed, root, and a cgroup v2 hierarchy.
package systemd
