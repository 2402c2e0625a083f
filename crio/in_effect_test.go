package crio_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestInEffectHasTheFilesTheFlagsAndTheDefaults(t *testing.T) {
	node := testnode.Files{
		"/usr/bin/runc": "#!", "/usr/bin/crun": "#!", "/usr/bin/conmon": "#!",
		"/etc/crio/crio.conf.d/a": "[crio.runtime]\nlog_level = 'debug'\n[crio.runtime.runtimes.missing]\n",
	}
	for release, builtIn := range map[string]string{"1.29.0": "runc", "1.33.0": "crun"} {
		c, err := crio.Daemon{Release: release, Args: []string{"--pause-image", "a/b:1"}}.InEffect(node.FS())
		require.NoError(t, err)
		assert.Equal(t, release == "1.33.0", *c.NRI.Enable)
		assert.Equal(t, []string{"debug", "a/b:1", "systemd"}, []string{c.Runtime.LogLevel, c.Image.PauseImage, c.Runtime.CgroupManager})
		assert.Equal(t, []string{builtIn}, slices.Collect(maps.Keys(c.Runtime.Handlers)))
	}
}
