//go:build linux

package containerd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// TestPullsFailWhereUnpackingIsSaidTo pulls an image, since only that shows a missing unpack_config.
func TestPullsFailWhereUnpackingIsSaidTo(t *testing.T) {
	const (
		head   = "version = 3\n[plugins.'io.containerd.cri.v1.images']\nregistry.config_path = '/etc/hosts.d'\n"
		native = "snapshotter = 'native'\n"
		unpack = "[[plugins.'io.containerd.transfer.v1.local'.unpack_config]]\nplatform = 'linux'\nsnapshotter = 'native'\n"
	)
	for _, release := range []string{"2.1.9", "2.2.7", "2.3.7", "2.4.2"} {
		for text, fails := range map[string]bool{
			"": false, native: true, unpack: true, native + unpack: false,
			native + "use_local_image_pull = true\n": false, native + "discard_unpacked_layers = true\n": false,
		} {
			t.Run(release, func(t *testing.T) {
				t.Parallel()
				files := testnode.Files{configPath: head + text, "/etc/hosts.d/_default/hosts.toml": ""}
				node := harness.New(t, files)
				registry := node.HTTPRegistry()
				hosts := fmt.Appendf(nil, "server = 'http://%s'\n", registry.Host)
				require.NoError(t, os.WriteFile(filepath.Join(node.Dir, "etc/hosts.d/_default/hosts.toml"), hosts, 0o600))
				predicted, err := containerd.Daemon{Release: release}.Inspect(files.FS())
				require.NoError(t, err)
				assert.Equal(t, fails, predicted.Findings.Has("containerd.no-unpack-config"), text)
				if err = node.Containerd(release).Pull(registry.Host + "/a:1"); fails {
					assert.ErrorContains(t, err, "no unpack platforms", text)
				} else {
					assert.NoError(t, err, text)
				}
			})
		}
	}
}
