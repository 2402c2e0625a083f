package toolkit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/NVIDIA/nvidia-container-toolkit/pkg/system/nvdevices"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func open(t *testing.T, dir string) *host.Root {
	t.Helper()
	root, err := host.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, root.Close()) })
	return root
}

// listing describes the entries of a folder that are not folders.
func listing(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	described := map[string]string{}
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		stat := info.Sys().(*syscall.Stat_t)
		switch {
		case info.Mode()&fs.ModeSymlink != 0:
			described[entry.Name()], _ = os.Readlink(filepath.Join(dir, entry.Name()))
		case !info.IsDir():
			described[entry.Name()] = fmt.Sprint(info.Mode(), stat.Gid, unix.Major(stat.Rdev), unix.Minor(stat.Rdev))
		}
	}
	return described
}

func TestControlDevicesAreTheToolkits(t *testing.T) {
	build := func(t *testing.T) string {
		t.Helper()
		return testnode.Files{"/proc/devices": procDevices, "/theirs/dev/char/.keep": ""}.Dir(t)
	}
	if !enter(t, build) {
		return
	}
	theirs, err := nvdevices.New(nvdevices.WithDevRoot("/theirs"))
	require.NoError(t, err)
	require.NoError(t, theirs.CreateNVIDIAControlDevices())
	_, err = open(t, "/").MakeNVIDIADevices(t.Context(), nil)
	require.NoError(t, err)
	require.Len(t, listing(t, "/dev"), 4)
	require.Equal(t, listing(t, "/theirs/dev"), listing(t, "/dev"))
}

func TestDeviceFilesAfterAModuleReload(t *testing.T) {
	dir := testnode.Files{
		"/proc/devices":                  procDevices,
		"/proc/driver/nvidia/params":     "DeviceFileUID: 0\nDeviceFileGID: 44\nDeviceFileMode: 432\n",
		"/dev/char/195:0 -> ../nvidia0":  "",
		"/dev/char/508:1 -> ../vanished": "",
	}.Dir(t)
	mknod(t, dir+"/dev/nvidia0", device{195, 0, 0o660, videoGroup})
	mknod(t, dir+"/dev/nvidia-uvm", device{234, 0, 0o666, 0})
	mknod(t, dir+"/dev/nvidia-caps/nvidia-cap1", device{511, 1, 0o400, 0})
	root := open(t, dir)
	foreseen, err := root.MakeNVIDIADevices(t.Context(), &host.DeviceOptions{DryRun: true})
	require.NoError(t, err)
	made, err := root.MakeNVIDIADevices(t.Context(), nil)
	require.NoError(t, err)
	require.Equal(t, foreseen, made)
	require.Equal(t, map[string]string{
		"nvidia0": "Dcrw-rw---- 44 195 0", "nvidiactl": "Dcrw-rw---- 44 195 255", "nvidia-modeset": "Dcrw-rw---- 44 195 254",
		"nvidia-uvm": "Dcrw-rw-rw- 0 508 0", "nvidia-uvm-tools": "Dcrw-rw-rw- 0 508 1",
	}, listing(t, dir+"/dev"))
	require.Equal(t, map[string]string{
		"195:0": "../nvidia0", "195:254": "/dev/nvidia-modeset", "195:255": "/dev/nvidiactl",
		"508:0": "/dev/nvidia-uvm", "508:1": "/dev/nvidia-uvm-tools", "511:1": "/dev/nvidia-caps/nvidia-cap1",
	}, listing(t, dir+"/dev/char"))

	made, err = root.MakeNVIDIADevices(t.Context(), nil)
	require.NoError(t, err)
	require.Empty(t, made)
}

func TestModulesAreLoadedInsideTheNode(t *testing.T) {
	withModprobe := func(script string) string {
		dir := testnode.Files{"/proc/devices": "195 nvidia\n", "/sbin/modprobe": "#!/busybox sh\n" + script}.Dir(t)
		run(t, "cp", harness.Cached(t, "debian")+"/bin/busybox", dir)
		return dir
	}
	load := &host.DeviceOptions{LoadModules: true}

	dir := withModprobe(`echo "508 $1" >>/proc/devices`)
	_, err := open(t, dir).MakeNVIDIADevices(t.Context(), load)
	require.NoError(t, err)
	require.Equal(t, "195 nvidia\n508 nvidia-uvm\n508 nvidia-modeset\n", read(t, dir+"/proc/devices"))
	require.Contains(t, listing(t, dir+"/dev"), "nvidia-uvm")

	dir = withModprobe(`echo "Module $1 not found" >&2; exit 1`)
	_, err = open(t, dir).MakeNVIDIADevices(t.Context(), load)
	require.ErrorContains(t, err, "Module nvidia-uvm not found")
	require.Contains(t, listing(t, dir+"/dev"), "nvidiactl")
}
