package host

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	mainFile = "/etc/daemon/config.toml"
	dropIn   = "/etc/daemon/conf.d/deep/50-ours.toml"
	oldFile  = "/etc/daemon/old.toml"
	specFile = "/etc/cdi/ours.json"

	oldMain = "# theirs\nversion = 2\n\n[runtimes.runc]\ntype = \"runc\"\n"
	newMain = oldMain + "\n[runtimes.ours]\ntype = \"ours\"\n"
)

// TestMain puts the nodes in memory where it can, since the tests sync thousands of times.
func TestMain(m *testing.M) {
	if unix.Access("/dev/shm", unix.W_OK) == nil {
		_ = os.Setenv("TMPDIR", "/dev/shm")
	}
	os.Exit(m.Run())
}

func sampleNode() testnode.Files {
	return testnode.Files{mainFile: oldMain, oldFile: "old = true\n", "/var/lib/other": ""}
}

func write(name, text string) runtimeconfig.Edit {
	return func(d *runtimeconfig.Draft) error {
		return d.Write(name, []byte(text), runtimeconfig.WriteOptions{Activation: runtimeconfig.Restart})
	}
}

// everyAction creates, updates and removes files of the sample node.
func everyAction() []runtimeconfig.Edit {
	return []runtimeconfig.Edit{
		write(dropIn, "ours = true\n"), write(specFile, "{}\n"), write(mainFile, newMain),
		func(d *runtimeconfig.Draft) error { return d.Remove(oldFile, runtimeconfig.WriteOptions{}) },
	}
}

// snapshot describes every file and folder: its mode and its text.
func snapshot(t *testing.T, root *Root) map[string]string {
	t.Helper()
	all := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		require.NoError(t, err)
		info, err := entry.Info()
		require.NoError(t, err)
		if all["/"+name] = info.Mode().String(); info.Mode().IsRegular() {
			all["/"+name] += " " + read(t, root, "/"+name)
		}
		return nil
	}))
	return all
}

func read(t *testing.T, root *Root, name string) string {
	t.Helper()
	text, err := fs.ReadFile(root, name[1:])
	require.NoError(t, err)
	return string(text)
}

// overwrite is another writer, who ignores the lock.
func overwrite(t *testing.T, root *Root, name, text string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(root.path, name), []byte(text), 0o644))
}

// recoverOnly is a run with nothing of its own to do.
func recoverOnly(t *testing.T, root *Root, opts *ApplyOptions) Result {
	t.Helper()
	root.beforeStep = nil
	result, err := root.Change(t.Context(), "", opts)
	require.NoError(t, err)
	return result
}

// fault fails the nth step. If it is fatal, so does each later one, which leaves
// the disk as a killed process does.
type fault struct {
	at    int
	fatal bool
	steps int
}

func (f *fault) hit() bool  { return f.steps > f.at }
func (f *fault) dead() bool { return f.fatal && f.hit() }

func (f *fault) step(op, name string) error {
	if !f.fatal && op == "remove" && (isUnder(path.Dir(dropIn), name) || name == path.Dir(specFile)) {
		return nil // An empty folder that cannot be removed simply stays.
	}
	if f.steps++; f.steps == f.at+1 || f.dead() {
		return syscall.EIO
	}
	return nil
}

// dieAt fails every step from the first that is described so.
func dieAt(root *Root, step string) {
	dead := false
	root.beforeStep = func(op, name string) error {
		if dead = dead || op+" "+name == step; dead {
			return syscall.EIO
		}
		return nil
	}
}

func forbidWrites(t *testing.T, root *Root) {
	root.beforeStep = func(op, name string) error {
		t.Errorf("unexpected step: %s %s", op, name)
		return nil
	}
}

// fakeDaemon loads the main file when it is activated.
type fakeDaemon struct {
	root        *Root
	rejects     string
	loaded      string
	activations []runtimeconfig.Activation
	// dead reports whether the caller has crashed, and so can do nothing.
	dead func() bool
}

func (d *fakeDaemon) options() *ApplyOptions {
	return &ApplyOptions{
		Activate: func(_ context.Context, a runtimeconfig.Activation) error {
			if d.dead != nil && d.dead() {
				return syscall.EIO
			}
			text, err := fs.ReadFile(d.root, mainFile[1:])
			d.loaded, d.activations = string(text), append(d.activations, a)
			return err
		},
		Check: func(context.Context) error {
			if d.rejects != "" && strings.Contains(d.loaded, d.rejects) {
				return errRejected
			}
			return nil
		},
	}
}

var errRejected = errors.New("the daemon rejects it")

// outsideState leaves out the state folder.
func outsideState(all map[string]string) map[string]string {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(name, _ string) bool { return isUnder(name, stateFolder) })
	return all
}

func names(all map[string]string) []string { return slices.Sorted(maps.Keys(all)) }
