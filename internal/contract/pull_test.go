package contract

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// scenario is a node, and a line that says what to ask of it: a daemon, a release and any images.
type scenario struct {
	title, question string
	files           testnode.Files
}

// readScenarios reads an archive in which each "-- # TITLE --" starts a node. CERTIFICATE and KEY stand for PEM text.
func readScenarios(t *testing.T, name string) (all []scenario) {
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	require.NoError(t, err)
	certificate, key := testnode.Certificate(t, "a.example")
	pem := strings.NewReplacer("CERTIFICATE\n", certificate, "KEY\n", key)
	shared := testnode.Files{}
	files := shared
	for _, file := range archive.Files {
		if title, ok := strings.CutPrefix(file.Name, "# "); ok {
			files = maps.Clone(shared)
			all = append(all, scenario{title, string(file.Data), files})
		} else {
			files["/"+file.Name] = pem.Replace(string(file.Data))
		}
	}
	return all
}

// playScenarios compares the answers with a golden file. A node whose title starts with "healthy" has no warning.
func playScenarios(t *testing.T, name string) {
	var out strings.Builder
	for _, s := range readScenarios(t, name) {
		fmt.Fprintf(&out, "# %s\n", s.title)
		for line := range strings.Lines(s.question) {
			words := strings.Fields(line)
			daemon := map[string]runtimeconfig.Daemon{
				"containerd": containerd.Daemon{}, "docker": docker.Daemon{}, "crio": crio.Daemon{},
			}[words[0]].WithRelease(words[1])
			loaded, err := daemon.Inspect(s.files.FS())
			require.NoError(t, err, s.title)
			fmt.Fprintf(&out, "%s %s %s\n", words[0], words[1], loaded.Outcome)
			for _, n := range loaded.Networks {
				fmt.Fprintf(&out, "  network %s %s in %s\n", n.Name, n.Plugins, n.File)
			}
			for _, f := range loaded.Findings {
				fmt.Fprintf(&out, "  %s\n", f)
				isFalseAlarm := strings.HasPrefix(s.title, "healthy") && f.Severity != runtimeconfig.SeverityInfo
				assert.False(t, isFalseAlarm, "%s: %s", s.title, f)
			}
			for _, image := range words[2:] {
				pull, err := daemon.Endpoints(s.files.FS(), image)
				require.NoError(t, err, s.title)
				fmt.Fprintf(&out, "  pull %s\n", image)
				for _, e := range pull.Endpoints {
					fmt.Fprintf(&out, "    %s\n", e)
				}
				for _, f := range pull.Findings {
					fmt.Fprintf(&out, "    %s %s\n", f.Severity, f.Code)
				}
				assert.Equal(t, len(pull.Endpoints) == 0, len(pull.Findings.Errors()) > 0, "%s: %s", s.title, image)
			}
		}
		out.WriteString("\n")
	}
	assert.NotContains(t, out.String(), "hunter2")
	testnode.Golden(t, "testdata/"+name+".golden", out.String())
}

func TestPulls(t *testing.T) { playScenarios(t, "pulls") }

func TestPullOfNoImage(t *testing.T) {
	for _, name := range []string{"", "https://me:hunter2@a.example/app", "a.example/App"} {
		_, err := containerd.Daemon{}.Endpoints(testnode.Files{}.FS(), name)
		require.ErrorContains(t, err, "is not the name of an image")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

// mountOnly opens some folders of a node.
func mountOnly(t *testing.T, files testnode.Files, folders ...string) *host.Root {
	dir, mounts := files.Dir(t), map[string]string{}
	for _, folder := range folders {
		require.NoError(t, os.MkdirAll(dir+folder, 0o755))
		mounts[folder] = dir + folder
	}
	root, err := host.OpenWith(host.OpenOptions{Mounts: mounts})
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

func TestPullWithPartsUnseen(t *testing.T) {
	const registry = "version = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\n"
	daemon := containerd.Daemon{Release: "1.7.35", Args: []string{}}
	files := testnode.Files{
		"/etc/containerd/config.toml":                  registry + "config_path = '/etc/containerd/certs.d:/srv/certs.d'\n",
		"/etc/containerd/certs.d/a.example/hosts.toml": "ca = '/etc/ssl/a.crt'\n",
	}
	root := mountOnly(t, files, "/etc/containerd")

	pull, err := daemon.Endpoints(root, "a.example/app")
	require.NoError(t, err)
	assert.Empty(t, pull.Findings, "the certificate is not called missing")
	assert.Len(t, pull.Endpoints, 1)

	_, err = daemon.Endpoints(root, "b.example/app")
	assert.ErrorIs(t, err, runtimeconfig.ErrUnseen, "the second folder may have mirrors")
}

func TestNetworks(t *testing.T) { playScenarios(t, "networks") }

func TestEditsThatGoNowhere(t *testing.T) { playScenarios(t, "strays") }

func TestUnseenPluginsAreNotMissing(t *testing.T) {
	files := testnode.Files{"/etc/cni/net.d/10-pods.conf": `{"name": "pods", "type": "bridge"}`}
	daemon := containerd.Daemon{Release: "2.2.7", Args: []string{}}

	loaded, err := daemon.Inspect(mountOnly(t, files, "/etc"))
	require.NoError(t, err)
	assert.Len(t, loaded.Networks, 1)
	assert.False(t, loaded.Findings.Has("containerd.missing-cni-plugin"))

	loaded, err = daemon.Inspect(mountOnly(t, files, "/etc", "/opt/cni"))
	require.NoError(t, err)
	assert.True(t, loaded.Findings.Has("containerd.missing-cni-plugin"))
}

// TestPullsFollowAnIntent holds each edit of a registry to the prediction of its pulls.
func TestPullsFollowAnIntent(t *testing.T) {
	certificate, _ := testnode.Certificate(t, "a.example")
	intent := runtimeconfig.Intent{Registries: []runtimeconfig.Registry{
		{Host: "docker.io", Mirrors: []string{"mirror.example"}}, {Host: "a.example:5000", CA: certificate},
		{Host: runtimeconfig.AllRegistries, Insecure: true},
	}}
	for _, release := range []string{"1.6.20", "1.7.27", "1.7.35", "2.4.2"} {
		daemon := containerd.Daemon{Release: release}
		plan, err := runtimeconfig.NewPlan(testnode.Files{}.FS(), "me", daemon.Ensure(intent))
		require.NoError(t, err)
		first := func(image string) runtimeconfig.Endpoint {
			pull, err := daemon.Endpoints(plan.After(), image)
			require.NoError(t, err)
			require.Empty(t, pull.Findings, release)
			return pull.Endpoints[0]
		}
		assert.Equal(t, "https://mirror.example/v2", first("alpine").URL, release)
		assert.Len(t, first("a.example:5000/app").TLS.CAFiles, 1, release)
		assert.True(t, first("b.example/app").TLS.SkipVerify, release)

		plan, err = runtimeconfig.NewPlan(plan.After(), "me", runtimeconfig.Revert(daemon))
		require.NoError(t, err)
		assert.Empty(t, testnode.Read(t, plan.After()), release)
	}
}
