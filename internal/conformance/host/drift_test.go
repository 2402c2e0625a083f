//go:build linux

package host

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// handEdit is a text of the main file, and what tells it from the text before.
type handEdit struct {
	text  string
	names []string
	needs runtimeconfig.Activation
}

func TestContainerdCatchesUp(t *testing.T) {
	const plain = criTable + "containerd.runtimes.runc.runtime_type = 'io.containerd.runc.v2'\n"
	for _, release := range harness.AllContainerdReleases() {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			text := plain + `sandbox_image = "registry.example/pause:1"
				max_container_log_line_size = 5
				cni.conf_dir = "/etc/nets"
				cni.bin_dir = "/opt/nets"
				cdi_spec_dirs = ["/specs"]
				containerd.runtimes.runc.pod_annotations = ["a.*"]
				containerd.runtimes.runc.options = {Root = "/run/r", SystemdCgroup = true, ConfigPath = "/c"}
				containerd.runtimes.kata.runtime_type = "io.containerd.kata.v2"
				containerd.default_runtime_name = "kata"
				`
			both := []string{"max_container_log_line_size", "pod_annotations", "Root", "SystemdCgroup", "ConfigPath", `runtime "kata"`, "default runtime"}
			added := []string{"conf_dir", "bin_dir"}
			if strings.HasPrefix(release, "1.") {
				text += `registry.mirrors."docker.io".endpoint = ["https://mirror.example"]`
				both, added = append(both, "mirror.example"), append(added, "sandbox_image")
			}
			if !strings.HasPrefix(release, "1.6.") {
				both = append(both, "cdi_spec_dirs")
			}
			machine := harness.New(t, testnode.Files{containerdConfig: plain})
			editByHand(t, machine, machine.Containerd(release), containerd.Daemon{Release: release}, containerdConfig,
				handEdit{text, append(added, both...), runtimeconfig.Restart},
				handEdit{"version = [", []string{"would fail"}, runtimeconfig.NoActivation},
				handEdit{plain, both, runtimeconfig.Restart})
		})
	}
}

func TestDockerdCatchesUp(t *testing.T) {
	for _, release := range harness.DockerReleases() {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			dockerdCatchesUp(t, release)
		})
	}
}

func dockerdCatchesUp(t *testing.T, release string) {
	const reloadable = `"runtimes": {"a": {"path": "/usr/bin/wrapper", "runtimeArgs": ["-x"]}}, "default-runtime": "a", "labels": ["a=b"],
		"registry-mirrors": ["https://mirror.example"], "insecure-registries": ["plain.example:5000", "10.1.2.3/8"]`
	reloaded := []string{`runtime "a"`, "default runtime", "labels", "mirror.example", "plain.example"}
	machine := harness.New(t, testnode.Files{dockerConfig: "{}\n", "/usr/bin/wrapper": wrapper})
	editByHand(t, machine, machine.DockerdOf(release), docker.Daemon{Release: release}, dockerConfig,
		handEdit{"{" + reloadable + "}", reloaded, runtimeconfig.Reload},
		handEdit{"{" + strings.Replace(reloadable, "-x", "-y", 1) + "}", []string{"runtimeArgs"}, runtimeconfig.Reload},
		handEdit{`{"default-runtime": "gone"}`, []string{"would fail"}, runtimeconfig.NoActivation},
		handEdit{`{"log-driver": "local", "data-root": "/var/lib/docker/b"}`, append(reloaded, "log-driver", "data-root"), runtimeconfig.Restart})
}

// editByHand makes each edit behind the daemon's back, and has a change that asks for nothing catch up.
func editByHand(t *testing.T, machine *harness.Node, process *harness.Daemon, daemon runtimeconfig.Daemon, config string, edits ...handEdit) {
	root, node := open(t, machine.Dir), &host.Node{Daemon: daemon}
	var activations []runtimeconfig.Activation
	activate := func(_ context.Context, a runtimeconfig.Activation) error {
		if activations = append(activations, a); a == runtimeconfig.Reload {
			return process.Reload()
		}
		process.Restart()
		return nil
	}
	// On a busy machine, the daemon may take longer to answer than Behind waits.
	catchUp := func(ctx context.Context) (lag *host.Lag, err error) {
		for range 10 {
			if lag, err = live.Behind(root, node)(ctx); lag != nil {
				break
			}
		}
		return lag, err
	}
	opts := &host.ApplyOptions{Check: live.Check(root, node), CatchUp: catchUp, Activate: activate}
	for _, edit := range edits {
		activations = nil
		require.NoError(t, os.WriteFile(machine.Dir+config, []byte(edit.text), 0o644))
		result, err := root.Change(t.Context(), "me", opts)
		for _, name := range edit.names {
			assert.Contains(t, fmt.Sprint(result.Behind), name)
		}
		if edit.needs == runtimeconfig.NoActivation {
			require.ErrorIs(t, err, host.ErrBehind)
			require.Empty(t, activations)
			continue
		}
		require.NoError(t, err)
		process.AssertNoDrift(daemon)
		_, err = root.Change(t.Context(), "me", opts)
		require.NoError(t, err)
		assert.Equal(t, []runtimeconfig.Activation{edit.needs}, activations)
	}
	assert.NoDirExists(t, machine.Dir+"/var/lib/runtimeconfig")
}
