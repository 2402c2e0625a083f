package crio_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	program  = "#!/bin/sh\n"
	mainFile = "/etc/crio/crio.conf"
	dropIns  = "/etc/crio/crio.conf.d/"
	site     = dropIns + "50-site.conf"
	unit     = "/etc/systemd/system/crio.service"
	monitor  = "monitor_path = '/usr/libexec/crio/conmon'\n"
	extra    = "[crio.runtime.runtimes.extra]\nruntime_path = '/opt/extra'\n" + monitor
)

var latest = crio.Daemon{Release: "1.37.0"}

// packaged returns a healthy node that keeps conmon off PATH, with more files.
func packaged(more testnode.Files) testnode.Files {
	files := testnode.Files{
		"/usr/libexec/crio/crun": program, "/usr/libexec/crio/conmon": program, "/opt/extra": program, "/opt/other": program,
		dropIns + "10-crio.conf": "[crio.runtime]\ndefault_runtime = 'crun'\n\n[crio.runtime.runtimes.crun]\n" +
			"runtime_path = '/usr/libexec/crio/crun'\nruntime_root = '/run/crun'\n" + monitor,
	}
	maps.Copy(files, more)
	return files
}

func inspect(t *testing.T, daemon crio.Daemon, node fs.FS) *runtimeconfig.Effective {
	t.Helper()
	effective, err := daemon.Inspect(node)
	require.NoError(t, err)
	return effective
}

func binaries(e *runtimeconfig.Effective) map[string]testnode.Runtime {
	runtimes := map[string]testnode.Runtime{}
	for name, r := range e.Runtimes {
		runtimes[name] = testnode.Runtime{Binary: r.Binary}
	}
	return runtimes
}

func TestRecordedBoots(t *testing.T) {
	for _, c := range testnode.Cases(t, "crio") {
		for release, boot := range c.Observed {
			effective := inspect(t, crio.Daemon{Release: release}, c.Files.FS())
			require.EqualValues(t, boot.Outcome, effective.Outcome, c.Name)
			if effective.Outcome == runtimeconfig.Runs {
				assert.Equal(t, boot.Default, effective.Default, c.Name)
				assert.Equal(t, boot.Runtimes, binaries(effective), c.Name)
			} else {
				assert.NotEmpty(t, effective.Findings.Errors(), c.Name)
			}
		}
	}
}

func TestHealthyNodesHaveNoFindings(t *testing.T) {
	bare := testnode.Files{"/usr/bin/runc": program, "/usr/bin/crun": program, "/usr/bin/conmon": program}
	for minor := 24; minor <= 37; minor++ {
		for _, files := range []testnode.Files{bare, packaged(nil)} {
			effective := inspect(t, crio.Daemon{Release: fmt.Sprint("1.", minor)}, files.FS())
			assert.Empty(t, effective.Findings, minor)
			assert.Len(t, effective.Runtimes, 1)
			assert.Equal(t, "/var/run/crio/crio.sock", effective.Socket)
			assert.Equal(t, runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: []string{"/etc/cdi", "/var/run/cdi"}}, effective.CDI)
		}
	}
}

// TestFindings records each node's findings, what their fixes change, and what remains.
func TestFindings(t *testing.T) {
	service := func(text string) testnode.Files {
		return testnode.Files{unit: "[Service]\nExecStart=/usr/bin/crio " + text}
	}
	var got strings.Builder
	for _, c := range []struct {
		name, release string
		files         testnode.Files
	}{
		{"not TOML", "1.37", testnode.Files{dropIns + "README": "Put drop-ins here.\n"}},
		{"links", "1.37", testnode.Files{dropIns + "a -> /gone": "", dropIns + "b -> /opt": "", dropIns + "c -> c": "", dropIns + "d -> /dev/null": ""}},
		{"byte-order mark", "1.27", testnode.Files{site: "\ufeff[crio.runtime]\r\nlog_level = 'debug'\r\n"}},
		{"byte-order mark, later", "1.28", testnode.Files{site: "\ufeff[crio.runtime]\r\nlog_level = 'debug'\r\n"}},
		{"TOML 1.1", "1.35.0", testnode.Files{site: "crio.runtime = { log_level = 'debug', }\n"}},
		{"wrong types", "1.37", testnode.Files{site: "[crio]\nimage = 1\n[crio.runtime]\nselinux = 'true'\nhooks_dir = [1]\nworkloads = 1\n[crio.nri]\nnri_plugin_request_timeout = '2'\n"}},
		{"invalid values", "1.37", testnode.Files{site: "[crio.runtime]\nlog_level = 'loud'\ndefault_capabilities = ['CAP_KILL']\nlog_size_max = 1\npinns_path = '/gone'\n[crio.runtime.workloads.w]\nallowed_annotations = ['x']\n"}},
		{"invalid lists", "1.37", testnode.Files{site: "crio.runtime.default_ulimits = ['nofile=2:1']\ncrio.stats.included_pod_metrics = ['all', 'cpu']\n"}},
		{"undefined default", "1.37", testnode.Files{site: "[crio.runtime]\ndefault_runtime = 'extar'\n" + extra}},
		{"default without its binary", "1.37", testnode.Files{site: "[crio.runtime.runtimes.crun]\nruntime_path = 'crun'\n" + monitor}},
		{"dropped handlers", "1.34", testnode.Files{site: extra + "allowed_annotations = ['devices.crio.io']\n" +
			"[crio.runtime.runtimes.a]\n[crio.runtime.runtimes.b]\nruntime_type = 'runc'\n[crio.runtime.runtimes.c]\nruntime_type = 'vm'\nruntime_path = '/opt/other'\n"}},
		{"no monitor", "1.37", testnode.Files{site: "[crio.runtime.runtimes.extra]\nruntime_path = '/opt/extra'\n"}},
		{"no monitor for a dropped handler", "1.24", testnode.Files{site: "[crio.runtime.runtimes.extra]\nruntime_path = '/opt/gone'\n"}},
		{"cgroupfs", "1.32", testnode.Files{site: "[crio.runtime]\ncgroup_manager = 'cgroupfs'\n" + extra + "monitor_cgroup = 'system.slice'\n"}},
		{"replaced by a sub-table", "1.37", testnode.Files{site: "[crio.runtime.runtimes.crun.default_annotations]\na = 'b'\n"}},
		{"backups", "1.37", testnode.Files{site: extra, site + ".bak": strings.Replace(extra, "/extra", "/other", 1), dropIns + "x.conf.disabled": "crio.image.pause_command = '/p'\n"}},
		{"wrong folder", "1.37", testnode.Files{"/etc/crio/conf.d/99-gpu.toml": extra}},
		{"ignored keys", "1.31.0", testnode.Files{site: "[crio.runtime]\nlog_levvel = 'debug' # why\ncolour = 1\nseccomp_use_default_when_empty = true\nconmon_cgroup = 'pod'\n" +
			"SELinux = true\nselinux = false\n" + extra + "inherit_default_runtime = true\npause_image = 'pause'\n"}},
		{"inert key", "1.35", testnode.Files{site: "[crio.image]\ninsecure_registries = ['registry.example']\n"}},
		{"unknown flag", "1.37", service("--log-levvel debug")},
		{"two forms of a flag", "1.37", service("-l info --log-level debug")},
		{"later flag", "1.29", service("--timezone=UTC --selinux=maybe --runtimes x:y")},
		{"missing main file", "1.37", service("-c /etc/crio.conf")},
		{"refused unit", "1.37", service("\nEnvironmentFile=/etc/sysconfig/crio")},
		{"wrapper", "1.37", testnode.Files{unit: "[Service]\nExecStart=/opt/start-crio"}},
		{"unknown release", "", nil},
		{"newer release", "1.50.1", testnode.Files{site: "crio.runtime.novelty = true\n"}},
	} {
		daemon, node := crio.Daemon{Release: c.release}, packaged(c.files).FS()
		effective := inspect(t, daemon, node)
		fmt.Fprintf(&got, "== %s: %s %v\n", c.name, effective.Outcome, slices.Sorted(maps.Keys(effective.Runtimes)))
		for _, f := range effective.Findings {
			fmt.Fprintf(&got, "%s\n  %s %v\n", f, f.Remedy, f.Related)
		}
		if fixed := plan(t, node, "", effective.Findings.Fix()); !fixed.Empty() {
			after := inspect(t, daemon, fixed.After())
			fmt.Fprintf(&got, "%sthen: %s, %d findings\n", fixed.Diff(), after.Outcome, len(after.Findings))
		}
	}
	testnode.Golden(t, "testdata/findings.golden", got.String())
}

func TestMovingABackupNeedsARestart(t *testing.T) {
	node := packaged(testnode.Files{site: extra, site + ".bak": strings.Replace(extra, "/extra", "/other", 1)}).FS()
	assert.Equal(t, runtimeconfig.Restart, plan(t, node, "", inspect(t, latest, node).Findings.Fix()).Activation())
}

func TestRespellingMakesNoSecondSpelling(t *testing.T) {
	node := packaged(testnode.Files{site: "[crio.runtime]\nlog_levvel = 'debug'\nLog_Level = 'warn'\n"}).FS()
	findings := inspect(t, latest, node).Findings
	require.True(t, findings.Has("crio.unknown-key"))
	assert.Empty(t, plan(t, node, "", findings.Fix()).Diff())
}

func TestUnknownFlagOfANewerReleaseHasARemedy(t *testing.T) {
	findings := inspect(t, crio.Daemon{Release: "1.50", Args: []string{"--novelty"}}, packaged(nil).FS()).Findings
	require.True(t, findings.Has("crio.unknown-flags"))
	for _, f := range findings {
		assert.NotEmpty(t, f.Remedy, f)
	}
}

func TestOrigins(t *testing.T) {
	effective := inspect(t, latest, packaged(testnode.Files{
		mainFile:              "[crio]\nstorage_option = ['a', 'b']\n[crio.runtime]\nlog_level = 'warn'\n" + extra + "runtime_root = '/run/extra'\n",
		dropIns + "9.conf":    "[crio]\nstorage_option = ['a']\n[crio.Runtime]\nLog_Level = 'error'\nconmon_cgroup = 'pod'\n" + extra,
		dropIns + "a/z":       "[crio.runtime.runtimes.alias]\ninherit_default_runtime = true\n" + monitor,
		dropIns + "a.conf":    "[crio.runtime]\ndefault_env = ['PROXY=http://user:hunter2@proxy']\n",
		unit:                  "[Service]\nEnvironmentFile=/etc/sysconfig/crio\nExecStart=/usr/bin/crio -l trace --selinux $OPTIONS\n",
		"/etc/sysconfig/crio": "CONTAINER_LOG_LEVEL=debug\nCONTAINER_CDI_SPEC_DIRS=/a,/b\nOPTIONS=--runtimes other:/opt/other:/run/other:pod:true\nPATH=/opt\n",
		"/opt/conmonrs":       program,
	}).FS())
	got := fmt.Sprintln(effective.Files, binaries(effective), effective.CDI.SpecDirs)
	for _, setting := range effective.Settings {
		got += setting.String() + "\n"
	}
	assert.NotContains(t, got, "hunter2")
	testnode.Golden(t, "testdata/origins.golden", got)
}

func TestFlagsChooseTheFiles(t *testing.T) {
	node := packaged(testnode.Files{mainFile: "", "/srv/a.conf": "", "/srv/b.conf": "", "/srv/d/x": ""}).FS()
	for want, daemon := range map[string]crio.Daemon{
		"/srv/a.conf /srv/d/x": {Args: []string{"--config=/srv/a.conf", "-d", "/srv/d/"}},
		"/srv/b.conf":          {Args: []string{"--config=/srv/a.conf", "-d", ""}, ConfigPath: "/srv/b.conf"},
		"/srv/d/x":             {Args: []string{"-c=", "-config-dir", "srv/d"}},
	} {
		assert.Equal(t, want, strings.Join(inspect(t, daemon, node).Files, " "))
	}
}

func TestUnknownReleaseFollowsTheNode(t *testing.T) {
	for _, runtime := range []string{"crun", "runc"} {
		effective := inspect(t, crio.Daemon{}, testnode.Files{"/usr/bin/" + runtime: program, "/usr/bin/conmon": program}.FS())
		assert.Equal(t, runtimeconfig.Runs, effective.Outcome)
		assert.Equal(t, runtime, effective.Default)
		assert.True(t, effective.Findings.Has("crio.unknown-release"))
	}
}

func TestBadNodes(t *testing.T) {
	node := packaged(nil).FS()
	node[dropIns[1:]+"pipe"] = &fstest.MapFile{Mode: fs.ModeNamedPipe}
	assert.True(t, inspect(t, latest, node).Findings.Has("crio.unreadable-file"))

	for i := range 1001 {
		node[fmt.Sprint(dropIns[1:], i)] = &fstest.MapFile{}
	}
	_, err := latest.Inspect(node)
	assert.ErrorContains(t, err, "limit")
	_, err = crio.Daemon{Release: "new"}.Inspect(node)
	assert.ErrorContains(t, err, "new")
}

func FuzzInspect(f *testing.F) {
	f.Add("[crio.runtime]\ndefault_runtime = 'extra'\nLOG_levvel = 'x'\n"+extra, "--runtimes a:b:c")
	f.Fuzz(func(t *testing.T, text, args string) {
		daemon, node := crio.Daemon{Args: strings.Fields(args)}, packaged(testnode.Files{site: text}).FS()
		effective, err := daemon.Inspect(node)
		if err != nil {
			return
		}
		_, _ = runtimeconfig.NewPlan(node, "", effective.Findings.Fix())
		if p, err := runtimeconfig.NewPlan(node, "fuzz", daemon.Ensure(addExtra)); err == nil {
			require.Equal(t, "extra", inspect(t, daemon, p.After()).Default)
		}
	})
}
