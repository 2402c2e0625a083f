//go:build linux

package pulls

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

const (
	mainFile = "/etc/containerd/config.toml"
	certs    = "/etc/containerd/certs.d"
	cri      = `plugins."io.containerd.grpc.v1.cri"`
)

func (d dice) url() string {
	return d.pick("", "http://", "https://", "https://") + d.address() + d.sometimes(3, "/", "/v2", "/v2/", "/proxy", "/v2/team")
}

// settings returns those of one host, now and then with a mistake.
func (d dice) settings() string {
	return d.sometimes(3, `capabilities = ["pull", "resolve"]`, `capabilities = ["Pull", "RESOLVE"]`, `capabilities = ["pull"]`,
		`capabilities = ["resolve"]`, `capabilities = []`, `capabilities = ["push", "pull", "resolve"]`) + "\n" +
		d.sometimes(2, "skip_verify = true", "skip_verify = true", "skip_verify = false", "Skip_Verify = true",
			"SKIP_VERIFY = true", "insecure_skip_verify = true") + "\n" +
		d.sometimes(2, `ca = "/etc/pki/ca.crt"`, `ca = ["/etc/pki/ca.crt"]`, `ca = "../../../pki/ca.crt"`, `ca = []`) + "\n" +
		d.sometimes(3, `client = "/etc/pki/both.pem"`, `client = [["/etc/pki/ca.crt", "/etc/pki/a.key"]]`, `client = ["/etc/pki/both.pem"]`) + "\n" +
		d.sometimes(6, "override_path = true") + "\n" +
		d.sometimes(12, `capabilities = ["pull", "resolves"]`, `capabilities = "pull"`, `skip_verify = "true"`, `ca = "absent.crt"`,
			`capabilities = ["pull", "resolve", "referrers"]`, `ca = "/etc/pki/a.key"`, `ca = ""`, `ca = 1`, `override_path = 1`,
			`client = ["/etc/pki/ca.crt", "/etc/pki/a.key"]`, `client = [["/etc/pki/both.pem"]]`, `dial_timeout = "5"`, `dial_timeout = "5s"`,
			`header = {a = 1}`, `header = {a = ["b"]}`, `header = "a"`, "header = {a = 'b',}", "oops", `server = "b.example"`) + "\n"
}

func (d dice) hostsFile() string {
	text := d.sometimes(30, "\uFEFF") + d.sometimes(2, fmt.Sprintf("server = %q\n", d.url())) + d.settings()
	if d.IntN(10) == 0 {
		text += d.pick("[host]\n", fmt.Sprintf("[host]\n%q = {skip_verify = true}\n", d.url()), "[hosts.'b.example']\n")
	}
	for range d.IntN(4) {
		url := d.url()
		text += fmt.Sprintf("[host.%q]\n", url) + d.settings() + d.sometimes(10, fmt.Sprintf("[host.%q.header]\nx = 'y'\n", url))
	}
	return strings.ReplaceAll(text, "\n", d.pick("\n", "\n", "\r\n"))
}

func (s *site) hostsFolders(d dice, registry string) testnode.Files {
	files := testnode.Files{}
	escaped := registry
	if name, port, ok := strings.Cut(registry, ":"); ok {
		escaped = name + "_" + port + "_"
	}
	for range 1 + d.IntN(2) {
		folder := certs + d.sometimes(6, "/second") + "/" + d.pick(registry, registry, escaped, "_default", strings.TrimSuffix(escaped, "_"))
		switch d.IntN(10) {
		case 0:
			files[folder+"/"] = ""
		case 1:
			s.certificates(d, files, folder)
		case 2:
			s.certificates(d, files, folder)
			files[folder+"/hosts.toml"] = d.pick("", "# nothing\n", d.hostsFile())
		default:
			files[folder+"/hosts.toml"] = d.hostsFile()
		}
	}
	return files
}

func onEachRelease(t *testing.T, test func(t *testing.T, s *site, release string)) {
	releases := harness.ContainerdReleases()
	if *sampled {
		releases = harness.SampledContainerdReleases()
	}
	for _, release := range releases {
		t.Run(release, func(t *testing.T) { test(t, newSite(t), release) })
	}
}

func (s *site) boot(release, config string) *harness.Daemon {
	s.write(mainFile, testnode.Files{mainFile: "version = 2\n" + config})
	process := s.Containerd(release)
	require.Equal(s.t, "runs", process.Outcome, process.Log)
	return process
}

func TestHostsFiles(t *testing.T) {
	const local = "[" + cri + ".containerd]\ndiscard_unpacked_layers = true\n"
	registry := func(configPath string) string { return "[" + cri + ".registry]\nconfig_path = '" + configPath + "'\n" }
	onEachRelease(t, func(t *testing.T, s *site, release string) {
		list := registry(certs + ":" + certs + "/second")
		configs := []string{registry(certs), registry(certs), registry(certs), list + local, list, local, ""}
		requests := 0
		for i, config := range configs {
			process := s.boot(release, config)
			for seed := i; seed < *pulls && !t.Failed(); seed += len(configs) {
				d := newDice(seed)
				name := d.pick(d.address(), d.address(), "docker.io")
				files := s.hostsFolders(d, name)
				s.write(certs, files)
				files[mainFile] = config
				requests += s.compare(process, containerd.Daemon{Release: release}, name+d.pick("/app", "/team/app:1"), files)
			}
			process.Stop()
		}
		assert.Greater(t, requests, *pulls/4, "too few pulls reach a registry")
		t.Log(requests, "requests")
	})
}

func TestInlineMirrors(t *testing.T) {
	onEachRelease(t, func(t *testing.T, s *site, release string) {
		d, config := newDice(0), ""
		registries := []string{"docker.io", "a.example:5443", "b.example", "localhost:5000", "c.example:5000", "*"}
		for _, name := range registries {
			config += fmt.Sprintf("[%s.registry.mirrors.%q]\nendpoint = [%q, %q, %q, 'http://c.example:5000']\n", cri, name, d.url(), d.url(), d.url())
		}
		for name, tls := range map[string]string{
			"a.example:5443": "ca_file = '/etc/pki/ca.crt'", "b.example": "insecure_skip_verify = true", "b.example:443": "ca_file = '/absent'",
			"a.example:6443": "ca_file = '/etc/pki/ca.crt'\ncert_file = '/etc/pki/ca.crt'\nkey_file = '/etc/pki/a.key'",
		} {
			config += fmt.Sprintf("[%s.registry.configs.%q.tls]\n%s\n", cri, name, tls)
		}
		process, requests := s.boot(release, config), 0
		for _, name := range append(registries[:5], "a.example:6443", "b.example:443", "127.0.0.1") {
			requests += s.compare(process, containerd.Daemon{Release: release}, name+"/app", testnode.Files{mainFile: config})
		}
		assert.Greater(t, requests, len(registries))
	})
}
