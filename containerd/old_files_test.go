package containerd_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const legacyShim = "io.containerd.runtime.v1.linux"

// oldFile returns a file that works on containerd 1, and says things in that release's oldest ways.
func oldFile(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, 0))
	sometimes := func(text string) string { return []string{"", text}[random.IntN(2)] }
	runtime := func(table, binary string) (text string, isLegacy bool) {
		shim := []string{legacyShim, legacyShim, "io.containerd.runc.v1", "io.containerd.runc.v2"}[random.IntN(4)]
		text = fmt.Sprintf("[G.containerd.%s] # about %[1]s\nruntime_type = '%s'\n", table, shim)
		systemd := sometimes("options.SystemdCgroup = true # driver of " + table + "\n")
		if shim != legacyShim {
			return text + systemd + sometimes("options.BinaryName = '"+binary+"'\n"), false
		}
		return text + sometimes("runtime_engine = '"+binary+"' # engine of "+table+"\n") +
			sometimes(systemd+sometimes("options.Runtime = '"+binary+"-option'\n")), true
	}
	text, defaultIsLegacy := runtime("runtimes.runc", "/opt/runc")
	if table, _ := runtime("untrusted_workload_runtime", "/opt/untrusted"); random.IntN(3) == 0 {
		text += table
	}
	if table, isLegacy := runtime("default_runtime", "/opt/default"); random.IntN(2) == 0 {
		text, defaultIsLegacy = text+table, isLegacy
	}
	if defaultIsLegacy {
		text = sometimes("[G]\nsystemd_cgroup = true # the kubelet's\n") + text
	}
	text += sometimes("[plugins.'io.containerd.runtime.v1.linux']\nruntime = '/opt/fallback'\n")
	if random.IntN(3) == 0 {
		return strings.NewReplacer("[G", "[plugins.cri", "plugins.'"+legacyShim+"'", "plugins.linux").Replace(text)
	}
	return "version = 2\n" + text
}

// meaning is what a runtime's pods run on.
type meaning struct {
	binary  string
	systemd bool
}

// meanings follows containerd 1.7's generateRuntimeOptions, and the legacy shim's own fallback.
func meanings(effective *runtimeconfig.Effective) map[string]meaning {
	value := func(suffix string) string {
		for _, s := range effective.Settings {
			if strings.HasSuffix(s.Key.String(), suffix) {
				return strings.Trim(s.Value.String(), `"`)
			}
		}
		return ""
	}
	all := map[string]meaning{}
	for name, r := range effective.Runtimes {
		m := meaning{r.Binary, r.SystemdCgroup}
		if r.Type == legacyShim {
			own := ".runtimes." + name
			m.binary = value(own + ".options.Runtime")
			if m.binary == "" && !m.systemd {
				m = meaning{value(own + ".runtime_engine"), value(".systemd_cgroup") == "true"}
			}
			if fallback := value(`linux".runtime`); m.binary == "" && fallback != "runc" {
				m.binary = fallback
			}
		}
		all[name] = m
	}
	return all
}

func TestMigrationKeepsWhatOldFilesMean(t *testing.T) {
	for seed := range uint64(300) {
		files := nodeOf(oldFile(seed))
		before := inspect(t, "1.7.35", files.FS())
		require.Equal(t, runtimeconfig.Runs, before.Outcome, files[mainFile])
		doc, err := containerd.Parse(mainFile, []byte(files[mainFile]))
		require.NoError(t, err)
		for version, release := range map[int]string{3: "2.2.7", 4: "2.4.2"} {
			migrated, _, err := containerd.Migrate(doc, version)
			require.NoError(t, err, files[mainFile])
			about := files[mainFile] + "\nbecame\n" + string(migrated.Bytes())
			after := inspect(t, release, testnode.Files{mainFile: string(migrated.Bytes())}.FS())
			require.Equal(t, runtimeconfig.Runs, after.Outcome, about)
			require.Equal(t, before.Default, after.Default, about)
			require.Equal(t, before.CgroupDriver, after.CgroupDriver, about)
			require.Equal(t, meanings(before), meanings(after), about)
			require.ElementsMatch(t, commentTexts(doc), commentTexts(migrated), about)
			for _, r := range after.Runtimes {
				require.Equal(t, "io.containerd.runc.v2", r.Type, about)
			}
		}
	}
}

func TestANewDefaultKeepsWhatOldFilesMean(t *testing.T) {
	in := intent{Runtimes: runtimes{{Name: "crun", Binary: "/opt/crun"}}, Default: "crun"}
	daemon := containerd.Daemon{Release: "1.7.35"}
	for seed := range uint64(150) {
		files := nodeOf(oldFile(seed))
		edit, err := runtimeconfig.NewPlan(files.FS(), "test", daemon.Ensure(in))
		require.NoError(t, err, files[mainFile])
		before, after := inspect(t, "1.7.35", files.FS()), inspect(t, "1.7.35", edit.After())
		want := meanings(before)
		want["crun"] = meaning{"/opt/crun", want[before.Default].systemd}
		require.Equal(t, want, meanings(after), edit.Diff())
		require.Equal(t, "crun", after.Default)
		require.Equal(t, runtimeconfig.Runs, after.Outcome)
		require.True(t, plan(t, edit.After(), "test", daemon.Ensure(in)).Empty(), edit.Diff())
		require.Equal(t, files, testnode.Read(t, plan(t, edit.After(), "test", runtimeconfig.Revert(daemon)).After()))
	}
}

func TestANewDefaultUnderTheLegacyTableNeedsNoRelease(t *testing.T) {
	const systemd = runcType + "options.SystemdCgroup = true\n"
	files := nodeOf("version = 2\n[G.containerd.default_runtime]\n" + systemd + "[G.containerd.runtimes.runc]\n" + systemd)
	in := intent{Runtimes: runtimes{{Name: "crun", Binary: "/opt/crun"}}, Default: "crun"}
	node := plan(t, files.FS(), "test", containerd.Daemon{}.Ensure(in)).After()
	for _, release := range []string{"1.6.20", "1.7.35", "2.2.7", "2.4.2"} {
		assert.Equal(t, "crun", inspect(t, release, node).Default, release)
	}
	assert.True(t, inspect(t, "1.7.35", node).Runtimes["crun"].SystemdCgroup)
}

func TestANewRuntimeGetsAShimThatTheReleaseHas(t *testing.T) {
	for _, shim := range []string{"io.containerd.runc.v1", legacyShim} {
		files := nodeOf("version = 2\n[G.containerd.runtimes.runc]\nruntime_type = '" + shim + "'\n" +
			"runtime_path = '/opt/old-shim'\npod_annotations = ['a']\noptions.SystemdCgroup = true\n")
		for _, release := range []string{"", "2.2.7", "2.4.2"} {
			for _, parent := range []string{"", "runc"} {
				in := intent{Runtimes: runtimes{{Name: "crun", Binary: "/opt/crun", Inherit: parent}}}
				edit := plan(t, files.FS(), "test", containerd.Daemon{Release: release}.Ensure(in))
				crun := inspect(t, "2.2.7", edit.After()).Runtimes["crun"]
				assert.Equal(t, "io.containerd.runc.v2", crun.Type)
				assert.True(t, crun.SystemdCgroup)
				assert.Contains(t, edit.Diff(), "+pod_annotations")
				assert.NotContains(t, edit.Diff(), "+runtime_path")
			}
		}
	}
}

func TestAnEditNeverMixesPluginNames(t *testing.T) {
	in := intent{Runtimes: runtimes{{Name: "crun"}}}
	for _, test := range []struct{ release, text string }{
		{"1.7.35", "[G]\nsandbox_image = 'p'\n"},
		{"", "[G]\nsandbox_image = 'p'\n"},
		{"1.7.35", "version = 1\n[G]\nsandbox_image = 'p'\n"},
		{"1.6.20", "[plugins.'io.containerd.internal.v1.opt']\npath = '/a'\n"},
		{"2.2.7", "[plugins.cri]\nsandbox_image = 'p'\n"},
	} {
		_, err := runtimeconfig.NewPlan(nodeOf(test.text).FS(), "test", containerd.Daemon{Release: test.release}.Ensure(in))
		assert.ErrorContains(t, err, "would mix short and full plugin names", test)
	}
	// Where the ignored table says nothing new, the file gets its version.
	edit := plan(t, nodeOf("[G.containerd.runtimes.runc]\n"+runcType).FS(), "test", containerd.Daemon{Release: "1.7.35"}.Ensure(in))
	assert.Contains(t, edit.Diff(), "+version = 2")
}

func TestBytesThatAreNotUTF8(t *testing.T) {
	files := nodeOf("version = 2\n# r\xe9glages\n[G]\nsandbox_image = '\xe4'\n")
	assert.Equal(t, runtimeconfig.Exits, inspect(t, "2.2.7", files.FS()).Outcome)
	assert.Equal(t, "\ufffd", inspect(t, "1.7.35", files.FS()).PauseImage)

	migrated, findings, err := containerd.Migrate(parseSpelt(t, "version = 2\n[plugins.G]\nsandbox_image = 'p' # r\xe9glages\n"), 3)
	require.NoError(t, err)
	assert.Contains(t, string(migrated.Bytes()), "# r\xe9glages")
	assert.Contains(t, fmt.Sprint(findings), "not UTF-8")

	daemon := containerd.Daemon{Release: "1.7.35"}
	node := plan(t, files.FS(), "test", daemon.Ensure(addExtra)).After()
	assert.True(t, strings.HasPrefix(testnode.Read(t, node)[mainFile], files[mainFile]))
	assert.Equal(t, files, testnode.Read(t, plan(t, node, "test", runtimeconfig.Revert(daemon)).After()))
}
