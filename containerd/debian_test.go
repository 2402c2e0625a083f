package containerd_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// withPackage returns a node whose CNI plugins are only where Debian puts them.
func withPackage(version, main string) testnode.Files {
	return nodeOf("version = 2\n"+main,
		"/var/lib/dpkg/status", "Package: containerd\nStatus: install ok installed\nVersion: "+version+"\n",
		"/etc/cni/net.d/1.conf", `{"cniVersion": "1.0.0", "name": "pods", "type": "bridge"}`,
		"/usr/lib/cni/bridge", "#!", "/usr/lib/cni/loopback", "#!", "/opt/cni/bin/other", "#!")
}

func TestDebian13LooksForCNIPluginsInItsOwnFolder(t *testing.T) {
	for _, c := range []struct {
		release, version, main string
		findsThem              bool
	}{
		{"1.7.24", "1.7.24~ds1-6+deb13u1", "", true},
		{"1.7.24", "1.7.24~ds1-6+deb13u1", "[G.cni]\nbin_dir = '/opt/cni/bin'\n", false},
		{"1.7.35", "1.7.24~ds1-6+deb13u1", "", false},
		{"1.7.24", "1.7.24-0ubuntu1", "", false},
		{"1.6.20", "1.6.20~ds1-1", "", false},
	} {
		findings := inspect(t, c.release, withPackage(c.version, c.main).FS()).Findings
		assert.Equal(t, c.findsThem, !findings.Has("containerd.missing-cni-plugin"), "%+v: %v", c, findings)
	}
}

func TestUpstreamsCNIFolderIsAChangeOnDebian13(t *testing.T) {
	edit := containerd.Daemon{Release: "1.7.24"}.Configure(func(c *containerd.Config) error {
		c.CRI.CNI.BinDirs = []string{"/opt/cni/bin"}
		return nil
	})
	plan, err := runtimeconfig.NewPlan(withPackage("1.7.24~ds1-6", "").FS(), "me", edit)
	require.NoError(t, err)
	assert.Contains(t, plan.Diff(), `bin_dir = "/opt/cni/bin"`)
}
