package contract

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestAHarmlessMisspellingIsFixed(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := r.node(r.misspelt)
		fix := r.inspect(t, node).Findings.Fix()
		fixed := apply(t, node, "", fix)
		assert.Equal(t, r.node(r.corrected), fixed)
		assert.True(t, plan(t, fixed, "", fix).Empty(), "a fix whose cause has gone")
	})
}

func TestNoFixTouchesDataListenersOrAccess(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for stake, c := range r.risky {
			findings := r.inspect(t, r.withService(r.node(c.text), r.program+" "+c.flags)).Findings
			require.NotEmpty(t, findings, stake)
			for _, f := range findings {
				assert.Nil(t, f.Fix, "%s: %s", stake, f)
				assert.NotEmpty(t, f.Remedy, "%s: %s", stake, f)
			}
		}
	})
}

func TestARefusalOffersOnlySafeFixes(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for stake, c := range r.risky {
			node := r.withService(r.node(c.text), r.program+" "+c.flags)
			_, err := runtimeconfig.NewPlan(node.FS(), "me", r.Ensure(adding("a")))
			if err == nil {
				assert.Equal(t, runtimeconfig.Runs, r.inspect(t, node).Outcome, stake)
				continue
			}
			var refused *runtimeconfig.RefusedError
			require.ErrorAs(t, err, &refused, stake)
			assert.True(t, plan(t, node, "", refused.Findings.Fix()).Empty(), stake)
		}
	})
}

// The recorded boots hold hundreds of faulty nodes that nobody chose for this test.
func TestEveryAnnouncedFixDoesSomething(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		announced := 0
		for _, c := range testnode.Cases(t, string(r.Name())) {
			for release := range c.Observed {
				loaded, err := r.WithRelease(release).Inspect(c.Files.FS())
				require.NoError(t, err)
				for _, f := range loaded.Findings {
					if f.Fix != nil {
						announced++
						assert.NotEmpty(t, plan(t, c.Files, "", f.Fix).Diff(), "%s on %s: %s", c.Name, release, f)
					}
				}
			}
		}
		assert.Positive(t, announced)
	})
}

func TestNoFixDoesWithoutAFileThatMayBeElsewhere(t *testing.T) {
	containerd, docker := containerdRow(), dockerRow()
	const site = "/usr/bin/dockerd --config-file /etc/site/daemon.json"
	for name, c := range map[string]struct {
		row
		files   testnode.Files
		command string
		isFixed bool
	}{
		"a file that was never there": {docker, testnode.Files{"/etc/site/notes": ""}, site, true},
		"a missing folder":            {docker, testnode.Files{}, site, false},
		"a dangling link":             {docker, testnode.Files{"/etc/site/daemon.json -> /mnt/a": ""}, site, false},
		"a similar file":              {docker, testnode.Files{"/etc/site/docker.json": "{}"}, site, false},
		"a TCP listener":              {docker, testnode.Files{"/etc/site/notes": ""}, site + " -H tcp://0.0.0.0:2376", false},
		"an import":                   {containerd, containerd.node("version = 2\nimports = ['conf.d/a.toml']\n"), containerd.program, true},
		"an import's dangling link": {containerd, testnode.Files{
			containerd.mainFile: "version = 2\nimports = ['a.toml']\n", "/etc/containerd/a.toml -> /mnt/a": "",
		}, containerd.program, false},
	} {
		faults := c.inspect(t, c.withService(c.files, c.command)).Findings.Errors()
		require.NotEmpty(t, faults, name)
		assert.Equal(t, c.isFixed, faults[0].Fix != nil, name)
	}
}

func TestNoMessageShowsTheRestOfAPasswordThatASpaceHasCut(t *testing.T) {
	r := dockerRow()
	findings := r.inspect(t, r.withService(r.node(r.healthy), r.program+" --https-proxy http://me:a hunter@proxy")).Findings
	require.NotEmpty(t, findings)
	assert.NotContains(t, fmt.Sprint(findings), "hunter")
}
