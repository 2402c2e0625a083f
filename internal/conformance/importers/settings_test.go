//go:build linux

package importers

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestARareSettingIsRefusedExactlyIfContainerdExits(t *testing.T) {
	const scheduler = "[plugins.'io.containerd.gc.v1.scheduler']\n"
	for _, release := range []string{"1.7.35", "2.2.7", "2.4.2"} {
		for _, setting := range []string{
			scheduler + "pause_threshold = 0", scheduler + "pause_threshold = 0.1", scheduler + "pause_threshold = '0.1'",
			scheduler + "startup_delay = 100", scheduler + "startup_delay = 0",
			"[plugins.'io.containerd.nri.v1.nri']\nplugin_request_timeout = 2000000000",
			"[plugins.'io.containerd.internal.v1.restart']\ninterval = 10",
			"[plugins.'io.containerd.snapshotter.v1.overlayfs']\nmount_options = 'volatile'",
		} {
			fragment, err := containerd.Parse("fragment.toml", []byte(setting))
			require.NoError(t, err)
			edit := containerd.Daemon{Release: release}.Overlay(fragment.Get(nil), nil)
			_, err = runtimeconfig.NewPlan(testnode.Files{mainFile: stock}.FS(), "", edit)
			boot := harness.BootContainerd(t, release, testnode.Files{mainFile: stock + setting})
			assert.Equal(t, boot.Outcome == "exits", err != nil, "%s: %s: %v", release, setting, err)
		}
	}
}

func TestDockerdVerifiesItsHubWhateverItIsTold(t *testing.T) {
	d := harness.New(t, testnode.Files{"/etc/docker/daemon.json": `{"insecure-registries": ["docker.io"]}`}).Dockerd()
	require.Equal(t, "runs", d.Outcome, d.Log)
	assert.Regexp(t, `"Name":"docker.io","Mirrors":\[\],"Secure":true`, string(d.Raw))
}
