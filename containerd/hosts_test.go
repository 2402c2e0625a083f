package containerd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
)

const (
	hostsHead = "server = \"https://registry.example\"\n"
	hostsNear = "\n# Ours.\n[host.\"https://near.example\"]\n  capabilities = [\"pull\"] # never resolves\n  ca = \"near.crt\"\n  novel = 1\n  [host.\"https://near.example\".header]\n    x-site = \"a\"\n"
	hostsFar  = "\n# Theirs.\n[host.\"far.example\"]\n  client = [[\"a.cert\", \"a.key\"], \"b.pem\"]\n"
	hostsNew  = "\n[host.\"http://new.example\"]\n  capabilities = [\"pull\", \"resolve\"]\n"
	hostsFile = hostsHead + hostsNear + hostsFar
)

func TestDecodeHosts(t *testing.T) {
	hosts, err := containerd.DecodeHosts(parseSpelt(t, hostsFile))
	require.NoError(t, err)
	assert.Equal(t, &containerd.Hosts{
		Server: containerd.Host{URL: "https://registry.example"},
		Mirrors: []*containerd.Host{
			{URL: "https://near.example", Capabilities: []string{"pull"}, CA: []string{"near.crt"}, Header: map[string][]string{"x-site": {"a"}}},
			{URL: "far.example", Client: []containerd.KeyPair{{Cert: "a.cert", Key: "a.key"}, {Cert: "b.pem"}}},
		},
	}, hosts)

	for _, src := range []string{"host = 1", "host.a = 1", "ca = 1", "header = 1", "client = [['a']]"} {
		_, err := containerd.DecodeHosts(parseSpelt(t, src))
		assert.ErrorContains(t, err, "config.toml:1:", src)
	}
}

func TestUpdateHosts(t *testing.T) {
	type hosts = containerd.Hosts
	for name, test := range map[string]struct {
		change func(*hosts)
		want   string
	}{
		"nothing":     {func(h *hosts) { h.Prefer("near.example/", "https://far.example") }, hostsFile},
		"add":         {func(h *hosts) { h.Mirror("http://new.example") }, hostsFile + hostsNew},
		"add first":   {func(h *hosts) { h.Prefer("http://new.example") }, hostsHead + hostsNew + hostsNear + hostsFar},
		"reorder":     {func(h *hosts) { h.Prefer("far.example") }, hostsHead + hostsFar + hostsNear},
		"remove":      {func(h *hosts) { h.Remove("near.example") }, hostsHead + "\n# Ours.\n" + hostsFar},
		"one setting": {func(h *hosts) { h.Mirrors[1].Client[0].Key = "" }, strings.Replace(hostsFile, `["a.cert", "a.key"]`, `"a.cert"`, 1)},
		"the server":  {func(h *hosts) { h.Server.SkipVerify = ptr.To(true) }, hostsHead + "skip_verify = true\n" + hostsNear + hostsFar},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := containerd.UpdateHosts(parseSpelt(t, hostsFile), func(h *hosts) error { test.change(h); return nil })
			require.NoError(t, err)
			assert.Equal(t, test.want, string(got.Bytes()))
		})
	}
}

func TestUpdateHostsRefusesWhatContainerdWouldPassOver(t *testing.T) {
	for want, change := range map[string]func(*containerd.Hosts){
		"none of the capabilities": func(h *containerd.Hosts) { h.Mirror("https://u:hunter2@a").Capabilities = []string{"pul"} },
		"not an http or https URL": func(h *containerd.Hosts) { h.Mirror("a\"]\nb") },
		"dial_timeout":             func(h *containerd.Hosts) { h.Server.DialTimeout = "5" },
		"needs a URL":              func(h *containerd.Hosts) { h.Mirrors = append(h.Mirrors, nil) },
		"listed twice":             func(h *containerd.Hosts) { h.Mirrors = append(h.Mirrors, h.Mirrors[0]) },
		"containerd 2 ignores":     func(h *containerd.Hosts) { h.Mirror("b") },
	} {
		_, err := containerd.UpdateHosts(parseSpelt(t, "[host]\na = {}\n"), func(h *containerd.Hosts) error { change(h); return nil })
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func ExampleUpdateHosts() {
	doc, _ := containerd.Parse("hosts.toml", []byte("[host.\"https://far.example\"]\ncapabilities = [\"pull\"]\n"))
	doc, _ = containerd.UpdateHosts(doc, func(h *containerd.Hosts) error {
		h.Prefer("https://near.example")
		return nil
	})
	fmt.Print(string(doc.Bytes()))
	// Output:
	// [host."https://near.example"]
	// capabilities = ["pull", "resolve"]
	//
	// [host."https://far.example"]
	// capabilities = ["pull"]
}
