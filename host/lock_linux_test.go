package host

import (
	"context"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// lockFolder reports whether it got the lock of one folder, which it then holds until the test ends.
func lockFolder(t *testing.T, root *Root, name string) bool {
	t.Helper()
	folder, err := os.Open(root.path + name)
	require.NoError(t, err)
	t.Cleanup(func() { _ = folder.Close() })
	locked, err := tryLock(folder)
	require.NoError(t, err)
	return locked
}

func changeWithin(t *testing.T, root *Root, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	return errorOf(root.Change(ctx, "me", nil, write(mainFile, newMain)))
}

// A container that mounts only parts of the node shares one of these folders with it.
func TestEachFolderOnTheWayToTheStateIsALock(t *testing.T) {
	for _, name := range []string{"/", "/var/lib", stateFolder} {
		synctest.Test(t, func(t *testing.T) {
			root := openRoot(t, testnode.Files{stateFolder + "/other": ""}.Dir(t))
			require.True(t, lockFolder(t, root, name))
			require.ErrorIs(t, changeWithin(t, root, time.Second), context.DeadlineExceeded, name)
			assert.Equal(t, name != "/", lockFolder(t, root, "/"), "the locks taken so far are released")
		})
	}
}

func TestAFolderWithTwoNamesIsLockedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := openRoot(t, testnode.Files{"/var/lib -> /": ""}.Dir(t))
		require.NoError(t, changeWithin(t, root, time.Second))
	})
}

func TestAFolderThatCannotBeLockedStopsTheChange(t *testing.T) {
	root := openRoot(t, testnode.Files{"/var/lib -> /var/lib": ""}.Dir(t))
	forbidWrites(t, root)
	err := changeWithin(t, root, time.Minute)
	require.ErrorIs(t, err, rootfs.ErrLinkLoop)
	assert.ErrorContains(t, err, "locking the node")
}
