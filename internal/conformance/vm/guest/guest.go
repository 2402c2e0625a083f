// Package guest is the side of package vm that runs inside the machine. Its exported
// methods are called with net/rpc, over a serial port.
package guest

import (
	"context"
	"errors"
	"os/exec"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

// Agent acts on the machine, as root.
type Agent struct{}

// Result is how a script ended.
type Result struct {
	// Output has standard output and standard error.
	Output string
	Status int
}

// Run runs a script with bash, up to its first failing command.
func (Agent) Run(script string, result *Result) error {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Env = []string{"PATH=/opt/test:/usr/sbin:/usr/bin", "HOME=/root"}
	output, err := cmd.CombinedOutput()
	*result = Result{string(output), cmd.ProcessState.ExitCode()}
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil
	}
	return err
}

// CRIConfig returns the JSON in which the running containerd describes its CRI plugin.
// It asks without the library, to be a judge of it.
func (Agent) CRIConfig(_ struct{}, config *string) error {
	conn, err := grpc.NewClient("unix:///run/containerd/containerd.sock", grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	status, err := cri.NewRuntimeServiceClient(conn).Status(ctx, &cri.StatusRequest{Verbose: true})
	*config = status.GetInfo()["config"]
	return err
}

// Change is a state file to bring a daemon to.
type Change struct {
	Daemon runtimeconfig.DaemonName
	State  string
}

// Outcome is what the library said of a change.
type Outcome struct {
	Activated, Pending runtimeconfig.Activation
	Error              string
	RolledBack         bool
}

// Ensure makes a change as an importer does, with the library's public API.
func (Agent) Ensure(change Change, outcome *Outcome) error {
	ctx := context.Background()
	file, err := state.Parse("state.yaml", []byte(change.State))
	if err != nil {
		return err
	}
	root, err := host.Open("/")
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	node, err := root.Discover(ctx, &host.DiscoverOptions{Daemon: change.Daemon})
	if err != nil {
		return err
	}
	opts := &host.ApplyOptions{Node: node, Check: live.Check(root, node)}
	result, err := root.Change(ctx, file.Owner, opts, file.Edit(node.Daemon))
	*outcome = Outcome{Activated: result.Activated, Pending: result.Pending, RolledBack: errors.Is(err, host.ErrRolledBack)}
	if err != nil {
		outcome.Error = err.Error()
	}
	return nil
}
