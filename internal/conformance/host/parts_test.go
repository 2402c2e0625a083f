//go:build linux

package host

import (
	"context"
	"errors"
	"os"
	"path"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/host/live"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// pod binds some paths of the node in dir into a filesystem that is otherwise read-only, as the
// kubelet does with hostPath volumes, and opens them.
func pod(t *testing.T, dir, state string, paths ...string) *host.Root {
	t.Helper()
	here, opts := t.TempDir(), host.OpenOptions{Mounts: map[string]string{}, State: state}
	for _, name := range paths {
		opts.Mounts[name] = here + "/" + path.Base(name)
		info, err := os.Stat(dir + name)
		require.NoError(t, err)
		if info.IsDir() {
			require.NoError(t, os.Mkdir(opts.Mounts[name], 0o755))
		} else {
			require.NoError(t, os.WriteFile(opts.Mounts[name], nil, 0o644))
		}
	}
	bindReadOnly(t, here, here)
	for _, name := range paths {
		mount(t, dir+name, opts.Mounts[name], "", unix.MS_BIND, "")
	}
	root, err := host.OpenWith(opts)
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func TestDaemonsLoadWhatAPodWrites(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, release := range harness.ContainerdReleases() {
		t.Run(release, func(t *testing.T) {
			machine := harness.New(t, testnode.Files{containerdConfig: criTable, "/usr/bin/wrapper": wrapper})
			podCycle(t, machine, machine.Containerd(release), containerd.Daemon{}, containerdConfig)
		})
	}
	t.Run("dockerd", func(t *testing.T) {
		machine := harness.New(t, testnode.Files{dockerConfig: "{}\n", "/usr/bin/wrapper": wrapper})
		podCycle(t, machine, machine.Dockerd("-H", "fd://"), docker.Daemon{}, dockerConfig)
	})
}

// podCycle installs and uninstalls a runtime, with only the daemon's folder and /run mounted.
func podCycle(t *testing.T, machine *harness.Node, process *harness.Daemon, daemon runtimeconfig.Daemon, config string) {
	folder, original := path.Dir(config), read(t, machine.Dir+config)
	before := listing(t, machine.Dir+folder)
	root := pod(t, machine.Dir, folder+"/.state", folder, "/run")
	restart := func(context.Context, runtimeconfig.Activation) error {
		if process.Restart().Outcome == "exits" {
			return errors.New("the daemon exits")
		}
		return nil
	}
	opts := &host.ApplyOptions{Check: live.Check(root, &host.Node{Daemon: daemon}), Activate: restart}

	_, err := root.Change(t.Context(), "me", opts, daemon.Ensure(wrapped))
	require.NoError(t, err)
	output, err := process.RunContainer(harness.Container{Runtime: "wrapped", Script: "echo ok"})
	require.NoError(t, err)
	assert.Equal(t, "ok\n", output)
	assert.FileExists(t, machine.Dir+"/run/wrapped")

	_, err = root.Change(t.Context(), "other", opts, write(config, "{["))
	require.ErrorIs(t, err, host.ErrRolledBack)
	_, err = root.Change(t.Context(), "me", opts, runtimeconfig.Revert(daemon))
	require.NoError(t, err)
	assert.NotContains(t, process.Ask().Runtimes, "wrapped")
	assert.Equal(t, original, read(t, machine.Dir+config))
	assert.Equal(t, before, listing(t, machine.Dir+folder))
	assert.NoDirExists(t, machine.Dir+"/var/lib/runtimeconfig")
}

func TestPodsWithOtherMounts(t *testing.T) {
	if !isolated(t) {
		return
	}
	const certs = "/etc/containerd/certs.d"
	mirror := containerd.Daemon{}.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
		h.Prefer("http://localhost:5000")
		return nil
	})
	for _, test := range []struct {
		daemon                  runtimeconfig.Daemon
		edit                    runtimeconfig.Edit
		mounts                  []string
		state, changed, written string
	}{
		{containerd.Daemon{}, mirror, []string{certs}, certs + "/.state", certs + "/docker.io/hosts.toml", "localhost:5000"},
		{containerd.Daemon{}, containerd.Daemon{}.Ensure(wrapped), []string{containerdConfig, "/data"}, "/data", containerdConfig, "wrapper"},
		{crio.Daemon{}, crio.Daemon{}.Ensure(wrapped), []string{"/etc/crio", dropIns}, "/etc/crio/.state", dropIns + "/99-runtimeconfig-me.conf", "wrapper"},
	} {
		files := testnode.Files{containerdConfig: criTable, certs + "/a.io/ca.crt": "", dropIns + "/a.conf": "", "/data/a": ""}
		dir := files.Dir(t)
		root, before := pod(t, dir, test.state, test.mounts...), listing(t, dir)
		_, err := root.Change(t.Context(), "me", nil, test.edit)
		require.NoError(t, err)
		assert.Contains(t, read(t, dir+test.changed), test.written)
		_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(test.daemon))
		require.NoError(t, err)
		assert.Equal(t, before, listing(t, dir))
		assert.Equal(t, files, testnode.Read(t, os.DirFS(dir)))
	}
}

func TestAReadOnlyRootWithOneWritableFolder(t *testing.T) {
	if !isolated(t) {
		return
	}
	const folder = "/etc/containerd"
	edit := containerd.Daemon{Release: "2.2.7"}.Ensure(wrapped)
	for _, isBelowRoot := range []bool{true, false} {
		dir, whole := testnode.Files{containerdConfig: criTable, "/var/lib/a": "", "/usr/bin/wrapper": wrapper}.Dir(t), t.TempDir()
		bindReadOnly(t, dir, whole)
		opts := host.OpenOptions{Mounts: map[string]string{"/": whole}}
		if isBelowRoot {
			mount(t, dir+folder, whole+folder, "", unix.MS_BIND, "")
		} else {
			opts.Mounts[folder] = dir + folder
		}
		change := func(owner, state string) (host.Result, error) {
			opts.State = state
			root, err := host.OpenWith(opts)
			require.NoError(t, err)
			defer func() { _ = root.Close() }()
			return root.Change(t.Context(), owner, nil, edit)
		}
		before := listing(t, dir)

		_, err := change("me", "")
		require.ErrorIs(t, err, syscall.EROFS)
		require.ErrorContains(t, err, "-state")
		_, err = change("", "/var/lib/chosen")
		require.ErrorIs(t, err, syscall.EROFS)
		assert.Equal(t, criTable, read(t, dir+containerdConfig))

		result, err := change("", "")
		require.NoError(t, err)
		assert.True(t, result.NoJournal)
		assert.Empty(t, result.Plan.Findings())
		assert.Contains(t, read(t, dir+containerdConfig), "wrapper")
		assert.Equal(t, before, listing(t, dir))
	}
}
