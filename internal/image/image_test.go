package image

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestIsReference(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for _, text := range []string{"pause", "a/b_c/d-e:1.0", "Reg.example:5000/a" + digest, "[::1]:5000/a:b" + digest} {
		assert.True(t, IsReference(text), text)
	}
	for _, text := range []string{"", "a b", "a/B", "https://a/b", "a/b:", "a/b\n", "a@sha256:1"} {
		assert.False(t, IsReference(text), text)
	}
}

func TestParseMirror(t *testing.T) {
	for text, want := range map[string]string{
		"a.example": "https://a.example", "http://a:5000/": "http://a:5000", "a/v2/": "https://a", "[::1]/x": "https://[::1]/x",
	} {
		mirror, ok := ParseMirror(text)
		assert.True(t, ok, text)
		assert.Equal(t, want, mirror.String())
	}
	for _, text := range []string{"", "ftp://a", "https://u@a", "a/?x", "a/#x", "a:", "a/b c"} {
		_, ok := ParseMirror(text)
		assert.False(t, ok, text)
	}
}

func TestReference(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	for text, want := range map[string]string{
		"alpine":                    "docker.io/library/alpine:latest",
		"team/app:1":                "docker.io/team/app:1",
		"index.docker.io/alpine":    "docker.io/library/alpine:latest",
		"registry-1.docker.io/a":    "registry-1.docker.io/a:latest",
		"localhost/a":               "localhost/a:latest",
		"localhost:5000":            "docker.io/library/localhost:5000",
		"Host/a":                    "Host/a:latest",
		"[::1]:5000/a/b:c" + digest: "[::1]:5000/a/b" + digest,
	} {
		r, ok := ParseReference(text)
		assert.True(t, ok, text)
		assert.Equal(t, text, r.String())
		assert.Equal(t, want, r.Normalized().String())
	}
}
