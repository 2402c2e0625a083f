package rootfs

import (
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func TestLinksResolveInsideTheRoot(t *testing.T) {
	node := testnode.Files{
		"/run/a/file": "", "/var/run -> /run": "", "/etc/up -> ../../../run/a": "", "/etc/dangling -> new": "", "/loop -> loop": "",
	}.FS()
	for name, want := range map[string]string{
		"/var/run/a/file": "/run/a/file", "etc/up/./file": "/run/a/file", "/etc/up/../b": "/run/b",
		"/etc/dangling": "/etc/new", "/../missing//x/": "/missing/x", "": "/",
	} {
		got, err := Resolve(node, name)
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
	_, err := ReadFile(node, "/loop/x")
	assert.ErrorIs(t, err, ErrLinkLoop)
}

func TestOnlyRegularFilesWithinTheLimitAreRead(t *testing.T) {
	node := fstest.MapFS{"etc/pipe": {Mode: fs.ModeNamedPipe}, "etc/large": {Data: make([]byte, tree.MaxSize+1)}}
	for name, want := range map[string]string{
		"/etc/pipe": "read /etc/pipe: not a regular file", "/etc": "read /etc: is a directory",
		"/etc/large": "read /etc/large: larger than the limit of 16 MiB", "/etc/none": "read /etc/none: file does not exist",
	} {
		_, err := ReadFile(node, name)
		assert.EqualError(t, err, want)
	}
}

func TestGlobIsLexicalAndFollowsLinks(t *testing.T) {
	node := testnode.Files{"/srv/d/9.toml": "", "/srv/d/10.toml": "", "/srv/d/.hidden.toml": "", "/srv/d/x": "", "/etc/d -> /srv/d": ""}.FS()
	matches, err := Glob(node, "/e*/d/*.toml")
	require.NoError(t, err)
	assert.Equal(t, []string{"/etc/d/.hidden.toml", "/etc/d/10.toml", "/etc/d/9.toml"}, matches)
}
