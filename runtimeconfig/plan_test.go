package runtimeconfig_test

import (
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const configFile = "/etc/app/config.toml"

// apply returns the node after a plan, and checks that planning again finds nothing.
func apply(t *testing.T, node testnode.Files, owner string, edits ...runtimeconfig.Edit) testnode.Files {
	t.Helper()
	plan, err := runtimeconfig.NewPlan(node.FS(), owner, edits...)
	require.NoError(t, err)
	require.NoError(t, plan.Verify(node.FS()))
	again, err := runtimeconfig.NewPlan(plan.After(), owner, edits...)
	require.NoError(t, err)
	require.Empty(t, again.Diff())
	require.True(t, again.Empty())
	return testnode.Read(t, plan.After())
}

// want is an edit that merges TOML into the file, and needs every value in it.
func want(t *testing.T, text string, needs ...string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		doc, err := draft.Document(configFile, runtimeconfig.TOML)
		if err != nil {
			return err
		}
		doc, err = runtimeconfig.Merge(doc, parse(t, "want.toml", text))
		require.NoError(t, err)
		opts := runtimeconfig.WriteOptions{Activation: runtimeconfig.Reload}
		for _, need := range needs {
			opts.Needs = append(opts.Needs, path(t, need))
		}
		return draft.Write(configFile, doc.Bytes(), opts)
	}
}

func write(name, text string, opts runtimeconfig.WriteOptions) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error { return draft.Write(name, []byte(text), opts) }
}

var revert = runtimeconfig.Revert(nil)

func TestRevertRestoresTheBytes(t *testing.T) {
	for _, node := range []testnode.Files{{}, {configFile: ""}, {configFile: "\ufeffa = 'x' # why\r\n[t]\r\nb = 0x10"}} {
		changed := apply(t, node, "me", want(t, "a = 1\nt.b = { \"$delete\" = true }\nu.c = 2"))
		assert.NotEqual(t, node[configFile], changed[configFile])
		assert.Equal(t, node, apply(t, changed, "me", revert))
	}
}

func TestRevertKeepsOtherPeoplesChanges(t *testing.T) {
	node := apply(t, testnode.Files{configFile: "imports = ['a']\nx = 0\ny = 0\n"}, "me",
		want(t, "imports = ['mine']\nx = 1\ny = 1\n[mine]\nk = 1"))
	node[configFile] = strings.NewReplacer("'mine']", "'mine', 'theirs']", "y = 1", "y = 2 # theirs").Replace(node[configFile]) + "theirs = 1\n"

	plan, err := runtimeconfig.NewPlan(node.FS(), "me", revert)
	require.NoError(t, err)
	assert.Equal(t, testnode.Files{configFile: "imports = ['a', 'theirs']\nx = 0\ny = 2 # theirs\n\n[mine]\ntheirs = 1\n"}, testnode.Read(t, plan.After()))
	require.Len(t, plan.Findings(), 1)
	assert.Equal(t, 3, plan.Findings()[0].Line)
	assert.Equal(t, runtimeconfig.Restart, plan.Activation())
}

func TestPlanningAgainLeavesOurChangesWhereTheyStand(t *testing.T) {
	edit := want(t, "[mine]\nk = 1")
	node := apply(t, testnode.Files{configFile: "a = 1\n"}, "me", edit)
	node[configFile] += "# Theirs.\n\n[theirs]\nk = 2\n"
	assert.Equal(t, node, apply(t, node, "me", edit))
}

func TestWhatIsNoLongerAskedForGoes(t *testing.T) {
	node := apply(t, testnode.Files{configFile: "a = 0\n"}, "me", want(t, "a = 1\nb = 1"), write("/etc/other", "x", runtimeconfig.WriteOptions{}))
	node = apply(t, node, "me", want(t, "b = 1"))
	assert.Equal(t, "a = 0\nb = 1\n", node[configFile])
	assert.NotContains(t, node, "/etc/other")
}

// Owners come, ask again and go in random order, each with a runtime of its own,
// the default, and a switch that all share.
func TestOwnersComeAndGoInAnyOrder(t *testing.T) {
	for seed := range 60 {
		a := newAuthor(seed)
		original := pick(a, testnode.Files{}, testnode.Files{configFile: "# Mine.\ndefault = 'runc'\n\n[runtimes.runc]\n"})
		node, present := original, map[string]bool{}
		for step := 0; step < 10 || len(present) > 0; step++ {
			owner := pick(a, "a", "b", "c")
			if step < 10 && a.IntN(3) > 0 {
				node = apply(t, node, owner, want(t, "cdi = true\ndefault = '"+owner+"'\n[runtimes."+owner+"]\nk = 1", "cdi", "default", "runtimes."+owner))
				present[owner] = true
			} else {
				node = apply(t, node, owner, revert)
				delete(present, owner)
			}
			var got struct {
				CDI      bool
				Default  string
				Runtimes map[string]struct{}
			}
			require.NoError(t, parse(t, configFile, node[configFile]).Get(nil).Decode(&got))
			delete(got.Runtimes, "runc")
			require.ElementsMatch(t, slices.Collect(maps.Keys(present)), slices.Collect(maps.Keys(got.Runtimes)), "seed %d", seed)
			require.Equal(t, len(present) > 0, got.CDI, "seed %d", seed)
			require.Equal(t, len(present) > 0, present[got.Default], "seed %d", seed)
		}
		require.Equal(t, original, node, "seed %d", seed)
	}
}

func TestSupportsOutliveTheirOwner(t *testing.T) {
	node := apply(t, testnode.Files{}, "me", write(configFile, "version = 2\n\n[plugins.mine]\nk = 1\n",
		runtimeconfig.WriteOptions{Supports: []runtimeconfig.Support{{Path: path(t, "version"), For: path(t, "plugins")}}}))
	node[configFile] += "\n[plugins.theirs]\nk = 2\n"
	assert.Equal(t, testnode.Files{configFile: "version = 2\n\n[plugins.theirs]\nk = 2\n"}, apply(t, node, "me", revert))
}

func TestTemplatesAreTakenBackByLines(t *testing.T) {
	const name, base = "/etc/app/config.tmpl", "{{ base }}"
	block := func(owner string) string { return "{{ if " + owner + " }}\nk = 1\n{{ end }}\n" }
	add := func(owner string) runtimeconfig.Edit {
		return func(draft *runtimeconfig.Draft) error {
			text, err := fs.ReadFile(draft, name[1:])
			if err != nil {
				text = []byte(base + "\n")
			}
			return draft.Write(name, append(text, block(owner)...), runtimeconfig.WriteOptions{Supports: []runtimeconfig.Support{{Path: []string{base}}}})
		}
	}
	both := apply(t, apply(t, testnode.Files{}, "a", add("a")), "b", add("b"))
	assert.Equal(t, both, apply(t, both, "a", add("a")))
	for first, second := range map[string]string{"a": "b", "b": "a"} {
		node := apply(t, both, first, revert)
		assert.Equal(t, base+"\n"+block(second), node[name])
		assert.Empty(t, apply(t, node, second, revert))
		node[name] += "{{ theirs }}\n"
		assert.Equal(t, testnode.Files{name: base + "\n{{ theirs }}\n"}, apply(t, node, second, revert))
	}
}

func TestTheLastOwnerRemovesTheFoldersThatAnyMade(t *testing.T) {
	node := apply(t, testnode.Files{"/etc/hosts": ""}, "a", write("/etc/x/y/a", "a", runtimeconfig.WriteOptions{}))
	node = apply(t, apply(t, node, "b", write("/etc/x/y/b", "b", runtimeconfig.WriteOptions{})), "a", revert)
	plan, err := runtimeconfig.NewPlan(node.FS(), "b", revert)
	require.NoError(t, err)
	assert.Equal(t, []string{"/etc/x/y", "/etc/x"}, plan.Files()[0].Folders)
}

func TestWritesFollowLinksInsideTheRoot(t *testing.T) {
	node := testnode.Files{"/etc/app -> /../../srv/app": "", "/srv/app/config.toml -> real": "", "/srv/app/real": "a = 1\n", "/loop -> /loop": ""}
	assert.Equal(t, "a = 2\n", apply(t, node, "", want(t, "a = 2"))["/srv/app/real"])
	_, err := runtimeconfig.NewPlan(node.FS(), "", write("/loop/x", "", runtimeconfig.WriteOptions{}))
	assert.EqualError(t, err, "open /loop/x: too many levels of symbolic links")
}

func TestTheDraftIsAFileSystem(t *testing.T) {
	node := testnode.Files{"/etc/a": "a", "/etc/b": "b"}
	_, err := runtimeconfig.NewPlan(node.FS(), "", write("/etc/new/c", "c", runtimeconfig.WriteOptions{}), func(draft *runtimeconfig.Draft) error {
		require.NoError(t, draft.Remove("/etc/a", runtimeconfig.WriteOptions{}))
		assert.Equal(t, testnode.Files{"/etc/b": "b", "/etc/new/c": "c"}, testnode.Read(t, draft))
		return fstest.TestFS(draft, "etc/b", "etc/new/c")
	})
	require.NoError(t, err)
}

func TestVerifySeesEverythingThatWasRead(t *testing.T) {
	node := testnode.Files{configFile: "a = 1\n", "/etc/app/conf.d/x": "", "/etc/unread": ""}
	plan, err := runtimeconfig.NewPlan(node.FS(), "me", want(t, "a = 2"), func(draft *runtimeconfig.Draft) error {
		_, _ = fs.Stat(draft, "etc/missing")
		_, err := fs.ReadDir(draft, "etc/app/conf.d")
		return err
	})
	require.NoError(t, err)
	for name, stale := range map[string]bool{
		configFile: true, "/etc/app/conf.d/y": true, "/etc/missing": true, "/var/lib/runtimeconfig/owners/other.json": true,
		"/etc/unread": false, "/var/lib/runtimeconfig/journal": false,
	} {
		now := maps.Clone(node)
		now[name] = "changed"
		if err := plan.Verify(now.FS()); stale {
			assert.ErrorIs(t, err, runtimeconfig.ErrStale, name)
		} else {
			assert.NoError(t, err, name)
		}
	}
}

func TestABadLedgerStopsThePlan(t *testing.T) {
	const name = "/var/lib/runtimeconfig/owners/me.json"
	for content, cause := range map[string]string{"": "corrupt", "{}": "corrupt", `{"version": 2, "files": 1}`: "newer release"} {
		_, err := runtimeconfig.NewPlan(testnode.Files{name: content}.FS(), "me")
		assert.ErrorContains(t, err, name)
		assert.ErrorContains(t, err, cause)
	}
}

func TestAnOwnersNameStaysAName(t *testing.T) {
	plan, err := runtimeconfig.NewPlan(fstest.MapFS{}, "../../etc/x", want(t, "a = 1"))
	require.NoError(t, err)
	ledger := plan.Files()[1]
	assert.Equal(t, "/var/lib/runtimeconfig/owners/..%2F..%2Fetc%2Fx.json", ledger.Path)
	assert.Equal(t, fs.FileMode(0o600), ledger.Mode)
}

func TestDiffsAndDescriptionsHideSecrets(t *testing.T) {
	const secrets = "# password = 'hunter0'\na = 1\npassword = 'hunter1'\ntoken = '''\nhunter2'''\n" +
		"mirror = 'https://me:hunter3@mirror.example'\n[header]\nX-Key = ['hunter4']\n"
	for _, text := range []string{secrets, secrets + "broken ="} {
		node := testnode.Files{configFile: text}
		plan, err := runtimeconfig.NewPlan(node.FS(), "", write(configFile, strings.ReplaceAll(text, "hunter", "hunter9"), runtimeconfig.WriteOptions{}))
		require.NoError(t, err)
		assert.Regexp(t, `(?m)^ a = 1\n-password = "?<redacted>`, plan.Diff())
		assert.NotContains(t, plan.Diff(), "hunter")
		for line := 1; line <= 8; line++ {
			described := runtimeconfig.Findings{{Position: runtimeconfig.Position{File: configFile, Line: line}}}.Describe(node.FS())
			assert.Contains(t, described, "^")
			assert.NotContains(t, described, "hunter")
		}
	}
}
