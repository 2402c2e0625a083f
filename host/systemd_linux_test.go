package host

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// systemdNode returns a node whose systemctl is a script, which runs in the node's root folder.
func systemdNode(t *testing.T, systemctl string) (*Root, *ApplyOptions) {
	files := sampleNode()
	files["/usr/bin/systemctl"] = "#!/bin/sh\necho $1 >>calls\n" + systemctl
	files["/usr/bin/journalctl"] = "#!/bin/sh\ncat log\n"
	files["/run/systemd/units/invocation:daemon.service -> old"] = ""
	files["/calls"], files["/log"] = "", ""
	root := openRoot(t, files.Dir(t))
	root.beforeCommand = func(cmd *exec.Cmd) {
		cmd.Args = append([]string{"sh", filepath.Join(root.path, cmd.Path)}, cmd.Args[1:]...)
		cmd.Path, cmd.Dir, cmd.SysProcAttr = "/bin/sh", root.path, nil
	}
	return root, &ApplyOptions{Node: &Node{Unit: "daemon.service"}}
}

const (
	rejectsOurs = `if [ $1 = restart ] && grep -q ours etc/daemon/config.toml; then
		echo 'Job for daemon.service failed.'
		echo 'See "systemctl status daemon.service" and "journalctl -xeu daemon.service" for details.'
		exit 1
	fi`
	startsAnew = "ln -sfn new run/systemd/units/invocation:daemon.service\n"
)

// journalOf turns lines of the form "invocation message" into journalctl's JSON.
func journalOf(t *testing.T, lines []string) string {
	var log strings.Builder
	for _, line := range lines {
		run, text, _ := strings.Cut(line, " ")
		entry := map[string]any{"_SYSTEMD_INVOCATION_ID": run, "MESSAGE": text}
		if strings.Contains(text, "\x1b") {
			entry["MESSAGE"] = []rune(text)
		}
		require.NoError(t, json.NewEncoder(&log).Encode(entry))
	}
	return log.String()
}

func TestAFailedRestartQuotesTheDaemon(t *testing.T) {
	const info = `time="2026-01-02T03:04:05Z" level=info msg="loading"`
	for want, log := range map[string][]string{
		"daemon: bad key":                 {"old level=error msg=stopping", "new " + info, "new daemon: bad key", "retry " + info},
		"level=fatal msg=no":              {"new level=error msg=harmless", "new " + info, "new level=fatal msg=no"},
		"port taken":                      {"new level=error msg=failed to load cni during init", "new port taken"},
		"no ID":                           {"old stopping", " no ID"},
		"cause | child | parent":          {"new + exec dockerd", "new cause", "new child", "new parent"},
		"panic: nil map":                  {"new panic: nil map", "new goroutine 1:", "new main.main()", "new \tmain.go:1"},
		`{"level":"fatal"}`:               {`new {"level":"info"}`, `new {"level":"fatal"}`},
		"[31mred":                         {"new \x1b[31mred"},
		strings.Repeat("x", 1000) + "...": {"new " + strings.Repeat("x", 5000)},
	} {
		root, opts := systemdNode(t, rejectsOurs)
		overwrite(t, root, "/log", journalOf(t, log))
		_, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
		require.ErrorIs(t, err, ErrRolledBack)
		assert.Regexp(t, `Job for daemon.service failed; daemon.service logged: `, err.Error())
		_, quoted, _ := strings.Cut(err.Error(), "logged: ")
		assert.Equal(t, want+"; "+ErrRolledBack.Error(), strings.TrimSpace(quoted))
	}
}

func TestNodeadmActivatesAndContainerdIsQuoted(t *testing.T) {
	root, opts := systemdNode(t, "echo $* >>units\n"+rejectsOurs)
	opts.Node.Unit = "nodeadm-run.service"
	overwrite(t, root, "/usr/bin/journalctl", "#!/bin/sh\ncase $* in *=containerd.service) cat log; esac\n")
	overwrite(t, root, "/log", journalOf(t, []string{"new containerd: bad key"}))
	_, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
	assert.ErrorContains(t, err, "containerd.service logged: containerd: bad key")
	const restart = "restart nodeadm-run.service\n"
	assert.Equal(t, strings.Repeat("reset-failed nodeadm-run.service containerd.service\n"+restart, 2), read(t, root, "/units"))
}

func TestAStartLimitRollsNothingBack(t *testing.T) {
	const untilReset = "grep -q reset-failed calls && exit\n"
	root, opts := systemdNode(t, untilReset+"echo 'start of the service was attempted too often.'; exit 1")
	_, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
	require.NoError(t, err)
	assert.Equal(t, "restart\nreset-failed\nrestart\n", read(t, root, "/calls"))

	root, opts = systemdNode(t, untilReset+"echo 'the control process exited with error code.'; exit 1")
	opts.Node.Unit = "crashed.service"
	_, err = root.Change(t.Context(), "me", opts, write(mainFile, newMain))
	require.NoError(t, err)
	assert.Equal(t, "reset-failed\nrestart\n", read(t, root, "/calls"))
}

func TestALogWithoutACauseIsNotQuoted(t *testing.T) {
	for _, log := range [][]string{nil, {"old level=error msg=stopping"}, {"new level=error msg=harmless", "new level=info msg=up"}} {
		root, opts := systemdNode(t, startsAnew+rejectsOurs)
		overwrite(t, root, "/log", journalOf(t, log))
		_, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
		assert.ErrorContains(t, err, `"journalctl -xeu daemon.service" for details`)
		assert.NotContains(t, err.Error(), "logged")
	}
}

func TestAFailedReloadIsQuotedWithoutItsSecrets(t *testing.T) {
	root, opts := systemdNode(t, "")
	overwrite(t, root, "/log", journalOf(t, []string{`old level=error msg="bad mirror https://me:hunter2@mirror.example"`}))
	opts.Check = func(context.Context) error { return errRejected }
	_, err := root.Change(t.Context(), "me", opts, func(d *runtimeconfig.Draft) error {
		return d.Write(mainFile, []byte(newMain), runtimeconfig.WriteOptions{Activation: reload})
	})
	require.ErrorIs(t, err, errRejected)
	assert.ErrorContains(t, err, "bad mirror")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestOnlyTheDaemonDecidesOnARestartThatWasAskedFor(t *testing.T) {
	for script, want := range map[string]string{"": newMain, rejectsOurs: oldMain} {
		root, opts := systemdNode(t, script)
		ctx, cancel := context.WithCancel(t.Context())
		standIn := root.beforeCommand
		root.beforeCommand = func(cmd *exec.Cmd) { standIn(cmd); cancel() }
		opts.Check = func(ctx context.Context) error { return ctx.Err() }
		_, err := root.Change(ctx, "me", opts, write(mainFile, newMain))
		assert.NotErrorIs(t, err, context.Canceled)
		assert.Equal(t, want == newMain, err == nil, err)
		assert.Equal(t, want, read(t, root, mainFile))
	}
}

func TestTheCallersDeadlineLimitsARestart(t *testing.T) {
	root, opts := systemdNode(t, "")
	deadline := time.Now().Add(defaultTimeout - time.Second)
	ctx, cancel := context.WithDeadline(t.Context(), deadline)
	defer cancel()
	var got time.Time
	opts.Check = func(ctx context.Context) error { got, _ = ctx.Deadline(); return nil }
	_, err := root.Change(ctx, "me", opts, write(mainFile, newMain))
	require.NoError(t, err)
	assert.Equal(t, deadline, got)
}

func TestARestartThatStopsItsCallerIsCheckedByTheNextRun(t *testing.T) {
	for verdict, want := range map[error]string{nil: newMain, errRejected: oldMain} {
		root, opts := systemdNode(t, "[ $(wc -l <calls) -gt 1 ] && exit\n"+startsAnew+"kill -TERM $$")
		result, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
		require.ErrorContains(t, err, "the files stay, and the next run checks the daemon")
		assert.NotErrorIs(t, err, ErrRolledBack)
		assert.Equal(t, restart, result.Pending)
		assert.Equal(t, newMain, read(t, root, mainFile))

		opts.Check = func(context.Context) error { return verdict }
		result, err = root.Change(t.Context(), "", opts)
		require.ErrorIs(t, err, verdict)
		assert.True(t, result.Recovered)
		assert.Equal(t, want, read(t, root, mainFile))
		assert.Equal(t, verdict == nil, read(t, root, "/calls") == "restart\n", "a good change needs no second restart")
	}
}

func TestARollbackThatStopsItsCallerIsFinishedByTheNextRun(t *testing.T) {
	root, opts := systemdNode(t, "[ $(wc -l <calls) = 3 ] && kill -TERM $$\n"+rejectsOurs)
	before := snapshot(t, root)
	result, err := root.Change(t.Context(), "me", opts, write(mainFile, newMain))
	require.ErrorIs(t, err, ErrRolledBack)
	assert.Equal(t, restart, result.Pending)

	assert.Equal(t, restart, recoverOnly(t, root, opts).Activated)
	overwrite(t, root, "/calls", "")
	assert.Empty(t, cmp.Diff(before, snapshot(t, root)))
}
