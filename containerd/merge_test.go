package containerd_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
)

func TestMergeAcrossVersions(t *testing.T) {
	for _, test := range []struct {
		name, base, overlay, want string
		findings                  []string
	}{
		{"older overlay", "version = 3\nplugins.I.pinned_images.sandbox = 'a'", "version = 2\n# why\nplugins.G.sandbox_image = 'b'\n# how\nplugins.G.enable_cdi = false",
			"version = 3\nplugins.I.pinned_images.sandbox = 'b'\nplugins.R.enable_cdi = false", nil},
		{"newer overlay", "version = 2\nplugins.G.sandbox_image = 'a' # base", "[plugins.I.pinned_images]\nsandbox = 'b'", "version = 2\nplugins.G.sandbox_image = 'b'", nil},
		{"overlay that needs its version", "version = 2\nplugins.G.sandbox_image = 'a' # base", "version = 3\nplugins.I.use_local_image_pull = true",
			"version = 3\n[plugins.I]\npinned_images.sandbox = 'a'\nuse_local_image_pull = true", []string{"1 warning migrate-not-portable"}},
		{"short names in the base", "disabled_plugins = ['zfs']", "version = 2\nplugins.G.enable_cdi = true",
			"version = 2\ndisabled_plugins = ['io.containerd.snapshotter.v1.zfs']\nplugins.G.enable_cdi = true", nil},
		{"short names in the overlay", "version = 3", "plugins.cri.enable_cdi = true", "version = 3\nplugins.R.enable_cdi = true", nil},
		{"short names in both", "plugins.cri.enable_cdi = true", "plugins.cri.sandbox_image = 'p'", "plugins.cri = {enable_cdi = true, sandbox_image = 'p'}", nil},
		{"overlay of no version", "version = 4", "debug.address = '/d'", "version = 4\nplugins.'io.containerd.server.v1.debug'.address = '/d'", nil},
		{"overlay of no version on short names", "plugins.cri.enable_cdi = true", "root = '/r'", "root = '/r'\nplugins.cri.enable_cdi = true", nil},
		{"base of no version", "root = '/r'", "version = 3\nplugins.R.enable_cdi = true", "version = 3\nroot = '/r'\nplugins.R.enable_cdi = true", nil},
		{"fragments stay fragments", "root = '/r'", "state = '/s'", "root = '/r'\nstate = '/s'", nil},
		{"runc survives", "version = 2", "version = 3\n[plugins.R.containerd.runtimes.a]",
			"version = 2\nplugins.G.containerd.runtimes = {a = {}, runc.runtime_type = 'io.containerd.runc.v2'}", []string{"2 info migrate-adjusted"}},
		{"runc is lost", "version = 2", "[plugins.G.containerd.runtimes.a]", "version = 2\n[plugins.G.containerd.runtimes.a]", []string{"1 warning migrate-not-portable"}},
		{"one CNI spelling", "version = 3\nplugins.R.cni.bin_dir = '/a'", "version = 2\nplugins.G.cni.bin_dir = '/opt/cni/bin'", "version = 3\nplugins.R.cni.bin_dirs = ['/opt/cni/bin']", nil},
		{"imports add up", "version = 3\nimports = ['a']", "version = 2\nimports = ['b', 'a']", "version = 3\nimports = ['a', 'b']", nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			base, overlay := parseSpelt(t, test.base), parseSpelt(t, test.overlay)
			got, findings, err := containerd.Merge(base, overlay)
			require.NoError(t, err)
			requireMeans(t, test.want, got)
			assert.Equal(t, test.findings, findingLines(findings))
			assert.Subset(t, commentTexts(got), commentTexts(base))
		})
	}
}

func ExampleMerge() {
	base, _ := containerd.Parse("config.toml", []byte("version = 3\n"))
	fragment, _ := containerd.Parse("pause.toml", []byte(`[plugins."io.containerd.grpc.v1.cri"]
# The cluster has no way out.
sandbox_image = "registry.example/pause:3.10"
`))
	merged, _, _ := containerd.Merge(base, fragment)
	fmt.Print(string(merged.Bytes()))
	// Output:
	// version = 3
	//
	// [plugins."io.containerd.cri.v1.images".pinned_images]
	// # The cluster has no way out.
	// sandbox = "registry.example/pause:3.10"
}
