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

const unitHead = "[Unit]\nDefaultDependencies=no\n[Service]\nType=oneshot\nStandardOutput=null\n"

// TestExpansion compares the final arguments with those that a private user manager passes.
func TestExpansion(t *testing.T) {
	files, names := newGenerator().recordingUnits(unitFolder)
	passed := runUnits(t, files, names)

	node := files.FS()
	for _, name := range names {
		command, err := service.ReadUser(node, "/home", name)
		require.NoError(t, err)
		about := fmt.Sprintf("%s\na: %q\nb: %q", files[unitFolder+name+".service"], files["/home/"+name+"/a"], files["/home/"+name+"/b"])
		args, hasRun := passed[name]
		require.Equal(t, !hasRun, isRefused(command), about)
		if hasRun {
			require.Equal(t, args, texts(command.Args), about)
		}
	}
	t.Logf("%d units, of which systemd refused %d", *units, *units-len(passed))
}

// recordingUnits returns units in a folder that start the recorder, with their environment files.
func (g generator) recordingUnits(folder string) (files testnode.Files, names []string) {
	files = testnode.Files{"/home/record": recorder}
	for i := range *units {
		name := fmt.Sprint("unit-", i)
		names = append(names, name)
		for _, file := range []string{"a", "b", ".c"} {
			files["/home/"+name+"/"+file] = g.environmentFile()
		}
		settings := g.some(5, "\n", func() string {
			return g.pick(g.environment(), "EnvironmentFile="+g.pick("", "-")+"/home/%N/"+g.pick("a", "b", "*")+g.rarely("absent")) +
				g.rarely("\nEnvironmentFile=", "\nUnsetEnvironment=A B=a", "\nUnsetEnvironment=")
		})
		files[folder+name+".service"] = unitHead + "Environment=UNIT=%N\n" + settings + "\nExecStart=" + g.command("/home/record") +
			g.pick("", " $A $B")
	}
	return files, names
}

// runUnits has a private user manager start the units, and returns the arguments of those that ran.
func runUnits(t *testing.T, files testnode.Files, names []string) map[string][]string {
	last := "[Unit]\nSuccessAction=exit-force\n"
	for _, name := range names {
		last += fmt.Sprintf("Wants=%s.service\nAfter=%[1]s.service\n", name)
	}
	files[unitFolder+"last.service"] = last + unitHead + "ExecStart=/bin/true\n"
	home := filepath.Join(files.Dir(t), "home")

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, "sh", "-c", isolate, "isolate", newCgroup(t), home).CombinedOutput()
	require.NoError(t, err, "%s", output)

	passed := map[string][]string{}
	for _, name := range names {
		if recorded, err := os.ReadFile(filepath.Join(home, name+".args")); err == nil {
			args := strings.Split(string(recorded), "\x00")
			passed[name] = args[:len(args)-1]
		}
	}
	return passed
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
