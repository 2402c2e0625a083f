//go:build linux

package harness

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// registryAddress is added to the node's loopback interface, since daemons trust 127.0.0.1 without being told to.
const registryAddress = "192.0.2.1"

// Registry serves one small image under every name, inside a node.
type Registry struct {
	// Host has the port.
	Host string
	// CA is the PEM text of its certificate, if it has TLS.
	CA string

	lastManifest atomic.Pointer[string]
}

// LastManifest returns the path of the last request for a manifest, or "".
func (r *Registry) LastManifest() string {
	if path := r.lastManifest.Load(); path != nil {
		return *path
	}
	return ""
}

// HTTPRegistry starts a registry without TLS.
func (n *Node) HTTPRegistry() *Registry {
	n.t.Helper()
	r, server := n.newRegistry()
	server.Start()
	return r
}

// TLSRegistry starts a registry with a certificate of its own making.
func (n *Node) TLSRegistry() *Registry {
	n.t.Helper()
	r, server := n.newRegistry()
	certificate, key := testnode.Certificate(n.t, registryAddress)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	require.NoError(n.t, err)
	r.CA, server.TLS = certificate, &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	return r
}

func (n *Node) newRegistry() (*Registry, *httptest.Server) {
	n.t.Helper()
	listener := n.listen(registryAddress + ":0")
	r := &Registry{Host: listener.Addr().String()}
	server := &httptest.Server{Listener: listener, Config: &http.Server{
		Handler: r.handler(n.archive(fstest.MapFS{"a": {Data: []byte(r.Host)}})), ErrorLog: log.New(io.Discard, "", 0),
	}}
	n.t.Cleanup(server.Close)
	return r, server
}

func digestOf(blob []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(blob)) }

func (r *Registry) handler(layer []byte) http.HandlerFunc {
	const mediaType = "application/vnd.docker.distribution.manifest.v2+json"
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(layer) // a buffer takes it all
	_ = packer.Close()
	config := fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "config": {}, "rootfs": {"type": "layers", "diff_ids": [%q]}}`,
		runtime.GOARCH, digestOf(layer))
	manifest := fmt.Appendf(nil, `{"schemaVersion": 2, "mediaType": %q,
		"config": {"mediaType": "application/vnd.docker.container.image.v1+json", "size": %d, "digest": %q},
		"layers": [{"mediaType": "application/vnd.docker.image.rootfs.diff.tar.gzip", "size": %d, "digest": %q}]}`,
		mediaType, len(config), digestOf(config), packed.Len(), digestOf(packed.Bytes()))

	return func(w http.ResponseWriter, request *http.Request) {
		var body []byte
		switch path := request.URL.Path; {
		case strings.Contains(path, "/manifests/"):
			body = manifest
			r.lastManifest.Store(&path)
			w.Header().Set("Content-Type", mediaType)
		case strings.HasSuffix(path, digestOf(config)):
			body = config
		case strings.HasSuffix(path, digestOf(packed.Bytes())):
			body = packed.Bytes()
		}
		w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
		w.Header().Set("Docker-Content-Digest", digestOf(body))
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body) // the daemon reports a failure
	}
}

// Pull has the daemon pull an image, containerd as it does for a pod.
func (d *Daemon) Pull(image string) error {
	n := d.node
	n.t.Helper()
	if _, isDocker := d.kind.(dockerd); isDocker {
		_, err := n.Run(debianContainerd, "docker", "-H", "unix://"+d.Socket, "pull", image)
		return err
	}
	conn, err := dialCRI(n.path(d.Socket))
	require.NoError(n.t, err)
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_, err = cri.NewImageServiceClient(conn).PullImage(ctx, &cri.PullImageRequest{Image: &cri.ImageSpec{Image: image}})
	return err
}
