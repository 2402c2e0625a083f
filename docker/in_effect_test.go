package docker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestInEffectHasTheFileTheFlagsAndTheDefaults(t *testing.T) {
	const proxy = "http://me:secret@proxy.example"
	node := testnode.Files{"/etc/docker/daemon.json": `{"icc": false, "proxies": {"http-proxy": "` + proxy + `"}}`}
	c, err := Daemon{Release: "29.2.0", Args: []string{"--debug", "--add-runtime", "a=/a"}}.InEffect(node.FS())
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true, false, true, false}, []bool{*c.ICC, *c.Debug, *c.LiveRestore, *c.IPTables, *c.NRI.Enable})
	assert.Equal(t, []string{proxy, "/a", "json-file"}, []string{c.Proxies.HTTP, c.Runtimes["a"].Path, c.LogDriver})
	assert.Nil(t, c.TLS)

	c, err = Daemon{Release: "20.10.24"}.InEffect(testnode.Files{}.FS())
	require.NoError(t, err)
	assert.Nil(t, c.NRI.Enable)
}
