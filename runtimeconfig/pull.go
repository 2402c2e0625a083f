package runtimeconfig

import "strings"

// Pull is where a daemon would go for an image. It is worked out from the node's files alone.
type Pull struct {
	Daemon DaemonName `json:"daemon"`
	// Image is the name that was asked about.
	Image string `json:"image"`
	// Endpoints are in the order that they are tried. There are none if the pull fails
	// before it connects, and an error among the findings then says why.
	Endpoints []Endpoint `json:"endpoints"`
	// Findings are what bears on this pull, such as a blocked registry or a missing certificate.
	Findings Findings `json:"findings"`
}

// Endpoint is one place at which a daemon asks for an image. It never holds a secret.
type Endpoint struct {
	// URL is the root of the registry's API, such as "https://mirror.example/v2". A host that
	// is tried over HTTPS and then over plain HTTP is two endpoints.
	URL string `json:"url"`
	// Reference is the image as it is named there, such as "mirror.example/library/alpine:3.20".
	// The daemon asks for URL + "/library/alpine/manifests/3.20".
	Reference string `json:"reference"`
	// Mirror is set for all but the registry's own server.
	Mirror bool `json:"mirror"`
	// Fallback is set for plain HTTP that is tried only if the endpoint before it does not answer with TLS.
	Fallback bool `json:"fallback"`
	// Resolves is set if the endpoint is asked which content the name stands for, and not only for that content.
	Resolves bool `json:"resolves"`
	// TLS is zero for plain HTTP.
	TLS TLS `json:"tls"`
	// Origin is the setting that brings the endpoint about.
	Origin Origin `json:"origin"`
}

// TLS is how a daemon secures its connection to an endpoint. The zero value trusts the system's
// certificate authorities. Files are named by the node's own paths.
type TLS struct {
	// SkipVerify is set if any certificate is taken.
	SkipVerify bool `json:"skipVerify,omitempty"`
	// CAFiles hold the authorities that are trusted besides the system's.
	CAFiles []string `json:"caFiles,omitempty"`
	// Clients are the certificates that the daemon can show.
	Clients []ClientCertificate `json:"clients,omitempty"`
}

// ClientCertificate names the files of a certificate and its key, which may be the same file.
type ClientCertificate struct {
	CertFile string `json:"certFile"`
	KeyFile  string `json:"keyFile"`
}

// String describes e on one line, for a person.
func (e Endpoint) String() string {
	parts := []string{e.URL + " for " + e.Reference}
	if !e.Resolves {
		parts = append(parts, "only for content")
	}
	switch {
	case e.Fallback:
		parts = append(parts, "only if the host has no TLS")
	case strings.HasPrefix(e.URL, "http://"):
		parts = append(parts, "without TLS")
	default:
		parts = append(parts, e.TLS.String())
	}
	return strings.Join(parts, ", ") + "  (" + e.Origin.String() + ")"
}

// String describes t for a person.
func (t TLS) String() string {
	text := strings.Join(append([]string{"trusting the system's CAs"}, t.CAFiles...), " and ")
	if t.SkipVerify {
		text = "trusting any certificate"
	}
	for _, client := range t.Clients {
		text += ", showing " + client.CertFile
	}
	return text
}
