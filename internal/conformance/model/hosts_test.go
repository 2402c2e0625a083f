//go:build linux

package model

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const registry = "127.0.0.1:5000"

func TestPullTriesMirrorsInOrder(t *testing.T) {
	before := testnode.Files{
		"/etc/containerd/certs.d/127.0.0.1_5000_/hosts.toml": `server = "http://127.0.0.1:5009"
[host."http://127.0.0.1:5001"]
[host."http://127.0.0.1:5001".header]
x-site = "a"
[host."http://127.0.0.1:5002"]
[host."http://127.0.0.1:5003"]
`}
	for _, release := range harness.ContainerdReleases() {
		for name, config := range map[string]string{
			"plain": "version = 2\n",
			// This setting makes containerd 2 pull without its transfer service.
			"local": "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nmax_concurrent_downloads = 4\n",
		} {
			t.Run(release+"/"+name, func(t *testing.T) {
				before[configPath] = config
				node := harness.New(t, before)
				plan, err := runtimeconfig.NewPlan(before.FS(), "", containerd.Daemon{Release: release}.ConfigureHosts(registry, func(h *containerd.Hosts) error {
					h.Remove("http://127.0.0.1:5002")
					h.Prefer("http://127.0.0.1:5004", "http://127.0.0.1:5003")
					h.Mirror("http://127.0.0.1:5005")
					return nil
				}))
				require.NoError(t, err)
				for _, file := range plan.Files() {
					require.NoError(t, os.WriteFile(filepath.Join(node.Dir, file.Path), file.New, 0o644))
				}
				require.Equal(t, []string{"5004", "5003", "5001", "5005", "5009"}, portsTried(t, node, release))
			})
		}
	}
}

func TestUnreadHostsAreReported(t *testing.T) {
	const (
		head = "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\n"
		list = "registry.config_path = '/etc/containerd/certs.d:/etc/docker/certs.d'\n"
	)
	for _, release := range harness.ContainerdReleases() {
		for name, config := range map[string]string{
			"unset":       head,
			"unset/local": head + "max_concurrent_downloads = 4\n",
			"mirrors":     head + "registry.mirrors.other.endpoint = ['http://127.0.0.1:5002']\n",
			"one":         head + "registry.config_path = '/etc/containerd/certs.d'\n",
			"list":        head + list,
			"list/local":  head + list + "max_concurrent_downloads = 4\n",
			"list/auths":  head + list + "registry.auths.'http://127.0.0.1:5002'.username = 'me'\n",
			"transfer":    head + "[plugins.'io.containerd.transfer.v1.local']\nconfig_path = '/etc/containerd/certs.d'\n",
		} {
			t.Run(release+"/"+name, func(t *testing.T) {
				t.Parallel()
				files := testnode.Files{configPath: config, "/etc/containerd/certs.d/" + registry + "/hosts.toml": "[host.'http://127.0.0.1:5001']\n"}
				predicted, err := containerd.Daemon{Release: release}.Inspect(files.FS())
				require.NoError(t, err)
				read := slices.Contains(portsTried(t, harness.New(t, files), release), "5001")
				require.Equal(t, !read, predicted.Findings.Has("containerd.hosts-unread"))
			})
		}
	}
}

// portsTried pulls an image. Every host is a closed port in the node's own network,
// so the daemon tries them all and logs their order.
func portsTried(t *testing.T, node *harness.Node, release string) (tried []string) {
	daemon := node.Containerd(release)
	conn, err := grpc.NewClient("unix://"+filepath.Join(node.Dir, daemon.Socket), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	defer func() { _ = conn.Close() }()
	_, err = cri.NewImageServiceClient(conn).PullImage(t.Context(), &cri.PullImageRequest{Image: &cri.ImageSpec{Image: registry + "/image:1"}})
	require.ErrorContains(t, err, "refused")
	for _, match := range regexp.MustCompile(`host="127\.0\.0\.1:(\d+)"`).FindAllStringSubmatch(daemon.Ask().Log, -1) {
		tried = append(tried, match[1])
	}
	return slices.Compact(tried)
}
