package contract

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func mirrors(urls ...string) []runtimeconfig.Registry {
	return []runtimeconfig.Registry{{Host: "docker.io", Mirrors: urls}}
}

func (r row) mirroring(urls ...string) runtimeconfig.Edit {
	return r.Ensure(runtimeconfig.Intent{Registries: mirrors(urls...)})
}

// mirrorsIn returns the first letters of the mirrors, in the order of the one file that has any.
func mirrorsIn(t *testing.T, files testnode.Files) (letters string) {
	t.Helper()
	names := filesWith(files, ".example")
	require.LessOrEqual(t, len(names), 1)
	for _, name := range names {
		for _, match := range regexp.MustCompile(`(\w)\.example`).FindAllStringSubmatch(files[name], -1) {
			letters += match[1]
		}
	}
	return letters
}

func TestMirrorsComeFirstInTheirOrder(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		r.starts(t, func(t *testing.T, r row, node testnode.Files) {
			node = apply(t, node, "", r.mirroring("https://p.example"))
			after := r.settles(t, node, r.mirroring("https://a.example", "http://b.example:5000/"))
			assert.Equal(t, "abp", mirrorsIn(t, after))
			assert.Equal(t, "bap", mirrorsIn(t, apply(t, after, "me", r.mirroring("http://b.example:5000", "a.example"))))
			assert.Equal(t, "cp", mirrorsIn(t, apply(t, after, "me", r.mirroring("https://c.example"))))
		})
	})
}

func TestOwnersShareARegistry(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		r.starts(t, func(t *testing.T, r row, original testnode.Files) {
			edits := map[string]runtimeconfig.Edit{"a": r.mirroring("https://a.example"), "b": r.mirroring("https://b.example")}
			both := apply(t, apply(t, original, "a", edits["a"]), "b", edits["b"])
			assert.Equal(t, "ba", mirrorsIn(t, both))
			for leaving, staying := range map[string]string{"a": "b", "b": "a"} {
				assert.Empty(t, plan(t, both, leaving, edits[leaving]).Files(), "a rerun of %s", leaving)
				node := apply(t, both, leaving, runtimeconfig.Revert(r))
				assert.Equal(t, staying, mirrorsIn(t, node))
				assert.Empty(t, plan(t, node, staying, edits[staying]).Diff())
				assert.Equal(t, original, apply(t, node, staying, runtimeconfig.Revert(r)), "%s left first", leaving)
			}
		})
	})
}

func TestARegistrysCAAndInsecurityAreTakenBack(t *testing.T) {
	ca, key := testnode.Certificate(t, "r.example")
	eachDaemon(t, func(t *testing.T, r row) {
		node := r.node(r.healthy)
		node["/etc/ca.pem"] = "\ufeff# Ours.\n" + ca
		trusting := func(registry runtimeconfig.Registry) runtimeconfig.Edit {
			registry.Host = "r.example:5000"
			return r.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{registry}})
		}
		for _, registry := range []runtimeconfig.Registry{{CA: ca}, {CAFile: "/etc/ca.pem"}} {
			copies := filesWith(r.settles(t, node, trusting(registry)), ca)
			require.Len(t, copies, 2)
			assert.Regexp(t, `/certs\.d/r\.example:5000/.*\.crt$`, copies[1])
		}
		assert.Len(t, filesWith(r.settles(t, node, trusting(runtimeconfig.Registry{Insecure: true})), "r.example:5000"), 1)

		for text, cause := range map[string]string{ca + key: "PRIVATE KEY", "/etc/ca.pem": "no PEM certificate"} {
			_, err := runtimeconfig.NewPlan(node.FS(), "me", trusting(runtimeconfig.Registry{CA: text}))
			assert.ErrorContains(t, err, cause)
		}
	})
}

func TestABadRegistryIsAnErrorThatShowsNoPassword(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, registry := range []runtimeconfig.Registry{
			{}, {Host: "https://docker.io"}, {Host: "../x"}, {Host: "docker.io/library"}, {Host: "docker.io", CAFile: "ca.pem"},
			{Host: "docker.io", Mirrors: []string{"ftp://a.example"}}, {Host: "docker.io", Mirrors: []string{""}},
			{Host: "docker.io", Mirrors: []string{"https://me:hunter2@a.example"}},
			{Host: "docker.io", Mirrors: []string{"a.example", "https://a.example/"}},
		} {
			edit := r.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{registry}})
			_, err := runtimeconfig.NewPlan(r.node(r.healthy).FS(), "me", edit)
			require.ErrorContains(t, err, "registry", registry)
			assert.NotContains(t, err.Error(), "hunter2")
		}
	})
}
