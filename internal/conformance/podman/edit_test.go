//go:build linux

package podman

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const widgetSpec = `{"cdiVersion": "0.5.0", "kind": "vendor.example/widget", "devices": [{"name": "first", "containerEdits": {
	"env": ["WIDGET=first"], "deviceNodes": [{"path": "/dev/widget", "hostPath": "/dev/zero"}]}}]}`

// working returns a node with the real conmon and runc.
func working(t *testing.T, release string, more testnode.Files) (*harness.Node, harness.Podman, *host.Root) {
	files := maps.Clone(standIns)
	maps.Copy(files, more)
	files["/usr/bin/runc"] = "#!/bin/sh\nLD_LIBRARY_PATH=/libraries exec /daemons/debian/usr/sbin/runc \"$@\"\n"
	files["/etc/containers/storage.conf"] = storages[0]
	n := harness.New(t, files)
	p := n.Podman(release)
	conmon := "#!/bin/sh\n" + p.Libraries() + " exec " + p.Program("conmon") + " \"$@\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(n.Dir, "/usr/bin/conmon"), []byte(conmon), 0o755))
	root, err := host.Open(n.Dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, root.Close()) })
	return n, p, root
}

func TestAContainerRunsThroughAnAddedRuntimeWithACDIDevice(t *testing.T) {
	for _, release := range harness.PodmanReleases(t) {
		t.Run(release, func(t *testing.T) {
			n, p, root := working(t, release, testnode.Files{
				"/opt/wrapper":         "#!/bin/sh\necho \"$*\" >>/opt/calls\nexec /usr/bin/runc \"$@\"\n",
				"/etc/cdi/widget.json": widgetSpec,
				"/etc/containers/containers.conf.d/site.conf": "[engine]\nruntime = 'runc'\nevents_logger = 'none'\n",
			})
			daemon := podman.Daemon{Release: release}
			in := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "wrapper", Binary: "/opt/wrapper"}}, Default: "wrapper"}
			result, err := root.Change(t.Context(), "me", nil, daemon.Ensure(in), runtimeconfig.Set(daemon, runtimeconfig.Path{"containers", "env"}, []string{"OURS=1"}))
			require.NoError(t, err)
			assert.Equal(t, runtimeconfig.NoActivation, result.Pending)

			container := harness.Container{Script: "test -c /dev/widget && echo $WIDGET $OURS", CDIDevices: []string{"vendor.example/widget=first"}}
			out, log, err := p.RunContainer(container)
			require.NoError(t, err, log)
			assert.Equal(t, "first 1\n", out)
			calls := filepath.Join(n.Dir, "/opt/calls")
			assert.Contains(t, testnode.Read(t, os.DirFS(filepath.Dir(calls)))["/calls"], "create --bundle")

			_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(daemon))
			require.NoError(t, errors.Join(err, os.Remove(calls)))
			out, log, err = p.RunContainer(container)
			require.NoError(t, err, log)
			assert.Equal(t, "first\n", out)
			assert.NoFileExists(t, calls)
		})
	}
}

func TestSpecFoldersAreReadAsPredicted(t *testing.T) {
	for _, release := range harness.PodmanReleases(t) {
		_, p, root := working(t, release, testnode.Files{
			"/opt/cdi/widget.json":            widgetSpec,
			"/etc/containers/containers.conf": "[engine]\ncdi_spec_dirs = ['/opt/cdi']\nevents_logger = 'none'\n",
		})
		loaded, err := podman.Daemon{Release: release}.Inspect(root)
		require.NoError(t, err)
		_, log, err := p.RunContainer(harness.Container{Script: "true", CDIDevices: []string{"vendor.example/widget=first"}})
		assert.Equal(t, slices.Contains(loaded.CDI.SpecDirs, "/opt/cdi"), err == nil, "%s: %s", release, log)
		assert.Equal(t, err != nil, strings.Contains(log, "unresolvable CDI devices"), log)
	}
}

func TestPullsFollowAnIntent(t *testing.T) {
	for _, release := range harness.PodmanReleases(t) {
		n, p, root := working(t, release, nil)
		trusted, unverified, plain, mirror, stranger := n.TLSRegistry(), n.TLSRegistry(), n.HTTPRegistry(), n.TLSRegistry(), n.TLSRegistry()
		_, err := root.Change(t.Context(), "me", nil, podman.Daemon{Release: release}.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{
			{Host: trusted.Host, CA: trusted.CA}, {Host: unverified.Host, Insecure: true}, {Host: plain.Host, Insecure: true},
			{Host: "docker.io", Mirrors: []string{mirror.Host + "/v2/hub"}}, {Host: mirror.Host, CA: mirror.CA},
		}}))
		require.NoError(t, err)
		for _, registry := range []string{trusted.Host, unverified.Host, plain.Host, "docker.io"} {
			_, log, err := p.Run(nil, "pull", registry+"/app:1")
			assert.NoError(t, err, log)
		}
		assert.Contains(t, mirror.LastManifest(), "/v2/hub/library/app/")
		_, log, _ := p.Run(nil, "pull", stranger.Host+"/app:1")
		assert.Contains(t, log, "certificate")
	}
}
