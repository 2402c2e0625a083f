package distro

import (
	"net/url"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// An endpoint is a mirror as the distributions' inputs name it. Its path, if it has one, is the
// whole path of the API. In a hosts.toml, "/v2" is added to a path unless override_path is set.

const apiPath = "/v2"

// endpointsOf returns the mirrors of a hosts.toml.
func endpointsOf(hosts *tree.Node) (endpoints []string) {
	for _, mirror := range hosts.Get("host").Members() {
		endpoint := mirror.Key
		if hasPath(endpoint) && !mirror.Get("override_path").True() {
			endpoint = strings.TrimSuffix(strings.TrimRight(endpoint, "/"), apiPath) + apiPath
		}
		endpoints = append(endpoints, endpoint)
	}
	return endpoints
}

func hasPath(endpoint string) bool {
	mirror, _ := image.ParseMirror(endpoint)
	return mirror.Path != ""
}

// wholeURL spells an endpoint with its scheme and its path.
func wholeURL(endpoint string) string {
	mirror, isPlain := image.ParseMirror(endpoint)
	switch {
	case !isPlain:
		return endpoint
	case mirror.Path == "":
		return mirror.String() + apiPath
	}
	return mirror.String()
}

func indexOfEndpoint(endpoints []string, wanted string) int {
	return slices.IndexFunc(endpoints, func(endpoint string) bool { return wholeURL(endpoint) == wholeURL(wanted) })
}

// endpointsAfter returns an input's endpoints once it says what the edit does. The file may lack
// some of the listed ones, and may have others that are the distribution's own.
func (e Edit) endpointsAfter(listed []string) (endpoints []string) {
	old, edited := e.trees()
	before := endpointsOf(old)
	add := func(endpoint string) {
		if indexOfEndpoint(endpoints, endpoint) < 0 {
			endpoints = append(endpoints, endpoint)
		}
	}
	for _, endpoint := range endpointsOf(edited) {
		if i := indexOfEndpoint(listed, endpoint); i >= 0 {
			add(listed[i])
		} else if indexOfEndpoint(before, endpoint) < 0 {
			add(endpoint)
		}
	}
	for _, endpoint := range listed {
		if indexOfEndpoint(before, endpoint) < 0 {
			add(endpoint)
		}
	}
	return endpoints
}

// mirrorKeys are a distribution's names for the settings of registries.
type mirrorKeys struct {
	top                           []string
	endpoints, hosts, skipsVerify string
	// keepsPaths is the switch without which the distribution adds "/v2" to a path, if it has one.
	keepsPaths string
}

// offer returns the YAML that does what an edit of a hosts.toml would, as a sentence's end. The
// input has the listed endpoints already.
func (k mirrorKeys) offer(e Edit, listed []string) string {
	_, edited := e.trees()
	registry := e.registry()
	settings := tree.NewTable()
	set := func(value *tree.Node, key ...string) { settings = tree.Put(settings, slices.Concat(k.top, key), value) }
	if endpoints := e.endpointsAfter(listed); !slices.Equal(endpoints, listed) {
		if k.keepsPaths != "" && slices.ContainsFunc(endpoints, hasPath) {
			// The switch is for all of a registry's mirrors.
			set(tree.NewBool(true), "mirrors", registry, k.keepsPaths)
			for i := range endpoints {
				endpoints[i] = wholeURL(endpoints[i])
			}
		}
		set(tree.NewStrings(endpoints), "mirrors", registry, k.endpoints)
	}
	for _, mirror := range edited.Get("host").Members() {
		if address, err := url.Parse(wholeURL(mirror.Key)); err == nil && mirror.Get("skip_verify").True() {
			set(tree.NewBool(true), k.hosts, address.Host, "tls", k.skipsVerify)
		}
	}
	if edited.Get("skip_verify").True() {
		set(tree.NewBool(true), k.hosts, registry, "tls", k.skipsVerify)
	}
	empty, _ := document.Parse("", nil, tree.YAML) // no text is valid YAML
	doc, err := empty.Become(secret.Redact(nil, settings))
	if err != nil || len(settings.Children) == 0 {
		return "."
	}
	return ". Its mirrors, and the hosts that are not verified, are these entries:\n\n" + noteMasks(settings) + doc.Source().Text
}
