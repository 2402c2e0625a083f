//go:build linux

package pulls

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

func TestDocker(t *testing.T) {
	const pullsPerBoot = 15
	s, requests, release := newSite(t), 0, harness.DockerRelease
	if *sampled {
		release = harness.SampledDockerRelease
	}
	for seed := 0; seed < *pulls && !t.Failed(); seed += pullsPerBoot {
		d := newDice(seed)
		addresses := []string{d.address(), d.address(), d.address(), d.address()}
		settings := map[string][]string{}
		for _, address := range addresses[:3] {
			mirror := d.pick("http://", "https://", "https://") + address + d.sometimes(3, "/")
			settings["registry-mirrors"] = append(settings["registry-mirrors"], mirror)
		}
		settings["insecure-registries"] = []string{d.sometimes(3, "http://") + d.pick(addresses...), d.pick("0.0.0.0/0", d.address(), d.address())}
		text, err := json.Marshal(settings)
		require.NoError(t, err)
		s.write("/etc/docker", testnode.Files{"/etc/docker/daemon.json": string(text)})
		process := s.DockerdOf(release)
		require.Equal(t, "runs", process.Outcome, process.Log)
		for range pullsPerBoot {
			files := testnode.Files{}
			for _, address := range append(addresses, "docker.io") {
				if d.IntN(3) > 0 {
					s.certificates(d, files, "/etc/docker/certs.d/"+address)
				}
			}
			s.write("/etc/docker/certs.d", files)
			files["/etc/docker/daemon.json"] = string(text) + "\n"
			image := strings.TrimPrefix(d.pick("", "docker.io", d.pick(addresses...), d.pick(addresses...))+"/app:1", "/")
			requests += s.compare(process, docker.Daemon{Release: release}, image, files)
		}
		process.Stop()
	}
	assert.Greater(t, requests, *pulls/4, "too few pulls reach a registry")
	t.Log(requests, "requests")
}
