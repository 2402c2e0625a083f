package docker

import (
	"net/netip"
	"net/url"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/certsd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// puller works out one pull. dockerd has code of its own for that, and with containerd's image store uses containerd's.
type puller struct {
	*prediction
	certsd.Reader
	// found are the findings so far.
	found []engine.Finding
}

func (p *prediction) puller(target releases) *puller {
	return &puller{prediction: p, Reader: certsd.Reader{
		Node: p.Node, Title: "dockerd", Roots: []string{certsFolder(p.Launch)},
		Codes: certsd.Codes{
			Invalid: codeHostsInvalid, Ignored: codeHostsIgnored, Unread: codeHostsUnread, BadCertificate: codeBadCertificate,
		},
		Dialect: certsd.Dialect{
			AcceptsQuirk: func(tree.QuirkKind) bool { return false },
			FoldsKeys:    true, FindsMirrorsByHeader: true, HasReferrers: target.meets(hasReferrers), HasDialTimeout: true,
			TrustsLocalhost: true, TriesTLSFirst: true, TriesTLSFirstWithoutPort: true,
		},
	}}
}

// endpoints implements [engine.Driver.Endpoints].
func endpoints(_ *engine.Launch, predicted engine.Prediction, name image.Reference) (engine.Pull, error) {
	p := predicted.(*prediction)
	target := p.targets.newest()
	name = name.Normalized()
	pull := p.puller(target)
	find := pull.ownHosts
	reads, isCertain := p.readsHostsFiles(target)
	if reads {
		find = pull.containerdHosts
	}
	hosts, err := find(name.Host)
	if !isCertain {
		pull.found = append(pull.found, p.problem(codeUnknownStore, nil,
			"this goes by containerd's image store, which Docker 29 and later use only on a new data folder").
			Do("Give the release, and run this where the data folder can be read.").Info())
	}
	if certsd.Fails(pull.found) {
		hosts = nil
	}
	return pull.Pull(hosts, pull.found, name), err
}

// readsHostsFiles reports whether a release does. If that depends on a data folder that the caller
// cannot see, the folder is taken to be new, and isCertain is false.
func (p *prediction) readsHostsFiles(target releases) (reads, isCertain bool) {
	when, explicit := p.snapshotters()
	namesDriver := storageDrivers[p.value("storage-driver").Str()] != 0
	prefersOwnStore := namesDriver || p.value("userns-remap").Str() != ""
	if !target.meets(readsHostsFiles&when) || (prefersOwnStore && !explicit) {
		return false, true
	}
	root := p.dataRoot()
	_, err := rootfs.ReadDir(p.Node, root)
	if explicit || err != nil || root == "" || p.Release == 0 {
		return true, explicit || (p.Release != 0 && rootfs.IsMissing(err))
	}
	return target.meets(p.keepsImagesInContainerd(root)), true
}

// adviseOnRegistries finds the faults in certs.d.
func (p *prediction) adviseOnRegistries(target releases) {
	pull := p.puller(target)
	if reads, isCertain := p.readsHostsFiles(target); reads && isCertain {
		pull.found = pull.Check()
	} else {
		for _, folder := range pull.Folders() {
			// What the caller cannot read is no fault of the node's.
			_, _ = pull.ownTLS(path.Base(folder))
		}
	}
	for _, f := range certsd.AsWarnings(pull.found) {
		// That a name may be in a subnet matters only to its pull.
		if f.Code != codeUnknownAddress {
			p.add(every, f)
		}
	}
}

// mirrors returns the hosts that come before a registry's own.
func (p *puller) mirrors(registry string) (hosts []certsd.Host) {
	if registry != image.Hub {
		return nil
	}
	isListed := map[string]bool{}
	for _, n := range p.Settings().Get("registry-mirrors").Items() {
		u, err := url.Parse(n.Text)
		if err != nil {
			continue // dockerd would not have started
		}
		h := certsd.Host{Scheme: u.Scheme, Address: u.Host, Path: strings.TrimRight(u.Path, "/")}
		if key := h.Scheme + h.Address + h.Path; !isListed[key] {
			isListed[key] = true
			h.IsMirror, h.CanPull, h.CanResolve, h.Origin = true, true, true, p.originOfItem("registry-mirrors", n)
			hosts = append(hosts, h)
		}
	}
	return hosts
}

func (p *puller) originOfItem(key string, item *tree.Node) runtimeconfig.Origin {
	if origin := p.flags.origin(item); origin.Kind != runtimeconfig.FromDefault {
		return origin
	}
	return p.flags.origin(p.Settings().Get(key))
}

// ownHosts follows dockerd's own code.
func (p *puller) ownHosts(registry string) (hosts []certsd.Host, err error) {
	hosts = p.mirrors(registry)
	for i, mirror := range hosts {
		hosts[i].Path += "/v2"
		if hosts[i].TLS, err = p.ownTLS(mirror.Address); err != nil {
			return nil, err
		}
	}
	server := certsd.Server(registry)
	if registry != image.Hub {
		server.TLS, err = p.ownTLS(registry)
		server.Origin, server.FallsBack = p.insecurity(registry)
	}
	return append(hosts, server), err
}

// ownTLS returns a host's settings. The certificates of an insecure one are not read.
func (p *puller) ownTLS(address string) (runtimeconfig.TLS, error) {
	if _, isInsecure := p.insecurity(address); isInsecure {
		return runtimeconfig.TLS{SkipVerify: true}, nil
	}
	folder := path.Join(p.Roots[0], address)
	settings, err := p.Certificates(folder)
	before := len(p.found)
	for name, partner := range certsd.Unpaired(p.Launch, folder) {
		p.found = append(p.found, engine.Problem(codeBadCertificate, certsd.InFile(name),
			"there is no %s beside this file, so pulls that involve %s fail", partner, address).Do(certsd.RemedyUnpaired))
	}
	if len(p.found) == before {
		p.found = append(p.found, p.CheckTLS(settings, certsd.Anything, certsd.InFile)...)
	}
	return settings, err
}

// insecurity reports whether a host is insecure, and what makes it so.
func (p *puller) insecurity(address string) (runtimeconfig.Origin, bool) {
	const key = "insecure-registries"
	name := (&url.URL{Host: address}).Hostname()
	ip, _ := netip.ParseAddr(name)
	var subnets []*tree.Node
	for _, n := range p.Settings().Get(key).Items() {
		entry := n.Text
		if _, rest, hasScheme := strings.Cut(entry, "://"); hasScheme {
			entry = rest
		}
		subnet, err := netip.ParsePrefix(entry)
		holdsAnyName := err == nil && subnet.Bits() == 0 && subnet.Addr().Is4() && !ip.IsValid()
		if entry == address || subnet.Contains(ip.Unmap()) || holdsAnyName {
			return p.originOfItem(key, n), true
		}
		if err == nil && !ip.IsValid() {
			subnets = append(subnets, n)
		}
	}
	isLocal := certsd.IsLocalhost(address)
	if len(subnets) > 0 && !isLocal {
		at := tree.Position(p.originOfItem(key, subnets[0]).Position)
		p.found = append(p.found, engine.Problem(codeUnknownAddress, at,
			"%s is taken for secure, which it is not if its name resolves into an insecure subnet", address).Info())
	}
	return engine.OriginOf(nil), isLocal
}

// containerdHosts follows containerd's code. daemon.json counts only where certs.d gives no mirror.
func (p *puller) containerdHosts(registry string) (hosts []certsd.Host, err error) {
	hosts, p.found, err = p.Hosts(registry)
	hasOwnSettings := !p.Settings().Get("registry-mirrors").IsZero() || !p.Settings().Get("insecure-registries").IsZero()
	if len(hosts) != 1 || !hasOwnSettings {
		return hosts, err
	}
	// The mirrors share the server's connection, so they get its certificates, and one insecure host makes all so.
	server := hosts[0]
	hosts = append(p.mirrors(registry), server)
	for i, h := range hosts {
		if h.IsMirror && !strings.HasSuffix(h.Path, "/v2") {
			hosts[i].Path += "/v2"
		}
		if origin, isInsecure := p.insecurity(h.Address); isInsecure {
			server.TLS.SkipVerify, server.FallsBack = true, true
			if h.Origin.Kind == runtimeconfig.FromDefault {
				hosts[i].Origin = origin
			}
		}
	}
	for i := range hosts {
		hosts[i].TLS, hosts[i].FallsBack = server.TLS, server.FallsBack
	}
	return hosts, nil
}
