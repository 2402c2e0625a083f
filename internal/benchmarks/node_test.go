package benchmarks

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/state"
)

const (
	mainFile    = "/etc/containerd/config.toml"
	wantedState = `owner: node-agent
nvidia: {default: nvidia}
cgroupDriver: systemd
pauseImage: registry.example/pause:3.10
registries:
  - host: docker.io
    mirrors: ["https://mirror.example"]
settings:
  containerd:
    plugins:
      io.containerd.cri.v1.images: {discard_unpacked_layers: true}
`
)

// gpuNode returns the folder of a node that has containerd's default file, and a CDI spec for its eight GPUs.
func gpuNode(b *testing.B) string {
	files := testnode.GPUNode()
	files[mainFile] = defaultConfig(b)
	dir := files.Dir(b)
	root, err := host.Open(dir)
	require.NoError(b, err)
	defer func() { require.NoError(b, root.Close()) }()
	node, err := root.Discover(b.Context(), &host.DiscoverOptions{Release: release})
	require.NoError(b, err)
	spec := nvidia.EnsureSpec(node.Daemon, nvidia.Scan(root, nvidia.ScanOptions{}), nvidia.SpecOptions{})
	_, err = root.Change(b.Context(), "spec-writer", nil, spec)
	require.NoError(b, err)
	return dir
}

func BenchmarkWholeNode(b *testing.B) {
	root, err := host.Open(gpuNode(b))
	require.NoError(b, err)
	defer func() { require.NoError(b, root.Close()) }()
	wanted, err := state.Parse("state.yaml", []byte(wantedState))
	require.NoError(b, err)

	var node *host.Node
	steps := []struct {
		name string
		work func() error
	}{
		{"discover", func() (err error) {
			node, err = root.Discover(b.Context(), &host.DiscoverOptions{Release: release})
			return err
		}},
		{"diagnose", func() error {
			_, err := root.Diagnose(node, nil)
			return err
		}},
		{"plan", func() error {
			_, err := runtimeconfig.NewPlan(root, wanted.Owner, wanted.Edit(node.Daemon))
			return err
		}},
	}
	for _, step := range steps {
		require.NoError(b, step.work())
		b.Run(step.name, func(b *testing.B) {
			testnode.Measure(b, func() { require.NoError(b, step.work()) })
			b.ReportMetric(float64(peakHeap(b, step.work))/(1<<20), "peak-MiB")
		})
	}
}

// BenchmarkWatch runs ensure -watch on that node, overwrites the main file again and again, and
// fails if the process was ever larger than a small container may be.
func BenchmarkWatch(b *testing.B) {
	const containerLimit, repairs = 32, 4
	program := filepath.Join(b.TempDir(), "ensure")
	out, err := exec.Command("go", "build", "-C", testnode.Path(b, "."), "-o", program, "./examples/ensure").CombinedOutput()
	require.NoError(b, err, "%s", out)
	dir := gpuNode(b)
	original, err := os.ReadFile(dir + mainFile)
	require.NoError(b, err)

	watcher := exec.CommandContext(b.Context(), program, "-root", dir, "-release", release, "-f", "-", "-apply", "-watch")
	watcher.Stdin = bytes.NewReader([]byte(wantedState))
	require.NoError(b, watcher.Start())
	isRepaired := func() bool {
		text, _ := os.ReadFile(dir + mainFile)
		_, err := os.Stat(dir + "/var/lib/runtimeconfig/journal")
		return bytes.Contains(text, []byte(binary)) && err != nil
	}
	require.Eventually(b, isRepaired, time.Minute, 100*time.Millisecond)
	for range repairs {
		require.NoError(b, os.WriteFile(dir+mainFile, original, 0o644))
		require.Eventually(b, isRepaired, time.Minute, 100*time.Millisecond)
	}
	peak := peakResident(b, watcher.Process.Pid)
	require.NoError(b, watcher.Process.Signal(syscall.SIGTERM))
	require.NoError(b, watcher.Wait())
	require.Less(b, peak, float64(containerLimit))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peak, "resident-MiB")
}

// peakResident returns the most MiB that a process has had in memory, its code included.
func peakResident(b *testing.B, pid int) float64 {
	status, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(pid), "status"))
	require.NoError(b, err)
	kib, err := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	require.NoError(b, err)
	return float64(kib) / 1024
}
