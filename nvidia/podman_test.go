package nvidia_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/podman"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func podmanNode(more files) files {
	return with(without(healthy(), "/etc/containerd"), files{
		"/usr/bin/crun": script, "/etc/passwd": "ann:x:1000:1000::/home/ann:/bin/sh\n",
	}, more)
}

func warningsOf(t *testing.T, daemon podman.Daemon, node files) (codes []runtimeconfig.Code) {
	t.Helper()
	daemon.Release = "5.4.2"
	for _, f := range nvidia.Check(node.FS(), inspect(t, daemon, node.FS()), nvidia.CheckOptions{}) {
		if f.Severity != runtimeconfig.SeverityInfo {
			codes = append(codes, f.Code)
		}
	}
	return codes
}

func TestPodmanNeedsNoRuntimeWhereThereIsASpec(t *testing.T) {
	assert.Empty(t, warningsOf(t, podman.Daemon{}, podmanNode(nil)))
	assert.Contains(t, warningsOf(t, podman.Daemon{}, without(podmanNode(nil), specFile)), runtimeconfig.Code("nvidia.runtime-missing"))
}

func TestNoCgroupsIsRightOnlyForAUsersPodman(t *testing.T) {
	const code runtimeconfig.Code = "nvidia.no-cgroups"
	node := podmanNode(files{
		"/etc/containers/containers.conf": "[engine.runtimes]\nnvidia = ['/usr/bin/nvidia-container-runtime']\n",
		toolkitConfig:                     "[nvidia-container-cli]\nno-cgroups = true\n[nvidia-container-runtime]\nmode = 'legacy'\n",
	})
	assert.Contains(t, warningsOf(t, podman.Daemon{}, node), code)
	assert.NotContains(t, warningsOf(t, podman.Daemon{User: "ann"}, node), code)
}
