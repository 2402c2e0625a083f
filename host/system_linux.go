package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func fd(file *os.File) int { return int(file.Fd()) }

func tryLock(folder *os.File) (bool, error) {
	err := unix.Flock(fd(folder), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) || errors.Is(err, unix.EINTR) {
		return false, nil
	}
	return err == nil, err
}

// maxExtended is Linux's limit for an extended attribute, and for their names.
const maxExtended = 64 << 10

func getAttributes(file *os.File) (attributes, error) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd(file), &stat); err != nil {
		return attributes{}, err
	}
	attrs := attributes{Mode: stat.Mode &^ unix.S_IFMT, UID: int(stat.Uid), GID: int(stat.Gid)}
	attrs.Extended = map[string][]byte{}
	buffer := make([]byte, maxExtended)
	size, err := unix.Flistxattr(fd(file), buffer)
	if errors.Is(err, errors.ErrUnsupported) {
		return attrs, nil
	} else if err != nil {
		return attrs, err
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		// The kernel derives those two from a file's content and inode.
		if name == "" || name == "security.ima" || name == "security.evm" {
			continue
		}
		if size, err = unix.Fgetxattr(fd(file), name, buffer); err != nil {
			return attrs, err
		}
		attrs.Extended[name] = bytes.Clone(buffer[:size])
	}
	return attrs, nil
}

// setAttributes sets only what differs, since even a change to the same value can
// need a privilege. The order matters: a new owner clears set-ID bits.
func setAttributes(file *os.File, want attributes) error {
	const acl = "system.posix_acl_access"
	have, err := getAttributes(file)
	if err != nil {
		return err
	}
	newOwner := want.UID >= 0 && want.UID != have.UID
	newGroup := want.GID >= 0 && want.GID != have.GID
	if newOwner || newGroup {
		if err := file.Chown(want.UID, want.GID); err != nil {
			return err
		}
	}
	// The folder where the file is staged may have passed on an access list.
	if have.Extended[acl] != nil && want.Extended[acl] == nil {
		if err := unix.Fremovexattr(fd(file), acl); err != nil {
			return err
		}
	}
	for name, value := range want.Extended {
		if old, ok := have.Extended[name]; ok && bytes.Equal(old, value) {
			continue
		}
		if err := setExtended(file, name, value); err != nil {
			return err
		}
	}
	return unix.Fchmod(fd(file), want.Mode)
}

func setExtended(file *os.File, name string, value []byte) error {
	return unix.Fsetxattr(fd(file), name, value, 0)
}

// createUnnamed gives a new file its name once fill has succeeded.
func createUnnamed(folder *os.File, name string, fill func(*os.File) error) error {
	opened, err := unix.Openat(fd(folder), ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(opened), name)
	defer func() { _ = file.Close() }()
	if err := fill(file); err != nil {
		return err
	}
	return unix.Linkat(unix.AT_FDCWD, pathOf(opened), fd(folder), name, unix.AT_SYMLINK_FOLLOW)
}

func pathOf(descriptor int) string { return fmt.Sprintf("/proc/self/fd/%d", descriptor) }

// reserve allocates space for a write in place, so that a full disk fails it before it starts.
func reserve(file *os.File, size int) error {
	err := unix.Fallocate(fd(file), unix.FALLOC_FL_KEEP_SIZE, 0, int64(size))
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return err
	}
	return nil
}

// hasWriter reports whether any process has the file open for writing, which is
// when the kernel refuses a read lease. Only the owner and root may ask.
func hasWriter(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	if !errors.Is(err, unix.EAGAIN) {
		return false
	}
	// Network filesystems also refuse for reasons of their own.
	var stat unix.Statfs_t
	return unix.Fstatfs(fd(file), &stat) == nil && stat.Type != unix.NFS_SUPER_MAGIC
}

// confine makes cmd run inside root, unless that is "", and as user, unless that is nil.
// It gets a process group of its own, so that a terminal's Ctrl-C reaches only the caller.
func confine(cmd *exec.Cmd, root string, user *account) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: root, Setpgid: true}
	if user != nil && user.uid != os.Geteuid() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(user.uid), Gid: uint32(user.gid)}
	}
}

// dialIn connects to a socket in folder. It goes through a descriptor, which follows
// no link and keeps the address within 108 bytes however long the root's path is.
func dialIn(ctx context.Context, folder *os.File, name string) (net.Conn, error) {
	socket, err := unix.Openat(fd(folder), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(socket) }()
	return new(net.Dialer).DialContext(ctx, "unix", pathOf(socket))
}

// wasToldToStop reports whether a process ended on a signal that asks for that, and not by a crash.
func wasToldToStop(process *os.ProcessState) bool {
	if process == nil {
		return false
	}
	status, _ := process.Sys().(syscall.WaitStatus)
	stops := []syscall.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGKILL}
	return status.Signaled() && slices.Contains(stops, status.Signal())
}
