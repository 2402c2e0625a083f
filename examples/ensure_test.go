package examples

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

const stateText = "owner: agent\npauseImage: a/b:1\nregistries: [{host: docker.io, mirrors: [m.example]}]\n"

func stateFile(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "state.yaml")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	return name
}

func TestEnsureChecksAppliesAndReverts(t *testing.T) {
	n, ensure := load(t, "dropin-never-imported", "2.2.7"), "ensure -f "+stateFile(t, stateText)
	original := n.files()
	var plan struct {
		Changed    bool
		Activation string
		Files      []struct{ Path, Action, Diff string }
	}
	require.NoError(t, json.Unmarshal([]byte(n.run(1, ensure+" -check -json").stdout), &plan))
	assert.True(t, plan.Changed)
	assert.Equal(t, "restart", plan.Activation)
	assert.Equal(t, n.run(0, ensure).stdout, plan.Files[0].Diff+plan.Files[1].Diff)
	assert.Equal(t, original, n.files())

	n.run(0, ensure+" -apply")
	assert.Equal(t, "a/b:1", n.doctor().PauseImage)
	assert.Contains(t, n.run(0, ensure+" -check -json").stdout, `"changed":false,"files":[]`)
	n.run(1, ensure+" -check -revert")
	n.run(0, ensure+" -revert -apply")
	assert.Equal(t, original, n.files())
}

func TestEnsureSaysWhatIsWrong(t *testing.T) {
	n := load(t, "dropin-never-imported", "2.2.7")
	wrong := stateFile(t, "owner: agent\nsettings:\n  containerd: {roott: /a}\n")
	assert.Regexp(t, `^\{"error":.*"code":"containerd.unknown-key".*"line":3`, n.run(1, "ensure -json -f "+wrong).stdout)
	assert.Contains(t, n.run(1, "ensure -f "+stateFile(t, "owner: a\nnry: true\n")).stderr, "state.yaml:2:1: unknown key nry")
	for _, flags := range []string{"", "-f a -check -apply", "-f a -revert -watch"} {
		n.run(2, "ensure "+flags)
	}
	assert.Equal(t, string(state.Schema()), run(t, 0, "ensure", "-schema").stdout)
}

func TestEnsureWatches(t *testing.T) {
	n := load(t, "dropin-never-imported", "2.2.7")
	watcher := exec.Command(filepath.Join(programs, "ensure"), append(n.flags(), "-f", "-", "-apply", "-watch")...)
	watcher.Stdin = strings.NewReader(stateText)
	require.NoError(t, watcher.Start())
	hosts := filepath.Join(n.dir, "etc/containerd/certs.d/docker.io/hosts.toml")
	hasMirror := func() bool {
		text, _ := os.ReadFile(hosts)
		return strings.Contains(string(text), "m.example")
	}
	if assert.Eventually(t, hasMirror, time.Minute, 20*time.Millisecond) {
		assert.NoError(t, os.WriteFile(hosts, []byte("server = 'https://other.example'\n"), 0o644))
		assert.Eventually(t, hasMirror, time.Minute, 20*time.Millisecond)
	}
	require.NoError(t, watcher.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, watcher.Wait())
}

func TestAWatcherFollowsAnUpgrade(t *testing.T) {
	const config, packages = "/etc/containerd/config.toml", "/var/lib/dpkg/status"
	installed := func(release string) string {
		return "Package: containerd\nStatus: install ok installed\nVersion: " + release + "-1\n"
	}
	n := load(t, "dropin-never-imported", "")
	n.dir = testnode.Files{"/usr/bin/containerd": "#!", config: "version = 2\n", packages: installed("1.7.24")}.Dir(t)
	watcher := exec.Command(filepath.Join(programs, "ensure"), "-root", n.dir, "-f", stateFile(t, stateText), "-apply", "-watch")
	require.NoError(t, watcher.Start())
	has := func(setting string) func() bool {
		return func() bool {
			text, _ := os.ReadFile(n.dir + config)
			return strings.Contains(string(text), setting)
		}
	}
	if assert.Eventually(t, has("sandbox_image"), time.Minute, 20*time.Millisecond) {
		assert.NoError(t, os.WriteFile(n.dir+packages, []byte(installed("2.2.7")), 0o644))
		assert.NoError(t, os.WriteFile(n.dir+config, []byte("version = 3\n"), 0o644))
		assert.Eventually(t, has("pinned_images"), time.Minute, 20*time.Millisecond)
	}
	require.NoError(t, watcher.Process.Signal(syscall.SIGTERM))
	assert.NoError(t, watcher.Wait())
}

func TestALiveStateNeedsItsPrograms(t *testing.T) {
	n := load(t, "dropin-never-imported", "2.2.7")
	ensure := "ensure -f " + stateFile(t, "owner: agent\nruntimes: [{name: crun, binary: /crun}]\ndefault: crun\n")
	original := n.files()
	assert.Contains(t, n.run(1, ensure+" -apply -live").stderr, "not installed")
	assert.Equal(t, original, n.files())

	n.run(0, ensure+" -apply")
	n.run(0, ensure+" -check")
	assert.Contains(t, n.run(1, ensure+" -check -live").stderr, "not installed")

	require.NoError(t, os.WriteFile(n.dir+"/crun", []byte("#!"), 0o755))
	n.run(0, ensure+" -apply -live")
}

func TestAPlansJSONSaysThatApplyingItFailed(t *testing.T) {
	n := load(t, "dropin-never-imported", "2.2.7")
	var plan struct {
		Changed bool
		Error   string
	}
	require.NoError(t, json.Unmarshal([]byte(n.run(1, "ensure -apply -restart -json -f "+stateFile(t, stateText)).stdout), &plan))
	assert.True(t, plan.Changed)
	assert.Contains(t, plan.Error, "systemctl")
}

func TestDoctorNamesTheDistributionAndItsUnit(t *testing.T) {
	report := load(t, "k3s-without-nvidia-cdi", "2.0.5").run(0, "doctor -json").stdout
	assert.Contains(t, report, `"distribution": "k3s"`)
	assert.Contains(t, report, `"unit": "k3s.service"`)
}
