package distro

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func starting(command string) string { return "[Service]\nExecStart=" + command + "\n" }

func TestDetect(t *testing.T) {
	const (
		units     = "/etc/systemd/system/"
		k3sConfig = "/var/lib/rancher/k3s/agent/etc/containerd/config.toml"
	)
	for name, c := range map[string]struct {
		files              testnode.Files
		want, unit, config string
	}{
		"plain":                 {files: testnode.Files{stockConfig: "", "/etc/os-release": "ID=debian\n"}},
		"k3s agent":             {testnode.Files{units + "k3s-agent.service": starting("/usr/local/bin/k3s agent")}, "k3s", "k3s-agent.service", k3sConfig},
		"k3s, no unit":          {testnode.Files{k3sConfig: ""}, "k3s", "k3s.service", k3sConfig},
		"k3s left behind":       {files: testnode.Files{k3sConfig: "", units + "kubelet.service": starting("/usr/bin/kubelet")}},
		"k3s's kubeconfig only": {files: testnode.Files{"/etc/rancher/k3s/k3s.yaml": ""}},
		"k3s on Docker":         {files: testnode.Files{units + "k3s.service": starting("/usr/local/bin/k3s server --docker")}},
		"k3s on CRI-O": {files: testnode.Files{
			units + "k3s.service":          starting("/usr/local/bin/k3s server"),
			"/etc/rancher/k3s/config.yaml": "container-runtime-endpoint: /run/crio/crio.sock\n",
		}},
		"k3s moved": {testnode.Files{
			units + "k3s.service":                  starting("/usr/local/bin/k3s server"),
			"/etc/rancher/k3s/config.yaml":         "data-dir: /one\ndocker: true\n",
			"/etc/rancher/k3s/config.yaml.d/a.yml": "data-dir: /two\ndocker: false\n",
		}, "k3s", "k3s.service", "/two/agent/etc/containerd/config.toml"},
		"flag beats file": {testnode.Files{
			units + "k3s.service": starting("/usr/local/bin/k3s server -c /k3s.yaml -d /flag"),
			"/k3s.yaml":           "data-dir: /file\n",
		}, "k3s", "k3s.service", "/flag/agent/etc/containerd/config.toml"},
		"RKE2 installs both units": {testnode.Files{
			"/etc/rancher/rke2/config.yaml":                                                                          "",
			"/usr/local/lib/systemd/system/rke2-server.service":                                                      starting("/usr/local/bin/rke2 server"),
			"/usr/local/lib/systemd/system/rke2-agent.service":                                                       starting("/usr/local/bin/rke2 agent"),
			units + "multi-user.target.wants/rke2-agent.service -> /usr/local/lib/systemd/system/rke2-agent.service": "",
		}, "RKE2", "rke2-agent.service", "/var/lib/rancher/rke2/agent/etc/containerd/config.toml"},
		"k0s":                {testnode.Files{units + "k0scontroller.service": starting("/usr/local/bin/k0s controller --single")}, "k0s", "k0scontroller.service", "/etc/k0s/containerd.toml"},
		"k0s on its own CRI": {files: testnode.Files{units + "k0sworker.service": starting("/usr/local/bin/k0s worker --cri-socket=remote:/run/crio/crio.sock")}},
		"MicroK8s": {testnode.Files{
			"/var/snap/microk8s/current -> 7":                    "",
			"/var/snap/microk8s/7/args/containerd-template.toml": "",
			"/var/snap/microk8s/7/args/kubelet":                  "--container-runtime-endpoint=${SNAP_COMMON}/run/containerd.sock\n",
		}, "MicroK8s", "snap.microk8s.daemon-containerd.service", "/var/snap/microk8s/current/args/containerd.toml"},
		"AL2":          {testnode.Load(t, "eks-bootstrap-race"), "EKS AL2", "", stockConfig},
		"AL2023":       {testnode.Files{"/usr/bin/nodeadm": "", "/etc/eks/bootstrap.sh": ""}, "EKS AL2023", "", stockConfig},
		"Bottlerocket": {testnode.Files{"/usr/lib/os-release": "NAME=x\nID=\"bottlerocket\"\n"}, "Bottlerocket", "", stockConfig},
	} {
		t.Run(name, func(t *testing.T) {
			d := Detect(c.files.FS())
			if c.want == "" {
				assert.Nil(t, d)
				return
			}
			require.NotNil(t, d)
			assert.Equal(t, []string{c.want, c.unit, c.config}, []string{d.Name, d.Unit, d.ConfigPath})
		})
	}
}
