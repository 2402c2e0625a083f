// Package image knows how images and their registries are named.
//
//	registry.example:5000/team/pause:3.10@sha256:7c38...
//	host                  path       tag  digest
package image

import (
	"net/url"
	"regexp"
	"strings"
)

const (
	label     = `[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?`
	host      = `(` + label + `(\.` + label + `)*|\[[0-9A-Fa-f:.]+\])(:\d+)?`
	component = `[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*`
	tag       = `:\w[\w.-]{0,127}`
	digest    = `@[a-z0-9]+:[0-9a-f]{32,}`
)

var (
	hostPattern      = regexp.MustCompile(`^` + host + `$`)
	referencePattern = regexp.MustCompile(
		`^(` + host + `/)?` + component + `(/` + component + `)*(` + tag + `)?(` + digest + `)?$`)
)

// IsHost reports whether text is a host name or an address, with or without a port.
func IsHost(text string) bool { return hostPattern.MatchString(text) }

// IsReference reports whether text names an image.
func IsReference(text string) bool { return referencePattern.MatchString(text) }

// Hub is the name of Docker Hub in a reference.
const Hub = "docker.io"

// CanonicalHost returns the name that daemons look a registry up by.
func CanonicalHost(name string) string {
	if name == "index.docker.io" || name == "registry-1.docker.io" {
		return Hub
	}
	return name
}

// Mirror is the URL of a mirror. As in containerd, "https://" may be left out.
type Mirror struct {
	// Host has the port, if there is one. Path is empty or starts with a slash.
	Scheme, Host, Path string
}

// ParseMirror returns false for anything but an http or https URL without a user, query or fragment.
func ParseMirror(text string) (Mirror, bool) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil {
		return Mirror{}, false
	}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	hasExtras := u.User != nil || strings.ContainsAny(text, "?# ")
	m := Mirror{u.Scheme, u.Host, strings.TrimRight(u.EscapedPath(), "/")}
	if m.Path == "/v2" {
		m.Path = "" // every daemon adds that
	}
	return m, isWeb && !hasExtras && IsHost(u.Host)
}

// String returns the URL.
func (m Mirror) String() string { return m.Scheme + "://" + m.Host + m.Path }

// Namespace returns what follows "/v2" in a path that starts so, as a registry's proxy project does.
func (m Mirror) Namespace() (namespace string, ok bool) {
	namespace, ok = strings.CutPrefix(m.Path, "/v2")
	return namespace, ok && strings.HasPrefix(namespace, "/")
}
