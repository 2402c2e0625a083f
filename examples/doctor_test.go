package examples

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestDoctorOnAPullAndItsBundle(t *testing.T) {
	n := load(t, "dropin-replaces-cri", "1.7.35")
	n.dir = testnode.Files{
		"/etc/containerd/config.toml": "version = 2\nplugins.'io.containerd.grpc.v1.cri'.registry.config_path = '/certs'\n",
		"/certs/docker.io/hosts.toml": "[host.'mirror.example']\n",
		"/certs/a.example/hosts.toml": "ca = 'absent.crt'\n",
	}.Dir(t)
	assert.Contains(t, n.run(1, "doctor -pull a.example/app").stdout, "absent.crt is missing")

	bundle := filepath.Join(t.TempDir(), "node.txtar")
	out := n.run(0, "doctor -pull alpine -bundle "+bundle)
	assert.Contains(t, out.stdout, "1. https://mirror.example/v2 for mirror.example/library/alpine:latest")
	assert.NotContains(t, out.stderr, "other findings")
	assert.Equal(t, out.stdout, run(t, 0, "doctor", "-root", bundle, "-pull", "alpine").stdout)
	assert.Equal(t, n.run(0, "doctor").stdout, run(t, 0, "doctor", "-root", bundle).stdout)
}
