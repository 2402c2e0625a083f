//go:build linux

package node

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	busyboxImage = "registry.example/busybox:1"
	// busyboxTar writes an archive of a root folder with only busybox.
	busyboxTar    = "tar -C /usr -c bin/busybox"
	addCrunDocker = "add-runtime -root / -daemon docker -name crun -binary /usr/bin/crun -apply -restart"
	ensureDocker  = "ensure -root / -daemon docker -f /etc/state.yaml"
)

func TestDocker(t *testing.T) {
	t.Parallel()
	m := vm.Boot(t, programs)
	// Firewall rules are slow to make under emulation, and no container here has a network.
	m.Write("/etc/docker/daemon.json", "{\n  \"iptables\": false,\n  \"bridge\": \"none\"\n}\n")
	m.Run("systemctl start docker; " + busyboxTar + " | docker import - " + busyboxImage)
	play(t, m,
		scenario{"a container runs on an added runtime", addToDocker},
		scenario{"a rejected change", rejected(runtimeconfig.Docker)},
		scenario{"a caller in a container", callerInContainer},
		scenario{"edited flags", editedFlags},
		scenario{"a rootless daemon", rootless},
	)
}

func dockerInfo(m vm.Machine, docker, template string) string {
	return m.Run(docker + " info --format '" + template + "'")
}

const (
	runtimeNames = "{{range $name, $_ := .Runtimes}}{{$name}} {{end}}"
	// crunKnows succeeds if crun, not runc, has the container $id: only it keeps a file named status.
	crunKnows = "find /run -path \"*/$id/status\" | grep ."
)

func addToDocker(t *testing.T, m vm.Machine) {
	before, run := files(m), invocation(m, "docker.service")
	assert.Contains(t, m.Run(addCrunDocker), "after a reload")
	assert.Equal(t, run, invocation(m, "docker.service"), "running containers are left alone")
	m.Run("id=$(docker run -d --network none --runtime crun " + busyboxImage + " busybox sleep 1d); " + crunKnows + "; docker rm -f $id")

	m.Run(addCrunDocker + " -revert")
	assert.NotContains(t, dockerInfo(m, "docker", runtimeNames), "crun")
	assert.Equal(t, before, files(m))
}

// dockerd stops its containers before it restarts: SIGTERM, and then SIGKILL.
func callerInContainer(t *testing.T, m vm.Machine) {
	before := files(m)
	m.Write("/etc/state.yaml", "owner: test\nsettings: {docker: {log-driver: local}}\n")
	m.Run("docker run -d --name caller --restart always --network none --memory 32m " +
		"--cap-drop ALL --cap-add SYS_CHROOT -v /:/host:rslave -v /opt/test:/test " + busyboxImage +
		" /test/ensure -root /host -daemon docker -f /host/etc/state.yaml -apply -restart -watch")
	log := m.Await("docker logs caller 2>&1 | grep -B 100 -A 100 -E 'The daemon serves|Recovered|rolled back'")
	assert.Contains(t, log, "Recovered from an interrupted change")
	assert.NotContains(t, log, "rolled back")
	assert.Equal(t, "local", dockerInfo(m, "docker", "{{.LoggingDriver}}"))
	assert.Equal(t, "33554432", m.Run("cat /sys/fs/cgroup/system.slice/docker-*.scope/memory.max"))
	assert.NotContains(t, m.Run("dmesg"), "oom-kill", "a watcher fits its limit, with the systemctl that it runs")

	m.Run("docker rm -f caller; " + ensureDocker + " -revert -apply -restart")
	assert.Equal(t, before, files(m))
}

// The flag is in a drop-in of a package, so the edit makes another, which systemd has to read.
func editedFlags(t *testing.T, m vm.Machine) {
	const dropIn = "/usr/lib/systemd/system/docker.service.d/vendor.conf"
	m.Write(dropIn, "[Service]\nExecStart=\n"+
		"ExecStart=/usr/sbin/dockerd -H fd:// --containerd=/run/containerd/containerd.sock --default-runtime=runc\n")
	m.Run("systemctl daemon-reload")
	before := files(m)
	require.Contains(t, m.Try(addCrunDocker+" -default").Output, "-edit-flags")
	require.Equal(t, before, files(m))

	m.Run(addCrunDocker + " -default -edit-flags")
	assert.Equal(t, "crun", dockerInfo(m, "docker", "{{.DefaultRuntime}}"))
	m.Run(addCrunDocker + " -revert")
	assert.Equal(t, "runc", dockerInfo(m, "docker", "{{.DefaultRuntime}}"))
	assert.Equal(t, before, files(m))
	m.Run("rm " + dropIn)
}

// Root changes a daemon that Docker's own script has set up for alice.
func rootless(t *testing.T, m vm.Machine) {
	const asAlice = "setpriv --reuid alice --regid alice --init-groups --reset-env env XDG_RUNTIME_DIR=/run/user/1000 " +
		"PATH=/usr/share/docker.io/contrib:/usr/sbin:/usr/bin "
	const docker, config = "docker -H unix:///run/user/1000/docker.sock", "/home/alice/.config/docker/daemon.json"
	m.Run(`systemctl mask --now docker.socket docker.service; rm -r /etc/docker /run/docker.sock
		modprobe tun; chmod 666 /dev/net/tun; loginctl enable-linger alice; systemctl start user@1000`)
	m.Run("ln -s /usr/bin/docker /usr/share/docker.io/contrib/") // The script looks for it beside itself.
	m.Run(asAlice + "dockerd-rootless-setuptool.sh install --skip-iptables")

	m.Run(addCrunDocker)
	assert.Equal(t, "alice alice", m.Run("stat -c '%U %G' "+config))
	m.Run(busyboxTar + " | " + docker + " import - " + busyboxImage)
	assert.Equal(t, "hello", m.Run(docker+" run --rm --network none --runtime crun "+busyboxImage+" busybox echo hello"))

	// The daemon has a network of its own, on which nothing has this address.
	m.Write("/etc/state.yaml", "owner: test\nsettings: {docker: {metrics-addr: '192.0.2.1:9323'}}\n")
	assert.Regexp(t, "docker.service logged: .*cannot assign requested address.*rolled back$", m.Try(ensureDocker+" -apply -restart").Output)

	m.Run(addCrunDocker + " -revert")
	assert.NotContains(t, dockerInfo(m, docker, runtimeNames), "crun")
	m.Run("test ! -e " + config)
}
