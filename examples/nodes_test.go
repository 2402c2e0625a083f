package examples

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// TestTranscripts keeps what the programs print for each tricky node. The header
// of its archive in testdata/nodes says what is right.
func TestTranscripts(t *testing.T) {
	const enable, doctor = "enable-gpu -default -apply", "doctor"
	type step struct {
		status int
		line   string
	}
	for name, c := range map[string]struct {
		release string
		steps   []step
	}{
		"cri-disabled-by-package": {"1.7.35", []step{{1, doctor}, {1, enable}, {0, "doctor -fix -apply"}, {0, enable}}},
		"crio-packaged-monitor":   {"1.37.0", []step{{0, enable}, {0, doctor}, {0, "enable-gpu -revert -apply"}}},
		"docker-flag-conflict": {"20.10.24", []step{
			{1, doctor}, {1, enable}, {0, "doctor -fix -apply"}, {0, enable}, {0, "doctor -explain default-runtime"},
			{0, "enable-gpu -revert -apply"}, {0, "enable-gpu -daemon containerd -release 1.7.35"},
		}},
		"dropin-never-imported":  {"2.4.2", []step{{0, doctor}, {0, enable}}},
		"dropin-replaces-cri":    {"1.7.35", []step{{0, "doctor -upgrade-to 2.4.2"}, {0, "doctor -explain sandbox_image"}, {0, enable}}},
		"eks-bootstrap-race":     {"1.7.35", []step{{0, enable}, {0, doctor}}},
		"gpu-without-driver":     {"1.7.35", []step{{1, doctor}, {1, enable}}},
		"k3s-without-nvidia-cdi": {"1.7.35", []step{{0, "enable-gpu -apply"}, {0, doctor}}},
		"neuron-without-driver":  {"1.7.35", []step{{1, doctor}}},
		"preinstalled-driver":    {"1.7.35", []step{{1, "doctor -driver 510.108.03"}}},
		"stale-cdi-spec":         {"1.7.35", []step{{1, "doctor -fix"}}},
	} {
		t.Run(name, func(t *testing.T) {
			n, transcript := load(t, name, c.release), ""
			for _, s := range c.steps {
				before := n.files()
				out := n.run(s.status, s.line)
				transcript += "$ " + s.line + "\n" + out.stdout + out.stderr + "\n"
				if s.status != 0 || !strings.Contains(s.line, "-apply") {
					assert.Equal(t, before, n.files(), s.line)
				}
			}
			testnode.Golden(t, "testdata/"+name+".golden", transcript)
		})
	}
}

func TestEnableGPUTakesEffectAndReverts(t *testing.T) {
	for _, c := range []struct{ name, release string }{
		{"dropin-replaces-cri", "1.7.35"}, {"dropin-replaces-cri", "2.4.2"}, {"dropin-replaces-cri", ""},
		{"dropin-never-imported", "2.4.2"}, {"crio-packaged-monitor", "1.37.0"}, {"eks-bootstrap-race", "1.7.35"},
	} {
		t.Run(c.name+"/"+c.release, func(t *testing.T) {
			n := load(t, c.name, c.release)
			original, before := n.files(), n.doctor()
			n.run(0, "enable-gpu -default -apply")

			after := n.doctor()
			assert.Equal(t, runtimeconfig.Runs, after.Outcome)
			assert.Equal(t, "nvidia", after.Default)
			assert.Equal(t, "/usr/bin/nvidia-container-runtime.cdi", after.Runtimes["nvidia-cdi"].Binary)
			assert.Equal(t, before.Runtimes[before.Default].SystemdCgroup, after.Runtimes["nvidia"].SystemdCgroup)
			for _, change := range before.Compare(after) {
				assert.Regexp(t, `nvidia|enable_cdi|runc\.runtime_type`, change.String())
			}

			enabled := n.files()
			assert.Empty(t, n.run(0, "enable-gpu -default -apply").stdout)
			assert.Equal(t, enabled, n.files())
			n.run(0, "enable-gpu -revert -apply")
			assert.Equal(t, original, n.files())
			assert.NoDirExists(t, filepath.Join(n.dir, "var/lib/runtimeconfig"))
		})
	}
}

func TestFlagsAreChangedOnlyWhenAllowed(t *testing.T) {
	const unit, command = "/lib/systemd/system/docker.service", "[Service]\nExecStart=/usr/bin/dockerd -H fd:// --default-runtime=runc\n"
	n := load(t, "docker-flag-conflict", "26.1.5")
	n.dir = testnode.Files{
		unit: command, "/etc/docker/daemon.json": `{"hosts": ["tcp://127.0.0.1:2375"]}`, "/usr/bin/dockerd": "#!",
		"/usr/bin/nvidia-container-runtime": "#!", "/usr/bin/nvidia-container-runtime.cdi": "#!",
	}.Dir(t)
	assert.Contains(t, n.run(1, "enable-gpu -apply").stderr, "doctor -fix -edit-flags -apply")
	n.run(1, "doctor -fix -apply")
	n.run(0, "doctor -fix -edit-flags -apply")
	fixed := n.files()

	assert.Contains(t, n.run(1, "enable-gpu -default -apply").stderr, "-edit-flags")
	n.run(0, "enable-gpu -default -edit-flags -apply")
	assert.Equal(t, "nvidia", n.doctor().Default)
	assert.Equal(t, command, n.files()[unit])
	n.run(0, "enable-gpu -revert -apply")
	assert.Equal(t, fixed, n.files())
}

func TestTheSampleNode(t *testing.T) {
	testnode.Golden(t, "testdata/sample.golden", run(t, 0, "enable-gpu").stdout)
}

func TestStackedDefaultsRevertInAnyOrder(t *testing.T) {
	for _, daemon := range []struct{ node, flags string }{
		{"dropin-replaces-cri", "-release 1.7.35"}, {"crio-packaged-monitor", "-release 1.37.0"}, {"gpu-without-driver", "-daemon docker -release 28.0.0"},
	} {
		for _, order := range []string{"abc", "acb", "bac", "cba"} {
			n, flags := load(t, daemon.node, ""), " "+daemon.flags
			require.NoError(t, os.WriteFile(filepath.Join(n.dir, "usr/bin/oci"), nil, 0o755))
			original := n.files()
			for _, name := range "abc" {
				n.run(0, "add-runtime -binary /usr/bin/oci -default -apply -name "+string(name)+flags)
			}
			for i, name := range order {
				n.run(0, "add-runtime -revert -apply -name "+string(name)+flags)
				if left := strings.Split(order[i+1:], ""); len(left) > 0 {
					report := n.doctor(strings.Fields(flags)...)
					assert.Equal(t, slices.Max(left), report.Default)
					assert.Subset(t, slices.Collect(maps.Keys(report.Runtimes)), left)
					assert.NotContains(t, report.Runtimes, string(name))
				}
			}
			assert.Equal(t, original, n.files())
		}
	}
}

func TestWrongUsageExitsWith2(t *testing.T) {
	for _, line := range []string{
		"enable-gpu -daemon rkt", "enable-gpu -release new", "enable-gpu extra", "enable-gpu -nope", "enable-gpu -watch",
		"enable-gpu -apply -restart", "add-runtime -name a", "add-runtime -revert", "doctor -explain a..b", "doctor -upgrade-to next",
		"edit", "edit get", "edit frob a.toml", "edit set a.toml a text", "edit set a.toml a..b 1",
	} {
		words := strings.Fields(line)
		assert.NotEmpty(t, run(t, 2, words[0], words[1:]...).stderr, line)
	}
}

func TestEdit(t *testing.T) {
	t.Chdir(testnode.Files{
		"a.toml": "a = 1 # one\n", "b.toml": "a = 2\nb = [true]\n", "c.toml": "a = 3\n", "bad.json": "{\n]",
		"v2.toml": "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nenable_cdi = true # on\n",
		"v3.toml": "version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nenable_cdi = false\n",
	}.Dir(t))
	for line, want := range map[string]string{
		"get b.toml":                  `{"a":2,"b":[true]}` + "\n",
		"get b.toml b.0":              "true\n",
		`set a.toml a "x"`:            `a = "x" # one` + "\n",
		"set new.yaml a.b 1":          "a:\n  b: 1\n",
		"delete b.toml b":             "a = 2\n",
		"diff a.toml b.toml":          "~ a = 1 -> 2\n+ b = [true]\n",
		"merge a.toml b.toml":         "a = 2 # one\nb = [true]\n",
		"merge3 a.toml a.toml c.toml": "a = 3 # one\n",
		"merge v3.toml v2.toml":       "version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nenable_cdi = true\n",
		"migrate v2.toml 3":           "version = 3\n[plugins.'io.containerd.cri.v1.runtime']\nenable_cdi = true # on\n",
	} {
		assert.Equal(t, want, run(t, 0, "edit", strings.Fields(line)...).stdout, line)
	}
	for line, want := range map[string]string{
		"get a.toml b": "no value at b", "get bad.json": "bad.json:2:1", "get none.toml": "none.toml", "get .": "not a regular file",
		"merge3 a.toml b.toml c.toml": "conflict at a: base 1, ours 2, theirs 3",
	} {
		assert.Contains(t, run(t, 1, "edit", strings.Fields(line)...).stderr, want, line)
	}
}
