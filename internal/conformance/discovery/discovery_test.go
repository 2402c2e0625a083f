//go:build linux

// Package discovery checks discovery and lasting edits against real daemons.
package discovery

import (
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestReleaseOfRealBinaries(t *testing.T) {
	check := func(program, containerdRelease, want string) {
		node := harness.New(t, nil)
		defer node.Close()
		_, err := node.Run(containerdRelease, "sh", "-c", `mkdir -p /usr/local/bin && cp "$(command -v "$0")" /usr/local/bin`, program)
		require.NoError(t, err)
		root, err := host.Open(node.Dir)
		require.NoError(t, err)
		defer func() { assert.NoError(t, root.Close()) }()
		found, err := root.Discover(t.Context(), nil)
		require.NoError(t, err)
		loaded, err := found.Daemon.Inspect(root)
		require.NoError(t, err)
		assert.Equal(t, want, loaded.Release)
	}
	releases := harness.ContainerdReleases()
	check("dockerd", releases[0], harness.DockerRelease)
	// Debian 13's dockerd records no linker flags, so only its package tells.
	check("dockerd", harness.SampledContainerdReleases()[0], "")
	// Debian builds containerd without modules, so only its package tells.
	check("containerd", releases[0], "")
	for _, release := range slices.Concat(releases[1:], harness.SampledContainerdReleases()[1:]) {
		check("containerd", release, release)
	}
}

func TestContainerdLoadsTheRenderedK3sTemplate(t *testing.T) {
	const config, binary = "/var/lib/rancher/k3s/agent/etc/containerd/config.toml", `/opt/{{ .Program }}/"run"`
	// No k3s with the oldest release has a base template.
	for _, release := range harness.ContainerdReleases()[1:] {
		files := testnode.Load(t, "k3s-without-nvidia-cdi")
		intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "added", Binary: binary}}}
		plan, err := runtimeconfig.NewPlan(files.FS(), "test", containerd.Daemon{Release: release}.Ensure(intent))
		require.NoError(t, err)
		files = testnode.Read(t, plan.After())

		parsed := template.Must(template.New("").Parse(files[config+".tmpl"]))
		template.Must(parsed.New("base").Parse(files[config]))
		var rendered strings.Builder
		require.NoError(t, parsed.Execute(&rendered, map[string]any{"ExtraRuntimes": map[string]any{"nvidia": nil}}))
		files[config] = rendered.String()

		report := harness.BootContainerd(t, release, files, "--config", config)
		assert.Equal(t, testnode.Runtime{Type: "io.containerd.runc.v2", Binary: binary, SystemdCgroup: true}, report.Runtimes["added"], report.Log)
		assert.Contains(t, report.Runtimes, "nvidia")
	}
}
