// Package docker predicts what dockerd 20.10 to 29 loads, and edits daemon.json.
//
// dockerd takes its settings from flags and from one JSON file, and exits if both
// name the same option, even with equal values. A [Daemon] therefore reads the
// flags from the node's service, and never writes what would conflict with one.
//
//	daemon := docker.Daemon{Release: "28.5.2"}
//	plan, err := runtimeconfig.NewPlan(node, "node-agent", daemon.Configure(func(c *docker.Config) error {
//		c.SetCgroupDriver("systemd")
//		c.AddMirror("https://mirror.example")
//		return nil
//	}))
//
// [Parse], [Decode] and [Update] work on a file's text alone.
package docker

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Daemon is one dockerd. The zero value is the node's system service, of an
// unknown release.
type Daemon struct {
	// Release is a version such as "28.5.2". If it is empty, edits are made so that
	// every release that starts on the files still does.
	Release string
	// ConfigPath is the file of a daemon that does not use /etc/docker/daemon.json,
	// such as a rootless or snap one. If it is empty, --config-file decides.
	ConfigPath string
	// Args are dockerd's arguments, without the program's name. If they are nil, they
	// are read from the node's "docker" service, unless that uses another file than
	// ConfigPath.
	Args []string

	sealed
}

type sealed = seal.Mark

var _ runtimeconfig.Daemon = Daemon{}

// Name returns [runtimeconfig.Docker].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.Docker }
