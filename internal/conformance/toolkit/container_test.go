package toolkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// toolkits are the releases whose real programs run, with a driver for each.
var toolkits = map[string]node{"1.19.1": driverPlaces["host"], "1.20.2": driverPlaces["container"]}

// inspection prints what a container has of the driver. No kernel driver stands behind the
// devices, so opening one fails in any case, but not for want of permission.
const inspection = `PATH=/tools; /bin/busybox mkdir /tools; /bin/busybox --install -s /tools
export $(tr '\0' '\n' </proc/1/environ | grep ^NVIDIA) # containerd runs this beside process 1
cd /dev; stat -c '%n %t:%T' nvidia*; readlink dri/by-path/*-render
head -c 0 nvidia[0-9]* 2>&1 | grep -c 'not permitted'
cd "$NVIDIA_CTK_LIBCUDA_DIR"; basename "$(realpath libcuda.so)"; head -c 4 libnvidia-ml.so.1 | tail -c 3; echo
strings /etc/ld.so.cache | grep -o 'libcuda.so.1$'
ls /usr/bin/nvidia-smi; echo "$NVIDIA_VISIBLE_DEVICES"`

// withGPU0 is what inspection prints with the first of two GPUs, whose minor number is 1.
const withGPU0 = `nvidia-modeset c3:fe
nvidia-uvm 1fc:0
nvidia-uvm-tools 1fc:1
nvidia1 c3:1
nvidiactl c3:ff
../renderD128
0
libcuda.so.` + version + `
ELF
libcuda.so.1
/usr/bin/nvidia-smi
void
`

// boot returns a machine with the real toolkit, on which we have made the control devices and
// written the daemon's configuration and the spec.
func (n node) boot(t *testing.T, toolkit string, daemon runtimeconfig.Daemon) *harness.Node {
	t.Helper()
	n.gpus = 2
	dir := n.build(t)
	more := testnode.Files{
		"/etc/containerd/config.toml":               "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nrestrict_oom_score_adj = true\n",
		"/etc/nvidia-container-runtime/config.toml": "accept-nvidia-visible-devices-as-volume-mounts = true\n",
		"/usr/bin/runc":                             "#!/bin/sh\nexec /daemons/debian/usr/bin/runc \"$@\"\n",
	}.Dir(t)
	run(t, "cp", "-a", more+"/.", dir)
	run(t, "cp", "-a", harness.Cached(t, "nvidia-"+toolkit)+"/.", dir+"/usr/bin")
	run(t, "install", "-D", "/sbin/ldconfig", dir+"/sbin/ldconfig")
	require.NoError(t, os.RemoveAll(dir+"/lib")) // the harness puts this machine's there
	require.NoError(t, os.Remove(filepath.Join(dir, n.driverRoot, "dev/nvidia-uvm")))

	root := open(t, dir)
	_, err := root.MakeNVIDIADevices(t.Context(), nil)
	require.NoError(t, err)
	inv := nvidia.Scan(root, nvidia.ScanOptions{})
	_, err = root.Change(t.Context(), "gpu", nil, nvidia.Ensure(daemon, nvidia.Options{}), nvidia.EnsureSpec(daemon, inv, nvidia.SpecOptions{}))
	require.NoError(t, err)

	// The tree's /dev takes the place of this machine's, in the node's own mount namespace.
	for name, minor := range map[string]uint32{"zero": 5, "full": 7, "random": 8, "urandom": 9} {
		mknod(t, dir+"/dev/"+name, device{1, minor, 0o666, 0})
	}
	run(t, "cp", "-a", dir+"/dev", dir+"/devices")
	machine := harness.Open(t, dir)
	_, err = machine.Run(harness.ContainerdReleases()[0], "/daemons/debian/bin/busybox", "mount", "-o", "bind", "/devices", "/dev")
	require.NoError(t, err)
	return machine
}

func requireGPU0(t *testing.T, daemon *harness.Daemon, c harness.Container) {
	t.Helper()
	c.Script = inspection
	output, err := daemon.RunContainer(c)
	require.NoError(t, err, "runtime %q", c.Runtime)
	require.Equal(t, withGPU0, output, "runtime %q", c.Runtime)
}

// exercise has the NVIDIA runtimes read the spec, as they do for a daemon without CDI.
func exercise(t *testing.T, daemon *harness.Daemon) {
	t.Helper()
	requireGPU0(t, daemon, harness.Container{Runtime: "nvidia", Env: []string{"NVIDIA_VISIBLE_DEVICES=nvidia.com/gpu=0"}})
	requireGPU0(t, daemon, harness.Container{Runtime: "nvidia-cdi", Env: []string{"NVIDIA_VISIBLE_DEVICES=0"}})
	const helpItself = "echo /dev/nvidia*; /bin/busybox mknod /dev/own c 195 1; /bin/busybox head -c 0 /dev/own 2>&1 || true"
	output, err := daemon.RunContainer(harness.Container{Runtime: "nvidia", Script: helpItself})
	require.NoError(t, err)
	require.Equal(t, "/dev/nvidia*\nhead: /dev/own: Operation not permitted\n", output, "a container that asks for no GPU gets none")
}

func TestDockerStartsAContainer(t *testing.T) {
	for toolkit, n := range toolkits {
		t.Run(toolkit, func(t *testing.T) {
			exercise(t, n.boot(t, toolkit, docker.Daemon{Release: harness.DockerRelease}).Dockerd())
		})
	}
}

func TestContainerdStartsAContainer(t *testing.T) {
	for toolkit, n := range toolkits {
		for _, release := range harness.ContainerdReleases() {
			t.Run(toolkit+"/"+release, func(t *testing.T) {
				daemon := n.boot(t, toolkit, containerd.Daemon{Release: release}).Containerd(release)
				exercise(t, daemon)
				if strings.HasPrefix(release, "1.6.") {
					return // it has no CDI of its own
				}
				for _, runtime := range []string{"runc", "nvidia", "nvidia-cdi"} {
					requireGPU0(t, daemon, harness.Container{Runtime: runtime, CDIDevices: []string{"nvidia.com/gpu=0"}})
				}
			})
		}
	}
}

// This is why a spec for such a toolkit lacks the mount.
func TestOldRuntimeFailsOnTheVoidMount(t *testing.T) {
	const toolkit, release = "1.19.1", "2.2.7"
	machine := toolkits[toolkit].boot(t, toolkit, containerd.Daemon{Release: release})
	file := machine.Dir + specFile
	doc, err := cdi.Parse(file, []byte(read(t, file)))
	require.NoError(t, err)
	doc, err = cdi.Update(doc, func(spec *cdi.Spec) error {
		void := cdi.Mount{HostPath: "/dev/null", ContainerPath: "/var/run/nvidia-container-devices/void", Options: []string{"bind"}}
		spec.ContainerEdits.Mounts = append(spec.ContainerEdits.Mounts, void)
		return nil
	})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(file, doc.Bytes(), 0o644))
	_, err = machine.Containerd(release).RunContainer(harness.Container{Runtime: "nvidia-cdi", CDIDevices: []string{"nvidia.com/gpu=0"}, Script: "true"})
	require.ErrorContains(t, err, "nvidia.com/gpu=void")
}
