// Package live asks a running daemon what it loaded, over its socket inside a
// node's root.
//
// A daemon's files say what it will load at its next start, and its answer says
// what it loaded at the last. This package compares the two. If daemon.json has
//
//	{"runtimes": {"kata": {"path": "/opt/kata/bin/kata-runtime"}}}
//
// and Docker's /info lists no such runtime, the finding is
//
//	live.differs: the running docker lacks runtime "kata"; it needs a reload
//
// [Check] compares after a restart, so that a change without effect is rolled back:
//
//	opts := &host.ApplyOptions{Node: node, Check: live.Check(root, node)}
//	_, err := root.Change(ctx, "my-installer", opts, edit)
//
// [Drift] reports a daemon that has not been restarted since its files changed, and
// [Behind] has a change activate such a daemon.
//
// This is the only package that links gRPC. It needs Linux.
package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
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
}

// answer is a Status, and what else the daemon told that we compare with its files.
type answer struct {
	Status
	// config is all of it, in the daemon's own form.
	config *tree.Node
}

// runningWith returns the answer of a daemon that runs, as yet without its runtimes.
// Every daemon has a default, so an answer without one is some other program's.
func runningWith(config *tree.Node, defaultRuntime string) (running *answer, err error) {
	if defaultRuntime == "" {
		err = errors.New("the answer names no default runtime")
	}
	runtimes := map[string]runtimeconfig.LoadedRuntime{}
	return &answer{Status{Outcome: runtimeconfig.Runs, Default: defaultRuntime, Runtimes: runtimes}, config}, err
}

func parse(name string, text []byte, format tree.Format) (*tree.Node, error) {
	doc, err := document.Parse(name, text, format)
	if err != nil {
		return nil, err
	}
	return doc.Root(), nil
}

// answerTimeout limits one question, since a daemon may accept a connection and then hang.
const answerTimeout = 10 * time.Second

// Ask asks the node's daemon, at the socket that its files and flags name:
// containerd for its plugins and CRI status, Docker for /info, CRI-O for /config.
func Ask(ctx context.Context, root *host.Root, node *host.Node) (*Status, error) {
	files, err := predict(ctx, root, node)
	if err != nil {
		return nil, err
	}
	running, err := ask(ctx, root, files)
	if err != nil {
		return nil, err
	}
	return &running.Status, nil
}

func predict(ctx context.Context, root *host.Root, node *host.Node) (*runtimeconfig.Effective, error) {
	if err := checkArguments(ctx, root, node); err != nil {
		return nil, err
	}
	return node.Daemon.Inspect(root)
}

// checkArguments returns an error that names the first argument that is missing.
func checkArguments(ctx context.Context, root *host.Root, node *host.Node) error {
	if err := cmp.Or(argument.NotNil("ctx", ctx), argument.NotNil("node", node)); err != nil {
		return err
	}
	if err := argument.NotNil("node.Daemon", node.Daemon); err != nil {
		return err
	}
	// A nil or zero root says so itself.
	_, err := root.Stat(".")
	return err
}

// A dialer connects to the daemon's socket.
type dialer func(context.Context) (net.Conn, error)

var errNoSocket = errors.New("it serves no Unix socket")

// ask asks the daemon at the socket that the prediction names.
func ask(ctx context.Context, root *host.Root, files *runtimeconfig.Effective) (*answer, error) {
	if files.Socket == "" {
		return nil, fmt.Errorf("cannot ask %s: %w", files.Daemon, errNoSocket)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	protocol := askContainerd
	switch files.Daemon {
	case runtimeconfig.Docker:
		protocol = askDocker
	case runtimeconfig.CRIO:
		protocol = askCRIO
	}
	dial := func(ctx context.Context) (net.Conn, error) { return root.Dial(ctx, files.Socket) }
	// Connect once by ourselves: the gRPC and HTTP clients would hide why that fails.
	conn, err := dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer: %w", files.Daemon, err)
	}
	_ = conn.Close()
	running, err := protocol(ctx, dial)
	if err != nil {
		return nil, fmt.Errorf("%s does not answer at %s: %w", files.Daemon, files.Socket, err)
	}
	return running, nil
}
