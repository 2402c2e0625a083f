package docker_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const typical = `{
  "exec-opts": ["native.cgroupdriver=systemd"],
  "log-driver": "json-file",
  "log-opts": {
    "max-size": "100m",
    "max-file": "5"
  },
  "storage-driver": "overlay2",
  "live-restore": true,
  "max-concurrent-downloads": 10,
  "registry-mirrors": ["https://mirror.example"],
  "insecure-registries": ["registry.example:5000"],
  "default-ulimits": {
    "memlock": {"Name": "memlock", "Hard": -1, "Soft": -1}
  },
  "features": {"buildkit": true}
}
`

func BenchmarkRewrite(b *testing.B) {
	in := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "nvidia", Binary: "/usr/bin/nvidia-container-runtime"}}, Default: "nvidia"}
	for _, release := range []string{newest, ""} {
		daemon := docker.Daemon{Release: release, Args: []string{"-H", "fd://", "--containerd=/run/containerd/containerd.sock"}}
		b.Run("release="+release, func(b *testing.B) {
			b.ReportAllocs()
			var err error
			for b.Loop() {
				_, _, err = daemon.Rewrite([]byte(typical), in)
			}
			require.NoError(b, err)
		})
	}
	b.Run("map round trip", func(b *testing.B) {
		b.ReportAllocs()
		var err error
		for b.Loop() {
			var config map[string]any
			_ = json.Unmarshal([]byte(typical), &config)
			config["runtimes"] = map[string]any{"nvidia": map[string]any{"path": "/usr/bin/nvidia-container-runtime"}}
			config["default-runtime"] = "nvidia"
			_, err = json.MarshalIndent(config, "", "    ")
		}
		require.NoError(b, err)
	})
}
