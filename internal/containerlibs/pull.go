package containerlibs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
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

// puller works out one pull.
type puller struct {
	*Files
	entries entries
	engine.Pull
}

// Pull returns where the daemon would go for an image.
func (f *Files) Pull(name image.Reference, ambiguity Ambiguity) (engine.Pull, error) {
	doubts, err := f.doubt()
	p := &puller{Files: f, entries: f.entries()}
	for _, candidate := range p.complete(name, ambiguity) {
		p.addEndpoints(candidate.Normalized())
	}
	for i, finding := range p.Findings {
		if len(p.Endpoints) > 0 {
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
func (p *puller) complete(name image.Reference, ambiguity Ambiguity) (names []image.Reference) {
	if name.Host != "" {
		return []image.Reference{name}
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
		return []image.Reference{name}
	}
	search := last(p.registries, searchListIn)
	for _, host := range search.Strings() {
		names = append(names, name.At(strings.TrimRight(host, "/")))
	}
	mode := last(p.registries, func(root *tree.Node) *tree.Node { return get(root, "short-name-mode") })
	const remedy = "Give the image's full name, or add an alias for it."
	switch {
	case names == nil:
		p.fail(search, remedy, "%s has no alias, and there are no unqualified-search-registries", name.Path)
	case len(names) == 1:
	case ambiguity == Fails:
		p.fail(search, remedy, "%s could be in several registries, and short_name_mode is enforcing", name.Path)
		return nil
	case ambiguity == AsConfigured && mode.Str() == "enforcing":
		p.fail(mode, remedy, "%s could be in several registries: a person is asked, and a script fails", name.Path)
	}
	return names
}

// addEndpoints adds the mirrors of a full name, and then its registry.
func (p *puller) addEndpoints(name image.Reference) {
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
		p.addEndpoint(there, table, table != e.table)
	}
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

func (p *puller) addEndpoint(name image.Reference, table *tree.Node, isMirror bool) {
	server := name.Host
	if server == image.Hub {
		server = "registry-1.docker.io"
	}
	e := runtimeconfig.Endpoint{
		URL: "https://" + server + "/v2", Reference: name.String(), Mirror: isMirror, Resolves: true,
		TLS: p.certificatesFor(name.Host), Origin: engine.OriginOf(cmp.Or(get(table, "location"), get(table, "prefix"))),
	}
	e.TLS.SkipVerify = get(table, "insecure").True()
	p.Endpoints = append(p.Endpoints, e)
	if e.TLS.SkipVerify {
		e.URL, e.Fallback = "http://"+server+"/v2", true
		p.Endpoints = append(p.Endpoints, e)
	}
}

// certificateFolder returns the one folder that is read for a host, or else where its certificates belong.
func (f *Files) certificateFolder(host string) string {
	own, system := path.Join(f.userFolder(), "certs.d", host), path.Join(systemFolder, "certs.d", host)
	for _, folder := range []string{own, system, path.Join("/etc/docker/certs.d", host)} {
		// An empty folder is what taking back an edit leaves in a draft.
		if files, _ := rootfs.ReadDir(f.launch.Node, folder); len(files) > 0 {
			return folder
		}
	}
	if f.Home != "" {
		return own
	}
	return system
}

func (f *Files) certificatesFor(host string) (tls runtimeconfig.TLS) {
	folder := f.certificateFolder(host)
	files, _ := rootfs.ReadDir(f.launch.Node, folder)
	for _, file := range files {
		name := path.Join(folder, file.Name())
		if stem, isClient := strings.CutSuffix(name, ".cert"); isClient {
			tls.Clients = append(tls.Clients, runtimeconfig.ClientCertificate{CertFile: name, KeyFile: stem + ".key"})
		} else if path.Ext(name) == ".crt" {
			tls.CAFiles = append(tls.CAFiles, name)
		}
	}
	return tls
}
