//go:build linux

package host

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// jobs are what the test binary does when it is started as another process.
var jobs = map[string]func(ctx context.Context, root *host.Root, arg string) error{
	"add":   addRuntimes,
	"churn": churn,
	"write": func(ctx context.Context, root *host.Root, name string) error {
		_, err := root.Change(ctx, "me", nil, write("/etc/first.toml", "a = 1\n"), write(name, "a = 1\n"))
		return err
	},
}

func TestMain(m *testing.M) {
	if len(os.Args) != 4 || jobs[os.Args[1]] == nil {
		os.Exit(m.Run())
	}
	root, err := host.Open(os.Args[2])
	if err == nil {
		err = jobs[os.Args[1]](context.Background(), root, os.Args[3])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func job(name, dir, arg string) *exec.Cmd { return exec.Command("/proc/self/exe", name, dir, arg) }

// isolated runs the test again in private namespaces, and reports whether this is that run.
func isolated(t *testing.T) bool {
	t.Helper()
	if os.Getpid() == 1 && os.Getenv("ISOLATED") == t.Name() {
		require.NoError(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
		mount(t, "proc", "/proc", "proc", 0, "")
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.v", "-test.timeout=5m", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "ISOLATED="+t.Name())
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID}
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
	return false
}

func mount(t *testing.T, source, target, kind string, flags uintptr, options string) {
	t.Helper()
	if _, err := os.Stat(target); err != nil {
		require.NoError(t, os.MkdirAll(target, 0o755))
	}
	require.NoError(t, unix.Mount(source, target, kind, flags, options))
	t.Cleanup(func() { require.NoError(t, unix.Unmount(target, unix.MNT_DETACH)) })
}

func bindReadOnly(t *testing.T, source, target string) {
	t.Helper()
	mount(t, source, target, "", unix.MS_BIND, "")
	require.NoError(t, unix.Mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY, ""))
}

func open(t *testing.T, dir string) *host.Root {
	t.Helper()
	root, err := host.Open(dir)
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func write(name, text string) runtimeconfig.Edit { return writeFor(runtimeconfig.Restart, name, text) }

func writeFor(activation runtimeconfig.Activation, name, text string) runtimeconfig.Edit {
	return func(d *runtimeconfig.Draft) error {
		return d.Write(name, []byte(text), runtimeconfig.WriteOptions{Activation: activation})
	}
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(text)
}

// listing names every file and folder below dir.
func listing(t *testing.T, dir string) []string {
	t.Helper()
	var names []string
	require.NoError(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		names = append(names, strings.TrimPrefix(name, dir))
		return err
	}))
	return names
}
