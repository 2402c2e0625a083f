package containerd_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	mainFile = "/etc/containerd/config.toml"
	dropIn   = "/etc/containerd/conf.d/10.toml"
	imports  = "imports = ['/etc/containerd/conf.d/*.toml']\n"
	unit     = "/usr/lib/systemd/system/containerd.service"
	runcType = "runtime_type = 'io.containerd.runc.v2'\n"
)

// spelt writes out G, R and I, which stand for the three CRI plugins.
var spelt = strings.NewReplacer(
	"[G", `[plugins."io.containerd.grpc.v1.cri"`, "[R", `[plugins."io.containerd.cri.v1.runtime"`, "[I", `[plugins."io.containerd.cri.v1.images"`,
).Replace

// nodeOf returns a node with a main file, and further files as pairs of name and text.
func nodeOf(main string, more ...string) testnode.Files {
	files := testnode.Files{mainFile: spelt(main)}
	for pair := range slices.Chunk(more, 2) {
		files[pair[0]] = spelt(pair[1])
	}
	return files
}

func troubles(findings runtimeconfig.Findings) runtimeconfig.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f runtimeconfig.Finding) bool { return f.Severity == runtimeconfig.SeverityInfo })
}

// TestFindings shows each node's findings and what their fixes do in testdata/findings.golden.
func TestFindings(t *testing.T) {
	const v2, v3 = "version = 2\n", "version = 3\n"
	var report strings.Builder
	for _, test := range []struct {
		code, release string
		outcome       runtimeconfig.Outcome
		files         testnode.Files
	}{
		{"cri-disabled", "1.7.35", runtimeconfig.NoCRI, testnode.Load(t, "cri-disabled-by-package")},
		{"hidden-setting", "1.7.35", runtimeconfig.Runs, testnode.Load(t, "dropin-replaces-cri")},
		{"drop-in-not-imported", "2.4.2", runtimeconfig.Runs, testnode.Load(t, "dropin-never-imported")},
		{"drop-in-misplaced", "2.2.7", runtimeconfig.Runs, nodeOf(v3+imports, "/etc/containerd/config.d/a.toml", "root = '/a'", "/etc/containerd/conf.d/b.conf", "root = '/b'")},
		{"drop-in-misplaced", "1.6.20", runtimeconfig.Runs, nodeOf(v2+"imports = ['conf.d/*.toml']", dropIn, "root = '/a'")},
		{"syntax", "2.2.7", runtimeconfig.Exits, nodeOf("\ufeff" + v3)},
		{"syntax", "2.2.7", runtimeconfig.Exits, nodeOf(v3 + "[debug]\n['debug']\n")},
		{"syntax", "2.4.2", runtimeconfig.Exits, nodeOf(v3+imports+"[R.containerd]\ndefault_runtime_name = 'a'", dropIn, "[a")},
		{"wrong-type", "1.7.35", runtimeconfig.Exits, nodeOf("version = '2'\nimports = '/etc/*.toml'\n")},
		{"unsupported-version", "1.7.35", runtimeconfig.Exits, nodeOf(v3)},
		{"unsupported-version", "2.3.0", runtimeconfig.Exits, nodeOf(v2+imports, dropIn, v3)},
		{"bad-import", "2.4.2", runtimeconfig.Exits, nodeOf(v3 + "imports = ['gone.toml', 'lost.toml', '?.toml']\n")},
		{"bad-import", "2.4.2", runtimeconfig.Exits, nodeOf(v3+imports, dropIn+" -> 10.toml", "")},
		{"missing-config", "2.4.2", runtimeconfig.Exits, nodeOf(v3, unit, "[Service]\nExecStart=/usr/bin/containerd -c /etc/gone.toml\n")},
		{"bad-flag", "2.4.2", runtimeconfig.Exits, nodeOf(v3, unit, "[Service]\nExecStart=/usr/bin/containerd --root /a --debug\n")},
		{"unknown-flags", "2.4.2", runtimeconfig.Runs, nodeOf(v3, unit, "[Service]\nExecStart=/opt/start.sh\n")},
		{"plugin-name", "1.7.35", runtimeconfig.Exits, nodeOf(v2 + "disabled_plugins = ['cri', 'zfs']\n[plugins.cri]\nsandbox_image = 'p'\n")},
		{"required-plugin", "2.2.7", runtimeconfig.Exits, nodeOf(v3 + "required_plugins = ['io.containerd.cri.v1.images']\n[I]\nsnapshotter = 'overlay'\n")},
		{"undefined-default", "1.7.35", runtimeconfig.NoCRI, nodeOf(v2 + "[G.containerd.runtimes.a]\n" + runcType)},
		{"undefined-default", "1.7.35", runtimeconfig.NoCRI, nodeOf(v2+imports+"[G.containerd.runtimes.runc]\n"+runcType+"options.SystemdCgroup = true\n", dropIn, "[G.containerd.runtimes.a]\n"+runcType)},
		{"undefined-default", "2.4.2", runtimeconfig.NoCRI, nodeOf(v3 + "[R.containerd]\ndefault_runtime_name = 'NVIDIA'\n[R.containerd.runtimes.nvidia]\n" + runcType)},
		{"mirrors-with-config-path", "2.4.2", runtimeconfig.NoCRI, nodeOf(v3 + "[I.registry]\nconfig_path = '/a'\nmirrors.a.endpoint = ['https://a']\n")},
		{"legacy-key", "1.7.35", runtimeconfig.NoCRI, nodeOf(v2 + "[G]\nsystemd_cgroup = true\n")},
		{"bad-value", "2.2.7", runtimeconfig.Exits, nodeOf(v3 + "[I]\nstats_collect_period = 0\n[R]\ndrain_exec_sync_io_timeout = '5'\n")},
		{"bad-file", "2.4.2", runtimeconfig.NoCRI, nodeOf(v3 + "[R.containerd.runtimes.runc]\nbase_runtime_spec = '/etc/gone.json'\n")},
		{"conflict", "2.4.2", runtimeconfig.Exits, nodeOf("root = '/run/containerd'\n")},
		{"two-names", "2.4.2", runtimeconfig.Runs, nodeOf("[plugins.cri]\nsandbox_image = 'a'\n[G]\nsandbox_image = 'b'\n")},
		{"no-runtime-type", "1.7.35", runtimeconfig.Runs, nodeOf(v2 + "[G.containerd.runtimes.runc.options]\nSystemdCgroup = true\n")},
		{"missing-binary", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[R.containerd.runtimes]\na.runtime_type = 'io.containerd.spin.v2'\nrunc.options.BinaryName = 'crun'\n")},
		{"bad-option", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[R.containerd.runtimes.runc.options]\nSystemdCgroup = 'true'\n")},
		{"cgroup-mismatch", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[R.containerd.runtimes.runc.options]\nSystemdCgroup = true\n[R.containerd.runtimes.a]\n" + runcType)},
		{"two-spellings", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[R.containerd.runtimes.runc.options]\nsystemdcgroup = true\nSystemdCgroup = false\nBINARYNAME = 'runc'\n")},
		{"wrong-table", "2.2.7", runtimeconfig.Runs, nodeOf(v3 + "[G]\nsandbox_image = 'p'\n")},
		{"wrong-table", "2.2.7", runtimeconfig.Runs, nodeOf(v2+imports+"[G]\nsandbox_image = 'p'\n", dropIn, v3)},
		{"wrong-table", "1.7.35", runtimeconfig.Runs, nodeOf("[G]\nsandbox_image = 'p'\n")},
		{"wrong-table", "2.4.2", runtimeconfig.Runs, nodeOf("version = 4\n[grpc]\naddress = '/run/a.sock'\n")},
		{"hidden-setting", "2.2.7", runtimeconfig.Runs, nodeOf(v3+imports+"[R.containerd.runtimes.runc]\n"+runcType, dropIn, v2+"[G.containerd.runtimes.a]\n"+runcType)},
		{"dropped-setting", "2.4.2", runtimeconfig.Runs, nodeOf(v2 + "[G.containerd]\nsnapshotter = 'native'\n")},
		{"unknown-key", "1.7.35", runtimeconfig.Runs, nodeOf(v2 + "[G]\nsandbox_imgae = 'p'\nsnapshotter = 'native'\nimports = []\n[G.containerd.runtimes.runc]\n" + runcType + "SystemdCgroup = true\noptions.binary_name = 'runc'\n")},
		{"unknown-key", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[I]\nsandbox_image = 'p'\nnovel = 1\n")},
		{"unknown-plugin", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[plugins.'io.containerd.cri.v1.image']\nsnapshotter = 'native'\n[plugins.io.containerd.grpc.v1.cri]\nsandbox_image = 'p'\n")},
		{"removed-key", "2.4.2", runtimeconfig.Runs, nodeOf(v2 + "[G]\nsystemd_cgroup = true\nenable_cdi = false\n")},
		{"newer-key", "1.6.20", runtimeconfig.Runs, nodeOf(v2 + "[G]\nenable_cdi = true\n")},
		{"deprecated", "2.2.7", runtimeconfig.Runs, nodeOf(v3 + "[I.registry]\nmirrors.a.endpoint = ['https://a']\n[R.cni]\nbin_dir = '/a'\n")},
		{"unknown-key", "1.7.35", runtimeconfig.Runs, nodeOf(v2 + "rooot = '/a'\n[G.containerd.runtimes.runc]\n" + runcType + "options.SystemdCgroups = true\n")},
		{"bad-import", "2.4.2", runtimeconfig.Exits, nodeOf(v3+"imports = ['nvidai.toml']\n", "/etc/containerd/nvidia.toml", v3)},
		{"undefined-default", "1.7.35", runtimeconfig.NoCRI, nodeOf(v2 + "[G.containerd.runtimes.a]\n" + runcType + "options.SystemdCgroup = true\n")},
		{"hosts-unread", "2.2.7", runtimeconfig.Runs, nodeOf(v3+"[I.registry]\nconfig_path = '/a:/b'\n", "/b/r/hosts.toml", "")},
		{"hosts-unread", "1.7.35", runtimeconfig.Runs, nodeOf(v2, "/etc/containerd/certs.d/r/hosts.toml", "")},
		{"unknown-snapshotter", "1.7.35", runtimeconfig.Runs, nodeOf(v2 + "[G.containerd.runtimes.runc]\n" + runcType + "snapshotter = 'nydus'\n")},
		{"removed-key", "2.4.2", runtimeconfig.Runs, nodeOf(v3 + "[R.containerd.runtimes.runc]\nruntime_engine = ''\nruntime_root = '/r'\n")},
		{"unknown-release", "", runtimeconfig.Runs, nodeOf(v2 + "[G]\nsystemd_cgroup = true\n")},
		{"untested-release", "2.5.0", runtimeconfig.Runs, nodeOf(v3)},
	} {
		effective := inspect(t, test.release, test.files.FS())
		assert.Equal(t, test.outcome, effective.Outcome, test.code)
		assert.True(t, effective.Findings.Has(runtimeconfig.Code("containerd."+test.code)), "%s: %v", test.code, effective.Findings)
		fmt.Fprintf(&report, "== %s on %s\n", test.code, test.release)
		fmt.Fprintln(&report, &runtimeconfig.RefusedError{Reason: string(effective.Outcome), Findings: effective.Findings})
		if fixed := plan(t, test.files.FS(), "", effective.Findings.Fix()); !fixed.Empty() {
			after := inspect(t, test.release, fixed.After())
			fmt.Fprintf(&report, "%sthen %s, with %d findings\n", fixed.Diff(), after.Outcome, len(after.Findings))
		}
		report.WriteString("\n")
	}
	testnode.Golden(t, "testdata/findings.golden", report.String())
}

func TestHealthyNodesRaiseNoAlarm(t *testing.T) {
	const common = "[G]\nsandbox_image = 'p'\n[G.cni]\nbin_dir = '/usr/lib/cni'\n[G.containerd.runtimes.runc]\n" + runcType
	for name, files := range map[string]testnode.Files{
		"no file":            {},
		"comments":           nodeOf("# Nothing.\n"),
		"packaged":           nodeOf("version = 2\n" + common + "[plugins.'io.containerd.internal.v1.opt']\npath = '/var/opt'\n"),
		"a drop-in repeats":  nodeOf("version = 2\n"+imports+common, dropIn, "version = 2\n"+common),
		"a drop-in replaces": nodeOf("version = 2\nroot = '/a'\n"+imports+"[G]\nsandbox_image = 'p'", dropIn, "root = '/b'\n[G]\nsandbox_image = 'q'"),
		"a cycle":            nodeOf("version = 2\n"+imports, dropIn, "imports = ['../config.toml']"),
		"other files": nodeOf("version = 2\n"+imports, dropIn+".bak", "root = '/a'", "/etc/containerd/conf.d/README", "Drop-ins.",
			"/etc/containerd/certs.d/a/hosts.toml", "server = 'https://a'", "/etc/containerd/runsc.toml", "root = '/a'"),
		"a shim": nodeOf("version = 2\n"+common+"options.SystemdCgroup = true\n[G.containerd.runtimes.kata]\nruntime_type = 'io.containerd.kata.v2'\noptions.ConfigPath = '/a'",
			"/usr/local/bin/containerd-shim-kata-v2", "#!"),
		"no hosts.toml in a list of folders": nodeOf("version = 2\n[G.registry]\nconfig_path = '/a:/b'", "/b/r/ca.crt", ""),
		"a proxy snapshotter":                nodeOf("version = 2\nproxy_plugins.soci = {type = 'snapshot', address = '/a'}\n" + common + "[G.containerd]\nsnapshotter = 'soci'\ndisable_snapshot_annotations = false"),
	} {
		for _, release := range []string{"", "1.6.20", "1.7.35", "2.0.5", "2.1.4", "2.2.7", "2.3.8", "2.4.2"} {
			assert.Empty(t, troubles(inspect(t, release, files.FS()).Findings), "%s on %q", name, release)
		}
	}
}

func TestSettingsNameTheirOriginAndShadows(t *testing.T) {
	files := testnode.Load(t, "dropin-replaces-cri")
	files[unit] = "[Service]\nExecStart=/usr/bin/containerd -a /run/a.sock\n"
	files[dropIn] = "[grpc]\naddress = '/run/b.sock'\n"
	old, upgraded := inspect(t, "1.7.35", files.FS()), inspect(t, "2.4.2", files.FS())
	assert.Equal(t, []string{mainFile, "/etc/containerd/conf.d/10-mirrors.toml", dropIn}, old.Files)
	assert.Equal(t, "/run/a.sock", upgraded.Socket)
	var report strings.Builder
	for _, effective := range []*runtimeconfig.Effective{old, upgraded} {
		for _, key := range []runtimeconfig.Path{{"sandbox_image"}, {"SystemdCgroup"}, {"grpc", "address"}} {
			fmt.Fprintln(&report, effective.Release, effective.Explain(key))
		}
	}
	for _, change := range old.Compare(upgraded) {
		fmt.Fprintln(&report, change)
	}
	testnode.Golden(t, "testdata/settings.golden", report.String())
}

// TestOddBoots holds what real daemons did where a prediction once differed.
func TestOddBoots(t *testing.T) {
	const image = "[G]\nsandbox_image = 'p'\n"
	for _, test := range []struct {
		release string
		files   testnode.Files
	}{
		{"2.2.7", nodeOf("version = -1\n"+imports+image, dropIn, "version = 1")},
		{"1.7.35", nodeOf("version = 2\n" + image + "[plugins.'io.containerd.grpc.v1.cri']\nenable_cdi = true")},
	} {
		effective := inspect(t, test.release, test.files.FS())
		assert.Equal(t, runtimeconfig.Runs, effective.Outcome)
		assert.Equal(t, `"p"`, effective.Explain(runtimeconfig.Path{"sandbox_image"})[0].Value.String())
	}
}

func TestCDIFollowsTheRelease(t *testing.T) {
	off, dirs := nodeOf("version = 2\n[G]\nenable_cdi = false").FS(), []string{"/etc/cdi", "/var/run/cdi"}
	assert.Equal(t, runtimeconfig.CDI{SpecDirs: []string{}}, inspect(t, "1.6.20", off).CDI)
	assert.Equal(t, runtimeconfig.CDI{Supported: true, SpecDirs: dirs}, inspect(t, "1.7.35", fstest.MapFS{}).CDI)
	assert.True(t, inspect(t, "2.2.7", fstest.MapFS{}).CDI.Enabled)
	assert.False(t, inspect(t, "2.2.7", off).CDI.Enabled)
	assert.True(t, inspect(t, "2.4.2", off).CDI.Enabled)
}

func TestSecretsStayOutOfTheResult(t *testing.T) {
	const secrets = "[G.registry.configs.a.auth]\npassword = 'hunter2'\npasword = 'hunter2'\n[G.registry.headers]\nAuthorization = ['hunter2']\n" +
		"[G.registry.mirrors.a]\nendpoint = ['https://me:hunter2@a']\n"
	for _, release := range []string{"1.7.35", "2.4.2"} {
		effective := inspect(t, release, nodeOf("version = 2\n"+imports+secrets, dropIn, "[G.registry.configs.a.auth]\nauth = 'hunter2'").FS())
		text, err := json.Marshal(effective)
		require.NoError(t, err)
		assert.Contains(t, string(text), "password")
		assert.NotContains(t, string(text), "hunter2")
	}
}

// manyDropIns returns a folder, since a MapFS takes linear time to find a folder.
func manyDropIns(t testing.TB, count int) fs.FS {
	files := nodeOf("version = 3\n" + imports)
	for i := range count {
		files[fmt.Sprintf("/etc/containerd/conf.d/%d.toml", i)] = spelt(fmt.Sprintf("version = 3\n%s[R.containerd.runtimes.r%d]\n%s", imports, i, runcType))
	}
	return os.DirFS(files.Dir(t))
}

func TestImportsHaveALimit(t *testing.T) {
	assert.Len(t, inspect(t, "2.4.2", manyDropIns(t, 1000)).Runtimes, 1001)
	_, err := containerd.Daemon{}.Inspect(manyDropIns(t, 1001))
	assert.ErrorContains(t, err, mainFile+":2:12: more files are imported than the limit of 1000")
}

func BenchmarkEnsureWithDropIns(b *testing.B) {
	for _, count := range []int{100, 1000} {
		node := manyDropIns(b, count)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				plan(b, node, "", containerd.Daemon{Release: "2.4.2"}.Ensure(addExtra))
			}
		})
	}
}

// Run it with -fuzzminimizetime 1x. Otherwise the engine spends up to a minute
// shrinking each new input, and seems to stall.
func FuzzInspectAndRewrite(f *testing.F) {
	for _, c := range testnode.Cases(f, "containerd")[:20] {
		f.Add(c.Files[mainFile], c.Files[mainFile])
	}
	f.Fuzz(func(t *testing.T, main, other string) {
		for _, release := range []string{"1.7.35", "2.2.7", ""} {
			daemon, node := containerd.Daemon{Release: release, Args: []string{}}, testnode.Files{mainFile: imports + main, dropIn: other}.FS()
			if effective, err := daemon.Inspect(node); err == nil {
				_, _ = runtimeconfig.NewPlan(node, "", effective.Findings.Fix())
			}
			if once, _, err := daemon.Rewrite([]byte(main), addExtra); err == nil {
				twice, _, err := daemon.Rewrite(once, addExtra)
				require.NoError(t, err)
				require.Equal(t, string(once), string(twice))
			}
		}
	})
}
