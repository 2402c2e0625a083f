package benchmarks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	release = "1.7.35"
	binary  = "/usr/bin/nvidia-container-runtime"
)

var addNVIDIA = runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "nvidia", Binary: binary}}}

const daemonJSON = `{
    "data-root": "/var/lib/docker",
    "exec-opts": ["native.cgroupdriver=systemd"],
    "log-driver": "json-file",
    "log-opts": {"max-size": "100m", "max-file": "5"},
    "storage-driver": "overlay2",
    "live-restore": true,
    "max-concurrent-downloads": 10,
    "registry-mirrors": ["https://mirror.example"],
    "insecure-registries": ["registry.example:5000"],
    "default-ulimits": {"nofile": {"Name": "nofile", "Hard": 65536, "Soft": 32768}},
    "features": {"buildkit": true}
}
`

// defaultConfig returns what the real containerd prints as its default file.
func defaultConfig(b *testing.B) string {
	cache, err := exec.Command(testnode.Path(b, ".ci/daemons")).Output()
	require.NoError(b, err)
	program := filepath.Join(strings.TrimSpace(string(cache)), "containerd-"+release, "containerd")
	text, err := exec.Command(program, "config", "default").Output()
	require.NoError(b, err)
	return string(text)
}

// scaled grows a containerd file to a multiple of its size by adding runtimes.
func scaled(config string, times int) string {
	var out strings.Builder
	out.WriteString(config)
	for i := 0; out.Len() < times*len(config); i++ {
		out.WriteString(runtimeTables(i))
	}
	return out.String()
}

func runtimeTables(i int) string {
	return fmt.Sprintf(`
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.r%[1]d]
  runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.r%[1]d.options]
  BinaryName = "/opt/bin/r%[1]d"
  SystemdCgroup = false
`, i)
}

func onDisk(b *testing.B, text string) string {
	name := filepath.Join(b.TempDir(), "config")
	require.NoError(b, os.WriteFile(name, []byte(text), 0o644))
	return name
}
