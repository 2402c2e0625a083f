package containerd_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	hubHosts   = "/etc/containerd/certs.d/docker.io/hosts.toml"
	quayHosts  = "/etc/containerd/certs.d/quay.io/hosts.toml"
	hostsMain  = "/etc/containerd/config.toml"
	skipVerify = "skip_verify = true\n"
)

var (
	hostsDaemon     = containerd.Daemon{Release: "1.7.35"}
	revertHosts     = runtimeconfig.Revert(hostsDaemon)
	removeHeldHosts = runtimeconfig.Policy{RemoveHeld: true}.For(revertHosts)
)

func bareNode() testnode.Files { return testnode.Files{hostsMain: "version = 2\n"} }

// mirrorWith asks for a mirror of docker.io, with a header unless the site is empty.
func mirrorWith(url, site string) runtimeconfig.Edit {
	return hostsDaemon.ConfigureHosts("docker.io", func(h *containerd.Hosts) error {
		if mirror := h.Mirror(url); site != "" {
			mirror.Header = map[string][]string{"x-site": {site}}
		}
		return nil
	})
}

// runAs returns the node after a plan, and the plan's warnings.
func runAs(t *testing.T, node testnode.Files, owner string, edits ...runtimeconfig.Edit) (testnode.Files, string) {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(node.FS(), owner, edits...)
	require.NoError(t, err)
	return testnode.Read(t, plan.After()), warningsIn(plan.Findings())
}

func warningsIn(findings runtimeconfig.Findings) (text string) {
	for _, f := range findings {
		// The test's nodes keep no modes, so every header is exposed.
		if f.Severity != runtimeconfig.SeverityInfo && f.Code != "plan.secret-exposed" {
			text += fmt.Sprintf("%s %s: %s\n", f.Code, f.File, f.Message)
		}
	}
	return text
}

func TestAnEditedMirrorStaysWholeOrGoesWhole(t *testing.T) {
	for name, edit := range map[string]func(string) string{
		"added":   func(text string) string { return text + skipVerify },
		"respelt": strings.NewReplacer("https://", "").Replace,
		"changed": strings.NewReplacer(`, "resolve"`, "").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			node, _ := runAs(t, bareNode(), "a", mirrorWith("https://m", ""))
			node[hubHosts] = edit(node[hubHosts])
			rerun, warnings := runAs(t, node, "a", mirrorWith("https://m", ""))
			assert.Equal(t, node, rerun)
			assert.Empty(t, warnings)

			withSite, _ := runAs(t, node, "a", mirrorWith("https://m", "1"))
			for _, node := range []testnode.Files{node, withSite} {
				reverted, warnings := runAs(t, node, "a", revertHosts)
				assert.Equal(t, node[hubHosts], reverted[hubHosts])
				assert.Contains(t, warnings, `host."https://m" stays whole`)
				assert.Contains(t, reverted[hostsMain], "config_path")

				removed, _ := runAs(t, reverted, "a", removeHeldHosts)
				assert.Equal(t, bareNode(), removed)
			}
		})
	}
}

func TestConfigPathStaysWhileFilesDependOnIt(t *testing.T) {
	const theirs = "[host.\"https://p\"]\n"
	for _, name := range []string{hubHosts, quayHosts} {
		node, _ := runAs(t, bareNode(), "a", mirrorWith("https://m", ""))
		node[name] += theirs
		node, warnings := runAs(t, node, "a", revertHosts)
		assert.Contains(t, warnings, "config_path stays, since "+name+" depends on it")
		assert.Contains(t, node[hostsMain], "config_path")
		assert.NotContains(t, node[hubHosts], "https://m")

		delete(node, name)
		node, _ = runAs(t, node, "a", revertHosts)
		assert.Equal(t, bareNode(), node)

		original := bareNode()
		original[name] = theirs
		node, _ = runAs(t, original, "a", mirrorWith("https://m", ""))
		node, _ = runAs(t, node, "a", mirrorWith("https://n", ""))
		node, _ = runAs(t, node, "a", revertHosts)
		assert.Equal(t, original, node, "a file that did without the setting does not depend on it")
	}
}

func TestARevertNamesAMovedHostsFile(t *testing.T) {
	const moved = "/etc/containerd/hosts.d/docker.io/hosts.toml"
	node, _ := runAs(t, bareNode(), "a", mirrorWith("https://m", ""))
	node[moved] = node[hubHosts]
	delete(node, hubHosts)
	_, warnings := runAs(t, node, "a", revertHosts)
	assert.Contains(t, warnings, "plan.kept "+moved)
}

func TestAnAdoptedMirrorGoesWithItsFile(t *testing.T) {
	node, _ := runAs(t, bareNode(), "", mirrorWith("https://m", ""))
	node, _ = runAs(t, node, "a", runtimeconfig.Policy{Adopt: true}.For(mirrorWith("https://m", "")))
	node, _ = runAs(t, node, "a", revertHosts)
	assert.NotContains(t, node, hubHosts)
}

func TestAMirrorWithFurtherSettingsIsNotAdopted(t *testing.T) {
	node, _ := runAs(t, bareNode(), "", mirrorWith("https://m", "east"))
	start := node[hubHosts]
	for range 2 {
		var warnings string
		node, warnings = runAs(t, node, "a", runtimeconfig.Policy{Adopt: true}.For(mirrorWith("https://m", "")))
		assert.Contains(t, warnings, "containerd.hosts-not-adopted")
		assert.Equal(t, start, node[hubHosts])
	}
}

func asWatcher(draft *runtimeconfig.Draft) error {
	review.Of(draft).Yields = true
	return nil
}

func conflictsOn(t *testing.T, node testnode.Files) string {
	t.Helper()
	_, findings, err := runtimeconfig.Owners(node.FS(), hostsDaemon)
	require.NoError(t, err)
	return warningsIn(findings)
}

func TestConflictsOverAMirror(t *testing.T) {
	const conflict = "plan.conflict " + hubHosts + ": b %s host.m.header.x-site from a\n"
	first, _ := runAs(t, bareNode(), "a", mirrorWith("m", "1"))
	_, err := runtimeconfig.NewPlan(first.FS(), "b",
		runtimeconfig.Policy{RefuseConflicts: true}.For(mirrorWith("m", "2")))
	assert.ErrorContains(t, err, "plan.conflict")

	node, warnings := runAs(t, first, "b", asWatcher, mirrorWith("m", "2"))
	assert.Equal(t, fmt.Sprintf(conflict, "takes"), warnings)
	assert.Equal(t, fmt.Sprintf(conflict, "has taken"), conflictsOn(t, node))
	_, err = runtimeconfig.NewPlan(node.FS(), "a", asWatcher, mirrorWith("m", "1"))
	assert.ErrorContains(t, err, "plan.conflict")

	node, warnings = runAs(t, node, "b", revertHosts)
	assert.Empty(t, warnings)
	assert.Equal(t, first, node)
}

func TestSharingAMirrorIsNoConflict(t *testing.T) {
	node, _ := runAs(t, bareNode(), "a", mirrorWith("m", "1"))
	node, _ = runAs(t, node, "b", mirrorWith("m", ""))
	for _, site := range []string{"2", "3"} {
		var warnings string
		node, warnings = runAs(t, node, "a", asWatcher, mirrorWith("m", site))
		assert.Empty(t, warnings)
		assert.Empty(t, conflictsOn(t, node))
	}
}

// Owners come, change their minds and leave, while a person adds to their mirrors.
func TestHistoriesOfMirrors(t *testing.T) {
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playMirrors(t, seed) })
	}
}

func playMirrors(t *testing.T, seed uint64) {
	owners, urls := []string{"a", "b", "c"}, []string{"m", "n", "o"}
	random := rand.New(rand.NewPCG(seed, 0))
	node, wanted, edited := bareNode(), map[string]string{}, map[string]bool{}
	history := fmt.Sprint("seed ", seed)
	for range 8 {
		owner, url := owners[random.IntN(3)], urls[random.IntN(3)]
		header := "[host." + url + "]\n"
		switch step := random.IntN(4); {
		case step == 0 && !edited[url] && strings.Contains(node[hubHosts], header):
			history += ", a person edits " + url
			node[hubHosts] = strings.Replace(node[hubHosts], header, header+skipVerify, 1)
			edited[url] = true
		case step == 1:
			history += ", " + owner + " leaves"
			node, _ = runAs(t, node, owner, revertHosts)
			delete(wanted, owner)
		default:
			site := []string{"", "1", "2"}[random.IntN(3)]
			history += fmt.Sprintf(", %s asks for %s %q", owner, url, site)
			node, _ = runAs(t, node, owner, mirrorWith(url, site))
			wanted[owner] = url
			rerun, _ := runAs(t, node, owner, mirrorWith(url, site))
			require.Equal(t, node, rerun, history)
		}
		requireWholeMirrors(t, node, slices.Collect(maps.Values(wanted)), edited, history)
	}
	for _, owner := range owners {
		node, _ = runAs(t, node, owner, revertHosts)
		requireWholeMirrors(t, node, nil, edited, history)
	}
	for _, owner := range owners {
		node, _ = runAs(t, node, owner, removeHeldHosts)
	}
	require.Equal(t, bareNode(), node, history)
}

func requireWholeMirrors(t *testing.T, node testnode.Files, wanted []string, edited map[string]bool, history string) {
	t.Helper()
	hosts, err := containerd.DecodeHosts(parseSpelt(t, node[hubHosts]))
	require.NoError(t, err)
	var urls []string
	for _, mirror := range hosts.Mirrors {
		urls = append(urls, mirror.URL)
		require.Equal(t, []string{"pull", "resolve"}, mirror.Capabilities, history)
		require.Equal(t, edited[mirror.URL], mirror.SkipVerify != nil, history)
		require.Contains(t, node[hostsMain], "config_path", history)
	}
	require.Subset(t, urls, slices.AppendSeq(wanted, maps.Keys(edited)), history)
}

func TestTheLastMirrorLeavesAHostTableWhereTheReleaseNeedsOne(t *testing.T) {
	for release, needsTable := range map[string]bool{"1.7.20": true, "2.2.7": false} {
		daemon := containerd.Daemon{Release: release}
		ensure := func(r runtimeconfig.Registry) runtimeconfig.Edit {
			r.Host = "docker.io"
			return daemon.Ensure(runtimeconfig.Intent{Registries: []runtimeconfig.Registry{r}})
		}
		mirror, insecure := ensure(runtimeconfig.Registry{Mirrors: []string{"m.example"}}), ensure(runtimeconfig.Registry{Insecure: true})
		mirrored, _ := runAs(t, bareNode(), "a", mirror)
		byOwner, _ := runAs(t, mirrored, "b", insecure)
		byPerson := maps.Clone(mirrored)
		byPerson[hubHosts] = skipVerify + mirrored[hubHosts]
		earlier, _ := runAs(t, bareNode(), "b", insecure)
		earlier, _ = runAs(t, earlier, "a", mirror)

		for name, node := range map[string]testnode.Files{"later owner": byOwner, "person": byPerson, "earlier owner": earlier} {
			node, _ = runAs(t, node, "a", runtimeconfig.Revert(daemon))
			assert.Equal(t, needsTable, strings.Contains(node[hubHosts], "[host]"), "%s, %s", release, name)
			pull, err := daemon.Endpoints(node.FS(), "alpine")
			require.NoError(t, err)
			require.Len(t, pull.Endpoints, 1)
			assert.True(t, pull.Endpoints[0].TLS.SkipVerify, "%s, %s", release, name)
			if name != "person" {
				node, _ = runAs(t, node, "b", runtimeconfig.Revert(daemon))
				assert.Equal(t, bareNode(), node, "%s, %s", release, name)
			}
		}
	}
}
