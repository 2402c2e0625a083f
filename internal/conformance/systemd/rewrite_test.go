//go:build linux

package systemd

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const packaged, local = "/usr/lib/systemd/system/", "/etc/systemd/system/"

// TestRewriting changes an argument of each generated unit, and has systemd say what it then passes.
func TestRewriting(t *testing.T) {
	g := newGenerator()
	files, names := g.recordingUnits(packaged)
	node, want, inPlace := files.FS(), map[string][]string{}, 0
	for _, name := range names {
		command, err := service.Read(node, name)
		require.NoError(t, err)
		if isRefused(command) || len(command.Args) == 0 {
			continue
		}
		change := service.Change{From: g.IntN(len(command.Args))}
		change.To = min(change.From+1+g.IntN(2), len(command.Args))
		for range g.IntN(3) {
			change.Words = append(change.Words, g.pick("plain", "--a=b", ";", "", "x y", g.word(), g.word()))
		}
		_, writes, err := command.Rewrite(node, []service.Change{change})
		if err != nil {
			// Only a line break in a neighbouring word of the same variable may stand in the way.
			require.Contains(t, strings.Join(texts(command.Args), ""), "\n", "%v: %#v\n%s", err, change, files[packaged+name+".service"])
			continue
		}
		want[name] = slices.Replace(texts(command.Args), change.From, change.To, change.Words...)
		for _, w := range writes {
			require.NotContains(t, w.Name, packaged)
			files[w.Name] = string(w.Content)
			if !strings.HasPrefix(w.Name, local) {
				inPlace++
			}
		}
	}

	asUsers := testnode.Files{}
	for name, text := range files {
		asUsers[strings.NewReplacer(packaged, unitFolder, local, unitFolder).Replace(name)] = text
	}
	passed := runUnits(t, asUsers, names)
	for name, args := range want {
		require.Equal(t, args, passed[name], "%s\n%s", files[packaged+name+".service"], files[local+name+".service.d/zz-runtimeconfig.conf"])
	}
	require.Greater(t, len(want), *units/2)
	t.Logf("%d units changed, %d of them in an environment file", len(want), inPlace)
}

func TestTheDropInWinsOverOthers(t *testing.T) {
	const command = "ExecStart=\nExecStart=/bin/dockerd -H fd:// --label 'a=b c'"
	files := testnode.Files{
		packaged + "docker.service":                "[Unit]\nDefaultDependencies=no\n[Service]\nExecStart=/bin/dockerd\n",
		packaged + "docker.service.d/zz-site.conf": "[Service]\n" + command + "\n",
		"/etc/docker/daemon.json":                  `{"hosts": ["tcp://127.0.0.1:2375"]}`,
		"/bin/dockerd":                             "#!/bin/sh\n",
	}
	loaded, err := docker.Daemon{Release: "28.5.2"}.Inspect(files.FS())
	require.NoError(t, err)
	plan, err := runtimeconfig.NewPlan(files.FS(), "", runtimeconfig.Policy{EditFlags: true}.For(loaded.Findings.Fix()))
	require.NoError(t, err)

	root := testnode.Read(t, plan.After()).Dir(t)
	analyze := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", "--generators=no", "--root="+root, "docker.service")
	analyze.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug")
	output, err := analyze.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Equal(t, []string{"/bin/dockerd", "--label", "a=b c"}, dumpedCommand(string(output)))
}
