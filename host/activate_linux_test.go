package host

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	none    = runtimeconfig.NoActivation
	reload  = runtimeconfig.Reload
	restart = runtimeconfig.Restart
)

func TestWhichActivationsAreMade(t *testing.T) {
	for name, test := range map[string]struct {
		daemon  runtimeconfig.DaemonName
		needs   runtimeconfig.Activation
		rejects string
		want    []runtimeconfig.Activation
	}{
		"none is needed":               {runtimeconfig.Docker, none, "", nil},
		"reload":                       {runtimeconfig.Docker, reload, "", []runtimeconfig.Activation{reload}},
		"containerd is never reloaded": {runtimeconfig.Containerd, reload, "", []runtimeconfig.Activation{restart}},
		"going back takes a restart":   {runtimeconfig.Docker, reload, "ours", []runtimeconfig.Activation{reload, restart}},
	} {
		t.Run(name, func(t *testing.T) {
			root := openRoot(t, sampleNode().Dir(t))
			daemon := &fakeDaemon{root: root, rejects: test.rejects}
			opts := daemon.options()
			opts.Node = &Node{Daemon: namedDaemon{name: test.daemon}}
			result, err := root.Change(t.Context(), "me", opts, func(d *runtimeconfig.Draft) error {
				return d.Write(mainFile, []byte(newMain), runtimeconfig.WriteOptions{Activation: test.needs})
			})
			assert.Equal(t, test.rejects != "", errors.Is(err, errRejected), err)
			assert.Equal(t, test.rejects != "", errors.Is(err, ErrRolledBack), err)
			assert.Equal(t, test.want, daemon.activations)
			assert.Equal(t, none, result.Pending)
		})
	}
}

func TestRollingBackKeepsAnEditMadeMeanwhile(t *testing.T) {
	for _, test := range []struct{ theirs, want, message string }{
		{"extra = 1\n" + newMain, "extra = 1\n" + oldMain, "rolled back"},
		{"version = 3\n", "version = 3\n", `except ["/etc/daemon/config.toml"]`},
	} {
		root := openRoot(t, sampleNode().Dir(t))
		want := snapshot(t, root)
		want[mainFile] = "-rw-r--r-- " + test.want
		failed := false
		_, err := root.Change(t.Context(), "me", &ApplyOptions{Activate: func(context.Context, runtimeconfig.Activation) error {
			if failed {
				return nil
			}
			failed = true
			overwrite(t, root, mainFile, test.theirs)
			return errRejected
		}}, everyAction()...)
		require.ErrorIs(t, err, errRejected)
		assert.ErrorContains(t, err, test.message)
		assert.Equal(t, test.theirs != test.want, errors.Is(err, ErrRolledBack))
		assert.Empty(t, cmp.Diff(want, snapshot(t, root)))
	}
}

func TestRollingBackKeepsANewFileThatSomeoneHasAddedTo(t *testing.T) {
	const theirs = "ours = true\nextra = 1\n"
	root := openRoot(t, sampleNode().Dir(t))
	reject := func(context.Context, runtimeconfig.Activation) error {
		overwrite(t, root, dropIn, theirs)
		return errRejected
	}
	result, err := root.Change(t.Context(), "me", &ApplyOptions{Activate: reject}, write(dropIn, "ours = true\n"))
	assert.ErrorContains(t, err, `except ["`+dropIn+`"]`)
	assert.NotErrorIs(t, err, ErrRolledBack)
	assert.Equal(t, restart, result.Pending)
	assert.Equal(t, theirs, read(t, root, dropIn))
}

func TestADaemonThatStaysDownIsReportedAndBlocksNoLaterRun(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	before := snapshot(t, root)
	hang := func(ctx context.Context, _ runtimeconfig.Activation) error { <-ctx.Done(); return ctx.Err() }
	result, err := root.Change(t.Context(), "me", &ApplyOptions{Activate: hang, Timeout: time.Millisecond}, everyAction()...)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.ErrorContains(t, err, "rolled back, but then: the daemon's restart failed")
	assert.Equal(t, restart, result.Pending)
	assert.Empty(t, cmp.Diff(before, snapshot(t, root)))
}

func TestSystemdThatCannotBeReachedIsRefusedBeforeAnyWrite(t *testing.T) {
	for cause, node := range map[string]*Node{
		"the node has no systemctl": {Unit: "daemon.service"},
		`its name is ""`:            {},
		`its name is "--all"`:       {Unit: "--all"},
		`its name is "d*"`:          {Unit: "d*"},
	} {
		root := openRoot(t, sampleNode().Dir(t))
		forbidWrites(t, root)
		_, err := root.Change(t.Context(), "me", &ApplyOptions{Node: node}, everyAction()...)
		assert.ErrorContains(t, err, cause)
	}
}

func TestACheckThatWouldNeverRunIsAnError(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	forbidWrites(t, root)
	opts := ApplyOptions{Check: func(context.Context) error { return nil }}
	_, err := root.Change(t.Context(), "me", &opts, everyAction()...)
	require.ErrorIs(t, err, errCheckAlone)
	assert.ErrorIs(t, root.Watch(t.Context(), "me", &WatchOptions{ApplyOptions: opts}, everyAction()...), errCheckAlone)
}

func TestNilOptionsEditsAndDaemonsAskForNothing(t *testing.T) {
	root := openRoot(t, sampleNode().Dir(t))
	result, err := root.Change(t.Context(), "me", nil, nil, nil)
	require.NoError(t, err)
	assert.True(t, result.Plan.Empty())

	// A node is here only for its unit, so it needs no daemon.
	opts := (&fakeDaemon{root: root}).options()
	opts.Node = &Node{Daemon: (*namedDaemon)(nil)}
	result, err = root.Change(t.Context(), "me", opts, nil, write(mainFile, newMain))
	require.NoError(t, err)
	assert.Equal(t, restart, result.Activated)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	assert.NoError(t, root.Watch(ctx, "me", nil, nil))
}

type namedDaemon struct {
	runtimeconfig.Daemon
	name runtimeconfig.DaemonName
}

func (d namedDaemon) Name() runtimeconfig.DaemonName { return d.name }
