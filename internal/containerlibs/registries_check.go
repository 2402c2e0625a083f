package containerlibs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/containers"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func (c *checker) checkRegistries(file *engine.File, isMain bool) {
	if file.IsMissing() && isMain && c.Registries != "" && c.unread == nil {
		c.faults = append(c.faults, engine.Problem(codeSyntax, tree.Position{File: file.Name},
			"the file is named as registries.conf, and does not exist").Do("Create it, or name none."))
	}
	root := decode[containers.Registries](c, file, func(key []string) bool {
		// The key is judged below in a registry's own table.
		return strings.EqualFold(key[len(key)-1], "pull-from-mirror") && len(key) == 3
	})
	if root == nil || !c.checkFormat(root, isMain) {
		return
	}
	firstAt, hasPrefix := map[string]*tree.Node{}, map[string]bool{}
	for _, table := range tablesIn(file) {
		c.checkTable(table)
		place, prefix := placeOf(table), prefixOf(table)
		firstAt[place] = cmp.Or(firstAt[place], table)
		if c.checkAgreement(table, firstAt[place]) && hasPrefix[prefix] {
			c.ignore(table, "Merge the two.", "an earlier table of this file has the prefix %q too, and only that one counts",
				secret.Text(prefix))
		}
		hasPrefix[prefix] = true
	}
	for _, item := range searchListIn(root).Items() {
		if !image.IsHost(strings.TrimRight(item.Text, "/")) {
			c.fail(item, "Give a host and port alone.", "%q is no registry to search", secret.Text(item.Text))
		}
	}
	mode := get(root, "short-name-mode")
	if !slices.Contains([]string{"", "enforcing", "permissive", "disabled"}, mode.Str()) {
		c.fail(mode, `Make it "enforcing", "permissive" or "disabled".`, "there is no short-name-mode %q", mode.Text)
	}
	for _, alias := range get(root, "aliases").Members() {
		if !isAlias(alias.Key, alias.Text) {
			c.fail(alias, `Write it as "alpine" = "docker.io/library/alpine".`,
				"an alias leads from a name without a registry to one with a registry, and neither has a tag or digest")
		}
	}
}

func searchListIn(root *tree.Node) *tree.Node {
	return cmp.Or(get(root, "unqualified-search-registries"), get(root, "registries", "search", "registries"))
}

func isAlias(short, full string) bool {
	from, fromIsName := image.ParseReference(short)
	to, toIsName := image.ParseReference(full)
	isRepository := func(r image.Reference) bool { return r.Tag == "" && r.Digest == "" }
	return fromIsName && from.Host == "" && isRepository(from) && (full == "" || (toIsName && to.Host != "" && isRepository(to)))
}

// checkFormat reports whether a file has one format, which it may have.
func (c *checker) checkFormat(root *tree.Node, isMain bool) bool {
	isSet := func(n *tree.Node) bool {
		return !n.IsZero() || (c.libraries >= countsEmptyLists && n != nil && !n.Is(tree.String))
	}
	var old *tree.Node
	for _, list := range []string{"search", "insecure", "block"} {
		if n := get(root, "registries", list, "registries"); isSet(n) {
			old = n
		}
	}
	isNew := slices.ContainsFunc(newKeys, func(key string) bool { return isSet(get(root, key)) })
	const remedy = "Write these as [[registry]] tables and unqualified-search-registries."
	switch {
	case old == nil:
		return true
	case !isMain:
		c.fail(old, remedy, "a drop-in of registries.conf cannot have the old format's [registries] tables")
	case isNew:
		c.fail(old, remedy, "the file mixes the old format's [registries] tables with the new format")
	}
	return isMain && !isNew
}

var newKeys = []string{"registry", "unqualified-search-registries", "credential-helpers", "short-name-mode", "aliases"}

func (c *checker) checkTable(table *tree.Node) {
	prefix, mirrors := prefixOf(table), get(table, "mirror").Items()
	for _, n := range append([]*tree.Node{table}, mirrors...) {
		for _, text := range []*tree.Node{get(n, "prefix"), get(n, "location")} {
			if strings.HasPrefix(text.Str(), "http://") || strings.HasPrefix(text.Str(), "https://") {
				c.fail(text, "Leave the scheme out, and set insecure = true for plain HTTP.", "a %s cannot have a scheme", text.Key)
				return
			}
		}
	}
	switch {
	case locationIn(table) == "" && !isWildcard(prefix):
		c.fail(table, "Give it one, which may be the same as its prefix.", "a registry needs a location")
	case isWildcard(prefix) && strings.ContainsAny(prefix, "/@:"):
		c.fail(table, `Write it as "*.example".`, "the prefix %q has a wildcard, so it can have no port or path", prefix)
	case get(table, "pull-from-mirror").Str() != "" && c.libraries >= hasPullFromMirror:
		c.fail(get(table, "pull-from-mirror"), "Move it there.", "pull-from-mirror is a key of a [[registry.mirror]]")
	case whyNeverMatches(prefix) != "":
		c.ignore(table, "Write the prefix as the start of an image's full name.",
			"the prefix %q %s", secret.Text(prefix), whyNeverMatches(prefix))
	}
	for _, mirror := range mirrors {
		use := get(mirror, "pull-from-mirror")
		switch {
		case locationIn(mirror) == "":
			c.fail(mirror, "Give it one.", "a mirror needs a location")
		case use.Str() == "" || c.libraries < hasPullFromMirror:
		case get(table, "mirror-by-digest-only").True():
			c.fail(use, "Keep one of the two.", "pull-from-mirror cannot stand beside its registry's mirror-by-digest-only")
		case !slices.Contains([]string{"all", "digest-only", "tag-only"}, use.Text):
			c.fail(use, `Make it "all", "digest-only" or "tag-only".`, "there is no pull-from-mirror %q", use.Text)
		}
	}
}

func placeOf(table *tree.Node) string { return cmp.Or(locationIn(table), prefixOf(table)) }

// checkAgreement reports whether two tables for one place say the same of it.
func (c *checker) checkAgreement(table, other *tree.Node) bool {
	for _, key := range []string{"insecure", "blocked"} {
		if get(other, key).True() != get(table, key).True() {
			c.fail(table, "Give both the same value.", "two tables for %s differ in %s", secret.Text(placeOf(table)), key)
			return false
		}
	}
	return true
}

func (c *checker) ignore(table *tree.Node, remedy, format string, args ...any) {
	c.advice = append(c.advice, engine.Problem(codeIgnored, engine.PositionOf(table), format, args...).Do("%s", remedy).Warning())
}

// whyNeverMatches returns "" for a prefix that matches the images that it seems to mean.
func whyNeverMatches(prefix string) string {
	host, below, _ := strings.Cut(prefix, "/")
	sample, _ := image.ParseReference(host + "/a")
	name, _, hasTag := strings.Cut(strings.ReplaceAll(below, "@", ":"), ":")
	isOfficial := !strings.Contains(below, "/") && (hasTag || slices.Contains(officialImages, name))
	switch {
	case strings.Contains(strings.TrimPrefix(prefix, "*."), "*"):
		return `matches no image, since "*" can only stand for a subdomain, as in "*.example"`
	case isWildcard(prefix):
		return ""
	case sample.Host == "":
		return "matches no image, since every full name starts with a registry"
	case host == "index.docker.io":
		return "matches no image, since Docker Hub's are all named docker.io"
	case host == image.Hub && isOfficial:
		return fmt.Sprintf("does not match the official image, whose name is %s/library/%s", image.Hub, below)
	}
	return ""
}
