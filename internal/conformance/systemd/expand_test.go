//go:build linux

package systemd

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const (
	unitFolder = "/home/.config/systemd/user/"
	// recorder leaves its arguments in a file named after its unit.
	recorder = "#!/bin/sh\nfor word in \"$@\"; do printf '%s\\0' \"$word\"; done >\"/home/$UNIT.args\"\n"
	// isolate enters the cgroup $1, then namespaces in which the folder $2 is /home.
	isolate = `echo $$ >"$1/cgroup.procs" && exec unshare --cgroup --mount --net --pid --fork --kill-child --mount-proc sh -ec '
mount --bind "$0" /home
mount -t tmpfs scratch /run
mount -t tmpfs scratch /sys/fs/cgroup
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mkdir -p /run/systemd/system /run/user
env -i HOME=/home XDG_RUNTIME_DIR=/run/user SYSTEMD_UNIT_PATH=` + unitFolder + ` SYSTEMD_LOG_TARGET=console /lib/systemd/systemd --user --unit=last.service
exit' "$2"`
)

// TestExpansion compares the final arguments with those that a private user manager passes.
func TestExpansion(t *testing.T) {
	g := newGenerator()
	files := testnode.Files{"/home/record": recorder}
	const head = "[Unit]\nDefaultDependencies=no\n"
	last := head + "SuccessAction=exit-force\n"
	names := make([]string, *units)
	for i := range names {
		name := fmt.Sprint("unit-", i)
		names[i] = name
		last += fmt.Sprintf("Wants=%s.service\nAfter=%[1]s.service\n", name)
		for _, file := range []string{"a", "b", ".c"} {
			files["/home/"+name+"/"+file] = g.environmentFile()
		}
		settings := g.some(5, "\n", func() string {
			return g.pick(g.environment(), "EnvironmentFile="+g.pick("", "-")+"/home/%N/"+g.pick("a", "b", "*")+g.rarely("absent")) +
				g.rarely("\nEnvironmentFile=", "\nUnsetEnvironment=A B=a", "\nUnsetEnvironment=")
		})
		files[unitFolder+name+".service"] = head + "[Service]\nType=oneshot\nStandardOutput=null\nEnvironment=UNIT=%N\n" + settings + "\nExecStart=" + g.command("/home/record")
	}
	files[unitFolder+"last.service"] = last + "[Service]\nType=oneshot\nStandardOutput=null\nExecStart=/bin/true\n"
	home := filepath.Join(files.Dir(t), "home")

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, "sh", "-c", isolate, "isolate", newCgroup(t), home).CombinedOutput()
	require.NoError(t, err, "%s", output)

	node, refused := files.FS(), 0
	for _, name := range names {
		command, err := service.ReadUser(node, "/home", name)
		require.NoError(t, err)
		about := fmt.Sprintf("%s\na: %q\nb: %q", files[unitFolder+name+".service"], files["/home/"+name+"/a"], files["/home/"+name+"/b"])
		recorded, err := os.ReadFile(filepath.Join(home, name+".args"))
		require.Equal(t, err != nil, isRefused(command), about)
		if err != nil {
			refused++
			continue
		}
		args := strings.Split(string(recorded), "\x00")
		require.Equal(t, args[:len(args)-1], texts(command.Args), about)
	}
	t.Logf("%d units, of which systemd refused %d", *units, refused)
}

// newCgroup returns a cgroup for the manager to own, which is removed when the test ends.
func newCgroup(t *testing.T) string {
	parent := "/sys/fs/cgroup/unified"
	if _, err := os.Stat(parent); err != nil {
		parent = filepath.Dir(parent)
	}
	cgroup := filepath.Join(parent, fmt.Sprint("runtimeconfig-systemd-", os.Getpid()))
	require.NoError(t, os.Mkdir(cgroup, 0o755))
	t.Cleanup(func() {
		var folders []string
		require.NoError(t, filepath.WalkDir(cgroup, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				folders = append(folders, name)
			}
			return err
		}))
		for _, folder := range slices.Backward(folders) {
			require.NoError(t, os.Remove(folder))
		}
	})
	return cgroup
}
