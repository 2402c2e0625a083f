package containerd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func commentTexts(doc *runtimeconfig.Document) (texts []string) {
	source := (*document.Document)(doc).Source()
	for _, comment := range source.Comments {
		texts = append(texts, source.Slice(comment))
	}
	return texts
}

func findingLines(findings runtimeconfig.Findings) (lines []string) {
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%d %s %s", f.Line, f.Severity, strings.TrimPrefix(string(f.Code), "containerd.")))
	}
	return lines
}

func migrateSamples(t *testing.T) map[string]string {
	names, err := filepath.Glob("testdata/migrate/*.toml")
	require.NoError(t, err)
	require.NotEmpty(t, names)
	samples := map[string]string{}
	for _, name := range names {
		src, err := os.ReadFile(name)
		require.NoError(t, err)
		samples[name] = string(src)
	}
	return samples
}

func TestMigrateGolden(t *testing.T) {
	for name, src := range migrateSamples(t) {
		var golden strings.Builder
		doc := parseSpelt(t, src)
		for version := 2; version <= 4; version++ {
			migrated, findings, err := containerd.Migrate(doc, version)
			require.NoError(t, err, name)
			if migrated != doc {
				fmt.Fprintf(&golden, "-- version %d --\n%s-- findings --\n", version, migrated.Bytes())
			}
			for _, f := range findings {
				fmt.Fprintln(&golden, f)
			}
		}
		testnode.Golden(t, strings.TrimSuffix(name, ".toml")+".golden", golden.String())
	}
}

// Every recorded file that decodes, with a comment on every line, migrates to every version.
func TestMigrateKeepsCommentsAndSettings(t *testing.T) {
	texts := migrateSamples(t)
	for _, c := range testnode.Cases(t, "containerd") {
		for name, text := range c.Files {
			texts[c.Name+name] = text
		}
	}
	migrated := 0
	for name, text := range texts {
		var commented strings.Builder
		for i, line := range strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r", ""), "\n") {
			fmt.Fprintf(&commented, "# above %d\n%s # beside %[1]d\n", i, line)
		}
		for _, text := range []string{text, commented.String(), strings.ReplaceAll(strings.TrimSpace(commented.String()), "\n", "\r\n")} {
			doc, err := containerd.Parse(name, []byte(text))
			if err != nil {
				continue
			}
			before, err := containerd.Decode(doc)
			if err != nil {
				continue
			}
			for version := 2; version <= 4; version++ {
				result, findings, err := containerd.Migrate(doc, version)
				require.NoError(t, err, "to %d:\n%s", version, text)
				require.ElementsMatch(t, commentTexts(doc), commentTexts(result), name)
				if !strings.Contains(strings.ReplaceAll(text, "\r\n", ""), "\n") && strings.Contains(text, "\r\n") {
					require.NotContains(t, strings.ReplaceAll(string(result.Bytes()), "\r\n", ""), "\n", name)
				}
				after, err := containerd.Decode(result)
				require.NoError(t, err, name)
				require.Equal(t, version, after.Version, name)
				if len(findings) == 0 && before.Version > 1 && !strings.Contains(text, "cri.v1.") {
					require.Equal(t, before.CRI, after.CRI, "%s to %d", name, version)
				}
				migrated++
			}
		}
	}
	assert.Greater(t, migrated, 1000)
}

func TestMigrateRules(t *testing.T) {
	for _, test := range []struct {
		name, src string
		to        int
		want      string
		findings  []string
	}{
		{"empty", "", 3, "version = 3", nil},
		{"lists of plugins", `disabled_plugins = ["cri"]`, 2, "version = 2\ndisabled_plugins = [G]", nil},
		{"renamed plugin in a list", "version = 2\nrequired_plugins = ['io.containerd.internal.v1.restart']", 3,
			"version = 3\nrequired_plugins = ['io.containerd.monitor.container.v1.restart']", []string{"2 warning migrate-takes-effect"}},
		{"NRI by its short name", "[plugins.nri]\ndisable = false", 3, "version = 3\n[plugins.'io.containerd.nri.v1.nri']\ndisable = false", nil},
		{"unknown keys follow their table", "version = 2\nodd = 1\n[plugins.G]\nnovel = 2\n[plugins.'a.b']\nc = 3", 3,
			"version = 3\nodd = 1\n[plugins.R]\nnovel = 2\n[plugins.'a.b']\nc = 3", nil},
		{"any case", "VERSION = 2\n[Plugins.G]\nSANDBOX_IMAGE = 'p'", 3, "VERSION = 3\nplugins.I.pinned_images.sandbox = 'p'", nil},
		{"retired", "version = 2\n[plugins.G]\nsystemd_cgroup = true\ndisable_cgroup = false", 3, "version = 3",
			[]string{"3 warning no-equivalent", "4 info no-equivalent"}},
		{"removed shim", "version = 2\n[plugins.G.containerd.runtimes.a]\nruntime_type = 'io.containerd.runc.v1'", 3,
			"version = 3\n[plugins.R.containerd.runtimes.a]\nruntime_type = 'io.containerd.runc.v2'", []string{"3 info migrate-adjusted"}},
		{"legacy shim", "version = 2\n[plugins.G]\nsystemd_cgroup = true\ncontainerd.no_pivot = true\n[plugins.G.containerd.default_runtime]\n" +
			"runtime_type = 'io.containerd.runtime.v1.linux'\nruntime_root = '/r'", 3,
			"version = 3\n[plugins.R.containerd]\ndefault_runtime_name = 'default'\n[plugins.R.containerd.runtimes.default]\n" + runcType +
				"options = {Root = '/r', SystemdCgroup = true, NoPivotRoot = true}", []string{"5 warning migrate-takes-effect", "6 info migrate-adjusted"}},
		{"options beat systemd_cgroup", "version = 2\n[plugins.G]\nsystemd_cgroup = true\n[plugins.G.containerd.runtimes.runc]\n" +
			"runtime_type = 'io.containerd.runtime.v1.linux'\noptions.Runtime = 'crun'", 3,
			"version = 3\n[plugins.R.containerd.runtimes.runc]\n" + runcType + "options.BinaryName = 'crun'", []string{"3 warning no-equivalent", "5 info migrate-adjusted"}},
		{"both layouts", "version = 2\n[plugins.G]\nsandbox_image = 'old'\ncontainerd.runtimes.old = {}\n[plugins.I]\npinned_images.sandbox = 'new'\n[plugins.R.containerd.runtimes.new]", 3,
			"version = 3\n[plugins.I]\npinned_images.sandbox = 'old'\n[plugins.R.containerd.runtimes.new]",
			[]string{"4 warning migrate-overridden", "6 warning migrate-overridden"}},
		{"snapshotter comes to life", "version = 2\n[plugins.G.containerd]\nsnapshotter = 'zfs'", 3,
			"version = 3\nplugins.I.snapshotter = 'zfs'", []string{"3 warning migrate-takes-effect"}},
		{"snapshotter stays alive", "version = 3\nplugins.I.snapshotter = 'zfs'", 2,
			"version = 2\n[plugins.G.containerd]\nsnapshotter = 'zfs'\nruntimes.runc.runtime_type = 'io.containerd.runc.v2'", []string{"2 info migrate-adjusted"}},
		{"empty addresses", "version = 3\n[ttrpc]\naddress = ''\n[grpc]\naddress = ''\nmax_send_message_size = 0", 4, "version = 4", nil},
		{"bin_dir in version 3", "version = 3\nplugins.R.cni.bin_dir = '/a'", 4, "version = 4\nplugins.R.cni.bin_dirs = ['/a']", []string{"2 warning migrate-takes-effect"}},
		{"several bin_dirs", "version = 3\nplugins.R.cni.bin_dirs = ['/a', '/b']", 2, "version = 2\nplugins.G.cni.bin_dir = '/a'", []string{"2 warning no-equivalent"}},
		{"one name, two settings", "version = 4\nplugins.R.stats_collect_period = '1s'\nplugins.I.stats_collect_period = 5", 2,
			"version = 2\nplugins.G.stats_collect_period = 5", []string{"2 warning no-equivalent"}},
		{"dead tables stay dead", "version = 4\ngrpc.address = '/a'\nplugins.G.sandbox_image = 'p'", 3, "version = 3",
			[]string{"2 warning no-equivalent", "3 warning no-equivalent"}},
		{"core scheduling", "version = 3\n[plugins.'io.containerd.shim.v1.manager']\nenv = ['SCHED_CORE=1']", 2,
			"version = 2\n[plugins.'io.containerd.runtime.v2.task']\nsched_core = true", nil},
		{"CDI off", "version = 2\nplugins.G.enable_cdi = false", 4, "version = 4\nplugins.R.enable_cdi = false", []string{"2 warning migrate-not-portable"}},
		{"imports", "version = 2\nimports = ['a.toml']", 3, "version = 3\nimports = ['a.toml']", []string{"2 warning migrate-imports"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, findings, err := containerd.Migrate(parseSpelt(t, test.src), test.to)
			require.NoError(t, err)
			requireMeans(t, test.want, got)
			assert.Equal(t, test.findings, findingLines(findings))
		})
	}
}

func TestMigrateRemovesAByteOrderMark(t *testing.T) {
	got, findings, err := containerd.Migrate(parseSpelt(t, "\ufeffversion = 2\n"), 3)
	require.NoError(t, err)
	assert.Equal(t, "version = 3\n", string(got.Bytes()))
	assert.Len(t, findings, 1)
}

func TestMigrateRefuses(t *testing.T) {
	for src, want := range map[string]string{
		"version = '2'": "config.toml:1:1: version is a string, not an integer",
		"version = 5":   "config.toml:1:1: version 5 is not a config version from 1 to 4",
		"version = 2\n[plugins.G]\ncontainerd = 1": `config.toml:3:1: plugins."io.containerd.grpc.v1.cri".containerd is an integer, not a table`,
		"[plugins.cri]\n[plugins.G]":               "config.toml:2:1: the plugin io.containerd.grpc.v1.cri is also configured as cri",
	} {
		_, _, err := containerd.Migrate(parseSpelt(t, src), 3)
		assert.ErrorContains(t, err, want)
	}
	for _, version := range []int{-1, 1, 5} {
		_, _, err := containerd.Migrate(parseSpelt(t, ""), version)
		assert.ErrorContains(t, err, "choose from 2 to 4")
	}
}

func FuzzMigrate(f *testing.F) {
	names, _ := filepath.Glob("testdata/migrate/*.toml")
	for _, name := range names {
		src, err := os.ReadFile(name)
		require.NoError(f, err)
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		doc, err := containerd.Parse("config.toml", src)
		if err != nil {
			return
		}
		_, undecodable := containerd.Decode(doc)
		for version := 2; version <= 4; version++ {
			if got, _, err := containerd.Migrate(doc, version); err == nil {
				require.ElementsMatch(t, commentTexts(doc), commentTexts(got))
			} else if undecodable == nil {
				require.NotContains(t, err.Error(), "in place")
			}
		}
	})
}

func ExampleMigrate() {
	doc, _ := containerd.Parse("config.toml", []byte(`version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.example/pause:3.9" # mirrored
systemd_cgroup = true
`))
	doc, findings, _ := containerd.Migrate(doc, 3)
	fmt.Print(string(doc.Bytes()), findings[0])
	// Output:
	// version = 3
	//
	// [plugins."io.containerd.cri.v1.images".pinned_images]
	// sandbox = "registry.example/pause:3.9" # mirrored
	// config.toml:5:1: warning: systemd_cgroup has no equivalent in version 3, and is left out [containerd.no-equivalent]
}
