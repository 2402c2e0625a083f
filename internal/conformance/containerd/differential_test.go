//go:build linux

package containerd_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/conformance/harness"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	configurations = flag.Int("configurations", 50, "how many configurations to boot each release on")
	sampled        = flag.Int("sampled", 10, "the same for the releases that are only sampled")
	firstSeed      = flag.Uint64("seed", 1, "the seed of the first configuration")
)

// TestAgainstRealDaemons boots each release on generated files and compares the
// prediction. Where CRI runs, it adds a runtime and boots again.
func TestAgainstRealDaemons(t *testing.T) {
	for _, release := range harness.AllContainerdReleases() {
		count := *configurations
		if slices.Contains(harness.SampledContainerdReleases(), release) {
			count = *sampled
		}
		for seed := *firstSeed; seed < *firstSeed+uint64(count); seed++ {
			t.Run(fmt.Sprintf("%d/%s", seed, release), func(t *testing.T) {
				t.Parallel()
				files := generate(seed, release, defaultsOf(t, release))
				defer func() {
					for _, name := range slices.Sorted(maps.Keys(files)) {
						if t.Failed() && path.Ext(name) == ".toml" {
							t.Logf("-- %s --\n%s", name, files[name])
						}
					}
				}()
				compare(t, release, files, seed)
			})
		}
	}
}

func compare(t *testing.T, release string, files testnode.Files, seed uint64) {
	files = harness.WithPackage(release, files)
	daemon := containerd.Daemon{Release: release}
	predicted, err := daemon.Inspect(files.FS())
	require.NoError(t, err)
	if predicted.Findings.Has("containerd.two-names") {
		return // The daemon does not agree with itself on these.
	}
	before := observe(t, release, files, predicted)
	if before.Outcome != "runs" {
		return
	}

	intent := runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{{Name: "extra", Binary: "/opt/extra"}}}
	if seed%2 == 0 {
		intent.Default = "extra"
	}
	plan, err := runtimeconfig.NewPlan(files.FS(), "test", daemon.Ensure(intent))
	// An edit does not mix the two kinds of plugin name, even where only that would work, or have no side effect.
	hasShortNames := strings.Contains(fmt.Sprint(files), "[plugins.cri")
	if text := fmt.Sprint(err); strings.Contains(text, "containerd.two-names") || (hasShortNames && strings.Contains(text, "containerd.side-effect")) {
		return
	}
	if err != nil && predicted.Findings.Has("containerd.bad-option") {
		require.ErrorContains(t, err, "containerd.bad-option", "the new runtime would inherit it")
		return
	}
	require.NoError(t, err)
	planner := daemon
	if blind, err := runtimeconfig.NewPlan(files.FS(), "test", containerd.Daemon{}.Ensure(intent)); err == nil && seed%3 == 0 && strings.Contains(fmt.Sprint(blind.Findings()), release) {
		plan, planner = blind, containerd.Daemon{}
	}
	defer func() {
		if t.Failed() {
			t.Log(plan.Diff())
		}
	}()
	predicted, err = daemon.Inspect(plan.After())
	require.NoError(t, err)
	after := observe(t, release, testnode.Read(t, plan.After()), predicted)
	require.Equal(t, "runs", after.Outcome)
	assert.Equal(t, "/opt/extra", after.Runtimes["extra"].Binary)
	for name, runtime := range before.Runtimes {
		assert.Equal(t, runtime, after.Runtimes[name], name)
	}
	assert.Equal(t, cmp.Or(intent.Default, before.Default), after.Default)
	// A dump repeats plugins.cri only where it is ignored. An edit for any release may need it.
	for _, c := range tree.Moved(before.dump, after.dump, []string{"imports"}, []string{"version"}, []string{"plugins", "cri"}) {
		// A new default moves the deprecated default_runtime table among the runtimes.
		isMovedTable := intent.Default != "" && (slices.Contains(c.Path, "default_runtime") || slices.Contains(c.Path, "default"))
		if !isMovedTable && !slices.Contains(c.Path, "extra") && !slices.Contains(c.Path, "default_runtime_name") && !sameSetting(c.Path, c.Old, c.New) {
			t.Errorf("%s moved from %s to %s", tree.FormatPath(c.Path), c.Old.JSON(), c.New.JSON())
		}
	}
	reverted, err := runtimeconfig.NewPlan(plan.After(), "test", runtimeconfig.Revert(planner))
	require.NoError(t, err)
	assert.Equal(t, files, testnode.Read(t, reverted.After()))
}

// observation is a boot. CRI's status lacks the image settings on 2.x, so "config dump" supplies them.
type observation struct {
	harness.Report
	dump *tree.Node
}

// observe boots a release, and checks the prediction against it.
func observe(t *testing.T, release string, files testnode.Files, predicted *runtimeconfig.Effective) observation {
	node := harness.New(t, files)
	defer node.Close()
	daemon := node.Containerd(release)
	if daemon.Outcome == "runs" && predicted.Outcome == runtimeconfig.Exits {
		// A stream server that cannot listen ends the daemon just after CRI has started.
		time.Sleep(time.Second)
		daemon.Ask()
	}
	seen := observation{Report: daemon.Report}
	t.Log("outcome:", seen.Outcome)
	require.Equal(t, seen.Outcome, string(predicted.Outcome), "%v\n%s", predicted.Findings.Errors(), complaints(seen.Log))
	if seen.Outcome != "runs" {
		return seen
	}
	assert.Equal(t, seen.Default, predicted.Default)
	assert.Equal(t, seen.Socket, predicted.Socket)
	daemon.AssertNoDrift(containerd.Daemon{Release: release})
	require.ElementsMatch(t, slices.Collect(maps.Keys(seen.Runtimes)), slices.Collect(maps.Keys(predicted.Runtimes)))
	for name, runtime := range predicted.Runtimes {
		assert.Equal(t, seen.Runtimes[name].Type, runtime.Type, name)
	}

	text, err := node.Run(release, "containerd", "config", "dump")
	require.NoError(t, err)
	doc, err := document.Parse("dump", []byte(text), tree.TOML)
	require.NoError(t, err)
	seen.dump = doc.Root()
	compareSettings(t, seen.dump, predicted)
	return seen
}

// compareSettings checks that both sides have the same CRI settings.
func compareSettings(t *testing.T, dump *tree.Node, predicted *runtimeconfig.Effective) {
	settings := tree.NewTable().Edit()
	for _, s := range predicted.Settings {
		// 2.4 has no key for CDI, which is always on.
		if predicted.Release != "2.4.2" || !slices.Contains(s.Key, "enable_cdi") {
			require.NoError(t, settings.Set(s.Key, tree.Ref(s.Value).Node()))
		}
	}
	for _, c := range tree.Moved(dump, settings.Done()) {
		key := tree.FormatPath(c.Path)
		// The dump shows neither what a shim makes of its options' spellings, nor
		// what CRI makes of the deprecated runtime tables. The prediction hides secrets.
		oddOption := func(m *tree.Node) bool {
			return strings.EqualFold(m.Key, c.Path[len(c.Path)-1]) && !slices.Contains([]string{"BinaryName", "SystemdCgroup"}, m.Key)
		}
		spelt := strings.Contains(key, ".options.") && slices.ContainsFunc(dump.Get(c.Path[:len(c.Path)-1]...).Members(), oddOption)
		legacy := regexp.MustCompile(`runtimes\.(default|untrusted)\.|password|headers`).MatchString(key) || c.New.Str() == "default"
		if strings.HasPrefix(key, `plugins."io`) && strings.Contains(key, "cri") && !spelt && !legacy && !sameSetting(c.Path, c.Old, c.New) {
			t.Errorf("%s is %s, and %s was predicted", key, c.Old.JSON(), c.New.JSON())
		}
	}
}

// sameSetting takes an absent value for a zero one, and no sandbox mode for the usual one.
func sameSetting(key []string, a, b *tree.Node) bool {
	blanks := []string{"null", `""`, "0", "false", "[]"}
	if strings.HasPrefix(key[len(key)-1], "sandbox") {
		blanks = append(blanks, `"podsandbox"`)
	}
	return slices.Contains(blanks, a.JSON()) && slices.Contains(blanks, b.JSON())
}

func complaints(log string) string {
	return strings.Join(regexp.MustCompile(`(?m)^(containerd:|panic).*|(failed to load plugin|level=fatal).{0,300}`).FindAllString(log, 4), "\n")
}
