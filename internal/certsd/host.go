package certsd

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Host is a mirror or a server.
type Host struct {
	// Address has the port, if there is one. Path is that of the API, such as "/v2".
	Scheme, Address, Path string
	IsMirror              bool
	CanPull, CanResolve   bool
	TLS                   runtimeconfig.TLS
	// FallsBack is set if plain HTTP is tried where HTTPS finds no TLS.
	FallsBack bool
	Origin    runtimeconfig.Origin

	// hasTLSSettings is also set for one that changes nothing, such as skip_verify = false.
	hasTLSSettings bool
}

// Server returns the host of a registry that has no settings.
func Server(registry string) Host {
	if registry == image.Hub {
		registry = "registry-1.docker.io"
	}
	return Host{
		Scheme: "https", Address: registry, Path: "/v2", CanPull: true, CanResolve: true, Origin: engine.OriginOf(nil),
	}
}

// Hosts returns the hosts of a registry in order, and the findings that bear on it. There are no hosts if
// one of those is an error. The error is for a folder that the caller cannot read.
func (r Reader) Hosts(registry string) ([]Host, []engine.Finding, error) {
	hosts, findings := []Host{{}}, []engine.Finding(nil)
	folder, err := r.folderFor(registry)
	if err == nil && folder != "" {
		hosts, findings, err = r.read(folder)
	}
	for _, s := range r.strays() {
		if s.meant == registry {
			findings = append(findings, s.Finding)
		}
	}
	if err != nil || Fails(findings) {
		return nil, findings, err
	}
	if last := &hosts[len(hosts)-1]; last.Address == "" {
		*last = r.defaultServer(registry, *last)
	}
	for i, h := range hosts {
		if r.triesTLSFirst(h) {
			hosts[i].Scheme, hosts[i].FallsBack = "https", true
		}
	}
	return hosts, findings, nil
}

// defaultServer stands in where no server is named. Of what is declared it keeps only the TLS settings.
func (r Reader) defaultServer(registry string, declared Host) Host {
	h := Server(registry)
	h.TLS, h.hasTLSSettings = declared.TLS, declared.hasTLSSettings
	if declared.hasTLSSettings {
		h.Origin = declared.Origin
	}
	if !r.TrustsLocalhost || !IsLocalhost(registry) {
		return h
	}
	port := portOf(registry)
	isUsualForTLS := port == "" || port == "443"
	if !isUsualForTLS || !r.TriesTLSFirst {
		h.Scheme = "http"
	}
	h.TLS.SkipVerify, h.hasTLSSettings = true, true
	return h
}

func (r Reader) triesTLSFirst(h Host) bool {
	port := portOf(h.Address)
	if h.Scheme != "http" || !h.hasTLSSettings || port == "80" {
		return false
	}
	return r.TriesTLSFirstWithoutPort || (r.TriesTLSFirst && port != "")
}

func portOf(address string) string {
	_, port, _ := net.SplitHostPort(address)
	return port
}

// IsLocalhost reports whether an address, with or without a port, is the node's own by its spelling.
func IsLocalhost(address string) bool {
	name := (&url.URL{Host: address}).Hostname()
	ip, _ := netip.ParseAddr(name)
	return name == "localhost" || ip.IsLoopback()
}

// Endpoints returns where the hosts are asked for an image. One that cannot pull is never asked.
func Endpoints(hosts []Host, name image.Reference) (endpoints []runtimeconfig.Endpoint) {
	for _, h := range hosts {
		if !h.CanPull {
			continue
		}
		schemes := []string{h.Scheme}
		if h.FallsBack {
			schemes = append(schemes, "http")
		}
		for _, scheme := range slices.Compact(schemes) {
			endpoints = append(endpoints, runtimeconfig.Endpoint{
				URL:       scheme + "://" + h.Address + strings.TrimSuffix(h.Path, "/"),
				Reference: name.At(h.Address).String(), Mirror: h.IsMirror, Fallback: scheme != h.Scheme,
				Resolves: h.CanResolve || name.Digest != "", TLS: h.TLS, Origin: h.Origin,
			})
		}
	}
	return endpoints
}

// Pull returns the pull of an image from the hosts that [Reader.Hosts] has found.
func (r Reader) Pull(hosts []Host, findings []engine.Finding, name image.Reference) engine.Pull {
	endpoints := Endpoints(hosts, name)
	resolves := func(e runtimeconfig.Endpoint) bool { return e.Resolves }
	if len(hosts) == 0 || slices.ContainsFunc(endpoints, resolves) {
		return engine.Pull{Endpoints: endpoints, Findings: findings}
	}
	// The server's capabilities are the last that rule the pull out.
	at := tree.Position(hosts[len(hosts)-1].Origin.Position)
	f := engine.Problem(r.Codes.Invalid, at, "no host has the capabilities to find %s, so its pull fails", name).
		Do(`Give one of them both "pull" and "resolve".`)
	return engine.Pull{Findings: append(findings, f)}
}
