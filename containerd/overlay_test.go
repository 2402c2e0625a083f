package containerd_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestDeletingATableTakesJustItsSettings(t *testing.T) {
	const version3 = `version = 3
oom_score = 1
[plugins."io.containerd.cri.v1.images"]
snapshotter = "native"
pinned_images.sandbox = "a.example/pause:1"
[plugins."io.containerd.cri.v1.runtime"]
enable_selinux = true
containerd.runtimes.crun.runtime_type = "io.containerd.runc.v2"
[plugins."io.containerd.nri.v1.nri"]
disable = true
[plugins."io.containerd.internal.v1.opt"]
path = "/srv/opt"
`
	keys := []string{"oom_score", "snapshotter", "sandbox", "enable_selinux", "crun", "disable", "path"}
	for table, gone := range map[string]string{
		"plugins io.containerd.cri.v1.images":               "snapshotter sandbox",
		"plugins io.containerd.cri.v1.images pinned_images": "sandbox",
		"plugins io.containerd.cri.v1.runtime":              "enable_selinux crun",
		"plugins io.containerd.cri.v1.runtime containerd":   "crun",
		"plugins io.containerd.grpc.v1.cri containerd":      "snapshotter crun",
		"plugins": "snapshotter sandbox enable_selinux crun disable path",
	} {
		edit := runtimeconfig.Delete(containerd.Daemon{Release: "2.2.7"}, strings.Fields(table))
		node, _ := runAs(t, testnode.Files{hostsMain: version3}, "", edit)
		for _, key := range keys {
			assert.Equal(t, !strings.Contains(gone, key), strings.Contains(node[hostsMain], key), "%s: %s", table, key)
		}
	}
}

func TestASettingThatNoPluginTakesIsRefused(t *testing.T) {
	const scheduler, overlay = `plugins."io.containerd.gc.v1.scheduler".`, `plugins."io.containerd.snapshotter.v1.overlayfs".`
	const meant = `did you mean plugins."io.containerd.grpc.v1.cri".cni.conf_dir?`
	for text, want := range map[string]string{
		`plugins.io.containerd.grpc.v1.cri.cni.conf_dir = "/c"`:   meant,
		`plugins."io.containerd.grpc.v1.cri.cni".conf_dir = "/c"`: meant,
		`plugins.stargz.root_path = "/s"`:                         "no release reads the key plugins.stargz",
		scheduler + `startup_delay = 100`:                         "not a duration",
		scheduler + `pause_threshold = "0.1"`:                     "containerd.wrong-type",
		scheduler + `pause_threshold = 0`:                         "containerd.wrong-type",
		overlay + `slow_chown = true`:                             "has no slow_chown",
		overlay + `mount_options = [1]`:                           "containerd.wrong-type",

		scheduler + `pause_threshold = 0.1`:                              "",
		scheduler + `startup_delay = 0`:                                  "",
		`plugins.nri.plugin_request_timeout = 2000000000`:                "",
		overlay + `mount_options = ["volatile"]`:                         "",
		`plugins."io.containerd.snapshotter.v1.stargz".root_path = "/s"`: "",
	} {
		fragment, err := containerd.Parse("fragment.toml", []byte(text))
		require.NoError(t, err)
		_, err = runtimeconfig.NewPlan(bareNode().FS(), "", hostsDaemon.Overlay(fragment.Get(nil), nil))
		if want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want, text)
		}
	}
}
