//go:build linux

package harness

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// DockerRelease is the release of dockerd, which is Debian's.
const DockerRelease = "20.10.24"

// debianContainerd is the containerd that dockerd starts. Its folder also has ctr,
// runc and a shim.
const debianContainerd = "1.6.20"

// ContainerdReleases returns the releases of containerd, oldest first.
func ContainerdReleases() []string { return []string{debianContainerd, "1.7.35", "2.2.7", "2.4.2"} }

// cacheMount is where a node sees the cache.
const cacheMount = "/daemons"

// cache returns the folder that .ci/daemons fills.
func cache(t testing.TB) string {
	t.Helper()
	if dir := os.Getenv("RUNTIMECONFIG_DAEMONS"); dir != "" {
		return dir
	}
	dir, err := os.UserCacheDir()
	require.NoError(t, err)
	return filepath.Join(dir, "go-runtimeconfig", "daemons")
}

// Cached returns a folder that .ci/daemons has made, such as "nvidia-1.20.2".
func Cached(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(cache(t), name)
	require.DirExists(t, dir, "run .ci/daemons")
	return dir
}

// environment puts a release's programs before any stand-ins that the node has.
func environment(t testing.TB, release string) []string {
	t.Helper()
	require.FileExists(t, filepath.Join(cache(t), "containerd-"+release, "containerd"), "run .ci/daemons")
	const debian = cacheMount + "/debian"
	return []string{
		"PATH=" + cacheMount + "/containerd-" + release + ":" + debian + "/usr/bin:" + debian + "/usr/sbin:" +
			"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/bin",
		"LD_LIBRARY_PATH=/libraries",
		"HOME=/root",
	}
}
