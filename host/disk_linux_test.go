package host

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// failSteps fails each step that is described so, such as "replace /etc/a", every time.
func failSteps(root *Root, failures map[string]error) {
	root.beforeStep = func(op, name string) error { return failures[op+" "+name] }
}

func stat(t *testing.T, root *Root, name string) fs.FileInfo {
	t.Helper()
	info, err := root.Stat(name[1:])
	require.NoError(t, err)
	return info
}

type ownership struct{ UID, GID int }

func ownershipOf(t *testing.T, root *Root, name string) ownership {
	t.Helper()
	attrs, err := disk{root: root}.attributes(name)
	require.NoError(t, err)
	return ownership{attrs.UID, attrs.GID}
}

func TestWhoOwnsWhatIsNew(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	defer unix.Umask(unix.Umask(0o077))
	const user, group = 1000, 2000
	ours := ownership{0, os.Getegid()}
	for name, test := range map[string]struct {
		parent         ownership
		parentMode     fs.FileMode
		public, secret ownership
	}{
		"in root's folder":   {ownership{0, group}, 0, ours, ours},
		"in a set-group-ID":  {ownership{0, group}, fs.ModeSetgid, ownership{0, group}, ownership{0, group}},
		"in a user's folder": {ownership{user, group}, 0, ownership{user, group}, ours},
	} {
		t.Run(name, func(t *testing.T) {
			root := openRoot(t, sampleNode().Dir(t))
			parent := root.path + path.Dir(mainFile)
			require.NoError(t, os.Chown(parent, test.parent.UID, test.parent.GID))
			require.NoError(t, os.Chmod(parent, 0o755|test.parentMode))
			const secretFile = "/etc/daemon/secret.toml"
			_, err := root.Change(t.Context(), "me", nil, write(dropIn, "a = 1\n"), func(d *runtimeconfig.Draft) error {
				return d.Write(secretFile, []byte("a = 1\n"), runtimeconfig.WriteOptions{Mode: 0o600})
			})
			require.NoError(t, err)
			assert.Equal(t, test.public, ownershipOf(t, root, dropIn))
			assert.Equal(t, test.public, ownershipOf(t, root, path.Dir(dropIn)))
			assert.Equal(t, test.secret, ownershipOf(t, root, secretFile))
			assert.Equal(t, fs.ModeDir|0o755|test.parentMode, stat(t, root, path.Dir(dropIn)).Mode())
		})
	}
}

// A rootless daemon must be able to read it.
func TestAFileThatIsPrivateOnlyForItsSecretIsStillTheUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give files away")
	}
	const config = "/etc/docker/daemon.json"
	const text = `{"proxies": {"http-proxy": "http://me:hunter2@proxy.example"}}`
	guard := func(d *runtimeconfig.Draft) error { d.Guard(docker.Daemon{}); return nil }
	for _, folder := range []ownership{{1000, 2000}, {0, os.Getegid()}} {
		root := openRoot(t, testnode.Files{"/etc/docker/other": ""}.Dir(t))
		require.NoError(t, os.Chown(root.path+path.Dir(config), folder.UID, folder.GID))
		_, err := root.Change(t.Context(), "me", nil, guard, write(config, text))
		require.NoError(t, err)
		assert.Equal(t, fs.FileMode(0o600), stat(t, root, config).Mode())
		assert.Equal(t, folder, ownershipOf(t, root, config))
	}
}

func TestANewFileGetsItsFoldersLabel(t *testing.T) {
	const label, value = "security.selinux", "system_u:object_r:etc_t:s0\x00"
	root := openRoot(t, sampleNode().Dir(t))
	if err := unix.Setxattr(root.path+path.Dir(mainFile), label, []byte(value), 0); err != nil {
		t.Skip("cannot set a label here:", err)
	}
	_, err := root.Change(t.Context(), "me", nil, write(dropIn, "a = 1\n"))
	require.NoError(t, err)
	attrs, err := disk{root: root}.attributes(dropIn)
	require.NoError(t, err)
	assert.Equal(t, value, string(attrs.Extended[label]))
}

func TestAFileThatCannotBeReplacedIsWrittenInPlace(t *testing.T) {
	for _, errno := range []error{syscall.EBUSY, syscall.EROFS} {
		root := openRoot(t, sampleNode().Dir(t))
		original := stat(t, root, mainFile)
		failSteps(root, map[string]error{"replace " + mainFile: errno})
		for _, text := range []string{newMain, "version = 2\n"} {
			_, err := root.Change(t.Context(), "me", nil, write(mainFile, text))
			require.NoError(t, err)
			assert.Equal(t, text, read(t, root, mainFile))
			assert.True(t, os.SameFile(original, stat(t, root, mainFile)))
		}
	}
}

func TestASecretThatIsWrittenInPlaceIsNeverPublic(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	_, err := root.Change(t.Context(), "me", nil, write(dropIn, "a = 1\n"))
	require.NoError(t, err)
	addSecret := func(d *runtimeconfig.Draft) error {
		return d.Write(dropIn, []byte("secret = 1\n"), runtimeconfig.WriteOptions{Mode: 0o600, Activation: restart})
	}
	root.beforeStep = func(op, name string) error {
		assert.NotContains(t, snapshot(t, root)[dropIn], "r-- secret", "before %s %s", op, name)
		if op == "replace" && name == dropIn {
			return syscall.EBUSY
		}
		return nil
	}
	_, err = root.Change(t.Context(), "me", (&fakeDaemon{root: root, rejects: "version"}).options(), addSecret)
	require.ErrorIs(t, err, ErrRolledBack)
	assert.Equal(t, "-rw-r--r-- a = 1\n", snapshot(t, root)[dropIn])
	_, err = root.Change(t.Context(), "me", nil, addSecret)
	require.NoError(t, err)
	assert.Equal(t, "-rw------- secret = 1\n", snapshot(t, root)[dropIn])
}

func TestAFailedWriteInPlace(t *testing.T) {
	const short = "version = 2\n"
	// mounted returns a node whose main file is a mount point, and which has the
	// fault among the steps after the failed rename.
	mounted := func(f *fault) *Root {
		root := openRoot(t, sampleNode().Dir(t))
		busy := false
		root.beforeStep = func(op, name string) error {
			if op == "replace" && name == mainFile {
				busy = true
				return syscall.EBUSY
			}
			if busy {
				return f.step(op, name)
			}
			return nil
		}
		return root
	}
	for _, fatal := range []bool{false, true} {
		for at := 0; ; at++ {
			f := &fault{at: at, fatal: fatal}
			root := mounted(f)
			_, err := root.Change(t.Context(), "", nil, write(mainFile, short))
			if !f.hit() {
				require.Greater(t, at, 10)
				break
			}
			if err == nil {
				require.Equal(t, short, read(t, root, mainFile), "step %d", at)
			}
			recoverOnly(t, root, nil)
			require.Contains(t, []string{oldMain, short}, read(t, root, mainFile), "step %d left the file torn", at)
		}
	}
}

func TestOnlyAnUpdateIsWrittenInPlace(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	before := snapshot(t, root)
	failSteps(root, map[string]error{"replace " + dropIn: syscall.EBUSY})
	_, err := root.Change(t.Context(), "me", nil, write(dropIn, "a = 1\n"))
	require.ErrorIs(t, err, syscall.EBUSY)
	assert.Empty(t, cmp.Diff(before, snapshot(t, root)))
}

func TestAFolderThatIsAMountPointIsTheLastPlaceToStage(t *testing.T) {
	for _, errno := range []error{syscall.EXDEV, syscall.EROFS, syscall.EACCES, syscall.ENOTSUP} {
		root := openRoot(t, sampleNode().Dir(t))
		if err := probeUnnamedFiles(root); err != nil {
			t.Skip("no unnamed files here:", err)
		}
		before := snapshot(t, root)
		plan, err := runtimeconfig.NewPlan(root, "me", write(dropIn, "a = 1\n"))
		require.NoError(t, err)
		failSteps(root, map[string]error{"stage " + dropIn: errno, "write " + dropIn: syscall.ENOSPC})
		_, err = root.Apply(t.Context(), plan, nil)
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.Empty(t, cmp.Diff(before, snapshot(t, root)))

		renamed := false
		root.beforeStep = func(op, name string) error {
			if op == "stage" {
				return errno
			}
			renamed = renamed || op+" "+name == "replace "+dropIn
			return nil
		}
		_, err = root.Apply(t.Context(), plan, nil)
		require.NoError(t, err)
		assert.Equal(t, "-rw-r--r-- a = 1\n", snapshot(t, root)[dropIn])
		assert.False(t, renamed, "a new file has no name until it is whole")

		_, err = root.Change(t.Context(), "me", nil, write(dropIn, "a = 2\n"))
		require.NoError(t, err)
		assert.Equal(t, "-rw-r--r-- a = 2\n", snapshot(t, root)[dropIn])
		assert.True(t, renamed)
	}
}

func probeUnnamedFiles(root *Root) error {
	file, err := unix.Open(root.path, unix.O_TMPFILE|unix.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return unix.Close(file)
}

func TestWhereAFileMayBeStaged(t *testing.T) {
	for name, want := range map[string][]string{
		"/etc/crio/conf.d/a.conf": {stateFolder, "/etc", "/etc/crio", "/etc/crio/conf.d"},
		"/etc/cdi/a.json":         {"/etc/cdi"},
		"/etc/cdi/a.yaml":         {"/etc/cdi"},
		journalFile:               {stateFolder},
	} {
		assert.Equal(t, want, disk{state: stateFolder}.stagingFolders(name), name)
	}
}

// No test can cut the power, so this one checks the order of steps that survives that.
func TestEachChangeIsSyncedBeforeTheNext(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	var steps []string
	root.beforeStep = func(op, name string) error {
		if op != "open" && path.Base(name) != stagingName {
			steps = append(steps, op+" "+name)
		}
		return nil
	}
	_, err := root.Change(t.Context(), "me", nil, everyAction()...)
	require.NoError(t, err)
	next := func(step string, offset int) string {
		require.Contains(t, steps, step)
		return steps[slices.Index(steps, step)+offset]
	}
	for _, name := range []string{journalFile, dropIn, specFile, mainFile} {
		assert.Equal(t, "sync "+name, next("replace "+name, -1))
		assert.Equal(t, "sync "+path.Dir(name), next("replace "+name, +1))
	}
	for _, folder := range []string{stateFolder, path.Dir(dropIn), path.Dir(specFile)} {
		assert.Equal(t, "sync "+path.Dir(folder), next("mkdir "+folder, +1))
	}
	assert.Equal(t, "sync "+path.Dir(oldFile), next("remove "+oldFile, +1))
}

func TestAFolderThatCannotBeSyncedIsNoFailure(t *testing.T) {
	for _, errno := range []error{syscall.EINVAL, syscall.ENOTSUP} {
		root := openRoot(t, sampleNode().Dir(t))
		failSteps(root, map[string]error{"sync " + path.Dir(mainFile): errno})
		_, err := root.Change(t.Context(), "me", nil, write(mainFile, newMain))
		require.NoError(t, err)
		assert.Equal(t, newMain, read(t, root, mainFile))
	}
}

func TestWhatIsNoLongerAPlainFileIsStale(t *testing.T) {
	root := openRoot(t, testnode.Files{
		"/folder/file":        "a = 1\n",
		"/link -> /folder":    "",
		"/dangling -> /later": "",
		"/loop -> /loop":      "",
		"/huge":               "",
	}.Dir(t))
	require.NoError(t, syscall.Mkfifo(root.path+"/fifo", 0o644))
	require.NoError(t, os.Truncate(root.path+"/huge", tree.MaxSize+1))
	for _, name := range []string{"/folder", "/link/file", "/dangling", "/loop", "/fifo", "/huge"} {
		_, err := disk{root: root}.read(name)
		assert.ErrorIs(t, err, runtimeconfig.ErrStale, name)
	}
}

func TestAStateFolderThatIsALinkStays(t *testing.T) {
	files := sampleNode()
	files[stateFolder+" -> /data/state"] = ""
	root := openRoot(t, files.Dir(t))
	require.NoError(t, os.MkdirAll(root.path+"/data/state", 0o700))
	before := snapshot(t, root)
	for _, edit := range []runtimeconfig.Edit{write(mainFile, newMain), runtimeconfig.Revert(nil)} {
		_, err := root.Change(t.Context(), "me", nil, edit)
		require.NoError(t, err)
	}
	assert.Empty(t, cmp.Diff(before, snapshot(t, root)))
}
