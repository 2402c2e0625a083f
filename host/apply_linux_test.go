package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestApplyThenNothingThenRevert(t *testing.T) {
	defer unix.Umask(unix.Umask(0o077))
	root := openRoot(t, sampleNode().Dir(t))
	before := snapshot(t, root)
	plan, err := runtimeconfig.NewPlan(root, "me", everyAction()...)
	require.NoError(t, err)
	want := testnode.Read(t, plan.After())

	result, err := root.Apply(t.Context(), plan, nil)
	require.NoError(t, err)
	assert.Equal(t, Result{Plan: plan, Pending: runtimeconfig.Restart}, result)
	assert.Equal(t, want, testnode.Read(t, root))
	after := snapshot(t, root)
	assert.Equal(t, "-rw-r--r-- ours = true\n", after[dropIn])
	assert.Equal(t, "drwxr-xr-x", after[path.Dir(dropIn)])
	assert.Equal(t, "drwx------", after[stateFolder])

	forbidWrites(t, root)
	daemon := &fakeDaemon{root: root}
	result, err = root.Change(t.Context(), "me", daemon.options(), everyAction()...)
	require.NoError(t, err)
	assert.True(t, result.Plan.Empty())
	assert.Empty(t, daemon.activations)

	root.beforeStep = nil
	_, err = root.Change(t.Context(), "me", nil, runtimeconfig.Revert(nil))
	require.NoError(t, err)
	assert.Equal(t, names(before), names(snapshot(t, root)))
	assert.Equal(t, oldMain, read(t, root, mainFile))
}

func TestRevertRemovesParentsOfTheStateOnlyIfWeMadeThem(t *testing.T) {
	root := openRoot(t, t.TempDir())
	if err := unix.Setxattr(root.path, "user.probe", nil, 0); err != nil {
		t.Skip("no extended attributes here:", err)
	}
	require.NoError(t, os.Mkdir(root.path+"/var", 0o755))
	before := snapshot(t, root)
	for _, edit := range []runtimeconfig.Edit{write(mainFile, newMain), runtimeconfig.Revert(nil)} {
		_, err := root.Change(t.Context(), "me", nil, edit)
		require.NoError(t, err)
	}
	assert.Empty(t, cmp.Diff(before, snapshot(t, root)))
}

func TestWritesKeepAttributesAndLinks(t *testing.T) {
	outside := testnode.Files{"/real.toml": "outside = true\n"}.Dir(t)
	target := outside + "/real.toml"
	root := openRoot(t, testnode.Files{mainFile + " -> " + target: "", target: oldMain}.Dir(t))
	file := filepath.Join(root.path, target)
	if os.Geteuid() == 0 {
		require.NoError(t, os.Chown(file, 1234, 5678))
	}
	require.NoError(t, os.Chmod(file, 0o440|fs.ModeSetuid))
	_ = unix.Setxattr(file, "user.note", []byte("kept"), 0)
	before, err := disk{root: root}.attributes(target)
	require.NoError(t, err)

	_, err = root.Change(t.Context(), "me", nil, write(mainFile, newMain))
	require.NoError(t, err)
	after, err := disk{root: root}.attributes(target)
	require.NoError(t, err)
	assert.Equal(t, before, after)
	assert.Equal(t, newMain, read(t, root, target))
	assert.Contains(t, testnode.Read(t, root), mainFile+" -> "+target)
	assert.Equal(t, testnode.Files{"/real.toml": "outside = true\n"}, testnode.Read(t, os.DirFS(outside)))
}

func TestAnUpdateNarrowsTheModeOfOurOwnFile(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	withMode := func(text string, mode fs.FileMode) runtimeconfig.Edit {
		return func(d *runtimeconfig.Draft) error {
			return d.Write(dropIn, []byte(text), runtimeconfig.WriteOptions{Mode: mode, Activation: runtimeconfig.Restart})
		}
	}
	_, err := root.Change(t.Context(), "me", nil, withMode("a = 1\n", 0o644))
	require.NoError(t, err)
	_, err = root.Change(t.Context(), "me", (&fakeDaemon{root: root, rejects: "version"}).options(), withMode("a = 2\n", 0o600))
	require.ErrorIs(t, err, errRejected)
	assert.Equal(t, "-rw-r--r-- a = 1\n", snapshot(t, root)[dropIn])
	_, err = root.Change(t.Context(), "me", nil, withMode("a = 2\n", 0o600))
	require.NoError(t, err)
	assert.Equal(t, "-rw------- a = 2\n", snapshot(t, root)[dropIn])
}

func TestStagingIsOutOfTheDaemonsSight(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	staged := map[string]bool{}
	root.beforeStep = func(string, string) error {
		for name := range outsideState(snapshot(t, root)) {
			if path.Base(name) == stagingName {
				staged[name] = true
			}
		}
		return nil
	}
	_, err := root.Change(t.Context(), "me", nil, everyAction()...)
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"/etc/cdi/" + stagingName: true}, staged, "only a CDI spec is renamed within its folder")
}

func TestAStalePlanWritesNothing(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	plan, err := runtimeconfig.NewPlan(root, "me", everyAction()...)
	require.NoError(t, err)
	overwrite(t, root, mainFile, "version = 3\n")
	forbidWrites(t, root)
	_, err = root.Apply(t.Context(), plan, nil)
	require.ErrorIs(t, err, runtimeconfig.ErrStale)
	assert.ErrorContains(t, err, mainFile)
}

func TestAWriterThatIgnoresTheLockIsNotClobbered(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	plan, err := runtimeconfig.NewPlan(root, "me", everyAction()...)
	require.NoError(t, err)
	want := snapshot(t, root)
	want[mainFile] = "-rw-r--r-- version = 3\n"
	root.beforeStep = func(op, name string) error {
		if op == "sync" && name == mainFile {
			overwrite(t, root, mainFile, "version = 3\n")
		}
		return nil
	}
	_, err = root.Apply(t.Context(), plan, nil)
	require.ErrorIs(t, err, runtimeconfig.ErrStale)
	assert.Empty(t, cmp.Diff(want, snapshot(t, root)))
}

func TestChangePlansAgainAfterAWriterThatIgnoresTheLock(t *testing.T) {
	for intrusions := range staleAttempts + 1 {
		node := &Node{Unit: "daemon.service"}
		root := killedWhileActivating(t, node)
		opts := (&fakeDaemon{root: root}).options()
		opts.Node = node
		plans := 0
		result, err := root.Change(t.Context(), "", opts, func(d *runtimeconfig.Draft) error {
			_, err := fs.ReadFile(d, mainFile[1:])
			if plans++; plans <= intrusions {
				overwrite(t, root, mainFile, fmt.Sprintln("version =", plans))
			}
			return err
		})
		assert.Equal(t, min(intrusions+1, staleAttempts), plans)
		assert.Equal(t, intrusions == staleAttempts, errors.Is(err, runtimeconfig.ErrStale), err)
		assert.True(t, result.Recovered, "what the first attempt did is still reported")
		assert.Equal(t, restart, result.Activated)
	}
}

func TestCancelling(t *testing.T) {
	for _, step := range []string{"start", "replace " + specFile, "activate"} {
		t.Run(step, func(t *testing.T) {
			root := openRoot(t, sampleNode().Dir(t))
			before := snapshot(t, root)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			reach := func(now string) {
				if now == step {
					cancel()
				}
			}
			root.beforeStep = func(op, name string) error { reach(op + " " + name); return nil }
			reach("start")
			opts := &ApplyOptions{Activate: func(ctx context.Context, _ runtimeconfig.Activation) error {
				reach("activate")
				return ctx.Err()
			}}
			_, err := root.Change(ctx, "me", opts, everyAction()...)
			require.ErrorIs(t, err, context.Canceled)
			assert.NotContains(t, err.Error(), "but then", "the restoring restart must not be cancelled")
			assert.Empty(t, cmp.Diff(before, snapshot(t, root)))
		})
	}
}

func TestWaitingForTheLockIsAnnouncedAndCanBeCancelled(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	unlock, err := root.lock(t.Context(), nil)
	require.NoError(t, err)
	defer unlock()
	ctx, cancel := context.WithTimeout(t.Context(), 3*lockInterval)
	defer cancel()
	waits := 0
	opts := &ApplyOptions{Waiting: func() { waits++ }}
	_, err = root.Change(ctx, "me", opts, everyAction()...)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, 1, waits)

	_, err = openRoot(t, sampleNode().Dir(t)).Change(t.Context(), "me", opts, everyAction()...)
	require.NoError(t, err)
	assert.Equal(t, 1, waits, "nobody held that lock")
}

func TestConcurrentCallersAllSucceed(t *testing.T) {
	const callers, rounds = 8, 3
	root := openRoot(t, testnode.Files{mainFile: oldMain}.Dir(t))
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for round := range rounds {
				owner := fmt.Sprintf("r%d-%d", caller, round)
				_, err := root.Change(t.Context(), owner, nil, func(d *runtimeconfig.Draft) error {
					text, err := fs.ReadFile(d, mainFile[1:])
					return errors.Join(err, write(mainFile, string(text)+"[runtimes."+owner+"]\n")(d))
				})
				assert.NoError(t, err)
			}
		})
	}
	all.Wait()
	assert.Len(t, read(t, root, mainFile), len(oldMain)+callers*rounds*len("[runtimes.r0-0]\n"))
}

func TestAFIFOHangsNobody(t *testing.T) {
	root := openRoot(t, t.TempDir())
	require.NoError(t, syscall.Mkfifo(root.path+"/fifo", 0o644))
	_, err := root.Open("fifo")
	require.EqualError(t, err, "open /fifo: not a regular file")
	_, err = root.ReadDir("fifo")
	require.ErrorIs(t, err, syscall.ENOTDIR)
	_, err = root.Open("fifo/below")
	require.ErrorIs(t, err, syscall.ENOTDIR)
	_, err = Open(root.path + "/fifo")
	require.ErrorIs(t, err, syscall.ENOTDIR)
}
