//go:build linux

// Package vm boots the Debian node that .ci/node-image builds, in QEMU: systemd is
// process 1, and containerd, Docker, crun and the kubelet are installed.
//
//	m := vm.Boot(t, programs)
//	m.Run("add-runtime -root / -daemon containerd -name crun -binary /usr/bin/crun -apply -restart")
//	m.CutPower()
//	m.PowerOn()
//
// The machine has no network device. A test reaches it through a serial port, at whose
// other end package guest answers. The processor is emulated, so it needs no KVM, and is
// slow: wait for a condition, never for a time. A machine ends with its test, also a killed one.
package vm

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm/guest"
)

// Patience is how long anything may take, under emulation on a busy machine.
const Patience = 20 * time.Minute

// Machine is a virtual machine with a disk of its own.
type Machine struct {
	t testing.TB
	*hardware
}

type hardware struct {
	dir   string
	port  net.Conn
	agent *rpc.Client
	kill  context.CancelFunc
	// off is closed once QEMU has ended.
	off chan struct{}
}

// Boot starts a new machine. The folder programs must hold the agent of this package.
// The machine gets a copy of it in /opt/test, which is on its PATH.
func Boot(t testing.TB, programs string) Machine {
	t.Helper()
	return BootSeveral(t, programs, 1)[0]
}

// BootSeveral is [Boot] for machines that start at the same time.
func BootSeveral(t testing.TB, programs string, count int) []Machine {
	t.Helper()
	machines := make([]Machine, count)
	for i := range machines {
		machines[i] = assemble(t, programs)
		machines[i].start()
	}
	for i, m := range machines {
		m.awaitAgent()
		machines[i] = m.In(t)
	}
	return machines
}

func assemble(t testing.TB, programs string) Machine {
	t.Helper()
	m := Machine{t, &hardware{dir: t.TempDir()}}
	t.Cleanup(m.CutPower)
	for _, command := range [][]string{
		{"qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", image(t, "disk"), filepath.Join(m.dir, "disk")},
		{"mke2fs", "-t", "ext4", "-O", "^has_journal", "-d", programs, filepath.Join(m.dir, "programs"), "512M"},
	} {
		output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	return m
}

func image(t testing.TB, file string) string {
	t.Helper()
	// A disk must keep its base even if a new image is built meanwhile.
	name, err := filepath.EvalSymlinks(filepath.Join(harness.Cached(t, "."), "node", file))
	require.NoError(t, err, "run .ci/node-image")
	return name
}

// In returns the machine for use in a subtest, which shows the machine's log if it fails.
func (m Machine) In(t testing.TB) Machine {
	m.t = t
	t.Cleanup(func() {
		if t.Failed() {
			var log guest.Result
			_ = m.Call("Agent.Run", "journalctl --boot --lines 80 | cut -c -400", &log)
			t.Logf("the end of the machine's log:\n%s", log.Output)
		}
	})
	return m
}

func (m Machine) qemu(ctx context.Context) *exec.Cmd {
	// Without random addresses, QEMU translates each program once, not at each of its starts.
	const kernelOptions = "root=/dev/nvme0n1 rootwait rw console=ttyS0 quiet panic=-1 norandmaps " +
		"mitigations=off lsm=yama cryptomgr.notests no_timer_check tsc=reliable nowatchdog systemd.default_timeout_start_sec=600"
	cmd := exec.CommandContext(ctx, "qemu-system-x86_64",
		"-accel", "tcg", "-m", "2G", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
		// The guest's clock counts instructions while it works, so a busy machine trips no timeout in it.
		"-icount", "shift=0,sleep=on",
		"-kernel", image(m.t, "kernel"), "-append", kernelOptions, "-serial", "file:console",
		// What the guest has flushed outlives QEMU, though not this machine.
		"-drive", "id=root,if=none,format=qcow2,cache=unsafe,file=disk", "-device", "nvme,drive=root,serial=root",
		"-drive", "if=virtio,format=raw,readonly=on,file=programs",
		"-chardev", "socket,id=agent,fd=3", "-device", "virtio-serial", "-device", "virtserialport,chardev=agent")
	cmd.Dir, cmd.Stderr = m.dir, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: unix.SIGKILL}
	return cmd
}

// PowerOn boots the machine, and waits for its agent. Other units may still be starting.
func (m Machine) PowerOn() {
	m.t.Helper()
	m.start()
	m.awaitAgent()
}

func (m Machine) start() {
	m.t.Helper()
	ours, theirs := m.socketPair()
	ctx, kill := context.WithCancel(context.Background())
	cmd := m.qemu(ctx)
	cmd.ExtraFiles = []*os.File{theirs}
	started, off := make(chan error), make(chan struct{})
	m.port, m.kill, m.off = ours, kill, off
	go func() {
		// Pdeathsig goes by the thread, and package harness ends some.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(off)
		started <- cmd.Start()
		_ = cmd.Wait()
	}()
	require.NoError(m.t, <-started)
	require.NoError(m.t, theirs.Close())
}

func (m Machine) awaitAgent() {
	m.t.Helper()
	timer := time.AfterFunc(Patience, m.kill)
	defer timer.Stop()
	if _, err := io.ReadFull(m.port, make([]byte, 1)); err != nil {
		console, _ := os.ReadFile(filepath.Join(m.dir, "console"))
		m.t.Fatalf("the machine did not boot: %v\n%s", err, console)
	}
	m.agent = rpc.NewClient(m.port)
}

func (m Machine) socketPair() (ours net.Conn, theirs *os.File) {
	m.t.Helper()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(m.t, err)
	file := os.NewFile(uintptr(fds[0]), "ours")
	ours, err = net.FileConn(file)
	require.NoError(m.t, err)
	require.NoError(m.t, file.Close())
	return ours, os.NewFile(uintptr(fds[1]), "theirs")
}

// CutPower kills the machine. All that its kernel has not sent to the disk is lost.
func (m Machine) CutPower() {
	if m.kill != nil {
		m.kill()
		<-m.off
		_ = m.port.Close()
	}
}

// Reboot has systemd shut the machine down, and boots it again.
func (m Machine) Reboot() {
	m.t.Helper()
	_ = m.Call("Agent.Run", "systemctl reboot", new(guest.Result)) // The agent may not live to answer.
	select {
	case <-m.off:
	case <-time.After(Patience):
		m.t.Fatal("the machine does not shut down")
	}
	m.CutPower()
	m.PowerOn()
}

// Call calls a method of package guest.
func (m Machine) Call(method string, argument, result any) error {
	select {
	case call := <-m.agent.Go(method, argument, result, nil).Done:
		return call.Error
	case <-time.After(Patience):
		return fmt.Errorf("%s: no answer in %s", method, Patience)
	}
}

// Try runs a script with bash, up to its first failing command.
func (m Machine) Try(script string) guest.Result {
	m.t.Helper()
	var result guest.Result
	require.NoError(m.t, m.Call("Agent.Run", script, &result), script)
	result.Output = strings.TrimSpace(result.Output)
	return result
}

// Run runs a script that must succeed, and returns what it printed.
func (m Machine) Run(script string) string {
	m.t.Helper()
	result := m.Try(script)
	require.Zero(m.t, result.Status, "%s\n%s", script, result.Output)
	return result.Output
}

// Await runs a script until it succeeds, and returns what it then printed.
func (m Machine) Await(script string) string {
	m.t.Helper()
	var result guest.Result
	Poll(func() bool {
		result = m.Try(script)
		return result.Status == 0
	})
	require.Zero(m.t, result.Status, "%s\n%s", script, result.Output)
	return result.Output
}

// Poll calls isDone until it is true, or [Patience] ends. It rests for three times as long
// as a call takes, which leaves the processor to what is being waited for.
func Poll(isDone func() bool) {
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); {
		start := time.Now()
		if isDone() {
			return
		}
		time.Sleep(max(time.Second, 3*time.Since(start)))
	}
}

// Write makes a file and its folders.
func (m Machine) Write(name, text string) {
	m.t.Helper()
	quoted := "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	m.Run(fmt.Sprintf("mkdir -p %s; printf %%s %s >%s", filepath.Dir(name), quoted, name))
}
