// Package crio reads, predicts and edits the configuration of CRI-O 1.24 to 1.37.
//
// CRI-O starts from its built-in defaults. It then reads /etc/crio/crio.conf,
// every file under /etc/crio/crio.conf.d whatever its name, its CONTAINER_*
// environment variables, and its flags. A later value replaces an earlier one,
// and a later table of a runtime handler replaces the whole handler.
//
// [Daemon] works on a node: [Daemon.Inspect] predicts what CRI-O loads,
// [Daemon.Ensure] adds runtimes through a drop-in, and [Daemon.Configure] changes
// any setting of a [Config]. [Parse], [Decode] and [Update] work on one file.
package crio

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Daemon is one release of CRI-O and the way that it is started. The zero value works.
type Daemon struct {
	// Release is a number such as "1.33.2". If it is empty, predictions use the
	// newest rules under which CRI-O starts, and edits are checked against both
	// built-in runtimes: crun, and runc before 1.31.
	Release string
	// ConfigPath replaces the main file that the flags name, or /etc/crio/crio.conf.
	ConfigPath string
	// Args are the arguments after the program's name. If they are nil, the
	// arguments and the environment come from the node's crio service.
	Args []string

	sealed
}

type sealed = seal.Mark

var _ runtimeconfig.Daemon = Daemon{}

// Name returns [runtimeconfig.CRIO].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.CRIO }
