package benchmarks

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine"
	toolkitcontainerd "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine/containerd"
	toolkitdocker "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine/docker"
	toolkittoml "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/toml"
	"github.com/pelletier/go-toml/v2"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// ours reads the file, adds the runtime, verifies and renders.
func ours(daemon runtimeconfig.Daemon, file string) func(*testing.B) {
	return func(b *testing.B) {
		b.ReportAllocs()
		var out []byte
		for b.Loop() {
			src, err := os.ReadFile(file)
			require.NoError(b, err)
			out, _, err = daemon.Rewrite(src, addNVIDIA)
			require.NoError(b, err)
		}
		require.Contains(b, string(out), binary)
	}
}

// toolkit reads the file, adds the runtime and renders. It verifies nothing.
func toolkit(open func(quiet *logrus.Logger) (engine.Interface, error)) func(*testing.B) {
	quiet := logrus.New()
	quiet.SetLevel(logrus.PanicLevel)
	return func(b *testing.B) {
		b.ReportAllocs()
		var out string
		for b.Loop() {
			config, err := open(quiet)
			require.NoError(b, err)
			require.NoError(b, config.AddRuntime("nvidia", binary, false))
			out = config.String()
		}
		require.Contains(b, out, binary)
	}
}

func BenchmarkContainerd(b *testing.B) {
	file := onDisk(b, defaultConfig(b))
	b.Run("ours", ours(containerd.Daemon{Release: release}, file))
	b.Run("ours-any-release", ours(containerd.Daemon{}, file))
	b.Run("toolkit", toolkit(func(quiet *logrus.Logger) (engine.Interface, error) {
		return toolkitcontainerd.New(toolkitcontainerd.WithLogger(quiet),
			toolkitcontainerd.WithTopLevelConfigPath(file), toolkitcontainerd.WithConfigSource(toolkittoml.FromFile(file)))
	}))
}

func BenchmarkDocker(b *testing.B) {
	file, args := onDisk(b, daemonJSON), []string{"-H", "fd://", "--containerd=/run/containerd/containerd.sock"}
	b.Run("ours", ours(docker.Daemon{Release: "28.5.1", Args: args}, file))
	b.Run("ours-any-release", ours(docker.Daemon{Args: args}, file))
	b.Run("toolkit", toolkit(func(quiet *logrus.Logger) (engine.Interface, error) {
		return toolkitdocker.New(toolkitdocker.WithLogger(quiet), toolkitdocker.WithPath(file))
	}))
}

func BenchmarkParse(b *testing.B) {
	config := []byte(defaultConfig(b))
	for name, parse := range map[string]func() error{
		"toml/ours":    func() error { _, err := runtimeconfig.Parse("", config, runtimeconfig.TOML); return err },
		"toml/go-toml": func() error { return toml.Unmarshal(config, new(map[string]any)) },
		"json/ours":    func() error { _, err := runtimeconfig.Parse("", []byte(daemonJSON), runtimeconfig.JSON); return err },
		"json/stdlib":  func() error { return json.Unmarshal([]byte(daemonJSON), new(map[string]any)) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.NoError(b, parse())
			}
		})
	}
}
