package toolkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// The new driver's NVML reports MIG devices, which a process bound to the old one would miss.
func TestWatchAsksTheNewDriversLibrary(t *testing.T) {
	program := filepath.Join(t.TempDir(), "generate-cdi")
	run(t, "go", "build", "-C", testnode.Path(t, "examples/generate-cdi"), "-o", program)
	n := driverPlaces["container"]
	n.gpus = 1
	dir := n.build(t)

	var log strings.Builder
	watcher := exec.Command(program, "-root", dir, "-apply", "-watch")
	watcher.Stderr = &log
	require.NoError(t, watcher.Start())
	defer func() {
		require.NoError(t, watcher.Process.Signal(os.Interrupt))
		assert.NoError(t, watcher.Wait())
		t.Log(log.String())
	}()
	await := func(text string) {
		t.Helper()
		require.Eventually(t, func() bool {
			spec, _ := os.ReadFile(dir + "/var/run/cdi/nvidia.yaml")
			return strings.Contains(string(spec), text)
		}, time.Minute, 50*time.Millisecond, text)
	}
	await("libcuda.so." + version)

	// A driver container is replaced whole.
	n.version, n.macros = "590.44.01", []string{"-DMIG=1"}
	upgraded := n.build(t)
	for _, folder := range []string{n.driverRoot, "/proc"} {
		require.NoError(t, os.RemoveAll(dir+folder))
		require.NoError(t, os.Rename(upgraded+folder, dir+folder))
	}
	await("libcuda.so." + n.version)
	await("MIG-")
}

func TestUnitIsSound(t *testing.T) {
	const unit = "/etc/systemd/system/generate-cdi.service"
	dir := testnode.Files{
		unit:                          read(t, testnode.Path(t, "examples/generate-cdi/generate-cdi.service")),
		"/usr/local/bin/generate-cdi": "#!/bin/sh\n",

		"/etc/systemd/system/sysinit.target": "[Unit]\n",
	}.Dir(t)
	output, err := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--root", dir, dir+unit).CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Empty(t, string(output))
}
