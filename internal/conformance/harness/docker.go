//go:build linux

package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// BootDockerd reports what dockerd does on the files, and leaves nothing running.
func BootDockerd(t testing.TB, files testnode.Files, args ...string) Report {
	t.Helper()
	node := New(t, files)
	defer node.Close()
	return node.Dockerd(args...).Report
}

// Dockerd starts dockerd and waits for the outcome. It needs a Unix socket to
// answer on; for "fd://" it is passed /run/docker.sock, as by systemd. The node has
// no iptables, so --iptables=false and --bridge=none come first, unless the
// arguments or the configuration file speak of those settings.
func (n *Node) Dockerd(args ...string) *Daemon {
	n.t.Helper()
	return n.DockerdOf(DockerRelease, args...)
}

// DockerdOf is [Node.Dockerd] for one of [DockerReleases].
func (n *Node) DockerdOf(release string, args ...string) *Daemon {
	n.t.Helper()
	require.Contains(n.t, containerdOf, release)
	return n.start(dockerd{release, args})
}

type dockerd struct {
	release string
	args    []string
}

func (d dockerd) command(n *Node) *exec.Cmd {
	n.t.Helper()
	args := d.args
	config, _ := os.ReadFile(n.path(configFile(args)))
	mentions := func(word string) bool { return strings.Contains(strings.Join(args, " ")+string(config), word) }
	argv := []string{"dockerd"}
	if !mentions("iptables") {
		argv = append(argv, "--iptables=false")
	}
	if !mentions("bridge") && !mentions("bip") {
		argv = append(argv, "--bridge=none")
	}
	cmd := n.command(containerdOf[d.release], append(argv, args...))
	if mentions("fd://") {
		cmd.Env = append(cmd.Env, "LISTEN_FDS=1")
		require.NoError(n.t, n.inside(func() error {
			socket, err := listen("/run/docker.sock")
			cmd.ExtraFiles = []*os.File{socket}
			return err
		}))
	}
	return cmd
}

func configFile(args []string) string {
	for i, arg := range slices.Backward(args) {
		if file, ok := strings.CutPrefix(arg, "--config-file="); ok {
			return file
		} else if i > 0 && args[i-1] == "--config-file" {
			return arg
		}
	}
	return "/etc/docker/daemon.json"
}

func listen(socket string) (*os.File, error) {
	_ = os.Remove(socket)
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	file, err := listener.File()
	return file, errors.Join(err, listener.Close())
}

func (dockerd) ask(ctx context.Context, socket string) (Report, error) {
	client := http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://docker/info", nil)
	if err != nil {
		return Report{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = response.Body.Close() }()
	var report Report
	if err := json.NewDecoder(response.Body).Decode(&report.Raw); err != nil || response.StatusCode != http.StatusOK {
		return Report{}, errors.Join(fmt.Errorf("/info: %s %s", response.Status, report.Raw), err)
	}
	var info struct {
		DefaultRuntime string
		Runtimes       map[string]struct{ Path string }
	}
	err = json.Unmarshal(report.Raw, &info)
	report.Boot = testnode.Boot{Outcome: "runs", Default: info.DefaultRuntime, Runtimes: map[string]testnode.Runtime{}}
	for name, runtime := range info.Runtimes {
		if name != "runc" && !strings.HasPrefix(name, "io.containerd.") {
			report.Runtimes[name] = testnode.Runtime{Binary: runtime.Path}
		}
	}
	return report, err
}

func (dockerd) run(d *Daemon, c Container) (string, error) {
	n := d.node
	n.t.Helper()
	require.Empty(n.t, c.CDIDevices, "this client has no CDI")
	n.provide("/etc/hosts", "/etc/resolv.conf")
	_, err := n.Run(debianContainerd, "docker", "-H", "unix://"+d.Socket, "load", "-i", n.writeImage())
	require.NoError(n.t, err)
	command := []string{
		"docker", "-H", "unix://" + d.Socket, "run", "--rm", "--pull=never", "--network=none",
		"--cgroup-parent=" + n.cgroup(), "--runtime=" + c.Runtime,
	}
	for _, entry := range c.Env {
		command = append(command, "--env="+entry)
	}
	return n.Run(debianContainerd, append(command, imageName, busybox, "sh", "-c", c.Script)...)
}
