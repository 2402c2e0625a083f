//go:build linux

package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm"
)

const repository = "../../.."

// programs is the folder that each machine has in /opt/test.
var programs string

func TestMain(m *testing.M) {
	status, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		status = 1
	}
	os.Exit(status)
}

func buildAndRun(m *testing.M) (status int, err error) {
	if programs, err = os.MkdirTemp("", "programs"); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(programs)) }()
	for dir, packages := range map[string][]string{
		".":        {"../vm/agent"},
		repository: {"./examples/add-runtime", "./examples/doctor", "./examples/ensure"},
	} {
		build := exec.Command("go", append([]string{"build", "-C", dir, "-ldflags=-s -w", "-o", programs}, packages...)...)
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%w: %s", err, output)
		}
	}
	return m.Run(), nil
}

// scenario is a subtest that leaves its machine as it found it.
type scenario struct {
	name string
	run  func(*testing.T, vm.Machine)
}

// play runs scenarios on one machine, since a boot is slow. It stops at a failure,
// after which the machine is in no known state.
func play(t *testing.T, m vm.Machine, scenarios ...scenario) {
	t.Helper()
	for _, s := range scenarios {
		if !t.Run(s.name, func(t *testing.T) { s.run(t, m.In(t)) }) {
			return
		}
	}
}

// await calls try until it succeeds.
func await(t *testing.T, try func() error) {
	t.Helper()
	var err error
	vm.Poll(func() bool {
		err = try()
		return err == nil
	})
	require.NoError(t, err)
}

// served is what the running containerd says of its CRI plugin.
type served struct {
	SandboxImage string
	Containerd   struct{ Runtimes map[string]json.RawMessage }
}

func askContainerd(t *testing.T, m vm.Machine) (config served) {
	t.Helper()
	var text string
	await(t, func() error { return m.Call("Agent.CRIConfig", struct{}{}, &text) })
	require.NoError(t, json.Unmarshal([]byte(text), &config))
	return config
}

// files lists what the library may touch, with checksums.
func files(m vm.Machine) string {
	return m.Run(`find /etc/containerd /etc/docker /etc/default/docker /etc/systemd/system /var/lib/runtimeconfig \
		-type f -exec cksum {} + 2>/dev/null | sort -k 3 || true`)
}

// invocation is systemd's ID for the present run of a unit.
func invocation(m vm.Machine, unit string) string {
	return m.Run("readlink /run/systemd/units/invocation:" + unit)
}
