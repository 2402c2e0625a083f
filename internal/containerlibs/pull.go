package containerlibs

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Ambiguity is what a daemon does with a short name that several registries could complete.
type Ambiguity int

const (
	// AsConfigured follows short-name-mode, and asks a person where there is one.
	AsConfigured Ambiguity = iota
	// TriesAll goes through them in order.
	TriesAll
	// Fails refuses the name.
	Fails
)

// Policy is what a daemon's own settings say of its pulls.
type Policy struct {
	Ambiguity Ambiguity
	// Insecure are hosts and subnets. For an image there, neither the registry nor its mirrors are verified.
	Insecure []string
	// InsecureAt is where they are set.
	InsecureAt runtimeconfig.Origin
}

// candidate is a full name that a pull tries.
type candidate struct {
	image.Reference
	// source is the alias or the search registry that has completed it, or nil.
	source *tree.Node
}

// puller works out one pull.
type puller struct {
	*Files
	Policy
	entries entries
	engine.Pull
}

// Pull returns where the daemon would go for an image.
func (f *Files) Pull(name image.Reference, policy Policy) (engine.Pull, error) {
	doubts, err := f.doubt()
	p := &puller{Files: f, Policy: policy, entries: f.entries()}
	for _, candidate := range p.complete(name) {
		p.addEndpoints(candidate)
	}
	for i, finding := range p.Findings {
		if len(p.Endpoints) > 0 && finding.Severity == runtimeconfig.SeverityError {
			p.Findings[i] = finding.Warning()
		}
	}
	p.Findings = append(p.Findings, doubts...)
	return p.Pull, err
}

func (p *puller) fail(at *tree.Node, remedy, format string, args ...any) {
	place := cmp.Or(engine.PositionOf(at), tree.Position{File: p.registries[0].Name})
	p.Findings = append(p.Findings, engine.Problem(codeNoEndpoint, place, format, args...).Do("%s", remedy))
}

// last returns the value of the last file that has one.
func last(files []*engine.File, value func(root *tree.Node) *tree.Node) (n *tree.Node) {
	for _, file := range files {
		n = cmp.Or(value(rootOf(file)), n)
	}
	return n
}

// complete returns the full names that a name may stand for, in order.
func (p *puller) complete(name image.Reference) (names []candidate) {
	if name.Host != "" {
		return []candidate{{name.Normalized(), nil}}
	}
	// The choices that people have made at a prompt are kept as aliases.
	cache := "/var/cache"
	if p.Home != "" {
		cache = p.Home + "/.cache"
	}
	files := slices.Concat(p.registries, p.open(cache+"/containers/short-name-aliases.conf"))
	alias := last(files, func(root *tree.Node) *tree.Node { return get(root, "aliases").Get(name.Path) })
	if full, ok := image.ParseReference(alias.Str()); ok {
		name.Host, name.Path = full.Host, full.Path
		return []candidate{{name.Normalized(), alias}}
	}
	search := last(p.registries, searchListIn)
	for _, host := range search.Items() {
		names = append(names, candidate{name.At(strings.TrimRight(host.Text, "/")).Normalized(), host})
	}
	mode := last(p.registries, func(root *tree.Node) *tree.Node { return get(root, "short-name-mode") })
	const remedy = "Give the image's full name, or add an alias for it."
	switch {
	case names == nil:
		p.fail(search, remedy, "%s has no alias, and there are no unqualified-search-registries", name.Path)
	case len(names) == 1:
	case p.Ambiguity == Fails:
		p.fail(search, remedy, "%s could be in several registries, and short_name_mode is enforcing", name.Path)
		return nil
	case p.Ambiguity == AsConfigured && mode.Str() == "enforcing":
		p.fail(mode, remedy, "%s could be in several registries: a person is asked, and a script fails", name.Path)
	}
	return names
}

// addEndpoints adds the mirrors of a full name, and then its registry.
func (p *puller) addEndpoints(c candidate) {
	name, isInsecure := c.Reference, p.isInsecure(c.Host)
	e := p.entries.find(name.String())
	after, _ := rest(name.String(), e.prefix)
	for _, table := range append(mirrorsFor(name, e.table), e.table) {
		there := name
		if location := locationIn(table); location != "" {
			var ok bool
			// The new name has to be a full one as it stands.
			if there, ok = image.ParseReference(location + after); !ok || there.Normalized().Name() != there.Name() {
				p.fail(table, "Give the location as a registry with a full path.",
					"this location makes %s%s of %s, which is no full name of an image", location, after, name)
				p.Endpoints = nil
				return
			}
		}
		if own := p.entries.find(there.Name()).table; get(own, "blocked").True() {
			p.fail(get(own, "blocked"), "Use a mirror or another registry.", "%s is blocked", there.Name())
			continue
		}
		endpoint := runtimeconfig.Endpoint{
			Mirror: table != e.table, Origin: engine.OriginOf(cmp.Or(get(table, "location"), get(table, "prefix"), c.source)),
		}
		endpoint.TLS = p.certificatesFor(there.Host)
		endpoint.TLS.SkipVerify = isInsecure || get(table, "insecure").True()
		if isInsecure && table == nil {
			endpoint.Origin = p.InsecureAt
		}
		if p.hasWholePairs(there.Host) {
			p.addEndpoint(endpoint, there)
		}
	}
}

// isInsecure goes by the policy. A name other than localhost is taken to lie in no subnet.
func (p *puller) isInsecure(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if name == "localhost" {
		name = "127.0.0.1"
	}
	ip, _ := netip.ParseAddr(name)
	mayResolveIntoOne := false
	for _, item := range p.Insecure {
		subnet, err := netip.ParsePrefix(item)
		holdsAnyName := subnet.Bits() == 0 && subnet.Addr().Is4() && !ip.IsValid()
		if item == host || subnet.Contains(ip) || holdsAnyName {
			return true
		}
		mayResolveIntoOne = mayResolveIntoOne || (err == nil && !ip.IsValid() && !subnet.Addr().IsLoopback())
	}
	if mayResolveIntoOne {
		p.Findings = append(p.Findings, engine.Problem(codeUnknownAddress, tree.Position(p.InsecureAt.Position),
			"%s is taken for secure, which it is not if its name resolves into an insecure subnet", host).Info())
	}
	return false
}

func mirrorsFor(name image.Reference, registry *tree.Node) []*tree.Node {
	return slices.DeleteFunc(slices.Clone(get(registry, "mirror").Items()), func(mirror *tree.Node) bool {
		use := get(mirror, "pull-from-mirror").Str()
		if name.Digest != "" {
			return use == "tag-only"
		}
		return use == "digest-only" || get(registry, "mirror-by-digest-only").True()
	})
}

func (p *puller) addEndpoint(e runtimeconfig.Endpoint, name image.Reference) {
	server := name.Host
	if server == image.Hub {
		server = "registry-1.docker.io"
	}
	e.URL, e.Reference, e.Resolves = "https://"+server+"/v2", name.String(), true
	p.Endpoints = append(p.Endpoints, e)
	if e.TLS.SkipVerify {
		e.URL, e.Fallback = "http://"+server+"/v2", true
		p.Endpoints = append(p.Endpoints, e)
	}
}
