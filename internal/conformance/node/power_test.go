//go:build linux

package node

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm"
)

var (
	cuts = flag.Int("cuts", 2, "how often the power is cut")
	seed = flag.Uint64("seed", 1, "chooses the points of the power cuts")
)

// traced starts a command, and lists in /run/steps each of its calls that change a folder or
// reach the disk. It pauses after each, so that a cut falls where it is aimed or soon after.
func traced(command string) string {
	const calls = "fsync,fdatasync,renameat,renameat2,unlinkat,mkdirat,linkat,execve"
	return fmt.Sprintf("strace -f -qq -z --seccomp-bpf -e signal=none -e trace=%s -e inject=%s:delay_exit=50ms -o /run/steps %s",
		calls, calls, command)
}

// A change of several files is made or reverted, and the power is cut at a random step of it.
func powerCuts(t *testing.T, m vm.Machine) {
	m.Write("/etc/state.yaml", crunState+"registries: [{host: registry.example, mirrors: ['https://mirror.example']}]\n")
	m.Write("/etc/idle.yaml", "owner: bystander\n")
	commands := [2]string{ensureContainerd + " -apply -restart", ensureContainerd + " -revert -apply -restart"}
	const adding = 0

	// A rehearsal shows the files before each of the commands, and how many steps each has.
	var before [2]string
	var steps [2]int
	for i, command := range commands {
		before[i] = files(m)
		m.Run(traced(command))
		steps[i], _ = strconv.Atoi(m.Run("wc -l </run/steps"))
	}
	require.Equal(t, before[adding], files(m))
	m.Run("sync")

	random, outcomes := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	next := adding
	for range *cuts {
		step := 1 + random.IntN(steps[next])
		// On a busy node, the syncs of other programs take some of our writes to the disk early.
		commit := []string{"true", "touch /var/other; sync /var/other"}[random.IntN(2)]
		last := m.Run(fmt.Sprintf(`: >/run/steps; %s >/dev/null 2>&1 &
			grep -m %d '' <(tail -s 0.01 -n +1 -f --pid $! /run/steps) | tail -n 1 || true; %s`, traced(commands[next]), step, commit))
		m.CutPower()
		m.PowerOn()

		askContainerd(t, m)
		require.Equal(t, "0", m.Run("systemctl show --value -p NRestarts containerd"), "the daemon starts at once")
		// The next run is another owner's, which asks for nothing.
		output := m.Run("ensure -root / -daemon containerd -f /etc/idle.yaml -apply -restart")
		outcome, now := "as before", files(m)
		if now != before[next] {
			outcome, next = "as asked", 1-next
		}
		if strings.Contains(output, "Recovered") {
			outcome += ", by recovery"
		}
		t.Logf("cut after step %d, %s: %s", step, last, outcome)
		require.Equal(t, before[next], now, "the files are wholly old or wholly new")
		require.Equal(t, next != adding, hasCrun(t, m), "the daemon serves them")
		outcomes[outcome]++
	}
	t.Logf("%d cuts, in changes of %v steps: %v", *cuts, steps, outcomes)
}
