//go:build linux

package harness

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/stretchr/testify/require"
)

// EmptyRegistry starts a registry that has no image, so that a daemon goes on to its next endpoint. It calls
// asked with the URL of each request for a manifest. The address is one of loopback, or 192.0.2.1 with a
// port. Without a configuration the registry has no TLS.
func (n *Node) EmptyRegistry(address string, config *tls.Config, asked func(url string)) {
	n.t.Helper()
	scheme := "http://"
	if config != nil {
		scheme = "https://"
	}
	handler := func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Docker-Distribution-Api-Version", "registry/2.0")
		if strings.Contains(request.URL.Path, "/manifests/") {
			asked(scheme + request.Host + request.URL.Path)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusNotFound)
			_, _ = io.WriteString(w, `{"errors": [{"code": "MANIFEST_UNKNOWN"}]}`) // the daemon reports a failure
		}
	}
	server := &httptest.Server{Listener: n.listen(address), TLS: config, Config: &http.Server{
		Handler: http.HandlerFunc(handler), ErrorLog: log.New(io.Discard, "", 0),
	}}
	n.t.Cleanup(server.Close)
	if config == nil {
		server.Start()
	} else {
		server.StartTLS()
	}
}

// listen opens a port inside the node.
func (n *Node) listen(address string) (listener net.Listener) {
	n.t.Helper()
	// A second registry finds the address there already.
	_, _ = n.Run(debianContainerd, "/daemons/debian/bin/busybox", "ip", "address", "add", registryAddress+"/32", "dev", "lo")
	require.NoError(n.t, n.inside(func() (err error) {
		listener, err = net.Listen("tcp", address)
		return err
	}))
	return listener
}
