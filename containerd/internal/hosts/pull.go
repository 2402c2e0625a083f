package hosts

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/loading"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/certsd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Endpoints implements [engine.Driver.Endpoints], for the pulls of CRI.
func Endpoints(_ *engine.Launch, predicted engine.Prediction, name image.Reference) (engine.Pull, error) {
	p := predicted.(*loading.Prediction)
	name = name.Normalized()
	reader := readerOf(p)
	if reader.Roots == nil && !p.PullsThroughTransfer() {
		hosts, findings := inlineHosts(p, name.Host)
		return reader.Pull(hosts, append(findings, adviseOnConfigPath(p)...), name), nil
	}
	hosts, findings, err := reader.Hosts(name.Host)
	return reader.Pull(hosts, append(findings, adviseOnConfigPath(p)...), name), err
}

// Advise finds the hosts.toml files that CRI does not read, and the faults of those that it does.
func Advise(p *loading.Prediction) []engine.Finding {
	if p.Outcome != runtimeconfig.Runs {
		return nil
	}
	return append(adviseOnConfigPath(p), readerOf(p).Check()...)
}

// readerOf returns the reader of CRI's pulls. It has no roots if they read no folder.
func readerOf(p *loading.Prediction) certsd.Reader {
	reader := certsd.Reader{
		Node: p.Node, Title: p.Title,
		Codes: certsd.Codes{Invalid: codeInvalid, Ignored: codeIgnored, Unread: codeUnread, BadCertificate: codeBadCertificate},
		Dialect: certsd.Dialect{
			AcceptsQuirk: func(quirk tree.QuirkKind) bool {
				releases, isKnown := schema.AcceptedQuirks[quirk]
				return isKnown && p.Follows(releases)
			},
			FoldsKeys: p.Follows(schema.Containerd2), FindsMirrorsByHeader: p.Follows(schema.Containerd2),
			NeedsHostTable: p.Follows(schema.NeedsHostTable), HasReferrers: p.Follows(schema.HasReferrers),
			HasDialTimeout: p.Follows(schema.HasDialTimeout), TrustsLocalhost: p.Follows(schema.TrustsLocalhost),
			TriesTLSFirst:            p.Follows(schema.TriesTLSFirst),
			TriesTLSFirstWithoutPort: p.Follows(schema.TriesTLSFirstWithoutPort),
		},
	}
	configPath := p.Get(schema.ConfigPathSetting).Str()
	switch {
	case configPath == "" && readsDefaultRoots(p):
		reader.Roots = defaultRoots
	case configPath == "":
	case p.PullsThroughTransfer():
		reader.Roots = []string{p.Absolute(configPath)}
	default:
		for root := range strings.SplitSeq(configPath, ":") {
			reader.Roots = append(reader.Roots, p.Absolute(cmp.Or(root, ".")))
		}
	}
	return reader
}

// inlineHosts returns the hosts that registry.mirrors and registry.configs give a registry.
func inlineHosts(p *loading.Prediction, registry string) (hosts []certsd.Host, findings []engine.Finding) {
	reader, mirrors := readerOf(p), declared(p, "registry", "mirrors")
	for _, endpoint := range cmp.Or(mirrors.Get(registry), mirrors.Get("*")).Get("endpoint").Items() {
		text := endpoint.Text
		if !strings.Contains(text, "://") {
			address, _, _ := strings.Cut(text, "/")
			text = inlineScheme(address) + "://" + text
		}
		u, err := url.Parse(text)
		if err != nil {
			f := engine.Problem(codeInvalid, endpoint.Position(), "%q is not a URL, so the pull fails", endpoint.Text)
			return nil, []engine.Finding{f.Do("Correct the endpoint.")}
		}
		hosts = append(hosts, certsd.Host{
			Scheme: u.Scheme, Address: u.Host, Path: cmp.Or(u.Path, "/v2"), IsMirror: u.Host != registry,
			CanPull: true, CanResolve: true, Origin: engine.OriginOf(endpoint),
		})
	}
	if !slices.ContainsFunc(hosts, func(h certsd.Host) bool { return !h.IsMirror }) {
		server := certsd.Server(registry)
		server.Scheme = inlineScheme(registry)
		hosts = append(hosts, server)
	}
	for i, h := range hosts {
		if table := inlineTLS(p, h.Address); table != nil {
			hosts[i].TLS = tlsIn(p, table)
			at := func(string) tree.Position { return table.Position() }
			findings = append(findings, reader.CheckTLS(hosts[i].TLS, certsd.Anything, at)...)
		}
	}
	if certsd.Fails(findings) {
		return nil, findings
	}
	return hosts, findings
}

func inlineScheme(address string) string {
	if certsd.IsLocalhost(address) {
		return "http"
	}
	return "https"
}

// inlineTLS returns the table of a host's TLS settings, which only containerd 1 reads, or nil.
func inlineTLS(p *loading.Prediction, address string) *tree.Node {
	if !p.Follows(schema.Containerd1) {
		return nil
	}
	return declared(p, "registry", "configs").Get(address, "tls")
}

func tlsIn(p *loading.Prediction, table *tree.Node) runtimeconfig.TLS {
	file := func(key string) string { return p.Absolute(table.Get(key).Str()) }
	settings := runtimeconfig.TLS{SkipVerify: table.Get("insecure_skip_verify").True()}
	if file("ca_file") != "" {
		settings.CAFiles = []string{file("ca_file")}
	}
	if file("cert_file")+file("key_file") != "" {
		settings.Clients = []runtimeconfig.ClientCertificate{{CertFile: file("cert_file"), KeyFile: file("key_file")}}
	}
	return settings
}
