//go:build linux

package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// BootContainerd reports what a release of containerd does on the files, and
// leaves nothing running.
func BootContainerd(t testing.TB, release string, files testnode.Files, args ...string) Report {
	t.Helper()
	node := New(t, files)
	defer node.Close()
	return node.Containerd(release, args...).Report
}

// Containerd starts a release of containerd and waits for the outcome.
func (n *Node) Containerd(release string, args ...string) *Daemon {
	n.t.Helper()
	return n.start(containerd{release, append([]string{"containerd"}, args...)})
}

type containerd struct {
	release string
	argv    []string
}

func (c containerd) command(n *Node) *exec.Cmd { return n.command(c.release, c.argv) }

func dialCRI(socket string) (*grpc.ClientConn, error) {
	return grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
}

func (containerd) ask(ctx context.Context, socket string) (Report, error) {
	conn, err := dialCRI(socket)
	if err != nil {
		return Report{}, err
	}
	defer func() { _ = conn.Close() }()
	answer, err := cri.NewRuntimeServiceClient(conn).Status(ctx, &cri.StatusRequest{Verbose: true})
	if status.Code(err) == codes.Unimplemented {
		return Report{Boot: testnode.Boot{Outcome: "no-cri"}}, nil
	} else if err != nil {
		return Report{}, err
	}
	var config struct {
		Containerd struct {
			DefaultRuntimeName string
			Runtimes           map[string]struct {
				RuntimeType string
				Options     map[string]any // a struct would match keys in any case
			}
		}
	}
	report := Report{Raw: json.RawMessage(answer.GetInfo()["config"])}
	err = json.Unmarshal(report.Raw, &config)
	report.Boot = testnode.Boot{Outcome: "runs", Default: config.Containerd.DefaultRuntimeName, Runtimes: map[string]testnode.Runtime{}}
	for name, runtime := range config.Containerd.Runtimes {
		binary, _ := runtime.Options["BinaryName"].(string)
		report.Runtimes[name] = testnode.Runtime{Type: runtime.RuntimeType, Binary: binary, SystemdCgroup: runtime.Options["SystemdCgroup"] == true}
	}
	return report, err
}

// sandboxImage returns the name that the daemon knows its pause image by. The
// CRI status of 2.x does not have it.
func (c containerd) sandboxImage(n *Node) string {
	n.t.Helper()
	dump, err := n.Run(c.release, append(c.argv[:len(c.argv):len(c.argv)], "config", "dump")...)
	require.NoError(n.t, err)
	match := regexp.MustCompile(`(?m)^\s*sandbox(?:_image)? = ['"](.+)['"]$`).FindStringSubmatch(dump)
	require.NotNil(n.t, match, "the dump names no sandbox image")
	return match[1]
}

// RunPod has containerd start a pod on a network of its own, which takes CNI, and removes it again.
func (d *Daemon) RunPod() error {
	n := d.node
	n.t.Helper()
	c := d.kind.(containerd)
	_, err := n.Run(c.release, "ctr", "-a", d.Socket, "-n", "k8s.io", "images", "import", n.writeImage(c.sandboxImage(n)))
	require.NoError(n.t, err)
	n.provide("/etc/hosts", "/etc/resolv.conf")
	conn, err := dialCRI(n.path(d.Socket))
	require.NoError(n.t, err)
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	images, client := cri.NewImageServiceClient(conn), cri.NewRuntimeServiceClient(conn)
	pause := &cri.ImageStatusRequest{Image: &cri.ImageSpec{Image: c.sandboxImage(n)}}
	require.NoError(n.t, poll(func() (bool, error) {
		answer, err := images.ImageStatus(ctx, pause)
		return answer.GetImage() != nil, err
	}))
	name := fmt.Sprint("pod", time.Now().UnixNano())
	pod, err := client.RunPodSandbox(ctx, &cri.RunPodSandboxRequest{Config: &cri.PodSandboxConfig{
		Metadata: &cri.PodSandboxMetadata{Name: name, Uid: name, Namespace: "test"}, Hostname: "pod",
		Linux: &cri.LinuxPodSandboxConfig{CgroupParent: n.cgroup()},
	}})
	if err == nil {
		_, err = client.RemovePodSandbox(ctx, &cri.RemovePodSandboxRequest{PodSandboxId: pod.GetPodSandboxId()})
	}
	return err
}

// run starts a pod on the node's network, which needs no CNI plugin.
func (c containerd) run(d *Daemon, container Container) (string, error) {
	n := d.node
	n.t.Helper()
	_, err := n.Run(c.release, "ctr", "-a", d.Socket, "-n", "k8s.io", "images", "import", n.writeImage(c.sandboxImage(n)))
	require.NoError(n.t, err)
	n.provide("/etc/hosts", "/etc/resolv.conf")
	conn, err := dialCRI(n.path(d.Socket))
	require.NoError(n.t, err)
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	images, client := cri.NewImageServiceClient(conn), cri.NewRuntimeServiceClient(conn)
	image := &cri.ImageSpec{Image: imageName}
	require.NoError(n.t, poll(func() (bool, error) {
		answer, err := images.ImageStatus(ctx, &cri.ImageStatusRequest{Image: image})
		return answer.GetImage() != nil, err
	}))

	name := fmt.Sprint("pod", time.Now().UnixNano())
	namespaces := &cri.NamespaceOption{Network: cri.NamespaceMode_NODE, Pid: cri.NamespaceMode_CONTAINER}
	config := &cri.PodSandboxConfig{
		Metadata: &cri.PodSandboxMetadata{Name: name, Uid: name, Namespace: "test"},
		Linux: &cri.LinuxPodSandboxConfig{
			CgroupParent:    n.cgroup(),
			SecurityContext: &cri.LinuxSandboxSecurityContext{NamespaceOptions: namespaces},
		},
	}
	pod, err := client.RunPodSandbox(ctx, &cri.RunPodSandboxRequest{Config: config, RuntimeHandler: container.Runtime})
	if err != nil {
		return "", err
	}
	defer func() {
		_, _ = client.RemovePodSandbox(ctx, &cri.RemovePodSandboxRequest{PodSandboxId: pod.GetPodSandboxId()})
	}()
	request := &cri.CreateContainerRequest{PodSandboxId: pod.GetPodSandboxId(), SandboxConfig: config, Config: &cri.ContainerConfig{
		Metadata: &cri.ContainerMetadata{Name: name},
		Image:    image,
		Linux:    &cri.LinuxContainerConfig{SecurityContext: &cri.LinuxContainerSecurityContext{NamespaceOptions: namespaces}},
	}}
	for _, device := range container.CDIDevices {
		request.Config.CDIDevices = append(request.Config.CDIDevices, &cri.CDIDevice{Name: device})
	}
	for _, entry := range container.Env {
		key, value, _ := strings.Cut(entry, "=")
		request.Config.Envs = append(request.Config.Envs, &cri.KeyValue{Key: key, Value: []byte(value)})
	}
	return runScript(ctx, client, request, container.Script)
}

func runScript(ctx context.Context, client cri.RuntimeServiceClient, request *cri.CreateContainerRequest, script string) (string, error) {
	created, err := client.CreateContainer(ctx, request)
	if err != nil {
		return "", err
	}
	if _, err := client.StartContainer(ctx, &cri.StartContainerRequest{ContainerId: created.GetContainerId()}); err != nil {
		return "", err
	}
	result, err := client.ExecSync(ctx, &cri.ExecSyncRequest{ContainerId: created.GetContainerId(), Cmd: []string{busybox, "sh", "-c", script}})
	if result.GetExitCode() != 0 {
		err = fmt.Errorf("exit status %d: %s", result.GetExitCode(), strings.TrimSpace(string(result.GetStderr())))
	}
	return string(result.GetStdout()), err
}

func poll(done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
}
