//go:build linux

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// patience is how long a daemon may take over anything, on a busy machine.
const patience = 2 * time.Minute

// Report is what a daemon says of itself.
type Report struct {
	// Boot has the meanings of testdata/cases, but its Log is the whole log.
	testnode.Boot
	// Raw is the "config" in CRI's verbose status, or Docker's /info.
	Raw json.RawMessage
	// Socket is the node's path of the socket that answered.
	Socket string
}

// Container is a busybox container to run.
type Container struct {
	// Runtime is empty for the default one.
	Runtime string
	// Script is run by sh.
	Script string
	// Env holds NAME=value entries.
	Env []string
	// CDIDevices are qualified names. Only containerd has them.
	CDIDevices []string
}

// kind is what differs between the daemons.
type kind interface {
	command(*Node) *exec.Cmd
	// ask fails while the daemon is starting, and on a socket that is not its API.
	ask(ctx context.Context, socket string) (Report, error)
	run(*Daemon, Container) (string, error)
}

// Daemon is a daemon that was started on a node.
type Daemon struct {
	// Report is the result of the latest start, or of [Daemon.Ask].
	Report

	node    *Node
	kind    kind
	process *os.Process
	logFile string
	exited  chan struct{}
}

func (n *Node) start(k kind) *Daemon {
	n.t.Helper()
	d := &Daemon{node: n, kind: k}
	d.Restart()
	return d
}

// Restart stops the daemon if it runs, starts it, and waits for the outcome.
func (d *Daemon) Restart() Report {
	t := d.node.t
	t.Helper()
	d.Stop()
	log, err := os.CreateTemp(d.node.scratch, "log")
	require.NoError(t, err)
	cmd := d.kind.command(d.node)
	cmd.Stdout, cmd.Stderr = log, log
	require.NoError(t, d.node.inside(cmd.Start))
	for _, file := range append(cmd.ExtraFiles, log) {
		require.NoError(t, file.Close())
	}
	exited := make(chan struct{})
	d.process, d.logFile, d.exited = cmd.Process, log.Name(), exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	return d.Ask()
}

// Stop ends the daemon as a service manager does, and waits for that.
func (d *Daemon) Stop() {
	if d.process == nil {
		return
	}
	_ = d.process.Signal(syscall.SIGTERM)
	select {
	case <-d.exited:
	case <-time.After(patience):
		_ = d.process.Kill()
		<-d.exited
	}
}

// Reload sends SIGHUP. The daemon acts on it some time later.
func (d *Daemon) Reload() error { return d.process.Signal(syscall.SIGHUP) }

// Ask waits until the daemon answers or has exited, and returns a fresh report.
func (d *Daemon) Ask() Report {
	t := d.node.t
	t.Helper()
	report, err := d.await()
	log, logErr := os.ReadFile(d.logFile)
	require.NoError(t, errors.Join(err, logErr), "the daemon's log:\n%s", log)
	report.Log = string(log)
	d.Report = report
	return report
}

func (d *Daemon) await() (Report, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	err := errors.New("no socket")
	for {
		for _, socket := range d.sockets() {
			var report Report
			if report, err = d.kind.ask(ctx, d.node.path(socket)); err == nil {
				report.Socket = socket
				return report, nil
			}
		}
		select {
		case <-d.exited:
			return Report{Boot: testnode.Boot{Outcome: "exits"}}, nil
		case <-ctx.Done():
			return Report{}, fmt.Errorf("the daemon neither answers nor exits: %w", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// sockets returns where the daemon's API may be. The files can put it anywhere,
// so this asks the kernel what the process listens on.
func (d *Daemon) sockets() []string {
	const flags, inode, path, listening = 3, 6, 7, "00010000"
	proc := fmt.Sprintf("/proc/%d/", d.process.Pid)
	open := map[string]bool{}
	descriptors, _ := os.ReadDir(proc + "fd")
	for _, fd := range descriptors {
		target, _ := os.Readlink(proc + "fd/" + fd.Name())
		open[target] = true
	}
	var sockets []string
	table, _ := os.ReadFile(proc + "net/unix")
	for line := range strings.Lines(string(table)) {
		row := strings.Fields(line)
		if len(row) > path && row[flags] == listening && open["socket:["+row[inode]+"]"] && !isAuxiliary(row[path]) {
			sockets = append(sockets, row[path])
		}
	}
	return sockets
}

// isAuxiliary knows the sockets of other protocols, which may never answer.
func isAuxiliary(socket string) bool {
	return slices.ContainsFunc([]string{"ttrpc", "nri.sock", "/libnetwork/", "metrics.sock"}, func(part string) bool {
		return strings.Contains(socket, part)
	})
}

// RunContainer runs a container to its end and returns what it printed. The error
// is the daemon's refusal or the script's failure.
//
// The runtime must not use systemd's cgroup driver, as the node has no systemd.
// Where root lacks CAP_SYS_RESOURCE, containerd needs restrict_oom_score_adj = true.
func (d *Daemon) RunContainer(c Container) (string, error) {
	d.node.t.Helper()
	if d.Outcome != "runs" {
		return "", fmt.Errorf("the daemon's outcome is %q", d.Outcome)
	}
	return d.kind.run(d, c)
}
