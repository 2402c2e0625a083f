package crio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func parse(t *testing.T, text string) *runtimeconfig.Document {
	t.Helper()
	doc, err := crio.Parse("crio.conf", []byte(text))
	require.NoError(t, err)
	return doc
}

func TestDecode(t *testing.T) {
	const text = "[crio.runtime]\nSELinux = false\nfuture = 1\n[crio.runtime.runtimes.A]\nmonitor_env = []\n[crio.nri]\nnri_plugin_request_timeout = 2000000000\n"
	config, err := crio.Decode(parse(t, text))
	require.NoError(t, err)
	assert.Equal(t, ptr.To(false), config.Runtime.SELinux)
	assert.Equal(t, map[string]*crio.Handler{"A": {MonitorEnv: []string{}}}, config.Runtime.Handlers)
	assert.Nil(t, config.Runtime.ReadOnly)
	assert.Equal(t, crio.Duration("2s"), config.NRI.PluginRequestTimeout)

	same, err := crio.Update(parse(t, text), func(*crio.Config) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, text, string(same.Bytes()))
}

func TestDecodeNamesAWrongType(t *testing.T) {
	_, err := crio.Decode(parse(t, "[crio.runtime]\n\nselinux = 'no'\n"))
	var fault *runtimeconfig.SourceError
	require.ErrorAs(t, err, &fault)
	assert.Equal(t, 3, fault.Line)
}
