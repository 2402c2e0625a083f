// Package live asks a running daemon what it loaded, over its socket inside a
// node's root.
//
// [Check] makes a change prove itself, and is rolled back if it does not:
//
//	opts := &host.ApplyOptions{Node: node, Check: live.Check(root, node)}
//	_, err := root.Change(ctx, "my-installer", opts, edit)
//
// [Drift] reports a daemon that has not been restarted since its files changed.
//
// This is the only package that links gRPC. It needs Linux.
package live

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Status is what a running daemon says of itself.
type Status struct {
	// Release is as the daemon spells it. CRI-O does not tell.
	Release string
	// Outcome is [runtimeconfig.Runs] or [runtimeconfig.NoCRI].
	Outcome runtimeconfig.Outcome
	// Cause is why containerd's CRI plugins failed. It is "" if they are disabled.
	Cause string
	// Default and Runtimes have the meanings of [runtimeconfig.Effective]. Only
	// containerd tells a runtime's Type and SystemdCgroup.
	Default  string
	Runtimes map[string]runtimeconfig.LoadedRuntime

	// cdi is nil unless the daemon has a switch for CDI and tells its state.
	cdi *bool
}

// answerTime keeps a daemon that accepts connections and hangs from hanging us.
const answerTime = 10 * time.Second

// Ask asks the node's daemon, at the socket that its files and flags name:
// containerd for its plugins and CRI status, Docker for /info, CRI-O for /config.
func Ask(ctx context.Context, root *host.Root, node *host.Node) (*Status, error) {
	files, err := node.Daemon.Inspect(root)
	if err != nil {
		return nil, err
	}
	return ask(ctx, root, files)
}

type dialer func(context.Context) (net.Conn, error)

var errNoSocket = errors.New("it serves no Unix socket")

func ask(ctx context.Context, root *host.Root, files *runtimeconfig.Effective) (*Status, error) {
	if files.Socket == "" {
		return nil, fmt.Errorf("cannot ask %s: %w", files.Daemon, errNoSocket)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	protocol := askContainerd
	switch files.Daemon {
	case runtimeconfig.Docker:
		protocol = askDocker
	case runtimeconfig.CRIO:
		protocol = askCRIO
	}
	// The clients of both protocols would hide the cause of a failure to connect.
	conn, err := root.Dial(ctx, files.Socket)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", files.Daemon, err)
	}
	_ = conn.Close()
	status, err := protocol(ctx, func(ctx context.Context) (net.Conn, error) { return root.Dial(ctx, files.Socket) })
	if err != nil {
		return nil, fmt.Errorf("%s does not answer at %s: %w", files.Daemon, files.Socket, err)
	}
	return status, nil
}
