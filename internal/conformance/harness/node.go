//go:build linux

package harness

import (
	"bufio"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

//go:embed node.sh
var initScript string

// Node is a node tree made into a machine of its own.
type Node struct {
	// Dir is the node's root folder. Daemons add files to it, as on a real node.
	Dir string

	t        testing.TB
	pid      int
	scratch  string // short, since the path of a socket is limited
	cleanups []func()
	closing  sync.Once
}

// New returns a node that has the files.
func New(t testing.TB, files testnode.Files) *Node {
	t.Helper()
	n := newNode(t)
	n.Dir = filepath.Join(n.scratch, "node")
	require.NoError(t, os.Rename(files.Dir(t), n.Dir))
	n.boot()
	return n
}

// Open returns a node whose root is the folder dir.
func Open(t testing.TB, dir string) *Node {
	t.Helper()
	n := newNode(t)
	n.Dir = dir
	n.boot()
	return n
}

func newNode(t testing.TB) *Node {
	t.Helper()
	require.Zero(t, os.Geteuid(), "real daemons need root")
	require.DirExists(t, filepath.Join(cache(t), "debian"), "run .ci/daemons")
	scratch, err := os.MkdirTemp("", "runtimeconfig") //nolint:usetesting // t.TempDir is too long for sockets.
	require.NoError(t, err)
	n := &Node{t: t, scratch: scratch}
	n.atClose(func() error { return os.RemoveAll(scratch) })
	t.Cleanup(n.Close)
	return n
}

func (n *Node) boot() {
	n.t.Helper()
	cmd := exec.Command("/bin/sh", "-c", initScript, "init", n.Dir, cache(n.t), filepath.Join(n.scratch, "root"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID}
	stdin, err := cmd.StdinPipe()
	require.NoError(n.t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(n.t, err)
	cmd.Stderr = cmd.Stdout
	require.NoError(n.t, cmd.Start())
	n.pid = cmd.Process.Pid
	n.atClose(func() error { return removeCgroups(n.cgroup()) })
	// Process 1 is not gone until all the others are.
	n.atClose(func() error { return errors.Join(stdin.Close(), cmd.Wait()) })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	require.Equal(n.t, "ready\n", line, "setting up the node's namespaces")
}

func (n *Node) atClose(cleanup func() error) {
	n.cleanups = append(n.cleanups, func() { assert.NoError(n.t, cleanup()) })
}

// Close ends the node's processes, and removes its cgroups and the folder that
// [New] made. It is called when the test ends.
func (n *Node) Close() {
	n.closing.Do(func() {
		for _, cleanup := range slices.Backward(n.cleanups) {
			cleanup()
		}
	})
}

// Run runs a command on the node and returns its standard output. The error holds
// its standard error. PATH has that release of containerd, and dockerd, docker,
// ctr and runc.
func (n *Node) Run(release string, command ...string) (string, error) {
	n.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := n.command(release, command)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(n.t, n.inside(cmd.Start))
	if err := cmd.Wait(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w: %s", command[0], err, &stderr)
	}
	return stdout.String(), nil
}

// command leaves it to a shell to search the node's PATH, and to name the
// process that a passed socket is meant for.
func (n *Node) command(release string, command []string) *exec.Cmd {
	n.t.Helper()
	cmd := exec.Command("/bin/sh", append([]string{"-c", `LISTEN_PID=$$ exec "$@"`, "sh"}, command...)...)
	cmd.Env = environment(n.t, release)
	return cmd
}

// inside calls f on a thread that has joined the node's namespaces.
func (n *Node) inside(f func() error) error {
	result := make(chan error)
	go func() {
		// A thread that stays locked ends with its goroutine, except the main one.
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			defer runtime.UnlockOSThread()
			result <- n.inside(f)
		} else if err := n.join(); err != nil {
			result <- fmt.Errorf("joining the node's namespaces: %w", err)
		} else {
			result <- f()
		}
	}()
	return <-result
}

func (n *Node) join() error {
	pidfd, err := unix.PidfdOpen(n.pid, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(pidfd) }()
	if err := unix.Unshare(unix.CLONE_FS); err != nil {
		return err
	}
	return unix.Setns(pidfd, unix.CLONE_NEWNS|unix.CLONE_NEWNET|unix.CLONE_NEWPID)
}

// path returns a name by which this process reaches a path of the node.
func (n *Node) path(name string) string { return fmt.Sprintf("/proc/%d/root%s", n.pid, name) }

// cgroup is the parent of the cgroups of the node's containers.
func (n *Node) cgroup() string { return "/" + filepath.Base(n.scratch) }

// removeCgroups removes a cgroup and those below it from every hierarchy.
func removeCgroups(name string) error {
	var faults []error
	for _, pattern := range []string{name + "/*", name, "/*" + name + "/*", "/*" + name} {
		matches, _ := filepath.Glob("/sys/fs/cgroup" + pattern)
		for _, match := range matches {
			// Two names may lead to one hierarchy, and a cgroup's files go with it.
			if err := unix.Rmdir(match); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
				faults = append(faults, fmt.Errorf("removing %s: %w", match, err))
			}
		}
	}
	return errors.Join(faults...)
}
