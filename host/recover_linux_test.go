package host

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	stateFolder = "/var/lib/runtimeconfig"
	journalFile = stateFolder + "/" + journalName
)

// bothStates returns the sample node before and after everyAction.
func bothStates(t *testing.T) (before, after map[string]string) {
	t.Helper()
	root := openRoot(t, sampleNode().Dir(t))
	before = snapshot(t, root)
	_, err := root.Change(t.Context(), "me", nil, everyAction()...)
	require.NoError(t, err)
	return before, snapshot(t, root)
}

func TestAFaultAtEveryStep(t *testing.T) {
	before, after := bothStates(t)
	for _, fatal := range []bool{false, true} {
		for _, rejects := range []string{"", "ours"} {
			t.Run(fmt.Sprintf("fatal=%t,rejects=%s", fatal, rejects), func(t *testing.T) {
				t.Parallel()
				for at := 0; ; at++ {
					root, f := openRoot(t, sampleNode().Dir(t)), &fault{at: at, fatal: fatal}
					daemon := &fakeDaemon{root: root, rejects: rejects, loaded: oldMain, dead: f.dead}
					root.beforeStep = f.step
					_, err := root.Change(t.Context(), "me", daemon.options(), everyAction()...)
					if !f.hit() {
						require.Greater(t, at, 40)
						t.Log(at, "steps")
						return
					}
					crashed := snapshot(t, root)
					for _, name := range []string{mainFile, dropIn, specFile, oldFile} {
						require.Contains(t, []string{before[name], after[name]}, crashed[name], "step %d damaged %s", at, name)
					}
					if err != nil && !fatal && !strings.Contains(err.Error(), "next run") {
						require.Empty(t, cmp.Diff(outsideState(before), outsideState(crashed)), "step %d: %v", at, err)
					}

					root.beforeStep, daemon.dead = nil, nil
					if _, err := root.Change(t.Context(), "", daemon.options()); err != nil {
						require.ErrorIs(t, err, errRejected, "step %d", at)
					}
					want := before
					if rejects == "" && (err == nil || read(t, root, mainFile) == newMain) {
						want = after
					}
					require.Empty(t, cmp.Diff(want, snapshot(t, root)), "step %d: %v", at, err)
					require.Equal(t, read(t, root, mainFile), daemon.loaded, "step %d: the daemon missed a restart", at)
				}
			})
		}
	}
}

func TestACrashAtEveryStepOfARecovery(t *testing.T) {
	_, after := bothStates(t)
	for at := 0; ; at++ {
		root, f := crashed(t, "replace "+specFile, nil), &fault{at: at, fatal: true}
		root.beforeStep = f.step
		if _, err := root.Change(t.Context(), "", nil); !f.hit() {
			require.NoError(t, err)
			return
		}
		recoverOnly(t, root, nil)
		require.Empty(t, cmp.Diff(after, snapshot(t, root)), "step %d", at)
	}
}

// crashed returns the sample node after everyAction died at a step.
func crashed(t *testing.T, step string, opts *ApplyOptions) *Root {
	t.Helper()
	root := openRoot(t, sampleNode().Dir(t))
	dieAt(root, step)
	_, err := root.Change(t.Context(), "me", opts, everyAction()...)
	require.ErrorIs(t, err, syscall.EIO)
	root.beforeStep = nil
	return root
}

// killedWhileActivating returns the sample node with only the restart left to do.
func killedWhileActivating(t *testing.T, node *Node) *Root {
	t.Helper()
	root := openRoot(t, sampleNode().Dir(t))
	kill := func(context.Context, runtimeconfig.Activation) error {
		root.beforeStep = (&fault{fatal: true}).step
		return syscall.EIO
	}
	setInvocation(t, root, "first")
	_, err := root.Change(t.Context(), "me", &ApplyOptions{Node: node, Activate: kill}, everyAction()...)
	require.ErrorIs(t, err, syscall.EIO)
	root.beforeStep = nil
	return root
}

func setInvocation(t *testing.T, root *Root, id string) {
	t.Helper()
	folder := root.path + "/run/systemd/units"
	require.NoError(t, os.RemoveAll(folder))
	require.NoError(t, os.MkdirAll(folder, 0o755))
	require.NoError(t, os.Symlink(id, folder+"/invocation:daemon.service"))
}

func TestRecoveryKeepsWhatOthersWroteSince(t *testing.T) {
	before, after := bothStates(t)
	for name, test := range map[string]struct {
		step, theirs string
		rest         map[string]string
	}{
		"before our write": {"replace " + mainFile, oldMain + "extra = 1\n", before},
		"on top of it":     {"remove " + oldFile, newMain + "extra = 1\n", after},
		"over it":          {"remove " + oldFile, "version = 3\n", before},
		"half of a copy":   {"remove " + oldFile, "version = [", before},
	} {
		t.Run(name, func(t *testing.T) {
			root := crashed(t, test.step, nil)
			overwrite(t, root, mainFile, test.theirs)
			assert.True(t, recoverOnly(t, root, nil).Recovered)
			want := maps.Clone(test.rest)
			want[mainFile] = "-rw-r--r-- " + test.theirs
			assert.Empty(t, cmp.Diff(want, snapshot(t, root)))
		})
	}
}

func TestAPendingRestartWaitsForARunThatCanMakeIt(t *testing.T) {
	node := &Node{Unit: "daemon.service"}
	root := killedWhileActivating(t, node)
	daemon := &fakeDaemon{root: root}
	opts := daemon.options()
	opts.Node = &Node{Unit: "other.service"}
	for _, unable := range []*ApplyOptions{nil, opts, daemon.options()} {
		forbidWrites(t, root)
		result, err := root.Change(t.Context(), "me", unable, everyAction()...)
		require.NoError(t, err)
		assert.Equal(t, runtimeconfig.Restart, result.Pending)
	}
	root.beforeStep = nil
	_, err := root.Change(t.Context(), "other", nil, write("/etc/other.toml", "a = 1\n"))
	require.NoError(t, err)
	require.Empty(t, daemon.activations)

	opts.Node = node
	result := recoverOnly(t, root, opts)
	assert.Equal(t, Result{Plan: result.Plan, Recovered: true, Activated: runtimeconfig.Restart}, result)
	assert.False(t, recoverOnly(t, root, opts).Recovered)
	assert.Len(t, daemon.activations, 1)
}

func TestAPendingRestartThatFailsHasNothingToRollBackOnceOthersHaveWritten(t *testing.T) {
	node := &Node{Unit: "daemon.service"}
	root := killedWhileActivating(t, node)
	_, err := root.Change(t.Context(), "other", nil, write("/etc/other.toml", "a = 1\n"))
	require.NoError(t, err)
	want := outsideState(snapshot(t, root))

	daemon := &fakeDaemon{root: root, rejects: "ours"}
	opts := daemon.options()
	opts.Node = node
	_, err = root.Change(t.Context(), "", opts)
	require.ErrorIs(t, err, errRejected)
	assert.NotErrorIs(t, err, ErrRolledBack)
	assert.Len(t, daemon.activations, 1)
	assert.Empty(t, cmp.Diff(want, outsideState(snapshot(t, root))))
	assert.False(t, recoverOnly(t, root, opts).Recovered, "the failure blocks no later run")
}

func TestARestartThatKilledItsCallerIsCheckedAndNotRepeated(t *testing.T) {
	node := &Node{Unit: "daemon.service"}
	for rejects, want := range map[string]string{"": newMain, "ours": oldMain} {
		root := killedWhileActivating(t, node)
		setInvocation(t, root, "second")
		daemon := &fakeDaemon{root: root, rejects: rejects, loaded: newMain}
		opts := daemon.options()
		opts.Node = node
		_, err := root.Change(t.Context(), "", opts)
		assert.Equal(t, rejects != "", err != nil)
		assert.Equal(t, rejects != "", len(daemon.activations) > 0)
		assert.Equal(t, want, daemon.loaded)
		assert.NotContains(t, snapshot(t, root), journalFile)
	}
}

func TestAWriteInPlaceThatStoppedHalfwayIsOurs(t *testing.T) {
	long, short := content("a = 1\nb = 2\nc = 3\n"), content("a = 10\n")
	for _, c := range []change{{Old: long, New: short, InPlace: true}, {Old: short, New: long, InPlace: true}} {
		written := padded(c.New, len(c.Old))
		for cut := range len(written) {
			torn := slices.Concat(written[:cut], c.Old[min(cut, len(c.Old)):])
			assert.True(t, c.accountsFor(torn), "%q", torn)
		}
		for _, theirs := range []content{nil, {}, long[:3], content("a = 1\nb = 5\nc = 3\n"), padded(long, 99)} {
			assert.False(t, c.accountsFor(theirs), "%q", theirs)
		}
		c.InPlace = false
		assert.False(t, c.accountsFor(padded(short, len(long))), "a rename tears nothing")
	}
}

func TestARollbackTakesOnlyOurChangeOutOfEachFormat(t *testing.T) {
	for name, test := range map[string]struct{ old, ours, current, want string }{
		"/a.conf": {"a = 1\n", "a = 2\n", "a = 2\nb = 1\n", "a = 1\nb = 1\n"},
		"/a.json": {`{"a": 1}`, `{"a": 2}`, `{"a": 2, "b": 1}`, `{"a": 1, "b": 1}`},
		"/a.yaml": {"a: 1\n", "a: 2\n", "a: 2\nb: 1\n", "a: 1\nb: 1\n"},
		"/a.yml":  {"a: 1\n", "a: 2\n", "a: 2\nb: 1\n", "a: 1\nb: 1\n"},
	} {
		c := change{Path: name, Old: content(test.old), New: content(test.ours)}
		c.reverse()
		c.rebase(content(test.current))
		assert.Equal(t, test.current, string(c.Old), name)
		assert.Equal(t, test.want, string(c.New), name)
	}
}

func TestAJournalThatCannotBeReadStopsEverything(t *testing.T) {
	for text, cause := range map[string]string{
		``:                                   "corrupt",
		`{"version": 1, "pha`:                "corrupt",
		`{"version": 1, "phase": "singing"}`: "corrupt",
		`{"version": 1, "phase": "writing", "files": [null]}`:                "corrupt",
		`{"version": 1, "phase": "writing", "files": [{"path": "../x"}]}`:    "corrupt",
		`{"version": 1, "phase": "writing", "files": [{"path": "/"}]}`:       "corrupt",
		`{"version": 1, "phase": "writing", "files": [{"path": "/a/../x"}]}`: "corrupt",
		`{"version": 2, "files": 7}`:                                         "newer",
	} {
		files := sampleNode()
		files[journalFile] = text
		root := openRoot(t, files.Dir(t))
		forbidWrites(t, root)
		_, err := root.Change(t.Context(), "me", nil, everyAction()...)
		assert.ErrorContains(t, err, journalFile+": ")
		assert.ErrorContains(t, err, cause)
	}
}

func TestTheJournalIsPrivate(t *testing.T) {
	root := crashed(t, "replace "+mainFile, nil)
	assert.True(t, strings.HasPrefix(snapshot(t, root)[journalFile], "-rw------- {"))
	assert.Equal(t, ownership{os.Geteuid(), os.Getegid()}, ownershipOf(t, root, journalFile))
}

// The stored journal is never regenerated: nodes may hold its like for ever.
func TestRecoveryFromTheStoredJournal(t *testing.T) {
	stored, err := os.ReadFile(testnode.Path(t, "testdata/stored/journal-v1.json"))
	require.NoError(t, err)
	j, err := parseJournal(stored)
	require.NoError(t, err)
	files := sampleNode()
	files[journalFile], files[dropIn] = string(stored), "ours = true\n"
	root := openRoot(t, files.Dir(t))
	forbidWrites(t, root)
	require.NoError(t, disk{root, stateFolder}.saveJournal(j), "today's form must be the stored one")

	daemon := &fakeDaemon{root: root}
	opts := daemon.options()
	opts.Node = &Node{Unit: "containerd.service"}
	result := recoverOnly(t, root, opts)
	assert.Equal(t, Result{Plan: result.Plan, Recovered: true, Activated: restart, Pending: reload}, result)
	opts.Node = &Node{Unit: "docker.service", User: "alice"}
	assert.Equal(t, reload, recoverOnly(t, root, opts).Activated)
	assert.Equal(t, testnode.Files{mainFile: newMain, dropIn: "ours = true\n", "/var/lib/other": ""}, testnode.Read(t, root))
}
