package crio_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestInsecureRegistriesCountUntilTheyAreIgnored(t *testing.T) {
	node := packaged(testnode.Files{
		site:                              "[crio.image]\ninsecure_registries = ['a.example:5000', 'b.example', '10.0.0.0/8']\n",
		"/etc/containers/registries.conf": "[[registry]]\nlocation = 'b.example'\n[[registry.mirror]]\nlocation = 'm.example'\n",
	}).FS()
	first := func(release, image string) (runtimeconfig.Endpoint, runtimeconfig.Findings) {
		pull, err := crio.Daemon{Release: release}.Endpoints(node, image)
		require.NoError(t, err)
		require.NotEmpty(t, pull.Endpoints, pull.Findings)
		return pull.Endpoints[0], pull.Findings
	}
	for host, isListed := range map[string]bool{
		"a.example:5000": true, "b.example": true, "10.1.1.1:5000": true, "localhost:5000": true, "a.example": false, "11.1.1.1": false,
	} {
		old, findings := first("1.34.0", host+"/app")
		assert.Equal(t, isListed, old.TLS.SkipVerify, host)
		assert.Equal(t, host == "a.example", findings.Has("containers.unknown-address"), host)
		later, _ := first("1.35.0", host+"/app")
		assert.False(t, later.TLS.SkipVerify, host)
	}
	listed, _ := first("1.34.0", "a.example:5000/app")
	assert.Equal(t, site, listed.Origin.File)
}

func TestAMissingMountProgramStopsIt(t *testing.T) {
	files := packaged(testnode.Files{
		"/etc/containers/storage.conf": "[storage]\ndriver = 'overlay'\n[storage.options.overlay]\nmount_program = '/opt/fuse'\n",
	})
	assert.Equal(t, runtimeconfig.Exits, inspect(t, latest, files.FS()).Outcome)
	files["/opt/fuse"] = program
	assert.Equal(t, runtimeconfig.Runs, inspect(t, latest, files.FS()).Outcome)
}
