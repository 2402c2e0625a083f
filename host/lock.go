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
func (r *Root) lock(ctx context.Context) (unlock func(), err error) {
	var held []*os.File
	var locked []fs.FileInfo
	unlock = func() {
		for _, folder := range held {
			_ = folder.Close()
		}
	}
	for _, name := range []string{"/", "/var/lib", stateFolder} {
		folder, err := following(r, "lock", rootfs.Name(name), openPlain)
		if rootfs.IsMissing(err) {
			break
		}
		var info fs.FileInfo
		if err == nil {
			held = append(held, folder)
			info, err = folder.Stat()
		}
		// Links can make two of the folders one, and we would wait for ourselves.
		if err == nil && !slices.ContainsFunc(locked, func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			locked, err = append(locked, info), await(ctx, folder)
		}
		if err != nil {
			unlock()
			return nil, fmt.Errorf("locking the node: %w", err)
		}
	}
	return unlock, nil
}

// await polls, since a blocked flock cannot be cancelled.
func await(ctx context.Context, folder *os.File) error {
	for ctx.Err() == nil {
		if ok, err := tryLock(folder); ok || err != nil {
			return err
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
