package host_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func mountParts(t *testing.T, dir string, parts ...string) *host.Root {
	mounts := map[string]string{}
	for _, part := range parts {
		mounts[part] = dir + part
	}
	root, err := host.OpenWith(host.OpenOptions{Mounts: mounts})
	require.NoError(t, err)
	t.Cleanup(func() { _ = root.Close() })
	return root
}

// bundleDiagnosis requires that a bundle gives the node's own report, without being told the options again.
func bundleDiagnosis(t *testing.T, root *host.Root, opts *host.DiscoverOptions) (archive string, loaded *runtimeconfig.Effective) {
	diagnose := func(root *host.Root) error {
		node, err := root.Discover(t.Context(), opts)
		if err == nil {
			loaded, err = root.Diagnose(node, nil)
		}
		return err
	}
	report := func(root *host.Root) string {
		require.NoError(t, diagnose(root))
		text, err := json.MarshalIndent(loaded, "", " ")
		require.NoError(t, err)
		// A mask moves what follows it on its line.
		return regexp.MustCompile(`"column": \d+`).ReplaceAllString(string(text), "")
	}
	want := report(root)
	text, err := root.Bundle(diagnose)
	require.NoError(t, err)
	saved, err := host.OpenBundle("node.txtar", text)
	require.NoError(t, err)
	opts = nil
	assert.Equal(t, want, report(saved))
	return string(text), loaded
}

func TestABundleGivesTheSameReport(t *testing.T) {
	names, err := filepath.Glob(testnode.Path(t, "testdata/nodes/*.txtar"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	for _, name := range names {
		name = strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(name, func(t *testing.T) {
			dir := testnode.Load(t, name).Dir(t)
			bundleDiagnosis(t, mountParts(t, dir, "/"), &host.DiscoverOptions{Daemon: runtimeconfig.Docker})
			bundleDiagnosis(t, mountParts(t, dir, "/"), &host.DiscoverOptions{Daemon: runtimeconfig.CRIO})
			stated := &host.DiscoverOptions{Daemon: runtimeconfig.Containerd, Release: "1.7.35"}
			bundleDiagnosis(t, mountParts(t, dir, "/"), stated)
			if _, err := os.Stat(dir + "/etc/containerd"); err == nil {
				bundleDiagnosis(t, mountParts(t, dir, "/etc"), stated)
			}
		})
	}
}

func TestABundleHasNoSecrets(t *testing.T) {
	certificate, key := testnode.Certificate(t, "a.example")
	root := mountParts(t, testnode.Files{
		"/etc/containerd/config.toml": "\uFEFFversion = 2\n[plugins.'io.containerd.grpc.v1.cri'.registry]\n" +
			"config_path = '/etc/containerd/certs.d'\nconfigs.'a.example'.auth.password = 'hunter2' # token = hunter2",
		"/etc/containerd/certs.d/a.example/hosts.toml": "client = 'me.pem'\n[header]\nx = 'hunter2'\n",
		"/etc/containerd/certs.d/a.example/me.pem":     certificate + key,
		"/etc/docker/daemon.json":                      `{"proxies": {"http-proxy": "http://me:hunter2@proxy.example"}}`,
		"/etc/systemd/system/docker.service": "[Service]\nEnvironment=\"API_TOKEN=hunter2\" \\\n A=b\n" +
			"Environment=HTTPS_PROXY=http://me:hunter2@proxy.example\nExecStart=/usr/bin/dockerd --debug\n",
		"/proc/7/cmdline": "/usr/bin/kubelet\x00--token\x00hunter2\x00", "/proc/7/environ": "A=b\x00PASSWORD=hunter2\x00",
		"/proc/8/cmdline":      "mysql\x00-phunter2\x00",
		"/var/lib/dpkg/status": "Package: hunter2\nStatus: install ok installed\n\nPackage: docker-ce\nStatus: install ok installed\nVersion: 5:28.5.2-1\n",
		"/usr/bin/dockerd":     "#!",
	}.Dir(t), "/")
	_, err := root.Change(t.Context(), "me", nil,
		containerd.Daemon{Release: "1.7.35"}.Ensure(runtimeconfig.Intent{PauseImage: "a.example/pause"}),
		docker.Daemon{Release: "28.5.2"}.Configure(func(c *docker.Config) error {
			c.LogDriver, c.LogOpts = "splunk", map[string]string{"splunk-token": "hunter2", "splunk-url": "https://a.example"}
			return nil
		}))
	require.NoError(t, err)

	for _, opts := range []host.DiscoverOptions{{Daemon: runtimeconfig.Containerd, Release: "1.7.35"}, {Daemon: runtimeconfig.Docker}} {
		archive, loaded := bundleDiagnosis(t, root, &opts)
		assert.NotEmpty(t, loaded.Release)
		require.Len(t, loaded.Owners, 1)
		assert.True(t, loaded.Owners[0].Holds)
		for _, run := range regexp.MustCompile(`[A-Za-z0-9+/]{8,}=*`).FindAllString(archive, -1) {
			decoded, _ := base64.StdEncoding.DecodeString(run)
			assert.NotContains(t, string(decoded), "hunter2")
		}
		assert.NotContains(t, archive, "hunter2")
		assert.NotContains(t, archive, strings.Split(key, "\n")[1])
	}
}

func TestABundleKeepsOnlyTheVariablesThatCount(t *testing.T) {
	root := mountParts(t, testnode.Files{
		"/etc/environment": "export SITE_X='hunter2'\n# OLD=hunter2\nCONTAINERS_CONF=/srv/a.conf\n", "/srv/a.conf": "",
	}.Dir(t), "/")
	archive, loaded := bundleDiagnosis(t, root, &host.DiscoverOptions{Daemon: runtimeconfig.Podman})
	assert.NotContains(t, archive, "hunter2")
	assert.Contains(t, loaded.Files, "/srv/a.conf")
}

func TestABundleKeepsOddFiles(t *testing.T) {
	files := testnode.Files{
		"/empty": "", "/unterminated": "a", "/crlf": "a\r\n", "/marker": "a\n-- b --\nc\n", "/binary": "\x00\xff\n\x01",
		"/a b/ c --": "spaces\n", "/line\nbreak": "#!\n", "/link -> a b/ c --": "",
	}
	dir := files.Dir(t)
	require.NoError(t, errors.Join(os.Mkdir(dir+"/folder", 0o700), os.Chmod(dir+"/crlf", 0o600), syscall.Mkfifo(dir+"/folder/fifo", 0o644)))
	describe := func(root *host.Root) (lines []string) {
		require.NoError(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
			if info, _ := root.Lstat(name); name != "." {
				text, _ := fs.ReadFile(root, name)
				lines = append(lines, name+" "+info.Mode().String()+" "+string(text))
			}
			return err
		}))
		return lines
	}
	var want []string
	archive, err := mountParts(t, dir, "/").Bundle(func(root *host.Root) error { want = describe(root); return nil })
	require.NoError(t, err)

	saved, err := host.OpenBundle("odd.txtar", txtar.Format(txtar.Parse(archive)))
	require.NoError(t, err)
	assert.Equal(t, want, describe(saved))
	assert.Len(t, want, len(files)+3)
}

func TestABundleIsReadOnly(t *testing.T) {
	root, err := host.OpenBundle("node.txtar", []byte("-- etc/docker/daemon.json --\n{}\n-- run/ --\n"))
	require.NoError(t, err)
	require.NoError(t, fstest.TestFS(root, "etc/docker/daemon.json"))
	plan, err := runtimeconfig.NewPlan(root, "me", docker.Daemon{}.Ensure(runtimeconfig.Intent{CgroupDriver: runtimeconfig.Systemd}))
	require.NoError(t, err)
	assert.Contains(t, plan.Diff(), "native.cgroupdriver=systemd")
	_, err = root.Apply(t.Context(), plan, nil)
	assert.ErrorIs(t, err, errors.ErrUnsupported)
}

func TestBadBundles(t *testing.T) {
	for archive, want := range map[string]string{
		"version = 2\n":                       "a.txtar: this is no bundle",
		"\n-- ../outside --\n":                `a.txtar:2: "../outside" is not a path inside a node`,
		"#: {\"bundle\": 2}\n-- a --\n":       "a.txtar:1: the bundle has version 2",
		"#: {\"bundle\": 1}\n#: {\n-- a --\n": "a.txtar:2: unexpected end",
	} {
		_, err := host.OpenBundle("a.txtar", []byte(archive))
		assert.ErrorContains(t, err, want)
	}
}
