package image

import (
	"cmp"
	"strings"
)

// Reference is the name of an image, in its parts.
type Reference struct {
	// Host is empty in a short name, such as "team/pause". Tag and Digest may be empty too.
	Host, Path, Tag, Digest string
}

// ParseReference returns false for text that names no image.
func ParseReference(text string) (Reference, bool) {
	var r Reference
	r.Path, r.Digest, _ = strings.Cut(text, "@")
	if first, rest, ok := strings.Cut(r.Path, "/"); ok && looksLikeHost(first) {
		r.Host, r.Path = first, rest
	}
	r.Path, r.Tag, _ = strings.Cut(r.Path, ":")
	return r, IsReference(text)
}

// looksLikeHost tells "registry.example/pause" from "team/pause". A path has no capitals.
func looksLikeHost(first string) bool {
	return strings.ContainsAny(first, ".:") || first == "localhost" || first != strings.ToLower(first)
}

// Normalized fills in what Docker's rules imply: "alpine" is "docker.io/library/alpine:latest".
// A digest overrules a tag.
func (r Reference) Normalized() Reference {
	if r.Host == "" || r.Host == "index.docker.io" {
		r.Host = Hub
	}
	if r.Host == Hub && !strings.Contains(r.Path, "/") {
		r.Path = "library/" + r.Path
	}
	r.Tag = cmp.Or(r.Tag, "latest")
	if r.Digest != "" {
		r.Tag = ""
	}
	return r
}

// At returns the same image at another host.
func (r Reference) At(host string) Reference {
	r.Host = host
	return r
}

// Name returns the host and the path.
func (r Reference) Name() string { return strings.TrimPrefix(r.Host+"/"+r.Path, "/") }

// String returns the whole reference.
func (r Reference) String() string {
	text := r.Name()
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}
