package kubelet

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const unitFile = "/etc/systemd/system/kubelet.service"

func unit(args string) string { return "[Service]\nExecStart=/usr/bin/kubelet " + args + "\n" }

func dpkg(version string) string {
	return "Package: kubelet\nStatus: install ok installed\nVersion: " + version + "\n"
}

func TestRead(t *testing.T) {
	const crio, status = "/run/crio/crio.sock", "/var/lib/dpkg/status"
	for name, c := range map[string]struct {
		files            testnode.Files
		endpoint, driver string
		fromCRI          *bool
	}{
		"nothing stated": {files: testnode.Files{unitFile: unit("")}},
		"flag beats file": {testnode.Files{
			unitFile:  unit("--config=/k.json --container-runtime-endpoint=unix://" + crio + " --feature-gates=A=true," + driverGate + "=false"),
			"/k.json": "{\n\t\"containerRuntimeEndpoint\": \"unix:///other\", \"cgroupDriver\": \"systemd\"}",
		}, crio, "systemd", ptr.To(false)},
		"drop-ins beat file": {testnode.Files{
			unitFile:          unit("--config /k.yaml --config-dir /k.d"),
			"/k.yaml":         "containerRuntimeEndpoint: unix:///other\ncgroupDriver: cgroupfs\n",
			"/k.d/a/1.conf":   "containerRuntimeEndpoint: unix://" + crio + "\nfeatureGates: {" + driverGate + ": true}\n",
			"/k.d/2.conf.bak": "cgroupDriver: systemd\n",
		}, crio, "cgroupfs", ptr.To(true)},
		"kubeadm's files alone": {testnode.Files{
			kubeadmFlags:  `KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix://` + crio + `"`,
			kubeadmConfig: "cgroupDriver: systemd\n",
		}, crio, "", nil},
		"wrapper, running": {testnode.Files{
			unitFile:          "[Service]\nExecStart=/opt/start.sh\n",
			"/proc/7/cmdline": "/opt/kubelet\x00--container-runtime-endpoint=" + crio + "\x00--cgroup-driver=systemd\x00",
		}, crio, "systemd", nil},
		"dockershim beats endpoint": {testnode.Files{unitFile: unit("--container-runtime=docker --container-runtime-endpoint=" + crio)}, Dockershim, "", nil},
		"old default":               {testnode.Files{unitFile: unit(""), status: dpkg("1.23.17-00")}, Dockershim, "", ptr.To(false)},
		"new default":               {testnode.Files{unitFile: unit(""), status: dpkg("1.33.1-1.1")}, defaultEndpoint, "", ptr.To(true)},
		"k3s":                       {testnode.Load(t, "k3s-without-nvidia-cdi"), "/run/k3s/containerd/containerd.sock", "", nil},
		"k3s on Docker":             {testnode.Files{"/etc/systemd/system/k3s.service": "[Service]\nExecStart=/bin/k3s server --docker\n"}, Dockershim, "", nil},
	} {
		t.Run(name, func(t *testing.T) {
			k, err := Read(c.files.FS())
			require.NoError(t, err)
			assert.Equal(t, c.endpoint, k.Endpoint.Text)
			assert.Equal(t, c.driver, k.CgroupDriver.Text)
			assert.Equal(t, c.fromCRI, k.DriverFromCRI)
		})
	}
}

func TestReadWithoutKubelet(t *testing.T) {
	k, err := Read(testnode.Files{"/usr/bin/containerd": "#!"}.FS())
	require.NoError(t, err)
	assert.Nil(t, k)
}

func TestReadNamesBrokenFile(t *testing.T) {
	k, err := Read(testnode.Files{unitFile: unit("--config /k.yaml --container-runtime-endpoint /a.sock"), "/k.yaml": "a: b\nc: [\n"}.FS())
	require.ErrorContains(t, err, "/k.yaml:")
	assert.Equal(t, "/a.sock", k.Endpoint.Text)
}
