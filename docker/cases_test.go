package docker_test

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	oldest     = "20.10.24"
	newest     = "29.7.2"
	daemonJSON = "/etc/docker/daemon.json"
	unitFile   = "/usr/lib/systemd/system/docker.service"
)

func inspect(t *testing.T, daemon docker.Daemon, node fs.FS) *runtimeconfig.Effective {
	t.Helper()
	effective, err := daemon.Inspect(node)
	require.NoError(t, err)
	return effective
}

func plan(t *testing.T, node fs.FS, owner string, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	p, err := runtimeconfig.NewPlan(node, owner, edit)
	require.NoError(t, err)
	return p
}

func binaries(e *runtimeconfig.Effective) map[string]testnode.Runtime {
	runtimes := map[string]testnode.Runtime{}
	for name, r := range e.Runtimes {
		runtimes[name] = testnode.Runtime{Binary: r.Binary}
	}
	return runtimes
}

func eachBoot(t *testing.T, test func(t *testing.T, c testnode.Case, release string, boot testnode.Boot)) {
	for _, c := range testnode.Cases(t, "docker") {
		for release, boot := range c.Observed {
			t.Run(c.Name+"/"+release, func(t *testing.T) { test(t, c, release, boot) })
		}
	}
}

func TestInspectMatchesRecordedBoots(t *testing.T) {
	eachBoot(t, func(t *testing.T, c testnode.Case, release string, boot testnode.Boot) {
		fileAlone := testnode.Files{daemonJSON: c.Files[daemonJSON]}
		for _, got := range []*runtimeconfig.Effective{
			inspect(t, docker.Daemon{Release: release}, c.Files.FS()),
			inspect(t, docker.Daemon{Release: release, Args: append([]string{}, c.Args...)}, fileAlone.FS()),
		} {
			require.EqualValues(t, boot.Outcome, got.Outcome, "%s\n%v", boot.Log, got.Findings)
			if got.Outcome == runtimeconfig.Exits {
				assert.NotEmpty(t, got.Findings.Errors())
				continue
			}
			assert.Equal(t, boot.Default, got.Default)
			assert.Equal(t, boot.Runtimes, binaries(got))
		}
	})
}

func TestEnsureThenRevertOnEveryWorkingCase(t *testing.T) {
	eachBoot(t, func(t *testing.T, c testnode.Case, release string, boot testnode.Boot) {
		daemon, node := docker.Daemon{Release: release}, c.Files.FS()
		in := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "added", Binary: "/usr/bin/added"}}}
		if boot.Outcome != "runs" {
			// A result that runs is fine: the edit may have filled an empty file.
			if p, err := runtimeconfig.NewPlan(node, "test", daemon.Ensure(in)); err == nil {
				assert.Equal(t, runtimeconfig.Runs, inspect(t, daemon, p.After()).Outcome)
			}
			return
		}
		if inspect(t, daemon, node).Explain(runtimeconfig.Path{"default-runtime"})[0].Origin.Kind != runtimeconfig.FromFlag {
			in.Default, boot.Default = "added", "added"
		}
		added := plan(t, node, "test", daemon.Ensure(in)).After()
		got := inspect(t, daemon, added)
		boot.Runtimes["added"] = testnode.Runtime{Binary: "/usr/bin/added"}
		assert.Equal(t, runtimeconfig.Runs, got.Outcome)
		assert.Equal(t, boot.Default, got.Default)
		assert.Equal(t, boot.Runtimes, binaries(got))
		assert.True(t, plan(t, added, "test", daemon.Ensure(in)).Empty())
		assert.Equal(t, c.Files, testnode.Read(t, plan(t, added, "test", runtimeconfig.Revert(daemon)).After()))
	})
}
