//go:build linux

package host

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	daemonConfig = "/etc/daemon.toml"
	unitFile     = "/etc/systemd/user/daemon.service"
	// The stand-in daemon logs what it loads, and does not start on "bad". Each start uses up its start limit.
	unitText = `[Unit]
DefaultDependencies=no
StartLimitBurst=1
StartLimitIntervalSec=1h
[Service]
Type=oneshot
RemainAfterExit=yes
StandardOutput=null
ExecStart=/bin/sh -c 'echo start $(cat /etc/daemon.toml) >>/log; ! grep -q bad /etc/daemon.toml'
ExecReload=/bin/sh -c 'echo reload $(cat /etc/daemon.toml) >>/log'
`
)

// privateSystemd starts a real systemd in a scratch root. It is a user's manager,
// which leaves the machine alone, and links make it answer as the system's too.
func privateSystemd(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	mount(t, "node", dir, "tmpfs", 0, "mode=755")
	require.NoError(t, os.CopyFS(dir, testnode.Files{
		"/etc/passwd": "root:x:0:0::/:/bin/sh\n", daemonConfig: "v = 0\n", unitFile: unitText, "/log": "",
		"/etc/systemd/user/idle.target": "[Unit]\nDefaultDependencies=no\n",
		"/run/systemd/system/.keep":     "", "/run/user/0/.keep": "",
		"/run/systemd/private -> /run/user/0/systemd/private": "",
		"/run/systemd/units -> /run/user/0/systemd/units":     "",
	}.FS()))
	for _, folder := range []string{"/usr", "/bin", "/lib", "/lib64"} {
		if _, err := os.Stat(folder); err == nil {
			bindReadOnly(t, folder, dir+folder)
		}
	}
	bindReadOnly(t, "/dev", dir+"/dev")
	mount(t, "proc", dir+"/proc", "proc", unix.MS_RDONLY, "")
	mount(t, "cgroup2", dir+"/sys/fs/cgroup", "cgroup2", 0, "")
	cgroup, err := os.MkdirTemp(dir+"/sys/fs/cgroup", "runtimeconfig-host") //nolint:usetesting // It is a cgroup.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, exec.Command("find", cgroup, "-depth", "-type", "d", "-delete").Run()) })
	cgroupFD, err := unix.Open(cgroup, unix.O_PATH|unix.O_CLOEXEC, 0)
	require.NoError(t, err)

	manager := exec.Command("/lib/systemd/systemd", "--user", "--unit=idle.target")
	manager.Env = []string{"HOME=/", "XDG_RUNTIME_DIR=/run/user/0", "SYSTEMD_UNIT_PATH=/etc/systemd/user", "SYSTEMD_LOG_TARGET=console"}
	manager.Dir, manager.Stderr = "/", os.Stderr
	manager.SysProcAttr = &syscall.SysProcAttr{Chroot: dir, UseCgroupFD: true, CgroupFD: cgroupFD}
	require.NoError(t, manager.Start())
	t.Cleanup(func() { _, _ = manager.Process.Kill(), manager.Wait() })
	require.Eventually(t, func() bool { return unix.Access(dir+"/run/user/0/systemd/private", unix.F_OK) == nil }, time.Minute, 10*time.Millisecond)
	return dir
}

func TestSystemdInAnotherRoot(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, user := range []string{"", "root"} {
		t.Run("user="+user, func(t *testing.T) {
			dir := privateSystemd(t)
			root, opts := open(t, dir), &host.ApplyOptions{Node: &host.Node{Unit: "daemon.service", User: user}}
			log := ""
			change := func(want runtimeconfig.Activation, logged string, edits ...runtimeconfig.Edit) error {
				t.Helper()
				result, err := root.Change(t.Context(), "", opts, edits...)
				log += logged
				require.Equal(t, log, read(t, dir+"/log"), err)
				assert.Equal(t, want, result.Activated)
				return err
			}

			// The unit is stopped at first, so it cannot be reloaded.
			require.NoError(t, change(runtimeconfig.Restart, "start v = 1\n", writeFor(runtimeconfig.Reload, daemonConfig, "v = 1\n")))
			require.NoError(t, change(runtimeconfig.Reload, "reload v = 2\n", writeFor(runtimeconfig.Reload, daemonConfig, "v = 2\n")))
			require.NoError(t, change(runtimeconfig.NoActivation, "", write(daemonConfig, "v = 2\n")))

			err := change(runtimeconfig.NoActivation, "start bad = 1\nstart v = 2\n", write(daemonConfig, "bad = 1\n"))
			require.ErrorContains(t, err, "restart daemon.service: exit status 1: Job for daemon.service failed")
			assert.True(t, strings.HasSuffix(err.Error(), host.ErrRolledBack.Error()), err)

			edited := strings.NewReplacer("echo start", "echo edited", "Burst=1", "Burst=9").Replace(unitText)
			require.NoError(t, change(runtimeconfig.Restart, "edited v = 2\n", write(unitFile, edited)))

			// A caller that dies after the restart is not made to restart again.
			opts.Check = func(context.Context) error { panic("killed") }
			require.Panics(t, func() { _, _ = root.Change(t.Context(), "", opts, write(daemonConfig, "v = 3\n")) })
			opts.Check = func(context.Context) error {
				return os.WriteFile(dir+"/log", fmt.Append(nil, read(t, dir+"/log"), "check\n"), 0o644)
			}
			require.NoError(t, change(runtimeconfig.NoActivation, "edited v = 3\ncheck\n"))
		})
	}
}
