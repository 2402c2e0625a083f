//go:build linux

package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm/guest"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	crunState = "owner: test\nruntimes: [{name: crun, binary: /usr/bin/crun}]\n"
	// No file shows that the agent has this port, so only the daemon can reject these settings.
	takenPort = "settings:\n" +
		"  containerd: {metrics: {address: '" + guest.RelayAddress + "'}}\n" +
		"  docker: {metrics-addr: '" + guest.RelayAddress + "'}\n"
	takenPortLog = "bind: address already in use"

	ensureContainerd = "ensure -root / -daemon containerd -f /etc/state.yaml"
)

func TestContainerd(t *testing.T) {
	t.Parallel()
	m := vm.Boot(t, programs)
	m.Write("/etc/state.yaml", crunState)
	askContainerd(t, m)
	play(t, m,
		scenario{"a rejected change", rejected(runtimeconfig.Containerd)},
		scenario{"a daemon that is behind its files", behindItsFiles},
		scenario{"a caller that the restart stops", callerInDependentUnit},
		scenario{"a boot unit that overwrites the file", overwrittenAtBoot},
		scenario{"power cuts", powerCuts},
	)
}

func hasCrun(t *testing.T, m vm.Machine) bool {
	t.Helper()
	return askContainerd(t, m).Containerd.Runtimes["crun"] != nil
}

func rejected(daemon runtimeconfig.DaemonName) func(*testing.T, vm.Machine) {
	return func(t *testing.T, m vm.Machine) {
		before := files(m)
		var outcome guest.Outcome
		require.NoError(t, m.Call("Agent.Ensure", guest.Change{Daemon: daemon, State: crunState + takenPort}, &outcome))
		t.Log(outcome.Error)
		assert.True(t, outcome.RolledBack)
		assert.Equal(t, runtimeconfig.NoActivation, outcome.Pending)
		assert.Regexp(t, string(daemon)+".service logged: .*"+takenPortLog, outcome.Error)
		assert.NotContains(t, outcome.Error, "journalctl")
		assert.Equal(t, before, files(m))
		m.Run("systemctl is-active " + string(daemon))
	}
}

func behindItsFiles(t *testing.T, m vm.Machine) {
	m.Run(ensureContainerd + " -apply")
	require.False(t, hasCrun(t, m))
	assert.Contains(t, m.Try("doctor -root / -daemon containerd").Output, "needs a restart")
	assert.Equal(t, 1, m.Try(ensureContainerd+" -check -live").Status)

	m.Run(ensureContainerd + " -apply -restart")
	assert.True(t, hasCrun(t, m))
	run := invocation(m, "containerd.service")
	m.Run(ensureContainerd + " -check -live; " + ensureContainerd + " -apply -restart")
	assert.Equal(t, run, invocation(m, "containerd.service"), "a daemon that has caught up is left alone")
	m.Run(ensureContainerd + " -revert -apply -restart")
}

// systemd restarts a unit with the daemon that it requires, and sends SIGTERM to all its processes.
func callerInDependentUnit(t *testing.T, m vm.Machine) {
	m.Run("systemd-run --unit caller --remain-after-exit -p Requires=containerd.service -p After=containerd.service " +
		"/opt/test/" + ensureContainerd + " -apply -restart")
	log := m.Await("journalctl -u caller -o cat | grep -B 100 'Nothing to change'")
	assert.Contains(t, log, "the next run checks the daemon")
	assert.Contains(t, log, "Recovered from an interrupted change")
	assert.NotContains(t, log, "rolled back")
	assert.True(t, hasCrun(t, m))
	m.Run("systemctl stop caller; " + ensureContainerd + " -revert -apply -restart")
}

// The unit does to the file what bootstrap.sh does on EKS's Amazon Linux 2.
func overwrittenAtBoot(t *testing.T, m vm.Machine) {
	const source, config = "/etc/eks/containerd/containerd-config.toml", "/etc/containerd/config.toml"
	m.Write("/etc/systemd/system/bootstrap.service", `[Unit]
Before=containerd.service
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=sh -c 'sed s,SANDBOX_IMAGE,registry.example/pause:$$(cat /etc/pause), `+source+` >`+config+`'
[Install]
WantedBy=multi-user.target
`)
	m.Run(`cp ` + config + ` /etc/stock.toml; mkdir -p /etc/eks/containerd; echo 1 >/etc/pause
		sed '/cri"\]$/a sandbox_image = "SANDBOX_IMAGE"' ` + config + ` >` + source + `
		systemctl enable --now bootstrap`)
	original := m.Run("cat " + source)

	m.Run(ensureContainerd + " -apply; echo 2 >/etc/pause")
	m.Reboot()
	require.Equal(t, "registry.example/pause:2", askContainerd(t, m).SandboxImage, "the unit has written the file")
	assert.True(t, hasCrun(t, m))

	m.Run(ensureContainerd + " -check -live; " + ensureContainerd + " -revert -apply -restart")
	assert.False(t, hasCrun(t, m))
	assert.Equal(t, original, m.Run("cat "+source))
	m.Run("rm -r /etc/eks /etc/systemd/system/{,*/}bootstrap.service; mv /etc/stock.toml " + config)
}
