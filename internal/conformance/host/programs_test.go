//go:build linux

package host

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// TestProgramsSeeADaemonThatIsBehind follows a readiness probe through a change that is written, and later activated.
func TestProgramsSeeADaemonThatIsBehind(t *testing.T) {
	programs := t.TempDir()
	build := exec.Command("go", "build", "-C", testnode.Path(t, "examples"), "-o", programs, "./doctor", "./ensure")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	state := filepath.Join(programs, "state.yaml")
	require.NoError(t, os.WriteFile(state, []byte("owner: me\nruntimes: [{name: wrapped, binary: /usr/bin/wrapper}]\n"), 0o644))

	for _, c := range []struct {
		daemon, release, needs string
		start                  func(*harness.Node) *harness.Daemon
	}{
		{"containerd", "2.4.2", "restart", func(n *harness.Node) *harness.Daemon { return n.Containerd("2.4.2") }},
		{"docker", harness.DockerRelease, "reload", func(n *harness.Node) *harness.Daemon { return n.Dockerd() }},
	} {
		t.Run(c.daemon, func(t *testing.T) {
			machine := harness.New(t, testnode.Files{"/usr/bin/wrapper": wrapper})
			run := func(status int, line string) string {
				words := strings.Fields(line)
				args := slices.Concat(words[1:], []string{"-root", machine.Dir, "-daemon", c.daemon, "-release", c.release})
				command := exec.Command(filepath.Join(programs, words[0]), args...)
				output, _ := command.CombinedOutput()
				require.Equal(t, status, command.ProcessState.ExitCode(), "%s\n%s", line, output)
				return string(output)
			}
			ensure := "ensure -f " + state
			probe, behind := ensure+" -check -live", `lacks runtime "wrapped"; it needs a `+c.needs

			process := c.start(machine)
			assert.Contains(t, run(1, probe), "differs from the state file")
			run(0, ensure+" -apply")
			assert.Contains(t, run(1, probe), behind)
			assert.Contains(t, run(0, "doctor"), behind)

			process.Restart()
			run(0, probe)
			assert.NotContains(t, run(0, "doctor"), "[live.")

			process.Stop()
			assert.Contains(t, run(1, probe), "does not answer")
			run(0, ensure+" -check")
		})
	}
}
