package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const asProgram = "RUN_AS_GENERATE_CDI"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	m.Run()
}

// run runs the program, requires its exit status, and returns all that it printed.
func run(t *testing.T, status int, args ...string) string {
	t.Helper()
	command := exec.Command(os.Args[0], args...)
	command.Env = append(os.Environ(), asProgram+"=1")
	out, _ := command.CombinedOutput()
	require.Equal(t, status, command.ProcessState.ExitCode(), "%s", out)
	return string(out)
}

func TestSampleNode(t *testing.T) {
	out := run(t, 0)
	require.Contains(t, out, "+++ /etc/cdi/nvidia.yaml\n")
	require.Contains(t, out, "+kind: nvidia.com/gpu\n")
	require.Contains(t, out, "nvidia.mig-unknown")
}

func TestDriverRootWithoutDaemon(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("writing to a node needs Linux")
	}
	root := testnode.Files{
		"/opt/driver/usr/lib64/libnvidia-ml.so.560.35.03":   "",
		"/proc/driver/nvidia/gpus/0000:00:1e.0/information": "GPU UUID: GPU-1\nDevice Minor: 3\n",
		"/dev/nvidia3": "",
	}.Dir(t)
	args := []string{"-root", root, "-driver-root", "/opt/driver", "-apply"}
	run(t, 0, args...)
	spec, err := os.ReadFile(filepath.Join(root, "etc/cdi/nvidia.yaml"))
	require.NoError(t, err)
	require.Contains(t, string(spec), "hostPath: /opt/driver/usr/lib64/libnvidia-ml.so.560.35.03\n")
	require.Contains(t, run(t, 0, args...), "Nothing to change.")
	require.Contains(t, run(t, 0, "-root", root, "-driver-root", filepath.Join(root, "opt/driver")), "Nothing to change.")
}

func gpuNode(t *testing.T) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("writing to a node needs Linux")
	}
	return testnode.Files{
		"/usr/lib64/libnvidia-ml.so.560.35.03":              "",
		"/proc/driver/nvidia/version":                       "NVRM version: NVIDIA UNIX x86_64 Kernel Module  560.35.03\n",
		"/proc/driver/nvidia/gpus/0000:00:1e.0/information": "GPU UUID: GPU-1\nDevice Minor: 0\n",
		"/proc/devices": "Character devices:\n195 nvidia\n508 nvidia-uvm\n",
		"/dev/nvidia0":  "", "/dev/gdrdrv": "",
	}.Dir(t)
}

func TestEachKindHasAnOwner(t *testing.T) {
	root := gpuNode(t)
	run(t, 0, "-root", root, "-apply", "-naming", "type-index")
	run(t, 0, "-root", root, "-apply", "-mode", "gdrcopy")
	require.FileExists(t, filepath.Join(root, "etc/cdi/nvidia.com-gdrcopy.yaml"))
	run(t, 0, "-root", root, "-apply", "-mode", "gdrcopy", "-revert")
	require.NoFileExists(t, filepath.Join(root, "etc/cdi/nvidia.com-gdrcopy.yaml"))
	spec, err := os.ReadFile(filepath.Join(root, "etc/cdi/nvidia.yaml"))
	require.NoError(t, err)
	require.Contains(t, string(spec), "gpu0")
}

func TestDeviceNodesAreOnlyShownWithoutApply(t *testing.T) {
	root := gpuNode(t)
	require.Contains(t, run(t, 0, "-root", root, "-device-nodes"), "Would make /dev/nvidia-uvm (508:0)")
	require.NoFileExists(t, filepath.Join(root, "dev/nvidia-uvm"))
}

func TestWatchFollowsADriverUpgrade(t *testing.T) {
	root := gpuNode(t)
	command := exec.Command(os.Args[0], "-root", root, "-apply", "-watch")
	command.Env = append(os.Environ(), asProgram+"=1")
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		require.NoError(t, command.Process.Signal(os.Interrupt))
		require.NoError(t, command.Wait())
	})
	await := func(text string) {
		t.Helper()
		require.Eventually(t, func() bool {
			spec, _ := os.ReadFile(filepath.Join(root, "etc/cdi/nvidia.yaml"))
			return strings.Contains(string(spec), text)
		}, time.Minute, 50*time.Millisecond, text)
	}
	await("libnvidia-ml.so.560.35.03")

	library := filepath.Join(root, "usr/lib64/libnvidia-ml.so.")
	require.NoError(t, os.Rename(library+"560.35.03", library+"570.86.15"))
	require.NoError(t, os.WriteFile(filepath.Join(root, "proc/driver/nvidia/version"), []byte("NVRM version: 570.86.15\n"), 0o644))
	await("libnvidia-ml.so.570.86.15")
}

func TestFailures(t *testing.T) {
	require.Contains(t, run(t, 2, "-mode", "tegra"), "the modes are csv, ")
	require.Contains(t, run(t, 2, "-watch"), "needs -apply")
	require.Contains(t, run(t, 1, "-root", testnode.Load(t, "gpu-without-driver").Dir(t)), "is the driver loaded?")
	require.Contains(t, run(t, 1, "-driver-root", "/etc"), "no libnvidia-ml.so.1 under /etc")
	require.Contains(t, run(t, 1, "-driver-root", t.TempDir()), "pass a -root that holds it")
}
