//go:build linux

package node

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/vm/guest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const (
	// kubernetes is where a harness node has the programs that .ci/node-image provides.
	kubernetes = "/daemons/kubernetes-1.34/"
	// The API server has the same address in its own network as the relay has in each machine.
	apiPort    = 6443
	kubeconfig = `{apiVersion: v1, kind: Config, current-context: test,
clusters: [{name: test, cluster: {server: "https://` + guest.RelayAddress + `", insecure-skip-tls-verify: true}}],
users: [{name: test, user: {token: test}}], contexts: [{name: test, context: {cluster: test, user: test, namespace: kube-system}}]}
`
	pauseImage = "registry.k8s.io/pause:3.8"
)

// cluster is a control plane and its machines. The control plane runs in private
// namespaces of this machine, since under emulation it would miss its own deadlines.
type cluster struct {
	control  *harness.Node
	machines map[string]vm.Machine
}

func startControlPlane(t *testing.T) *cluster {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	encoded, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	c := &cluster{machines: map[string]vm.Machine{}, control: harness.New(t, testnode.Files{
		"/etc/kubeconfig":   kubeconfig,
		"/etc/tokens":       "test,test,test,system:masters\n",
		"/etc/accounts.key": string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encoded})),
		"/etc/hosts":        "127.0.0.1 localhost\n",
	})}
	c.keepRunning(t, "etcd", "--data-dir=/tmp/etcd")
	c.keepRunning(t, "kube-apiserver", "--etcd-servers=http://127.0.0.1:2379 --cert-dir=/tmp/certs --token-auth-file=/etc/tokens",
		"--bind-address=127.0.0.1 --advertise-address=192.0.2.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer=test --service-account-key-file=/etc/accounts.key --service-account-signing-key-file=/etc/accounts.key",
		"--disable-admission-plugins=TaintNodesByCondition")
	await(t, func() error { _, err := c.tryKubectl("get --raw /readyz"); return err })
	const client = "--kubeconfig=/etc/kubeconfig --leader-elect=false --secure-port=0"
	c.keepRunning(t, "kube-controller-manager", client, "--controllers=daemonset,serviceaccount,garbagecollector")
	c.keepRunning(t, "kube-scheduler", client)
	return c
}

// keepRunning starts a program, and again if it gives up, as it may on a busy machine.
func (c *cluster) keepRunning(t *testing.T, program string, flags ...string) {
	t.Helper()
	command := kubernetes + program + " " + strings.Join(flags, " ")
	c.run(t, fmt.Sprintf("(while :; do %s; sleep 1; done) >/var/%s.log 2>&1 &", command, program))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", program, c.run(t, "tail -n 5 /var/"+program+".log"))
		}
	})
}

func (c *cluster) try(script string) (string, error) {
	output, err := c.control.Run(harness.ContainerdReleases()[0], "sh", "-ec", script)
	return strings.TrimSpace(output), err
}

func (c *cluster) run(t *testing.T, script string) string {
	t.Helper()
	output, err := c.try(script)
	require.NoError(t, err, "%s\n%s", script, output)
	return output
}

const kubectl = kubernetes + "kubectl --kubeconfig=/etc/kubeconfig "

func (c *cluster) tryKubectl(arguments string) (string, error) { return c.try(kubectl + arguments) }

func (c *cluster) kubectl(t *testing.T, arguments string) string {
	t.Helper()
	return c.run(t, kubectl+arguments)
}

// await runs a command of kubectl that waits.
func (c *cluster) await(t *testing.T, arguments string) {
	t.Helper()
	if _, err := c.tryKubectl(fmt.Sprintf("%s --timeout=%s", arguments, vm.Patience)); err != nil {
		t.Fatalf("%s: %v\n%s", arguments, err, c.kubectl(t, "describe pods"))
	}
}

// apply has the API server take manifests, with no unknown field and no warning.
func (c *cluster) apply(t *testing.T, manifests ...string) {
	t.Helper()
	c.write(t, "/etc/manifests.yaml", strings.Join(manifests, "\n---\n"))
	c.kubectl(t, "apply --validate=strict --warnings-as-errors -f /etc/manifests.yaml")
}

func (c *cluster) write(t *testing.T, name, text string) {
	t.Helper()
	name = filepath.Join(c.control.Dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(t, os.WriteFile(name, []byte(text), 0o755))
}

func read(t *testing.T, elements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elements...))
	require.NoError(t, err)
	return string(text)
}

// buildImages has a real Docker build the example's Containerfile, and a pause image that
// also serves as a workload. It returns the folder of programs with images.tar added.
func (c *cluster) buildImages(t *testing.T) string {
	t.Helper()
	c.write(t, "/opt/ensure/Containerfile", read(t, example, "Containerfile"))
	c.write(t, "/opt/ensure/ensure", read(t, programs, "ensure"))
	c.write(t, "/opt/pause/busybox", read(t, harness.Cached(t, "debian"), "bin/busybox"))
	c.write(t, "/opt/pause/Dockerfile", "FROM scratch\nCOPY busybox /\nCMD [\"/busybox\", \"sleep\", \"1d\"]\n")
	docker := c.control.Dockerd()
	defer docker.Stop()
	c.run(t, fmt.Sprintf(`docker build -f /opt/ensure/Containerfile -t %[1]s /opt/ensure
		docker build -t %[2]s /opt/pause
		docker save -o /opt/images.tar %[1]s %[2]s`, ensureImage, pauseImage))

	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(programs)))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "images.tar"), []byte(read(t, c.control.Dir, "opt/images.tar")), 0o644))
	return dir
}

// join starts a machine's kubelet. It does not wait for that.
func (c *cluster) join(name string, m vm.Machine) {
	c.machines[name] = m
	m.Relay(func() (net.Conn, error) { return c.control.Dial(apiPort) })
	m.Write("/etc/kubernetes/kubeconfig", kubeconfig)
	m.Write("/etc/kubernetes/kubelet.yaml", `apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
enableServer: false
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
runtimeRequestTimeout: 10m
`)
	m.Write("/etc/cni/net.d/10-pods.conflist",
		`{"cniVersion": "1.0.0", "name": "pods", "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.1.0.0/24"}}]}`)
	m.Write("/etc/systemd/system/kubelet.service", `[Service]
ExecStartPre=ctr -n k8s.io images import /opt/test/images.tar
ExecStart=/usr/bin/kubelet --config=/etc/kubernetes/kubelet.yaml --kubeconfig=/etc/kubernetes/kubeconfig \
  --node-ip=192.0.2.2 --hostname-override=`+name+`
Restart=always
[Unit]
After=containerd.service
`)
	m.Run("ip address add 192.0.2.2/32 dev lo; systemctl start --no-block kubelet")
}
