package toolkit

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine"
	toolkitcontainerd "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine/containerd"
	toolkitdocker "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine/docker"
	toolkittoml "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/toml"
	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	configTOML  = "/etc/containerd/config.toml"
	daemonJSON  = "/etc/docker/daemon.json"
	addedBinary = "/usr/bin/nvidia-container-runtime"
	criPlugin   = "io.containerd.grpc.v1.cri"
	comment     = "# must match the kubelet"
	usualConfig = `[plugins."` + criPlugin + `".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.SystemdCgroup = true `
)

// trial is a node on which each tool makes nvidia the default runtime.
type trial struct {
	title, file, text, dropIn string
	dockerFlags               []string
}

var trials = []trial{
	{title: "containerd 1.7, one file with comments", file: configTOML, text: "version = 2\n" + usualConfig + comment + "\n"},
	{title: "containerd 1.7, no runtime declared", file: configTOML, text: "version = 2\n"},
	{
		title: "containerd 1.7, CRI settings in a drop-in", file: configTOML,
		text:   "version = 2\nimports = ['/etc/containerd/conf.d/*.toml']\n",
		dropIn: "version = 2\n[plugins.'" + criPlugin + "']\nsandbox_image = 'mirror.example/pause:3.10'\n" + usualConfig + "\n",
	},
	{title: "Docker, a plain daemon.json", file: daemonJSON, text: `{"debug": true}`},
	{title: "Docker, started with `--default-runtime`", file: daemonJSON, text: "{}", dockerFlags: []string{"--default-runtime=runc"}},
}

// TestTheREADMEsComparison has real daemons judge each tool's edit, and finds the verdicts in the README's table.
func TestTheREADMEsComparison(t *testing.T) {
	readme := read(t, testnode.Path(t, "README.md"))
	for _, c := range trials {
		before := c.boot(t, c.node(t))
		require.Equal(t, "runs", before.Outcome, c.title)
		row := "| " + c.title + " |"
		for _, tool := range []func(*testing.T, string) error{c.withLibrary, c.withToolkit, c.withMarshal} {
			dir := c.node(t)
			row += " " + c.verdict(t, dir, before, tool(t, dir)) + " |"
		}
		assert.True(t, strings.Contains(readme, row+"\n"), "the README lacks this row:\n%s", row)
	}
}

func (c trial) node(t *testing.T) string {
	files := testnode.Files{c.file: c.text, addedBinary: "#!/bin/sh\n"}
	if c.dropIn != "" {
		files["/etc/containerd/conf.d/10-site.toml"] = c.dropIn
	}
	return files.Dir(t)
}

func (c trial) boot(t *testing.T, dir string) harness.Report {
	files := testnode.Read(t, os.DirFS(dir))
	if c.file == daemonJSON {
		return harness.BootDockerd(t, files, c.dockerFlags...)
	}
	return harness.BootContainerd(t, "1.7.35", files)
}

func (c trial) verdict(t *testing.T, dir string, before harness.Report, err error) string {
	if _, refused := errors.AsType[*runtimeconfig.RefusedError](err); refused {
		require.Equal(t, c.text, read(t, dir+c.file))
		return "Refuses, and says why"
	}
	require.NoError(t, err)
	after := c.boot(t, dir)
	_, hasRunc := after.Runtimes["runc"]
	switch {
	case after.Outcome != before.Outcome:
		return "Stops the daemon"
	case after.Default != "nvidia" || after.Runtimes["nvidia"].Binary != addedBinary:
		return "Has no effect"
	case c.file == configTOML && !hasRunc:
		return "Loses runc"
	case c.file == configTOML && !reflect.DeepEqual(otherSettings(t, before), otherSettings(t, after)):
		return "Loses settings"
	case strings.Contains(c.text, comment) && !strings.Contains(read(t, dir+c.file), comment):
		return "Drops the comments"
	}
	return "Works"
}

// otherSettings returns CRI's settings without the table that holds the runtimes.
func otherSettings(t *testing.T, report harness.Report) (settings map[string]any) {
	require.NoError(t, json.Unmarshal(report.Raw, &settings))
	delete(settings, "containerd")
	require.NotEmpty(t, settings)
	return settings
}

func (c trial) withLibrary(t *testing.T, dir string) error {
	var daemon runtimeconfig.Daemon = containerd.Daemon{Release: "1.7.35"}
	if c.file == daemonJSON {
		daemon = docker.Daemon{Release: harness.DockerRelease, Args: c.dockerFlags}
	}
	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "nvidia", Binary: addedBinary}}, Default: "nvidia"}
	_, err := open(t, dir).Change(t.Context(), "", nil, daemon.Ensure(intent))
	return err
}

// withToolkit makes the calls of "nvidia-ctk runtime configure --set-as-default", with its default options.
func (c trial) withToolkit(t *testing.T, dir string) (err error) {
	var config engine.Interface
	output := dir + c.file
	if c.file == daemonJSON {
		config, err = toolkitdocker.New(toolkitdocker.WithPath(output))
	} else {
		const dropIns = "/etc/containerd/conf.d"
		config, err = toolkitcontainerd.New(toolkitcontainerd.WithTopLevelConfigPath(output),
			toolkitcontainerd.WithConfigSource(toolkittoml.FromFile(output)),
			toolkitcontainerd.WithContainerPathAsHostPath(dir+dropIns, dropIns))
		output = filepath.Join(dir, dropIns, "99-nvidia.toml")
	}
	require.NoError(t, err)
	require.NoError(t, config.AddRuntime("nvidia", addedBinary, true))
	_, err = config.Save(output)
	return err
}

// withMarshal decodes the main file into a map, sets the keys and encodes it again.
func (c trial) withMarshal(t *testing.T, dir string) error {
	config := map[string]any{}
	table := func(keys ...string) map[string]any {
		found := config
		for _, key := range keys {
			if found[key] == nil {
				found[key] = map[string]any{}
			}
			found = found[key].(map[string]any)
		}
		return found
	}
	encode := toml.Marshal
	if c.file == daemonJSON {
		require.NoError(t, json.Unmarshal([]byte(c.text), &config))
		encode, config["default-runtime"] = json.Marshal, "nvidia"
		table("runtimes", "nvidia")["path"] = addedBinary
	} else {
		require.NoError(t, toml.Unmarshal([]byte(c.text), &config))
		table("plugins", criPlugin, "containerd")["default_runtime_name"] = "nvidia"
		table("plugins", criPlugin, "containerd", "runtimes")["nvidia"] = map[string]any{
			"runtime_type": "io.containerd.runc.v2", "options": map[string]any{"BinaryName": addedBinary},
		}
	}
	text, err := encode(config)
	require.NoError(t, err)
	return os.WriteFile(dir+c.file, text, 0o644)
}
