package host

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const attemptsFile = "/var/lib/runtimeconfig/catch-up"

type activations = []runtimeconfig.Activation

// laggard is a daemon with one difference, which an activation may end.
type laggard struct {
	difference     string
	needs, curedBy runtimeconfig.Activation
	isDown         bool
	// then runs after each activation.
	then        func() error
	activations activations
}

func (d *laggard) options() *ApplyOptions {
	return &ApplyOptions{
		Activate: func(_ context.Context, a runtimeconfig.Activation) error {
			d.activations = append(d.activations, a)
			if d.curedBy != none && a >= d.curedBy {
				d.difference = ""
			}
			if d.then != nil {
				return d.then()
			}
			return nil
		},
		CatchUp: func(context.Context) (lag *Lag, _ error) {
			if !d.isDown {
				lag = &Lag{}
			}
			if !d.isDown && d.difference != "" {
				lag = &Lag{Findings: runtimeconfig.Findings{{Message: d.difference}}, Needs: d.needs}
			}
			return lag, nil
		},
	}
}

func TestCatchingUp(t *testing.T) {
	fail := func() error { return errRejected }
	for name, test := range map[string]struct {
		daemon      laggard
		want        activations
		staysBehind bool
	}{
		"in step":              {},
		"stopped":              {daemon: laggard{isDown: true}},
		"a reload":             {laggard{difference: "a", needs: reload, curedBy: reload}, activations{reload}, false},
		"a reload falls short": {laggard{difference: "a", needs: reload, curedBy: restart}, activations{reload, restart}, false},
		"a restart":            {laggard{difference: "a", needs: restart, curedBy: restart}, activations{restart}, false},
		"nothing helps":        {laggard{difference: "a", needs: reload}, activations{reload, restart}, true},
		"activations fail":     {laggard{difference: "a", needs: reload, then: fail}, activations{reload, restart}, true},
		"it would not start":   {laggard{difference: "a", curedBy: restart}, nil, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				root := openRoot(t, sampleNode().Dir(t))
				before := snapshot(t, root)
				for range 3 {
					_, err := root.Change(t.Context(), "me", test.daemon.options())
					assert.Equal(t, test.staysBehind, errors.Is(err, ErrBehind), err)
					assert.Equal(t, test.want, test.daemon.activations)
				}
				test.daemon.difference = ""
				recoverOnly(t, root, test.daemon.options())
				assert.Equal(t, before, snapshot(t, root), "something was left behind")
			})
		})
	}
}

func TestOnlyANewDifferenceIsWorthAnotherRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := openRoot(t, sampleNode().Dir(t))
		daemon := &laggard{difference: "a", needs: restart}
		_, err := root.Change(t.Context(), "me", daemon.options(), write(mainFile, newMain))
		require.ErrorIs(t, err, ErrBehind)
		assert.Equal(t, newMain, read(t, root, mainFile))
		for _, step := range []struct {
			difference string
			isDown     bool
			restarts   int
		}{{"a", false, 1}, {"a", true, 1}, {"a", false, 1}, {"b", false, 2}, {"", false, 2}, {"b", false, 3}} {
			daemon.difference, daemon.isDown = step.difference, step.isDown
			_, _ = root.Change(t.Context(), "", daemon.options())
			assert.Len(t, daemon.activations, step.restarts, step)
		}
	})
}

func TestACallerThatItsRestartKills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const invocation = "/run/systemd/units/invocation:d.service"
		dir := testnode.Files{invocation + " -> 0": ""}.Dir(t)
		root := openRoot(t, dir)
		daemon := &laggard{difference: "a", needs: restart}
		run := func() {
			opts := daemon.options()
			opts.Node = &Node{Unit: "d.service"}
			done := make(chan struct{})
			go func() {
				defer close(done)
				_, _ = root.Change(t.Context(), "me", opts)
			}()
			<-done
		}
		// A restart that never took place is tried again.
		daemon.then = func() error { return errRejected }
		run()
		daemon.then = func() error {
			assert.NoError(t, errors.Join(os.Remove(dir+invocation), os.Symlink(strconv.Itoa(len(daemon.activations)), dir+invocation)))
			runtime.Goexit()
			return nil
		}
		for range 4 {
			run()
		}
		assert.Equal(t, activations{restart, restart}, daemon.activations)
	})
}

func TestStoredAttempts(t *testing.T) {
	const digestOfA = "7de598b3ff8a99638e1f9bf49260baa0d98e069dde32d1f2e153adb5ce478242"
	for stored, want := range map[string]string{
		`{"version": 1, "daemons": [{"differences": ["` + digestOfA + `"]}]}`: "none is tried again",
		`{"version": 2}`: attemptsFile + " is corrupt, or a newer",
		"":               attemptsFile + " is corrupt",
	} {
		daemon := &laggard{difference: "a", needs: restart}
		_, err := openRoot(t, testnode.Files{attemptsFile: stored}.Dir(t)).Change(t.Context(), "", daemon.options())
		require.ErrorContains(t, err, want)
		assert.Empty(t, daemon.activations)
	}
}
