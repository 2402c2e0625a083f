package benchmarks

import (
	"encoding/json"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine"
	toolkitcontainerd "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine/containerd"
	toolkitdocker "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/engine/docker"
	toolkittoml "github.com/NVIDIA/nvidia-container-toolkit/pkg/config/toml"
	"github.com/pelletier/go-toml/v2"
	"github.com/sirupsen/logrus"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// side returns a file's text with the runtime added.
type side func() (string, error)

// ours reads the file, adds the runtime, verifies and renders.
func ours(daemon runtimeconfig.Daemon, file string) side {
	return func() (string, error) {
		src, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		out, _, err := daemon.Rewrite(src, addNVIDIA)
		return string(out), err
	}
}

// toolkit reads the file, adds the runtime and renders. It verifies nothing.
func toolkit(open func(quiet *logrus.Logger) (engine.Interface, error)) side {
	quiet := logrus.New()
	quiet.SetLevel(logrus.PanicLevel)
	return func() (string, error) {
		config, err := open(quiet)
		if err != nil {
			return "", err
		}
		err = config.AddRuntime("nvidia", binary, false)
		return config.String(), err
	}
}

// cost is what one side has used so far.
type cost struct {
	cpu               time.Duration
	runs, allocations uint64
}

// add runs a side for long enough that it pays for its own garbage.
func (c *cost) add(b *testing.B, run side) {
	const turn = 100 * time.Millisecond
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	var out string
	var err error
	start := testnode.CPUTime()
	for testnode.CPUTime()-start < turn && err == nil {
		for range 20 {
			out, err = run()
			c.runs++
		}
	}
	c.cpu += testnode.CPUTime() - start
	runtime.ReadMemStats(&after)
	c.allocations += after.Mallocs - before.Mallocs
	require.NoError(b, err)
	require.Contains(b, out, binary)
}

func (c *cost) microseconds() float64 { return c.cpu.Seconds() * 1e6 / float64(c.runs) }

// beside has the two sides take turns, so that both meet the same machine.
func beside(ours, toolkit side) func(*testing.B) {
	return func(b *testing.B) {
		var own, other cost
		for b.Loop() {
			own.add(b, ours)
			other.add(b, toolkit)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(own.microseconds(), "cpu-µs")
		b.ReportMetric(other.microseconds(), "toolkit-cpu-µs")
		b.ReportMetric(float64(own.allocations/own.runs), "allocs")
		b.ReportMetric(float64(other.allocations/other.runs), "toolkit-allocs")
		b.ReportMetric(other.microseconds()/own.microseconds(), "times-faster")
	}
}

func BenchmarkContainerd(b *testing.B) {
	file := onDisk(b, defaultConfig(b))
	other := toolkit(func(quiet *logrus.Logger) (engine.Interface, error) {
		return toolkitcontainerd.New(toolkitcontainerd.WithLogger(quiet),
			toolkitcontainerd.WithTopLevelConfigPath(file), toolkitcontainerd.WithConfigSource(toolkittoml.FromFile(file)))
	})
	b.Run("one-release", beside(ours(containerd.Daemon{Release: release}, file), other))
	b.Run("any-release", beside(ours(containerd.Daemon{}, file), other))
}

func BenchmarkDocker(b *testing.B) {
	file, args := onDisk(b, daemonJSON), []string{"-H", "fd://", "--containerd=/run/containerd/containerd.sock"}
	other := toolkit(func(quiet *logrus.Logger) (engine.Interface, error) {
		return toolkitdocker.New(toolkitdocker.WithLogger(quiet), toolkitdocker.WithPath(file))
	})
	b.Run("one-release", beside(ours(docker.Daemon{Release: "28.5.1", Args: args}, file), other))
	b.Run("any-release", beside(ours(docker.Daemon{Args: args}, file), other))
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
			testnode.Measure(b, func() { require.NoError(b, parse()) })
		})
	}
}
