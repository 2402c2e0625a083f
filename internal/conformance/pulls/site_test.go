//go:build linux

package pulls

import (
	"crypto/tls"
	"flag"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	pulls   = flag.Int("pulls", 150, "how many generated pulls each release makes")
	sampled = flag.Bool("sampled", false, "pull on the releases that are only sampled, in place of the others")
)

// A port stands for a kind of registry.
var (
	plainPorts = []string{"80", "5000"}
	tlsPorts   = []string{"443", "5443", clientPort}
)

// clientPort is that of the registries which ask for a client's certificate.
const clientPort = "6443"

// names all lead to the node's own loopback interface.
var names = []string{"a.example", "b.example", "c.example", "registry-1.docker.io"}

// site is a node with empty registries, which note what they are asked for.
type site struct {
	*harness.Node
	t *testing.T
	// certificate and key serve every registry, and any client.
	certificate, key string

	mutex sync.Mutex
	asked []string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, Node: harness.New(t, testnode.Files{
		"/etc/hosts": "127.0.0.1 localhost\n192.0.2.1 " + strings.Join(names, " ") + "\n",
	})}
	s.certificate, s.key = testnode.Certificate(t, append([]string{"localhost", "127.0.0.1", "192.0.2.1"}, names...)...)
	pair, err := tls.X509KeyPair([]byte(s.certificate), []byte(s.key))
	require.NoError(t, err)
	for _, ip := range []string{"127.0.0.1", "192.0.2.1"} {
		for _, port := range plainPorts {
			s.EmptyRegistry(ip+":"+port, nil, s.note)
		}
		for _, port := range tlsPorts {
			config := &tls.Config{Certificates: []tls.Certificate{pair}}
			if port == clientPort {
				config.ClientAuth = tls.RequireAnyClientCert
			}
			s.EmptyRegistry(ip+":"+port, config, s.note)
		}
	}
	s.write("/etc/pki", testnode.Files{"/etc/pki/ca.crt": s.certificate, "/etc/pki/a.key": s.key, "/etc/pki/both.pem": s.certificate + s.key})
	return s
}

func (s *site) note(url string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.asked = append(s.asked, url)
}

// write replaces a folder with the files. A name that ends in a slash is an empty folder.
func (s *site) write(folder string, files testnode.Files) {
	require.NoError(s.t, os.RemoveAll(filepath.Join(s.Dir, folder)))
	for name, text := range files {
		parent, base := filepath.Split(name)
		require.NoError(s.t, os.MkdirAll(filepath.Join(s.Dir, parent), 0o755))
		if base != "" {
			require.NoError(s.t, os.WriteFile(filepath.Join(s.Dir, name), []byte(text), 0o644))
		}
	}
}

// reaches reports whether a request to an endpoint gets as far as its registry's handler.
func (s *site) reaches(e runtimeconfig.Endpoint) bool {
	u, err := url.Parse(e.URL)
	require.NoError(s.t, err)
	hasTLS := u.Port() == "" || slices.Contains(tlsPorts, u.Port())
	if e.Fallback && hasTLS {
		return false
	}
	if u.Scheme == "http" {
		return u.Port() == "" || slices.Contains(plainPorts, u.Port())
	}
	isAuthority := func(name string) bool {
		text, _ := os.ReadFile(filepath.Join(s.Dir, name))
		return string(text) == s.certificate
	}
	isTrusted := e.TLS.SkipVerify || slices.ContainsFunc(e.TLS.CAFiles, isAuthority)
	return hasTLS && isTrusted && (u.Port() != clientPort || len(e.TLS.Clients) > 0)
}

// compare pulls an image, and holds the requests that arrive to the prediction. It returns their number.
func (s *site) compare(process *harness.Daemon, daemon runtimeconfig.Daemon, image string, files testnode.Files) int {
	root, err := host.Open(s.Dir)
	require.NoError(s.t, err)
	defer func() { _ = root.Close() }()
	pull, err := daemon.Endpoints(root, image)
	require.NoError(s.t, err)
	var want []string
	for _, e := range pull.Endpoints {
		_, name, _ := strings.Cut(e.Reference, "/")
		if e.Resolves && s.reaches(e) {
			want = append(want, e.URL+"/"+strings.Replace(name, ":", "/manifests/", 1))
		}
	}

	failure := process.Pull(image)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	// A daemon may ask one endpoint twice, with HEAD and GET.
	got := slices.Compact(s.asked)
	s.asked = nil
	assert.Equal(s.t, slices.Compact(want), got, "pulling %s: %v\n%s\n%v", image, failure, show(files), pull)
	return len(got)
}

func show(files testnode.Files) (text string) {
	for name, content := range files {
		content, _, _ = strings.Cut(content, "-----BEGIN")
		text += "-- " + name + " --\n" + content
	}
	return text
}

// dice makes the choices of one generated case.
type dice struct{ *rand.Rand }

func newDice(seed int) dice { return dice{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// sometimes returns one of the choices once in n times, and else nothing.
func (d dice) sometimes(n int, choices ...string) string {
	if d.IntN(n) > 0 {
		return ""
	}
	return d.pick(choices...)
}

func (d dice) address() string {
	return d.pick("a.example", "b.example", "c.example", "192.0.2.1", "localhost", "127.0.0.1") +
		d.pick("", ":80", ":443", ":5000", ":5000", ":5443", ":5443", ":"+clientPort)
}

// certificates adds files in Docker's layout to a folder.
func (s *site) certificates(d dice, files testnode.Files, folder string) {
	for name, text := range map[string]string{"ca.crt": s.certificate, "a.cert": s.certificate, "a.key": s.key} {
		files[folder+"/"+name] = text
	}
	switch d.IntN(12) {
	case 0:
		delete(files, folder+"/a.key")
	case 1:
		delete(files, folder+"/a.cert")
	case 2:
		files[folder+"/b.crt"] = "no certificate\n"
	case 3:
		files[folder+"/a.key"] = "no key\n"
	case 4:
		delete(files, folder+"/ca.crt")
	case 5, 6, 7:
		delete(files, folder+"/a.cert")
		delete(files, folder+"/a.key")
	}
}
