package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// unit is a systemd unit of the system, or of a user.
type unit struct {
	Name string `json:"unit,omitempty"`
	User string `json:"user,omitempty"`
}

// unitName matches one unit, and nothing that systemctl would take for an option
// ("--all") or a pattern ("docker*").
var unitName = regexp.MustCompile(`^\w[\w:.@\\-]*$`)

// systemdPath is where a node may have systemd's programs. The last folder is that of NixOS.
const systemdPath = rootfs.DefaultPath + ":/run/current-system/sw/bin"

// errNoVerdict means that a signal ended systemctl while it waited. A restart stops
// the units that depend on the daemon, and the caller may be in one of them.
var errNoVerdict = errors.New("the outcome is not known")

// activate reloads or restarts the unit, and returns which it was.
func (u unit) activate(ctx context.Context, root *Root, p pendingActivation) (runtimeconfig.Activation, error) {
	ctl, err := u.systemctl(root)
	if err == nil && p.DaemonReload {
		err = ctl.run(ctx, "daemon-reload")
	}
	if err != nil {
		return p.activation(), err
	}
	// A reload fails on a unit that is stopped or has none.
	if !p.Restart {
		if err := ctl.run(ctx, "reload", u.Name); err == nil || errors.Is(err, errNoVerdict) {
			return runtimeconfig.Reload, err
		}
	}
	// A start limit is no verdict on the files, and Docker's allows only three starts a minute.
	// Of a unit that has failed, systemctl reports the earlier failure in place of the limit.
	if !p.ResetFailed && !u.ofDaemon().isDown(root) {
		if err := ctl.run(ctx, "restart", u.Name); !hitStartLimit(err) {
			return runtimeconfig.Restart, err
		}
	}
	_ = ctl.run(ctx, append([]string{"reset-failed"}, slices.Compact([]string{u.Name, u.ofDaemon().Name})...)...)
	return runtimeconfig.Restart, ctl.run(ctx, "restart", u.Name)
}

func hitStartLimit(err error) bool {
	return err != nil && strings.Contains(err.Error(), "attempted too often")
}

// isDown reports whether systemd lists its running units, and this one is not among them.
func (u unit) isDown(root *Root) bool {
	manager, err := u.account(root)
	return err == nil && rootfs.Exists(root, manager.unitsFolder()) && u.invocation(root) == ""
}

// ofDaemon returns the unit that the daemon runs in. That is another where u only starts it, as nodeadm's does.
func (u unit) ofDaemon() unit { return unit{distro.DaemonUnit(u.Name), u.User} }

// invocation returns systemd's ID for the present run of the unit, or "".
func (u unit) invocation(root *Root) string {
	manager, err := u.account(root)
	if err != nil {
		return ""
	}
	id, _ := rootfs.ReadLink(root, manager.unitsFolder()+"/invocation:"+u.Name)
	return id
}

// account is the user whose systemd runs a unit. It is nil for the system's.
type account struct{ uid, gid int }

func (a *account) runFolder() string {
	if a == nil {
		return "/run"
	}
	return "/run/user/" + strconv.Itoa(a.uid)
}

func (a *account) unitsFolder() string { return a.runFolder() + "/systemd/units" }

// account looks up the unit's user. It returns nil for a unit of the system.
func (u unit) account(root *Root) (*account, error) {
	if u.User == "" {
		return nil, nil
	}
	passwd, err := rootfs.ReadFile(root, "/etc/passwd")
	if err != nil {
		return nil, err
	}
	const userField, uidField, gidField = 0, 2, 3
	for line := range strings.Lines(string(passwd)) {
		fields := strings.Split(line, ":")
		if len(fields) <= gidField || fields[userField] != u.User {
			continue
		}
		uid, uidErr := strconv.Atoi(fields[uidField])
		gid, gidErr := strconv.Atoi(fields[gidField])
		if uidErr == nil && gidErr == nil {
			return &account{uid, gid}, nil
		}
	}
	return nil, fmt.Errorf("/etc/passwd has no user %q", u.User)
}

// systemctl runs the node's own systemctl, confined to the node's root, so that it
// can reach no other systemd.
type systemctl struct {
	program string
	// chroot is "" if the node's root is ours.
	chroot string
	user   *account
	env    []string
	// beforeCommand is that of the Root.
	beforeCommand func(*exec.Cmd)
}

func (u unit) systemctl(root *Root) (systemctl, error) {
	if !unitName.MatchString(u.Name) {
		return systemctl{}, fmt.Errorf("the daemon has no systemd unit to activate (its name is %q)", u.Name)
	}
	if root.path == "" {
		return systemctl{}, fmt.Errorf("cannot activate %s: the node's systemctl runs in its root, which is %w; "+
			"mount / too, which may be read-only, or restart the daemon in another way (ApplyOptions.Activate)",
			u.Name, rootfs.ErrUnseen)
	}
	program, ok := rootfs.LookPath(root, "systemctl", systemdPath)
	if !ok {
		const cause = "the node has no systemctl, and none from outside its root is used"
		return systemctl{}, fmt.Errorf("cannot activate %s: %s", u.Name, cause)
	}
	user, err := u.account(root)
	ctl := systemctl{program: program, user: user, env: []string{"PATH=" + rootfs.DefaultPath}}
	ctl.beforeCommand = root.beforeCommand
	if user != nil {
		ctl.env = append(ctl.env, "XDG_RUNTIME_DIR="+user.runFolder())
	}
	if root.path != "/" {
		ctl.chroot = root.path
		// In a chroot, systemctl would do nothing and report success.
		ctl.env = append(ctl.env, "SYSTEMD_IGNORE_CHROOT=1")
		// From another PID namespace, it can reach systemd only through D-Bus.
		if user == nil && rootfs.Exists(root, "/run/dbus/system_bus_socket") {
			ctl.env = append(ctl.env, "SYSTEMCTL_FORCE_BUS=1")
		}
	}
	return ctl, err
}

func (s systemctl) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir = "/"
	cmd.Env = s.env
	cmd.WaitDelay = time.Second
	confine(cmd, s.chroot, s.user)
	if s.beforeCommand != nil {
		s.beforeCommand(cmd)
	}
	return cmd
}

func (s systemctl) run(ctx context.Context, args ...string) error {
	if s.user != nil {
		args = append([]string{"--user"}, args...)
	}
	cmd := s.command(ctx, args...)
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // Only a child of it still holds the output.
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case wasToldToStop(cmd.ProcessState):
		err = fmt.Errorf("%w, so %w", err, errNoVerdict)
	case errors.Is(err, os.ErrPermission) && s.chroot != "":
		err = fmt.Errorf("%w (entering the node's root needs CAP_SYS_CHROOT)", err)
	case errors.Is(err, os.ErrNotExist):
		err = fmt.Errorf("%w (it runs inside the node's root, which must also hold its interpreter)", err)
	case len(output) > 0:
		err = fmt.Errorf("%w: %s", err, secret.Text(strings.TrimSpace(string(output))))
	}
	return fmt.Errorf("systemctl %s: %w", strings.Join(args, " "), err)
}
