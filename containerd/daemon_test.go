package containerd_test

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func inspect(t testing.TB, release string, node fs.FS) *runtimeconfig.Effective {
	t.Helper()
	effective, err := containerd.Daemon{Release: release}.Inspect(node)
	require.NoError(t, err)
	return effective
}

func plan(t testing.TB, node fs.FS, owner string, edit runtimeconfig.Edit) *runtimeconfig.Plan {
	t.Helper()
	p, err := runtimeconfig.NewPlan(node, owner, edit)
	require.NoError(t, err)
	return p
}

func asBoot(e *runtimeconfig.Effective) testnode.Boot {
	boot := testnode.Boot{Outcome: string(e.Outcome)}
	if e.Outcome == runtimeconfig.Runs {
		boot.Default, boot.Runtimes = e.Default, map[string]testnode.Runtime{}
		for name, r := range e.Runtimes {
			boot.Runtimes[name] = testnode.Runtime{Type: r.Type, Binary: r.Binary, SystemdCgroup: r.SystemdCgroup}
		}
	}
	return boot
}

// recorded is the daemon of a recorded boot, which had no service and no arguments.
func recorded(release string) containerd.Daemon {
	return containerd.Daemon{Release: release, Args: []string{}}
}

func inspectRecorded(t testing.TB, release string, node fs.FS) *runtimeconfig.Effective {
	t.Helper()
	effective, err := recorded(release).Inspect(node)
	require.NoError(t, err)
	return effective
}

func eachBoot(t *testing.T, test func(t *testing.T, release string, files testnode.Files, observed testnode.Boot)) {
	t.Parallel()
	for _, c := range testnode.Cases(t, "containerd") {
		for release, observed := range c.Observed {
			observed.Log = ""
			t.Run(c.Name+"/"+release, func(t *testing.T) {
				t.Parallel()
				test(t, release, c.Files, observed)
			})
		}
	}
}

func TestPredictionsMatchRecordedBoots(t *testing.T) {
	eachBoot(t, func(t *testing.T, release string, files testnode.Files, observed testnode.Boot) {
		effective := inspectRecorded(t, release, files.FS())
		require.Equal(t, observed, asBoot(effective), "%v", effective.Findings)
		if effective.Outcome != runtimeconfig.Runs {
			assert.NotEmpty(t, effective.Findings.Errors())
		}
		for _, f := range effective.Findings {
			assert.NotEmpty(t, f.File, "%v", f)
			assert.NotEmpty(t, f.Remedy, "%v", f)
		}
	})
}

var addExtra = runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "extra", Binary: "/opt/extra"}}}

func TestEnsureRepeatsAndRevertsOnRecordedBoots(t *testing.T) {
	eachBoot(t, func(t *testing.T, release string, files testnode.Files, observed testnode.Boot) {
		daemon := recorded(release)
		if observed.Outcome != "runs" {
			_, err := runtimeconfig.NewPlan(files.FS(), "test", daemon.Ensure(addExtra))
			require.ErrorAs(t, err, new(*runtimeconfig.RefusedError))
			return
		}
		intent := addExtra
		if len(files[mainFile])%2 == 0 || observed.Default == "default" {
			intent.Default = "extra"
		}
		edit, err := runtimeconfig.NewPlan(files.FS(), "test", daemon.Ensure(intent))
		if refused, ok := errs.As[*runtimeconfig.RefusedError](err); ok && refused.Findings.Has("containerd.two-names") {
			assert.NotRegexp(t, `(?m)^version = [2-4]`, files[mainFile])
			return
		}
		require.NoError(t, err)
		node := edit.After()

		before, after := inspectRecorded(t, release, files.FS()), inspectRecorded(t, release, node)
		want := testnode.Boot{Outcome: "runs", Default: cmp.Or(intent.Default, observed.Default), Runtimes: maps.Clone(observed.Runtimes)}
		parent := observed.Runtimes[observed.Default]
		if parent.Type == "io.containerd.kata.v2" && !parent.SystemdCgroup {
			parent = observed.Runtimes["runc"]
		}
		want.Runtimes["extra"] = testnode.Runtime{Type: "io.containerd.runc.v2", Binary: "/opt/extra", SystemdCgroup: parent.SystemdCgroup}
		require.Equal(t, want, asBoot(after))
		for _, change := range before.Compare(after) {
			assert.Regexp(t, `runtimes\.extra\.|default_runtime|^version`, change.String())
		}

		assert.True(t, plan(t, node, "test", daemon.Ensure(intent)).Empty())
		assert.True(t, plan(t, node, "", daemon.Ensure(intent)).Empty())
		assert.Equal(t, files, testnode.Read(t, plan(t, node, "test", runtimeconfig.Revert(daemon)).After()))
	})
}

func TestEnsureWithoutAReleaseIsRightOnAllOrRefused(t *testing.T) {
	t.Parallel()
	refused := 0
	cases := testnode.Cases(t, "containerd")
	for _, c := range cases {
		edit, err := runtimeconfig.NewPlan(c.Files.FS(), "test", recorded("").Ensure(addExtra))
		if err != nil {
			require.ErrorAs(t, err, new(*runtimeconfig.RefusedError), c.Name)
			if inspectRecorded(t, "", c.Files.FS()).Outcome == runtimeconfig.Runs {
				refused++
			}
			continue
		}
		assert.True(t, edit.Findings().Has("containerd.unknown-release"))
		for release, observed := range c.Observed {
			// 1.6.20 starts on any version, and reads none above 2.
			if observed.Outcome != "runs" || release == "1.6.20" && c.Observed["1.7.35"].Outcome == "exits" {
				continue
			}
			after := asBoot(inspectRecorded(t, release, edit.After()))
			assert.Equal(t, "/opt/extra", after.Runtimes["extra"].Binary, "%s on %s", c.Name, release)
			delete(after.Runtimes, "extra")
			assert.Equal(t, observed, after, "%s on %s", c.Name, release)
		}
	}
	assert.Less(t, refused, len(cases)/5)
}

func TestFixesComposeAndNeverHarm(t *testing.T) {
	eachBoot(t, func(t *testing.T, release string, files testnode.Files, _ testnode.Boot) {
		before := inspectRecorded(t, release, files.FS())
		if !slices.ContainsFunc(before.Findings, func(f runtimeconfig.Finding) bool { return f.Fix != nil }) {
			return
		}
		fixed := plan(t, files.FS(), "", before.Findings.Fix())
		if fixed.Findings().Has("containerd.fix-skipped") {
			return
		}
		after := inspectRecorded(t, release, fixed.After())
		for _, f := range before.Findings {
			for _, left := range after.Findings {
				assert.False(t, f.Fix != nil && left.File == f.File && left.Message == f.Message, "%v\n%s", f, fixed.Diff())
			}
		}
	})
}
