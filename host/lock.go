package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const lockInterval = 10 * time.Millisecond

// lock takes the node's lock, which ends with its process and leaves no file.
func (r *Root) lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	held := locks{waiting: waiting}
	for _, name := range r.lockedPaths() {
		folder, err := following(r, "lock", rootfs.Name(name), openPlain)
		if isNotLockable(err) {
			continue
		}
		if err == nil {
			err = held.add(ctx, folder)
		}
		if err != nil {
			held.release()
			return nil, fmt.Errorf("locking the node: %w", err)
		}
	}
	return held.release, nil
}

// lockedPaths lists what to flock, as far as the caller sees it. Two callers exclude each
// other if they have one path in common, which for those that see different parts of a node
// is a daemon's folder, a mount, or a folder on the way to the state. All use one order.
func (r *Root) lockedPaths() []string {
	shared := []string{"/etc/containerd", "/etc/containerd/certs.d", "/etc/crio", "/etc/docker"}
	for _, m := range r.dir {
		shared = append(shared, nodePath(m.name))
	}
	for folder := r.state; folder != "/"; folder = path.Dir(folder) {
		shared = append(shared, folder)
	}
	slices.Sort(shared)
	return append([]string{"/", "/var/lib", rootfs.DefaultStateFolder}, slices.Compact(shared)...)
}

// isNotLockable reports whether opening a path failed because the caller has no such folder or file.
func isNotLockable(err error) bool {
	isBarred := errors.Is(err, fs.ErrPermission) || errors.Is(err, rootfs.ErrNotRegular)
	return isBarred || rootfs.IsMissing(err) || rootfs.IsUnseen(err)
}

// locks are open folders, which stay locked until they are closed.
type locks struct {
	open   []*os.File
	locked []fs.FileInfo
	// waiting, if set, is still to be told of a wait.
	waiting func()
}

// add takes over an open folder, and waits for its lock.
func (l *locks) add(ctx context.Context, folder *os.File) error {
	l.open = append(l.open, folder)
	info, err := folder.Stat()
	if err != nil {
		return err
	}
	// Links can make two of the folders one, and we would wait for ourselves.
	if slices.ContainsFunc(l.locked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil
	}
	l.locked = append(l.locked, info)
	return l.await(ctx, folder)
}

func (l *locks) release() {
	for _, folder := range l.open {
		_ = folder.Close()
	}
}

// await polls, since a blocked flock cannot be cancelled.
func (l *locks) await(ctx context.Context, folder *os.File) error {
	for ctx.Err() == nil {
		if ok, err := tryLock(folder); ok || err != nil {
			return err
		}
		if l.waiting != nil {
			l.waiting()
			l.waiting = nil
		}
		sleep(ctx, lockInterval)
	}
	return ctx.Err()
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
