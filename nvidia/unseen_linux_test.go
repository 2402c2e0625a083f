package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// partOf opens only some of a node's folders.
func partOf(t *testing.T, node files, folders ...string) *host.Root {
	t.Helper()
	dir, mounts := node.Dir(t), map[string]string{}
	for _, folder := range folders {
		mounts[folder] = dir + folder
	}
	root, err := host.OpenWith(host.OpenOptions{Mounts: mounts})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, root.Close()) })
	return root
}

func TestEnsureWithoutTheToolkitsFileMounted(t *testing.T) {
	root := partOf(t, with(toolkit("/usr/bin"), runc, runtimes()), "/usr", "/etc/containerd")
	p, err := runtimeconfig.NewPlan(root, "", nvidia.Ensure(containerd17, asDefault))
	require.NoError(t, err)
	assert.Contains(t, summary(p.Findings()), "warning plan.unseen "+toolkitConfig)

	root = partOf(t, with(toolkit("/usr/bin"), packagedCRIO()), "/usr", "/etc/crio")
	_, err = runtimeconfig.NewPlan(root, "", nvidia.Ensure(crio130, asDefault))
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	assert.ErrorContains(t, err, toolkitConfig)
}
