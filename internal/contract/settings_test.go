package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// starts returns the nodes that an edit should work on: with and without a main file, on an
// old, the newest and an unknown release.
func (r row) starts(t *testing.T, test func(*testing.T, row, testnode.Files)) {
	for name, daemon := range map[string]runtimeconfig.Daemon{
		"stated": r.Daemon, "newest": r.WithRelease(r.newest), "unknown": r.WithRelease(""),
	} {
		r.Daemon = daemon
		t.Run(name+" healthy", func(t *testing.T) { test(t, r, r.node(r.healthy)) })
		t.Run(name+" bare", func(t *testing.T) { test(t, r, maps.Clone(programs)) })
	}
}

// settles applies an edit, and checks that a rerun is empty and that a revert restores every byte.
func (r row) settles(t *testing.T, before testnode.Files, edit runtimeconfig.Edit) testnode.Files {
	t.Helper()
	after := apply(t, before, "me", edit)
	assert.Empty(t, plan(t, after, "me", edit).Files(), "a rerun")
	assert.Equal(t, before, apply(t, after, "me", runtimeconfig.Revert(r)), "a revert")
	return after
}

// valueOf returns the text of the only setting that ends in the key, or "".
func (r row) valueOf(t *testing.T, files testnode.Files, key runtimeconfig.Path) (text string) {
	t.Helper()
	for _, s := range r.inspect(t, files).Explain(key[len(key)-1:]) {
		require.NoError(t, s.Value.Decode(&text))
	}
	return text
}

// filesWith returns the node's own files that hold a text.
func filesWith(files testnode.Files, text string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.Contains(files[name], text) && !strings.HasPrefix(name, ledgers) {
			names = append(names, name)
		}
	}
	return names
}

func TestTheCgroupDriverIsSetEitherWay(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		r.starts(t, func(t *testing.T, r row, node testnode.Files) {
			for _, driver := range []runtimeconfig.CgroupDriver{runtimeconfig.Systemd, runtimeconfig.Cgroupfs} {
				in := adding("a")
				in.CgroupDriver = driver
				loaded := r.inspect(t, r.settles(t, node, r.Ensure(in)))
				assert.Equal(t, driver, loaded.CgroupDriver)
				assert.Equal(t, driver == runtimeconfig.Systemd, loaded.Runtimes["a"].SystemdCgroup)
			}
		})
	})
}

func TestWhoSetsTheCgroupDriverDoesNotHoldAnotherOwnersRuntime(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		original, systemd := r.node(r.healthy), r.Ensure(runtimeconfig.Intent{CgroupDriver: runtimeconfig.Systemd})
		node := apply(t, apply(t, original, "a", r.Ensure(adding("a"))), "agent", systemd)
		node = apply(t, node, "b", r.Ensure(adding("b")))
		for owner, edit := range map[string]runtimeconfig.Edit{"a": r.Ensure(adding("a")), "agent": systemd} {
			assert.Empty(t, plan(t, node, owner, edit).Files(), owner)
		}

		revert := plan(t, node, "a", runtimeconfig.Revert(r))
		assert.Empty(t, revert.Findings())
		node = testnode.Read(t, revert.After())
		assert.NotContains(t, r.inspect(t, node).Runtimes, "a")
		assert.True(t, r.inspect(t, node).Runtimes["b"].SystemdCgroup)
		assert.Empty(t, plan(t, node, "agent", systemd).Diff())
		assert.Equal(t, original, apply(t, apply(t, node, "b", runtimeconfig.Revert(r)), "agent", runtimeconfig.Revert(r)))
	})
}

func TestPodSettingsAreSetOrRefused(t *testing.T) {
	intents := map[string]runtimeconfig.Intent{
		"registry.example/pause:1": {PauseImage: "registry.example/pause:1"},
		"/etc/cni/ours":            {CNI: runtimeconfig.CNI{ConfDir: "/etc/cni/ours"}},
		"/opt/cni/ours":            {CNI: runtimeconfig.CNI{BinDirs: []string{"/opt/cni/ours"}}},
		"privileged_without_host_devices": {Runtimes: []runtimeconfig.Runtime{
			{Name: "a", Binary: "/opt/a", PrivilegedWithoutHostDevices: ptr.To(true)},
		}},
		"io.kubernetes.cri-o.ShmSize": {Runtimes: []runtimeconfig.Runtime{
			{Name: "a", Binary: "/opt/a", PodAnnotations: []string{"io.kubernetes.cri-o.ShmSize"}},
		}},
	}
	eachDaemon(t, func(t *testing.T, r row) {
		r.starts(t, func(t *testing.T, r row, node testnode.Files) {
			for text, in := range intents {
				if isPauseImage := in.PauseImage != ""; !r.hasPods || (!r.hasCRI && !isPauseImage) {
					assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindUnsupported}, refusal(t, node, "me", r.Ensure(in)))
					continue
				}
				after := r.settles(t, node, r.Ensure(in))
				isSet := func(s runtimeconfig.Setting) bool {
					first, _, _ := strings.Cut(s.String(), "\n")
					return s.Origin.Kind == runtimeconfig.FromFile && strings.Contains(first, text)
				}
				assert.True(t, slices.ContainsFunc(r.inspect(t, after).Settings, isSet), text)
			}
		})
	})
}

func TestNRIIsSwitchedWhereTheReleaseHasIt(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node, old := r.node(r.healthy), r.WithRelease(r.tooOld)
		r.Daemon = r.WithRelease(r.newest)
		switches := []bool{true, false}
		if r.lacksNRI {
			old, switches = r.Daemon, nil
		}
		for _, on := range switches {
			after := r.settles(t, node, r.Ensure(runtimeconfig.Intent{NRI: &on}))
			assert.Equal(t, runtimeconfig.NRI{Supported: true, Enabled: on}, r.inspect(t, after).NRI)
			assert.Equal(t, r.inspect(t, node).NRI.Enabled == on, after[r.mainFile] == node[r.mainFile] && len(after) == len(node),
				"only a change is written")
		}
		on := old.Ensure(runtimeconfig.Intent{NRI: ptr.To(true)})
		assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindUnsupported}, refusal(t, node, "me", on))
		assert.Empty(t, plan(t, node, "me", old.Ensure(runtimeconfig.Intent{NRI: ptr.To(false)})).Diff())
	})
}

func TestCDIIfSupportedIsNoErrorOnAnOldRelease(t *testing.T) {
	in := runtimeconfig.Intent{CDIIfSupported: true}
	eachDaemon(t, func(t *testing.T, r row) {
		node := r.node(r.healthy)
		assert.True(t, r.inspect(t, r.settles(t, node, r.Ensure(in))).CDI.Enabled)
		assert.Empty(t, plan(t, node, "me", r.WithRelease(r.tooOld).Ensure(in)).Diff())
	})
}

func TestAValueStaysForTheOwnerWhoFoundItSet(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		in := runtimeconfig.Intent{CgroupDriver: runtimeconfig.Systemd, Registries: mirrors("https://a.example")}
		if r.inspect(t, r.node(r.healthy)).CgroupDriver == runtimeconfig.Systemd {
			in.CgroupDriver = runtimeconfig.Cgroupfs
		}
		edit := runtimeconfig.Policy{}.For(r.Ensure(in), runtimeconfig.Set(r, r.rawKey, "/raw"))
		original := r.node(r.healthy)
		node := apply(t, apply(t, apply(t, original, "first", edit), "second", edit), "first", runtimeconfig.Revert(r))
		assert.Equal(t, in.CgroupDriver, r.inspect(t, node).CgroupDriver)
		assert.Equal(t, "/raw", r.valueOf(t, node, r.rawKey))
		assert.Len(t, filesWith(node, "a.example"), 1)
		assert.Empty(t, plan(t, node, "second", edit).Diff())
		assert.Equal(t, original, apply(t, node, "second", runtimeconfig.Revert(r)))
	})
}

func TestAnyKeyIsSetAndDeleted(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		r.starts(t, func(t *testing.T, r row, node testnode.Files) {
			const text = "/a \"b\" # {{c}}"
			set := r.settles(t, node, runtimeconfig.Set(r, r.rawKey, text))
			assert.Equal(t, text, r.valueOf(t, set, r.rawKey))

			byHand := apply(t, node, "", runtimeconfig.Set(r, r.rawKey, text))
			assert.Empty(t, r.valueOf(t, r.settles(t, byHand, runtimeconfig.Delete(r, r.rawKey)), r.rawKey))
			assert.Empty(t, plan(t, node, "", runtimeconfig.Delete(r, r.rawKey)).Diff())
		})
	})
}

func TestAKeyThatNoReleaseReadsIsRefusedWithASuggestion(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		key, last := slices.Clone(r.rawKey), len(r.rawKey)-1
		key[last] += "s"
		for _, edit := range []runtimeconfig.Edit{runtimeconfig.Set(r, key, "/a"), runtimeconfig.Delete(r, key)} {
			assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindUnknownKey}, refusal(t, r.node(r.healthy), "me", edit))
			_, err := runtimeconfig.NewPlan(r.node(r.healthy).FS(), "me", edit)
			assert.ErrorContains(t, err, key[last]+`; did you mean "`+r.rawKey[last]+`"?`)
		}
		assert.Contains(t, refusal(t, r.node(r.healthy), "me", runtimeconfig.Set(r, r.rawKey, 7)), runtimeconfig.KindInvalid)
	})
}

func TestANamedDropInTakesEverySetting(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		r.starts(t, func(t *testing.T, r row, node testnode.Files) {
			edit := runtimeconfig.Policy{}.For(r.Ensure(asDefault("a")), runtimeconfig.Set(r, r.rawKey, "/raw"))
			named := runtimeconfig.Policy{DropIn: cmp.Or(r.dropIn, "/etc/ours.json")}.For(edit)
			if r.dropIn == "" {
				assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindUnsupported}, refusal(t, node, "me", named))
				return
			}
			elsewhere := apply(t, node, "me", edit)
			for _, after := range []testnode.Files{r.settles(t, node, named), apply(t, elsewhere, "me", named)} {
				assert.Equal(t, []string{r.dropIn}, filesWith(after, "/opt/a"))
				assert.Equal(t, []string{r.dropIn}, filesWith(after, "/raw"))
				for _, change := range r.inspect(t, elsewhere).Compare(r.inspect(t, after)) {
					assert.Contains(t, change.String(), "imports")
				}
				assert.Equal(t, node, apply(t, after, "me", runtimeconfig.Revert(r)))
			}
		})
	})
}

func TestANamedDropInOverridesTheMainFileAndCannotDeleteFromIt(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		if r.dropIn == "" {
			t.Skip("the daemon reads one file")
		}
		r.Daemon = r.WithRelease(r.newest)
		node := apply(t, r.node(r.healthy), "", runtimeconfig.Policy{DropIn: r.mainFile}.For(runtimeconfig.Set(r, r.rawKey, "/main")))
		require.Equal(t, []string{r.mainFile}, filesWith(node, "/main"))
		named := runtimeconfig.Policy{DropIn: r.dropIn}

		after := r.settles(t, node, named.For(runtimeconfig.Set(r, r.rawKey, "/raw")))
		assert.Equal(t, "/raw", r.valueOf(t, after, r.rawKey))
		assert.Contains(t, after[r.mainFile], "/main")
		kinds := refusal(t, node, "me", named.For(runtimeconfig.Delete(r, r.rawKey)))
		assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindIneffective}, kinds)
	})
}

func TestTwoOwnersDropInsOutliveEachOther(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		if r.dropIn == "" {
			t.Skip("the daemon reads one file")
		}
		edit := func(r row, name string) runtimeconfig.Edit {
			return runtimeconfig.Policy{DropIn: strings.Replace(r.dropIn, "ours", name, 1)}.For(r.Ensure(adding(name)))
		}
		r.starts(t, func(t *testing.T, r row, original testnode.Files) {
			both := apply(t, apply(t, original, "a", edit(r, "a")), "b", edit(r, "b"))
			for leaving, staying := range map[string]string{"a": "b", "b": "a"} {
				assert.Empty(t, plan(t, both, leaving, edit(r, leaving)).Diff(), "a rerun of %s", leaving)
				node := apply(t, both, leaving, runtimeconfig.Revert(r))
				assert.NotContains(t, r.inspect(t, node).Runtimes, leaving)
				assert.Contains(t, r.inspect(t, node).Runtimes, staying)
				assert.Equal(t, original, apply(t, node, staying, runtimeconfig.Revert(r)), "%s left first", leaving)
			}
		})
	})
}

func TestARawWriteThatLosesSettingsIsNoticed(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		withRuntime, _, err := r.Rewrite([]byte(r.healthy), adding("a"))
		require.NoError(t, err)
		node := r.node(string(withRuntime))
		overwrite := func(d *runtimeconfig.Draft) error {
			d.Guard(r)
			return d.Write(r.mainFile, []byte(r.healthy), runtimeconfig.WriteOptions{})
		}
		assert.Contains(t, message(t, plan(t, node, "me", overwrite).Findings(), "plan.loses-settings"), "runtimes.")
		assert.Empty(t, severities(plan(t, maps.Clone(programs), "me", overwrite).Findings(), runtimeconfig.KindIneffective))
	})
}
