package host

import (
	"context"
	"io/fs"
	"net"
	"os"
	"path"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// openParts opens the node in dir with only some of its paths mounted.
func openParts(t *testing.T, dir, state string, paths ...string) *Root {
	t.Helper()
	opts := OpenOptions{Mounts: map[string]string{}, State: state}
	for _, name := range paths {
		opts.Mounts[name] = dir + name
	}
	root, err := OpenWith(opts)
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func TestWhatIsNotMountedIsUnseen(t *testing.T) {
	dir := testnode.Files{
		"/etc/a/file": "a", "/etc/b/file": "b", "/etc/hidden/file": "hidden", "/etc/alone": "alone", "/run/c/file": "c",
		"/etc/a/absolute -> /etc/b/file": "", "/etc/a/relative -> ../b/file": "", "/etc/a/out -> ../hidden/file": "",
	}.Dir(t)
	root := openParts(t, dir, "", "/etc/a", "/etc/b", "/etc/alone", "/run/c")
	for name, want := range map[string]string{
		"/etc/a/file": "a", "/etc/a/absolute": "b", "/etc/a/relative": "b", "/etc/alone": "alone", "/var/run/c/file": "c",
	} {
		assert.Equal(t, want, read(t, root, name))
	}
	for _, name := range []string{"etc/hidden/file", "etc/a/out", "etc/absent", "etc/ab", "usr/bin/runc"} {
		_, err := fs.ReadFile(root, name)
		require.ErrorIs(t, err, runtimeconfig.ErrUnseen, name)
		require.NotErrorIs(t, err, fs.ErrNotExist, name)
	}
	_, err := root.Stat("etc/a/absent")
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = root.ReadDir("etc")
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen, "a partial listing would pass for a whole one")
}

func TestTheInnermostMountCounts(t *testing.T) {
	outer := testnode.Files{"/etc/a/file": "covered", "/link -> etc/a": "", "/run/x": "", "/var/run -> /run": ""}.Dir(t)
	inner := testnode.Files{"/file": "inner"}.Dir(t)
	root, err := OpenWith(OpenOptions{Mounts: map[string]string{"/": outer, "/etc/a/": inner, "/var/run/new/b": inner}})
	require.NoError(t, err)
	defer func() { require.NoError(t, root.Close()) }()
	for _, name := range []string{"/etc/a/file", "/link/file", "/run/new/b/file"} {
		assert.Equal(t, "inner", read(t, root, name))
	}
	found, err := fs.Glob(root, "run/*/*/file")
	require.NoError(t, err)
	assert.Equal(t, []string{"run/new/b/file"}, found)
	mounted, err := fs.Sub(root, "etc/a")
	require.NoError(t, err)
	require.NoError(t, fstest.TestFS(mounted, "file"))
}

func TestBadOpenOptions(t *testing.T) {
	dir := testnode.Files{"/file": ""}.Dir(t)
	type places = map[string]string
	for want, opts := range map[string]OpenOptions{
		"no part of the node":          {State: "/a"},
		`the mount "etc"`:              {Mounts: places{"etc": dir}},
		`"/etc" at ""`:                 {Mounts: places{"/etc": ""}},
		"/absent: no such file":        {Mounts: places{"/etc": dir, "/opt": dir + "/absent"}},
		"/file: not a directory":       {Mounts: places{"/": dir + "/file"}},
		"/run/a is mounted twice":      {Mounts: places{"/run/a": dir, "/var/run/a": dir}},
		`"state" is not an absolute`:   {Mounts: places{"/": dir}, State: "state"},
		`"/" is not an absolute`:       {Mounts: places{"/": dir}, State: "/"},
		"/file is a file":              {Mounts: places{"/": dir}, State: "/file"},
		"/var/a is outside the node's": {Mounts: places{"/etc/a": dir}, State: "/var/a"},
		"/etc is outside the node's":   {Mounts: places{"/etc/a": dir}, State: "/etc"},
	} {
		_, err := OpenWith(opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestAFailureOrACrashAtEachStepAcrossMounts(t *testing.T) {
	mounted := []string{path.Dir(dropIn), path.Dir(specFile), mainFile, "/state"}
	edits := []runtimeconfig.Edit{write(dropIn, "ours = true\n"), write(specFile, "{}\n"), write(mainFile, newMain)}
	before := testnode.Files{mainFile: oldMain, path.Dir(dropIn) + "/a": "", "/etc/cdi/a": "", "/state/a": ""}
	for _, fatal := range []bool{false, true} {
		for at, done := 0, false; !done; at++ {
			dir, f := before.Dir(t), &fault{at: at, fatal: fatal}
			root := openParts(t, dir, "/state/ours", mounted...)
			root.beforeStep = f.step
			_, _ = root.Change(t.Context(), "me", nil, edits...)
			done = !f.hit()
			recoverOnly(t, root, nil)
			after := testnode.Read(t, os.DirFS(dir))
			if after[mainFile] == oldMain {
				require.False(t, done)
			} else {
				require.Len(t, after, len(before)+3, "two files and a ledger, at step %d", at)
				_, err := root.Change(t.Context(), "me", nil, runtimeconfig.Revert(nil))
				require.NoError(t, err)
			}
			require.Equal(t, before, testnode.Read(t, os.DirFS(dir)), "step %d", at)
			require.NoDirExists(t, dir+"/state/ours")
		}
	}
}

func TestOnlyTheOwnerWithoutANameDoesWithoutState(t *testing.T) {
	dir := sampleNode().Dir(t)
	root := openParts(t, dir, "", "/etc/daemon")
	_, err := root.Change(t.Context(), "me", nil, write(mainFile, newMain))
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	require.ErrorContains(t, err, "-state")
	assert.Equal(t, oldMain, read(t, root, mainFile))

	rejects := &ApplyOptions{Activate: func(context.Context, runtimeconfig.Activation) error { return assert.AnError }}
	_, err = root.Change(t.Context(), "", rejects, write(mainFile, newMain), write(dropIn, ""))
	require.ErrorIs(t, err, ErrRolledBack)
	assert.Equal(t, sampleNode(), testnode.Read(t, os.DirFS(dir)))

	result, err := root.Change(t.Context(), "", nil, write(mainFile, newMain))
	require.NoError(t, err)
	assert.True(t, result.NoJournal)
	assert.Equal(t, newMain, read(t, root, mainFile))
	assert.NoDirExists(t, dir+stateFolder)
}

func TestAWriteOutsideTheMountsIsRefusedAtPlanning(t *testing.T) {
	files := sampleNode()
	files["/etc/daemon/link.toml -> /opt/target.toml"] = ""
	root := openParts(t, files.Dir(t), "/etc/daemon/.state", "/etc/daemon")
	for name, needed := range map[string]string{specFile: specFile, "/etc/daemon/link.toml": "/opt/target.toml"} {
		_, err := runtimeconfig.NewPlan(root, "me", write(name, ""))
		var refused *runtimeconfig.RefusedError
		require.ErrorAs(t, err, &refused)
		require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
		assert.Equal(t, needed, refused.Findings[0].File)
		assert.Contains(t, refused.Findings[0].Remedy, "-mount")
	}
}

func TestAPlanKeepsToItsStateFolder(t *testing.T) {
	dir := sampleNode().Dir(t)
	root := openParts(t, dir, "/etc/daemon", "/")
	plan, err := runtimeconfig.NewPlan(root, "me", write(dropIn, ""))
	require.NoError(t, err)
	owners, _, err := runtimeconfig.Owners(plan.After(), nil)
	require.NoError(t, err)
	assert.Len(t, owners, 1)
	_, err = openRoot(t, dir).Apply(t.Context(), plan, nil)
	require.ErrorContains(t, err, "made for the state folder /etc/daemon")

	_, err = root.Apply(t.Context(), plan, nil)
	require.NoError(t, err)
	_, err = runtimeconfig.NewPlan(root, "", func(draft *runtimeconfig.Draft) (err error) {
		owners, _, err = runtimeconfig.Owners(draft, nil)
		return err
	})
	require.NoError(t, err)
	assert.Len(t, owners, 1)
	after := snapshot(t, root)
	assert.Equal(t, "drwx------", after["/etc/daemon/owners"])
	assert.Equal(t, "drwxr-xr-x", after[path.Dir(dropIn)], "it is no part of the state")
}

func TestCallersThatSeeDifferentPartsExcludeEachOther(t *testing.T) {
	dir := testnode.Files{"/etc/containerd/certs.d/a": "", "/opt/a/file": "", "/opt/b/file": ""}.Dir(t)
	for name, pair := range map[string][2]*Root{
		"a daemon's folder": {openRoot(t, dir), openParts(t, dir, "", "/etc/containerd")},
		"certs.d":           {openParts(t, dir, "", "/etc/containerd"), openParts(t, dir, "", "/etc/containerd/certs.d")},
		"a file":            {openParts(t, dir, "", "/opt/a/file"), openParts(t, dir, "", "/opt/a/file", "/opt/b")},
		"the state":         {openParts(t, dir, "/opt/a/state", "/opt"), openParts(t, dir, "/opt/a/state", "/opt/a")},
	} {
		unlock, err := pair[0].lock(t.Context(), nil)
		require.NoError(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		_, err = pair[1].lock(ctx, cancel)
		require.ErrorIs(t, err, context.Canceled, name)
		cancel()
		unlock()
	}
}

func TestSystemdIsNotAskedWithoutTheRoot(t *testing.T) {
	files := sampleNode()
	files["/usr/bin/systemctl"] = "#!/bin/false"
	root := openParts(t, files.Dir(t), "", "/etc/daemon", "/usr")
	_, err := root.Change(t.Context(), "", &ApplyOptions{Node: &Node{Unit: "a.service"}}, write(mainFile, newMain))
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	require.ErrorContains(t, err, "Activate")
	assert.Equal(t, oldMain, read(t, root, mainFile))
}

func TestDialASocketThatIsMountedAlone(t *testing.T) {
	socket := t.TempDir() + "/s"
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	root, err := OpenWith(OpenOptions{Mounts: map[string]string{"/run/ours/a.sock": socket}})
	require.NoError(t, err)
	defer func() { _ = root.Close() }()
	conn, err := root.Dial(t.Context(), "/var/run/ours/a.sock")
	require.NoError(t, err)
	require.NoError(t, conn.Close())
	_, err = root.Dial(t.Context(), "/run/ours/s")
	require.ErrorIs(t, err, runtimeconfig.ErrUnseen)
	_, err = root.Change(t.Context(), "", nil)
	require.NoError(t, err, "a socket cannot be locked, and need not be")
}

func TestWatchOnMounts(t *testing.T) {
	for _, mounted := range []string{"/etc/daemon", mainFile} {
		synctest.Test(t, func(t *testing.T) {
			dir := sampleNode().Dir(t)
			root, rounds := openParts(t, dir, "/var/lib/ours", mounted, "/var/lib"), 0
			edit := func(d *runtimeconfig.Draft) error {
				rounds++
				_, _ = fs.Stat(d, "usr/bin/unseen")
				return write(mainFile, newMain)(d)
			}
			report := func(_ Result, err error) { assert.NoError(t, err) }
			go func() { assert.NoError(t, root.Watch(t.Context(), "me", &WatchOptions{Report: report}, edit)) }()
			pass(10 * time.Second)
			settled := rounds
			pass(time.Minute)
			assert.Equal(t, settled, rounds, "nothing has changed")

			require.NoError(t, os.WriteFile(dir+mainFile, []byte(oldMain), 0o644))
			pass(2 * time.Second)
			assert.Equal(t, newMain, read(t, root, mainFile))
			assert.FileExists(t, dir+"/var/lib/ours/owners/me.json")
		})
	}
}
