//go:build linux

package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	config  = "/etc/crio/crio.conf"
	dropIns = "/etc/crio/crio.conf.d"
)

// A disk that grows a page at a time runs out at each write in turn.
func TestAFullDisk(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, small := range []string{"", "/etc", "/var"} {
		for pages, done := 1, false; !done; pages++ {
			require.True(t, t.Run(fmt.Sprint(small, pages), func(t *testing.T) {
				dir := t.TempDir()
				mount(t, "small", dir+small, "tmpfs", 0, fmt.Sprint("nr_blocks=", pages))
				require.NoError(t, os.CopyFS(dir, testnode.Files{config: "a = 1\n"}.FS()))
				before := listing(t, dir)
				long := strings.Repeat("# padding\n", 500)
				_, err := open(t, dir).Change(t.Context(), "me", nil, write(config, "a = 2\n"+long), write(dropIns+"/x.conf", "b = 2\n"+long))
				if done = err == nil; done {
					require.Greater(t, pages, 3)
					return
				}
				require.ErrorIs(t, err, syscall.ENOSPC)
				assert.NotContains(t, err.Error(), dir)
				assert.Equal(t, before, listing(t, dir), err)
				assert.Equal(t, "a = 1\n", read(t, dir+config))
			}))
		}
	}
}

func TestAReadOnlyFilesystem(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, readOnly := range []string{"", "/etc", "/etc/crio", config, "/var"} {
		dir := testnode.Files{config: "a = 1\n", "/opt/other.toml": "", "/var/other": ""}.Dir(t)
		bindReadOnly(t, dir+readOnly, dir+readOnly)
		before := listing(t, dir)
		_, err := open(t, dir).Change(t.Context(), "me", nil, write("/opt/first.toml", "a = 1\n"), write(config, "a = 2\n"))
		require.ErrorIs(t, err, syscall.EROFS, readOnly)
		assert.NotContains(t, err.Error(), "next run")
		assert.Equal(t, before, listing(t, dir), err)
		assert.Equal(t, "a = 1\n", read(t, dir+config))

		_, err = open(t, dir).Change(t.Context(), "me", nil, write(config, "a = 1\n"))
		assert.NoError(t, err, "an empty plan needs no write")
	}
}

func TestAConfigFileThatIsABindMount(t *testing.T) {
	if !isolated(t) {
		return
	}
	const original = "a = 1\nb = 2\n"
	for _, folderIsReadOnly := range []bool{false, true} {
		dir, source := testnode.Files{config: "covered"}.Dir(t), testnode.Files{"/source": original}.Dir(t)+"/source"
		if folderIsReadOnly {
			bindReadOnly(t, dir+"/etc", dir+"/etc")
		}
		mount(t, source, dir+config, "", unix.MS_BIND, "")
		root, before := open(t, dir), listing(t, dir)
		for _, text := range []string{original + "c = 3\n", "a = 1\n"} {
			_, err := root.Change(t.Context(), "me", nil, write(config, text))
			require.NoError(t, err)
			assert.Equal(t, text, read(t, source))
		}
		rejected := errors.New("rejected")
		_, err := root.Change(t.Context(), "me", &host.ApplyOptions{
			Activate: func(context.Context, runtimeconfig.Activation) error { return rejected },
		}, write(config, "a = 5\nz = 1\n"))
		require.ErrorIs(t, err, rejected)
		assert.Equal(t, "a = 1\n", read(t, source))

		_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(nil))
		require.NoError(t, err)
		assert.Equal(t, original, read(t, source))
		assert.Equal(t, before, listing(t, dir))
	}
}

func TestNothingTemporaryAppearsInADropInFolder(t *testing.T) {
	if !isolated(t) {
		return
	}
	for _, separate := range []string{"/opt", "/var", "/etc", "/etc/crio", dropIns} {
		dir := t.TempDir()
		mount(t, "separate", dir+separate, "tmpfs", 0, "")
		require.NoError(t, os.CopyFS(dir, testnode.Files{dropIns + "/theirs.conf": "a = 1\n"}.FS()))
		before := listing(t, dir)
		events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		require.NoError(t, err)
		_, err = unix.InotifyAddWatch(events, dir+dropIns, unix.IN_CREATE|unix.IN_MOVED_TO)
		require.NoError(t, err)
		root := open(t, dir)
		for i, text := range []string{"b = 1\n", "b = 2\n"} {
			_, err = root.Change(t.Context(), "me", nil, write(dropIns+"/ours.conf", text))
			require.NoError(t, err)
			assert.Equal(t, text, read(t, dir+dropIns+"/ours.conf"))
			seen := make([]byte, 4096)
			_, err = unix.Read(events, seen)
			require.NoError(t, err)
			assert.Contains(t, string(seen), "ours.conf")
			// Where the folder is a mount point, the rename of an update can come from nowhere else.
			assert.Equal(t, separate == dropIns && i > 0, strings.Contains(string(seen), ".tmp"), separate)
		}
		_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(nil))
		require.NoError(t, errors.Join(err, unix.Close(events)))
		assert.Equal(t, before, listing(t, dir))
	}
}

// A rootless daemon's user must still be able to edit its files.
func TestNewFilesInAUsersFolderAreTheUsers(t *testing.T) {
	const user = 1000
	dir := testnode.Files{"/home/ann/.profile": ""}.Dir(t)
	require.NoError(t, os.Chown(dir+"/home/ann", user, user))
	_, err := open(t, dir).Change(t.Context(), "me", nil, write("/home/ann/.config/docker/daemon.json", "{}\n"), func(d *runtimeconfig.Draft) error {
		return d.Write("/home/ann/secret.json", []byte("{}\n"), runtimeconfig.WriteOptions{Mode: 0o600})
	})
	require.NoError(t, err)
	for name, want := range map[string]uint32{".config": user, ".config/docker": user, ".config/docker/daemon.json": user, "secret.json": 0} {
		var stat unix.Stat_t
		require.NoError(t, unix.Stat(dir+"/home/ann/"+name, &stat))
		assert.Equal(t, [2]uint32{want, want}, [2]uint32{stat.Uid, stat.Gid}, name)
	}
}

func TestWithoutRoot(t *testing.T) {
	const nobody = 65534
	dir := testnode.Files{"/etc/mine/a.toml": "", "/etc/closed/a.toml": "", "/etc/mine/roots.toml": ""}.Dir(t)
	require.NoError(t, os.Chmod(filepath.Dir(dir), 0o755))
	for _, name := range []string{"", "/etc", "/etc/mine", "/etc/mine/a.toml", "/etc/closed/a.toml"} {
		require.NoError(t, os.Chown(dir+name, nobody, nobody))
	}
	before := listing(t, dir)
	for _, test := range [][2]string{
		{"/etc/closed/a.toml", "/etc/closed/a.toml: permission denied"},
		{"/etc/closed/new.toml", "/etc/closed/new.toml: permission denied"},
		{"/etc/mine/roots.toml", "set the owner and attributes of /etc/mine/roots.toml: operation not permitted"},
		{"/etc/mine/a.toml", ""},
	} {
		cmd := job("write", dir, test[0])
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		output, err := cmd.CombinedOutput()
		if test[1] == "" {
			require.NoError(t, err, "%s", output)
			assert.Equal(t, "a = 1\n", read(t, dir+test[0]))
		} else {
			assert.Contains(t, string(output), test[1])
			assert.Equal(t, before, listing(t, dir))
		}
	}
}
