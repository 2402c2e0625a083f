package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func runOn(t *testing.T, system, base string) (status int, stdout, stderr string) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "base.toml")
	require.NoError(t, os.WriteFile(name, []byte(base), 0o644))
	var out, errs strings.Builder
	status = run([]string{"-os", system, "-base", name}, &out, &errs)
	return status, out.String(), errs.String()
}

// installed returns the configuration that the user data delivers.
func installed(t *testing.T, system, userData string) string {
	t.Helper()
	if system == "al2023" {
		var nodeConfig struct {
			Spec struct{ Containerd struct{ Config string } }
		}
		require.NoError(t, yaml.Unmarshal([]byte(userData), &nodeConfig))
		return nodeConfig.Spec.Containerd.Config
	}
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no shell")
	}
	require.Contains(t, userData, " > /etc/eks/containerd/containerd-config.toml")
	shell := exec.Command("sh", "-c", strings.Replace(userData, " > /etc/eks/containerd/containerd-config.toml", "", 1))
	shell.Dir = t.TempDir()
	out, err := shell.Output()
	require.NoError(t, err)
	return string(out)
}

func TestSample(t *testing.T) {
	for system := range systems {
		var out, errs strings.Builder
		require.Zero(t, run([]string{"-os", system}, &out, &errs))
		assert.Empty(t, errs.String())
		testnode.Golden(t, "testdata/"+system+".golden", out.String())
	}
}

func TestAnyBaseGivesAGPUNode(t *testing.T) {
	for system := range systems {
		for _, base := range []string{
			"", "\ufeffversion = 2\r\n# CRLF", "version = 3", "version = 4", "[plugins.cri]\nsandbox_image = 'a/b:1' # pinned",
			"version = 2\n[plugins.'io.containerd.grpc.v1.cri'.containerd]\ndefault_runtime_name = 'crun'\nruntimes.crun.runtime_type = 'io.containerd.runc.v2'",
		} {
			status, out, errs := runOn(t, system, base)
			require.Zero(t, status, errs)
			doc, err := containerd.Parse("config.toml", []byte(installed(t, system, out)))
			require.NoError(t, err)
			config, err := containerd.Decode(doc)
			require.NoError(t, err)
			assert.LessOrEqual(t, config.Version, systems[system].newestVersion)
			assert.Equal(t, "nvidia", config.CRI.DefaultRuntimeName)
			for _, name := range []string{"runc", "nvidia", "nvidia-cdi"} {
				runtime := config.CRI.Runtime(name)
				on := true
				assert.Equal(t, &on, runtime.Options.SystemdCgroup, "%s in:\n%s", name, out)
				assert.Equal(t, system == "al2023", runtime.BaseRuntimeSpec != "", "%s in:\n%s", name, out)
			}
		}
	}
}

func TestTextStaysText(t *testing.T) {
	const base = "   # indented\nversion = 2\nroot = '''\nEOF\nEOF_1\n$(echo a) `echo b` $HOME \\\n---\n\tkind: x \n'''\n"
	for system := range systems {
		status, out, errs := runOn(t, system, base)
		require.Zero(t, status, errs)
		assert.Contains(t, installed(t, system, out), base)
	}
}

func TestWarnsOfAnotherCgroupDriver(t *testing.T) {
	status, _, errs := runOn(t, "al2", "[plugins.cri.containerd.runtimes.runc.options]\nSystemdCgroup = false")
	assert.Zero(t, status)
	assert.Contains(t, errs, "SystemdCgroup is false")
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct{ system, base, want string }{
		{"al2", "version = ", "base.toml:1:"},
		{"al2", "[plugins.cri]\nsandbox_image = \"$(id)\"", "as shell"},
		{"al2023", "[plugins.cri.registry.mirrors.a]\nendpoint = ['b']", "serves no CRI"},
		{"al2023", "version = 3\nplugins.'io.containerd.cri.v1.runtime'.cni.bin_dirs = ['/a']", "use bin_dir"},
		{"al2023", "version = 2 # later io.containerd.cri.v1.images", "even in a comment"},
	} {
		status, out, errs := runOn(t, test.system, test.base)
		assert.Equal(t, 1, status)
		assert.Empty(t, out)
		assert.Contains(t, errs, test.want)
	}
	status, _, _ := runOn(t, "ubuntu", "")
	assert.Equal(t, 2, status)
	assert.Equal(t, 2, run([]string{"override.toml", "-os", "al2"}, io.Discard, io.Discard))
}
