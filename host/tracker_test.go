//go:build linux

package host

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASocketThatComesAndGoesIsNoChange(t *testing.T) {
	dir := t.TempDir()
	root, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	tracker, socket := newReadTracker(root), filepath.Join(dir, "a.sock")
	tracker.track("a.sock", false)

	require.NoError(t, syscall.Mknod(socket, syscall.S_IFSOCK|0o600, 0))
	assert.Empty(t, tracker.poll())
	require.NoError(t, os.Remove(socket))
	assert.Empty(t, tracker.poll())
	require.NoError(t, os.Mkdir(socket, 0o700))
	assert.Equal(t, "/a.sock", tracker.poll())
}
