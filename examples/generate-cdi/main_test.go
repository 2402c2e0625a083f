package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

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

func TestFailures(t *testing.T) {
	require.Contains(t, run(t, 1, "-root", testnode.Load(t, "gpu-without-driver").Dir(t)), "is the driver loaded?")
	require.Contains(t, run(t, 1, "-driver-root", "/etc"), "no libnvidia-ml.so.1 under /etc")
	require.Contains(t, run(t, 1, "-driver-root", t.TempDir()), "pass a -root that holds it")
}
