//go:build linux

package harness

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const (
	// DockerRelease is Debian 12's dockerd, which every test boots.
	DockerRelease = "20.10.24"
	// SampledDockerRelease is Debian 13's, which gets fewer boots.
	SampledDockerRelease = "26.1.5"
)

const (
	// debianContainerd is Debian 12's. Its folder also has ctr, runc and a shim.
	debianContainerd = "1.6.20"
	// debian13Containerd shares its folder with Debian 13's dockerd.
	debian13Containerd = "1.7.24"
)

// containerdOf is the containerd that each dockerd starts.
var containerdOf = map[string]string{DockerRelease: debianContainerd, SampledDockerRelease: debian13Containerd}

// DockerReleases returns the releases of dockerd, oldest first.
func DockerReleases() []string { return []string{DockerRelease, SampledDockerRelease} }

// ContainerdReleases returns the releases of containerd that every test boots, oldest first.
func ContainerdReleases() []string { return []string{debianContainerd, "1.7.35", "2.2.7", "2.4.2"} }

// SampledContainerdReleases returns those between them, which get fewer boots to keep CI short.
func SampledContainerdReleases() []string {
	return []string{debian13Containerd, "2.0.14", "2.1.9", "2.3.7"}
}

// AllContainerdReleases returns both kinds, oldest first.
func AllContainerdReleases() []string {
	all := slices.Concat(ContainerdReleases(), SampledContainerdReleases())
	slices.SortFunc(all, func(a, b string) int {
		x, _ := release.Parse(a)
		y, _ := release.Parse(b)
		return cmp.Compare(x, y)
	})
	return all
}

// WithPackage adds the record that dpkg has of a release of containerd, where Debian's build differs from upstream's.
func WithPackage(release string, files testnode.Files) testnode.Files {
	if release == debian13Containerd {
		files = maps.Clone(files)
		files["/var/lib/dpkg/status"] = "Package: containerd\nStatus: install ok installed\nVersion: " + release + "~ds1-6\n"
	}
	return files
}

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
