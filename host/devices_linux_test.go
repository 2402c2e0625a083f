package host

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// Making devices needs root, so internal/conformance/toolkit tests that.

func TestDryRunListsDeviceFiles(t *testing.T) {
	root := openRoot(t, testnode.Files{
		"/proc/devices": "Character devices:\n195 nvidia-frontend\n508 nvidia-uvm\n\nBlock devices:\n259 nvidia-uvm\n",
	}.Dir(t))
	files, err := root.MakeNVIDIADevices(t.Context(), &DeviceOptions{DryRun: true})
	require.NoError(t, err)
	assert.Equal(t, "[/dev/nvidiactl (195:255) /dev/nvidia-modeset (195:254) /dev/nvidia-uvm (508:0) /dev/nvidia-uvm-tools (508:1) "+
		"/dev/char/195:255 -> /dev/nvidiactl /dev/char/195:254 -> /dev/nvidia-modeset "+
		"/dev/char/508:0 -> /dev/nvidia-uvm /dev/char/508:1 -> /dev/nvidia-uvm-tools]", fmt.Sprint(files))
	_, err = os.Stat(filepath.Join(root.path, "dev"))
	assert.ErrorIs(t, err, fs.ErrNotExist)
}

func TestDeviceFilesThatCannotBeMade(t *testing.T) {
	for want, c := range map[string]struct {
		node testnode.Files
		opts DeviceOptions
	}{
		"does not list nvidia-uvm":                 {testnode.Files{"/proc/devices": "195 nvidia\n"}, DeviceOptions{DryRun: true}},
		"/dev/nvidiactl is not a character device": {testnode.Files{"/proc/devices": "195 nvidia\n", "/dev/nvidiactl/x": ""}, DeviceOptions{}},
		"no modprobe under /driver":                {testnode.Files{"/sbin/modprobe": "#!"}, DeviceOptions{LoadModules: true, DriverRoot: "/driver"}},
	} {
		_, err := openRoot(t, c.node.Dir(t)).MakeNVIDIADevices(t.Context(), &c.opts)
		assert.ErrorContains(t, err, want)
	}
}
