package host

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func openRoot(t *testing.T, dir string) *Root {
	t.Helper()
	root, err := Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func TestRootIsAnFS(t *testing.T) {
	root := openRoot(t, testnode.Files{
		"/etc/a.toml":                  "a",
		"/etc/absolute -> /etc/a.toml": "",
		"/etc/relative -> a.toml":      "",
	}.Dir(t))
	require.NoError(t, fstest.TestFS(root, "etc/a.toml", "etc/absolute", "etc/relative"))
}

func TestLinksStayInsideTheRoot(t *testing.T) {
	outside := testnode.Files{"/secret": "outside"}.Dir(t)
	root := openRoot(t, testnode.Files{
		"/run/cdi/spec":                   "inside",
		"/run/cdi/link -> spec":           "",
		"/var/run -> /run":                "",
		"/up -> ../../../../run":          "",
		"/out -> " + outside:              "",
		"/loop -> /loop":                  "",
		"/climb -> ../../../.." + outside: "",
	}.Dir(t))
	for _, dir := range []string{"var/run/cdi", "up/cdi"} {
		content, err := fs.ReadFile(root, dir+"/link")
		require.NoError(t, err)
		assert.Equal(t, "inside", string(content))
		target, err := root.ReadLink(dir + "/link")
		require.NoError(t, err)
		assert.Equal(t, "spec", target)
		entries, err := root.ReadDir(dir)
		require.NoError(t, err)
		assert.Len(t, entries, 2)
	}
	for _, name := range []string{"out/secret", "climb/secret"} {
		_, err := root.Open(name)
		require.ErrorIs(t, err, fs.ErrNotExist)
		assert.ErrorContains(t, err, "open /"+name+": ")
	}
	_, err := root.Stat("loop")
	require.ErrorIs(t, err, rootfs.ErrLinkLoop)
	_, err = root.Open("../x")
	require.ErrorIs(t, err, fs.ErrInvalid)
	_, err = fs.ReadFile(root, "/run/cdi/spec")
	require.ErrorIs(t, err, fs.ErrInvalid)
	assert.ErrorContains(t, err, "no leading slash")
}

func TestOpenNeedsAFolder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(file, nil, 0o644))
	for _, dir := range []string{"", file, file + "-missing"} {
		_, err := Open(dir)
		assert.ErrorContains(t, err, dir)
	}
}
