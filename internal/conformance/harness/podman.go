//go:build linux

package harness

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// podmanFolders returns the name of each release's folder in the cache.
func podmanFolders(t testing.TB) map[string]string {
	t.Helper()
	folders := map[string]string{}
	names, _ := filepath.Glob(filepath.Join(cache(t), "podman-*", "release"))
	for _, name := range names {
		release, err := os.ReadFile(name)
		require.NoError(t, err)
		folders[strings.TrimSpace(string(release))] = filepath.Base(filepath.Dir(name))
	}
	require.GreaterOrEqual(t, len(folders), 2, "run .ci/daemons")
	return folders
}

// PodmanReleases returns the releases of Podman, oldest first.
func PodmanReleases(t testing.TB) []string { return slices.Sorted(maps.Keys(podmanFolders(t))) }

// Podman is a release of Podman on a node.
type Podman struct {
	node *Node
	// folder is the node's path of its packages.
	folder string
}

// Podman prepares the node for a release. Its PATH has only the node's own folders.
func (n *Node) Podman(release string) Podman {
	n.t.Helper()
	p := Podman{n, cacheMount + "/" + podmanFolders(n.t)[release]}
	require.NoError(n.t, n.inside(func() error {
		// Podman keeps its locks there, and the node's /dev is this machine's.
		err := unix.Mount("scratch", "/dev/shm", "tmpfs", 0, "")
		// A newer suite's programs need its C library, on which the older ones run too.
		for _, pattern := range []string{"ld-linux*", "libc.so.6"} {
			libraries, _ := filepath.Glob(p.folder + "/usr/lib/*/" + pattern)
			for _, name := range libraries {
				err = errors.Join(err, unix.Mount(name, strings.TrimPrefix(name, p.folder+"/usr"), "", unix.MS_BIND, ""))
			}
		}
		return err
	}))
	return p
}

// Program returns the node's path of a program that comes with the release, such as conmon.
func (p Podman) Program(name string) string { return p.folder + "/usr/bin/" + name }

// Libraries returns the entry of an environment with which those programs find their libraries.
func (p Podman) Libraries() string {
	triplet := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-linux-gnu"
	return "LD_LIBRARY_PATH=" + p.folder + "/usr/lib/" + triplet + ":" + p.folder + "/lib/" + triplet + ":/libraries"
}

// Run runs Podman, through a wrapper such as "env A=1" if there is one. It returns both outputs.
func (p Podman) Run(wrapper []string, args ...string) (stdout, log string, err error) {
	p.node.t.Helper()
	var out, stderr bytes.Buffer
	cmd := p.node.command(debianContainerd, slices.Concat(wrapper, []string{p.Program("podman")}, args))
	cmd.Env = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", p.Libraries()}
	cmd.Stdout, cmd.Stderr = &out, &stderr
	require.NoError(p.node.t, p.node.inside(cmd.Start))
	err = cmd.Wait()
	return out.String(), stderr.String(), err
}

// RunContainer runs a busybox container, without a network, and returns its output.
func (p Podman) RunContainer(c Container) (stdout, log string, err error) {
	p.node.t.Helper()
	p.node.provide("/etc/hosts", "/etc/resolv.conf")
	_, log, err = p.Run(nil, "load", "-i", p.node.writeImage())
	require.NoError(p.node.t, err, log)
	// Root may lack the capability to raise the limits that Podman asks for by default.
	args := []string{
		"run", "--rm", "--pull=never", "--network=none", "--cgroup-manager=cgroupfs", "--cgroups=no-conmon",
		"--cgroup-parent=" + p.node.cgroup(), "--ulimit=nofile=1024", "--ulimit=nproc=1024",
	}
	if c.Runtime != "" {
		args = append(args, "--runtime="+c.Runtime)
	}
	for _, device := range c.CDIDevices {
		args = append(args, "--device="+device)
	}
	return p.Run(nil, append(args, imageName, busybox, "sh", "-c", c.Script)...)
}
