package host

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
)

const lockInterval = 10 * time.Millisecond

// lock takes the node's lock, which ends with its process and leaves no file.
//
// It is an flock on the root folder, and on as much of the way to the state folder
// as exists: a container that mounts parts of the node has a root of its own.
func (r *Root) lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	held := locks{waiting: waiting}
	for _, name := range []string{"/", "/var/lib", stateFolder} {
		folder, err := following(r, "lock", rootfs.Name(name), openPlain)
		if rootfs.IsMissing(err) {
			break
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
