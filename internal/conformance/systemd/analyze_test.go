//go:build linux

package systemd

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// TestLoading compares search paths, drop-ins, resets and syntax with
// systemd-analyze. That expands no variables, so every command has the ":" prefix.
func TestLoading(t *testing.T) {
	g, refused := newGenerator(), 0
	for range *units {
		files := g.systemUnit()
		root := files.Dir(t)
		analyze := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", "--generators=no", "--root="+root, "my-daemon.service")
		analyze.Env = append(os.Environ(), "SYSTEMD_LOG_LEVEL=debug")
		// The status also reports that the program does not exist.
		output, err := analyze.CombinedOutput()
		require.Contains(t, string(output), "my-daemon.service", err)

		command, err := service.Read(files.FS(), "my-daemon")
		require.NoError(t, err)
		_, dump, loaded := strings.Cut(string(output), "-> Unit my-daemon.service:")
		require.Equal(t, !loaded, isRefused(command), "%#v\n%v", files, command.Doubts)
		if !loaded {
			refused++
			continue
		}
		env := map[string]string{}
		for _, match := range dumpedVariable.FindAllStringSubmatch(dump, -1) {
			env[match[1]] = match[2]
		}
		require.Equal(t, env, values(command.Env), "%#v", files)
		require.Equal(t, dumpedCommand(dump)[1:], texts(command.Args), "%#v", files)
	}
	t.Logf("%d units, of which systemd refused %d", *units, refused)
}

func (g generator) systemUnit() testnode.Files {
	folder := func() string {
		return g.pick("/etc", "/run", "/usr/local/lib", "/usr/lib") + "/systemd/system/"
	}
	start := func() string {
		return "ExecStart=:" + strings.TrimLeft(g.command("/bin/daemon"), "-:") + g.rarely(` "open`, " %z", " ; /bin/other", ` \`)
	}
	line := func() string {
		return g.pick(g.environment(), g.environment(), "ExecStart=\n"+start(), "ExecStart = \n"+start(), "# note", "Environment=") +
			g.rarely("\n"+start(), "\n[Unit]", "\n[Service", "\nnonsense", "\n[service]")
	}
	files := testnode.Files{}
	for range 1 + g.IntN(2) {
		files[folder()+"my-daemon.service"] = g.encode("[Unit]\nDefaultDependencies=no\n[Service]\n" + start() + "\n" + line())
	}
	if g.IntN(2) == 0 {
		files["/etc/systemd/system/alias.service -> my-daemon.service"] = ""
	}
	masks := testnode.Files{}
	for range g.IntN(7) {
		name := folder() + g.pick("my-daemon.", "my-daemon.", "my-.", "alias.", "") + "service.d/" + g.pick("10.conf", "9.conf", "a.conf", "a.conf~", ".b.conf")
		if _, taken := files[name]; g.IntN(8) == 0 && !taken {
			masks[name] = ""
		} else if _, masked := masks[name]; !masked {
			files[name] = g.encode("[Service]\n" + g.some(3, "\n", line))
		}
	}
	for name := range masks {
		files[name+" -> /dev/null"] = ""
	}
	return files
}

var (
	dumpedVariable = regexp.MustCompile(`(?m)^\s*Environment: (\w+)=(.*)$`)
	dumpedLine     = regexp.MustCompile(`Command Line: (.*)`)
	dumpedWord     = regexp.MustCompile(`"(\\.|[^"\\])*"|\S+`)
	dumpedEscapes  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, `\t`, "\t", `"`, "")
)

func dumpedCommand(dump string) []string {
	words := dumpedWord.FindAllString(dumpedLine.FindStringSubmatch(dump)[1], -1)
	for i, word := range words {
		words[i] = dumpedEscapes.Replace(word)
	}
	return words
}

func values(env map[string]service.Word) map[string]string {
	plain := map[string]string{}
	for name, word := range env {
		plain[name] = word.Text
	}
	return plain
}
