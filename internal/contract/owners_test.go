package contract

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/errs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const ledgers = "/var/lib/runtimeconfig/owners/"

var (
	adopting     = runtimeconfig.Policy{Adopt: true}
	removingHeld = runtimeconfig.Policy{RemoveHeld: true}
)

func asDefault(name string) runtimeconfig.Intent {
	in := adding(name)
	in.Default = name
	return in
}

// message returns the text of the only finding with a code.
func message(t *testing.T, findings runtimeconfig.Findings, code runtimeconfig.Code) string {
	t.Helper()
	found := slices.DeleteFunc(slices.Clone(findings), func(f runtimeconfig.Finding) bool { return f.Code != code })
	require.Len(t, found, 1, findings)
	return found[0].Message
}

func (r row) owners(t *testing.T, files testnode.Files) ([]runtimeconfig.Owner, runtimeconfig.Findings) {
	t.Helper()
	owners, findings, err := runtimeconfig.Owners(files.FS(), r)
	require.NoError(t, err)
	return owners, findings
}

func TestARuntimeThatAPersonHasBuiltOnStaysWholeOrGoesWhole(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "me", r.Ensure(adding("a")))
		node = apply(t, node, "", r.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{r.tuned}}))
		tuned := r.inspect(t, node).Runtimes["a"]

		revert := plan(t, node, "me", runtimeconfig.Revert(r))
		assert.Contains(t, message(t, revert.Findings(), "plan.kept"), `the runtime "a" stays whole`)
		node = testnode.Read(t, revert.After())
		assert.Equal(t, tuned, r.inspect(t, node).Runtimes["a"])
		assert.True(t, r.has(t, node, "/tuned"))

		node = apply(t, node, "me", removingHeld.For(runtimeconfig.Revert(r)))
		assert.NotContains(t, r.inspect(t, node).Runtimes, "a")
		assert.Empty(t, r.inspect(t, node).Findings)
		assert.NotContains(t, node, ledgers+"me.json")
	})
}

func TestARuntimeThatAnotherOwnerReliesOnStaysAndThePlanNamesThatOwner(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		original := r.node(r.healthy)
		node := apply(t, original, "first", r.Ensure(adding("a")))
		node = apply(t, node, "second", r.Ensure(runtimeconfig.Intent{Default: "a"}))
		revert := plan(t, node, "first", runtimeconfig.Revert(r))
		assert.Contains(t, message(t, revert.Findings(), "plan.kept"), "second relies on it")
		assert.Equal(t, "/opt/a", r.inspect(t, testnode.Read(t, revert.After())).Runtimes["a"].Binary)
		assert.Contains(t, refusal(t, node, "first", removingHeld.For(runtimeconfig.Revert(r))), runtimeconfig.KindBadRuntime)

		node = apply(t, testnode.Read(t, revert.After()), "second", runtimeconfig.Revert(r))
		assert.Empty(t, cmp.Diff(original, node))
	})
}

func TestAnOwnerThatComesBackToItsHeldRuntimeReliesOnWhatItAsksFor(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "me", r.Ensure(adding("a")))
		node = apply(t, node, "", r.Ensure(runtimeconfig.Intent{Runtimes: []runtimeconfig.Runtime{r.tuned}}))
		node = apply(t, apply(t, node, "me", runtimeconfig.Revert(r)), "other", r.setText("/common"))
		node = apply(t, node, "me", r.Ensure(adding("a")), r.setText("/common"))
		assert.True(t, r.has(t, apply(t, node, "other", runtimeconfig.Revert(r)), "/common"))
	})
}

func TestARevertFindsSettingsThatAPersonHasMoved(t *testing.T) {
	for _, r := range daemons {
		if r.move == nil {
			continue
		}
		t.Run(string(r.Name()), func(t *testing.T) {
			node := apply(t, r.node(r.healthy), "me", r.Ensure(asDefault("a")), r.setText("/mine"), r.addItem("item"))
			r.move(node)
			assert.True(t, plan(t, node, "me", r.Ensure(asDefault("a")), r.setText("/mine"), r.addItem("item")).Empty())

			// Another owner's values hide these, which must not come back when that one leaves.
			node = apply(t, node, "other", r.Ensure(asDefault("b")), r.setText("/other"))
			node = apply(t, apply(t, node, "me", runtimeconfig.Revert(r)), "other", runtimeconfig.Revert(r))
			unowned := r.node(r.healthy)
			r.move(unowned)
			assert.Empty(t, r.inspect(t, unowned).Compare(r.inspect(t, node)))
		})
	}
}

func TestAReplacedValueGoesToTheOwnerWhoAlsoWantsIt(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := r.node(r.healthy)
		shared := apply(t, apply(t, node, "writer", r.Ensure(asDefault("a"))), "heir", r.Ensure(asDefault("a")))
		shared = apply(t, shared, "a-later-one", r.Ensure(asDefault("b")))
		shared = apply(t, apply(t, shared, "writer", runtimeconfig.Revert(r)), "a-later-one", runtimeconfig.Revert(r))
		assert.Equal(t, "a", r.inspect(t, shared).Default)
		assert.Equal(t, node, apply(t, shared, "heir", runtimeconfig.Revert(r)))
	})
}

func TestTakingAnotherOwnersValueIsReportedOrRefused(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "first", r.Ensure(asDefault("a")))
		strict := runtimeconfig.Policy{RefuseConflicts: true}
		assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindConflict}, refusal(t, node, "second", strict.For(r.Ensure(asDefault("b")))))
		assert.Empty(t, plan(t, node, "second", strict.For(r.Ensure(asDefault("a")))).Findings(), "they agree")

		taking := plan(t, node, "second", r.Ensure(asDefault("b")))
		assert.Regexp(t, `^second takes .*(default|runtime).* from first, who wants it "a"$`, message(t, taking.Findings(), "plan.conflict"))
		node = testnode.Read(t, taking.After())
		owners, findings := r.owners(t, node)
		assert.Regexp(t, `^second has taken .* from first`, message(t, findings, "plan.conflict"))
		assert.Equal(t, []bool{false, true}, []bool{owners[0].Holds, owners[1].Holds})
		assert.True(t, slices.ContainsFunc(owners[0].Settings, func(s runtimeconfig.OwnedSetting) bool { return s.TakenBy == "second" }))

		owners, findings = r.owners(t, apply(t, node, "second", runtimeconfig.Revert(r)))
		assert.Empty(t, findings)
		assert.True(t, owners[0].Holds)
	})
}

func TestOwnersAreListedWithTheirFilesAndSettings(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		original := r.node(r.healthy)
		edit := plan(t, original, "me", r.setText("/mine"))
		node := testnode.Read(t, edit.After())
		owners, _ := r.owners(t, node)
		require.Len(t, owners, 1)
		assert.Equal(t, []string{edit.Files()[0].Path}, owners[0].Files)
		require.Len(t, owners[0].Settings, 1)
		assert.Equal(t, `"/mine"`, r.inspect(t, node).Explain(owners[0].Settings[0].Key)[0].Value.String())
		assert.True(t, owners[0].Holds)

		original[ledgers+"me.json"] = node[ledgers+"me.json"]
		owners, _ = r.owners(t, original)
		assert.False(t, owners[0].Holds || owners[0].Settings[0].Holds, "a script has put the old file back")

		misspelt := plan(t, node, "em", runtimeconfig.Revert(r))
		assert.True(t, misspelt.Empty())
		assert.Contains(t, message(t, misspelt.Findings(), "plan.unknown-owner"), "are: me")
	})
}

func TestOwnersShowNoSecret(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, set := range r.setSecret {
			node := apply(t, r.node(r.healthy), "first", set("hunter1"))
			taking := plan(t, node, "second", set("hunter2"))
			owners, findings := r.owners(t, testnode.Read(t, taking.After()))
			shown, err := json.Marshal([]any{taking.Findings(), owners, findings})
			require.NoError(t, err)
			assert.NotContains(t, string(shown), "hunter")
		}
	})
}

func TestAnOwnerAdoptsWhatItNamesAndNothingElse(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		theirs := apply(t, r.node(r.healthy), "", r.Ensure(adding("b")), r.addItem("theirs"))
		edits := []runtimeconfig.Edit{r.Ensure(asDefault("a")), r.setText("/mine"), r.addItem("mine")}
		node := apply(t, theirs, "lost", edits...)
		delete(node, ledgers+"lost.json")
		assert.Empty(t, cmp.Diff(node, apply(t, apply(t, node, "me", edits...), "me", runtimeconfig.Revert(r))), "not without being asked")

		adoption := plan(t, node, "me", adopting.For(edits...))
		assert.Empty(t, adoption.Diff())
		assert.Equal(t, runtimeconfig.NoActivation, adoption.Activation())
		node = testnode.Read(t, adoption.After())
		assert.True(t, plan(t, node, "me", adopting.For(edits...)).Empty())
		assert.True(t, plan(t, node, "me", edits...).Empty())

		node = apply(t, node, "me", runtimeconfig.Revert(r))
		assert.Empty(t, r.inspect(t, theirs).Compare(r.inspect(t, node)))
		assert.NotContains(t, node, ledgers+"me.json")
	})
}

func TestAdoptionLeavesWhatAnotherOwnerWrote(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		edits := []runtimeconfig.Edit{r.Ensure(asDefault("a")), r.setText("/common")}
		node := apply(t, r.node(r.healthy), "first", edits...)
		adopted := apply(t, node, "second", adopting.For(edits...))
		assert.Empty(t, cmp.Diff(node, apply(t, adopted, "second", runtimeconfig.Revert(r))))
	})
}

func TestADamagedLedgerBlocksOnlyWhatItMayConcern(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		original := r.node(r.healthy)
		node := apply(t, original, "broken", r.Ensure(adding("a")))
		node[ledgers+"broken.json"] = "{"
		_, findings := r.owners(t, node)
		assert.Equal(t, ledgers+"broken.json", findings[0].File)
		assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindUnreadable}, refusal(t, node, "broken", runtimeconfig.Revert(r)))
		other := plan(t, node, "other", r.Ensure(adding("b")))
		assert.True(t, other.Findings().Has("plan.damaged-ledger"))

		// This is the way out that the finding gives.
		delete(node, ledgers+"broken.json")
		node = apply(t, apply(t, node, "broken", adopting.For(r.Ensure(adding("a")))), "broken", runtimeconfig.Revert(r))
		assert.NotContains(t, r.inspect(t, node).Runtimes, "a")
	})
}

func TestARerunWritesNothingAfterAnUpgrade(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, programs, "me", r.Ensure(asDefault("a")))
		for _, release := range []string{r.newest, ""} {
			assert.True(t, plan(t, node, "me", r.WithRelease(release).Ensure(asDefault("a"))).Empty(), release)
		}
	})
}

// replace changes text in every configuration file.
func replace(files testnode.Files, pattern, replacement string) {
	for name, text := range files {
		if strings.HasPrefix(name, "/etc/") {
			files[name] = regexp.MustCompile(pattern).ReplaceAllString(text, replacement)
		}
	}
}

func TestARerunMendsARuntimeThatAPersonHasBroken(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "me", r.Ensure(asDefault("a")))
		want := r.inspect(t, node)
		replace(node, `(runtime_type = |runtime_path = |"path": |\ba = ).*`, "")
		require.NotEmpty(t, want.Compare(r.inspect(t, node)))
		assert.Empty(t, want.Compare(r.inspect(t, apply(t, node, "me", r.Ensure(asDefault("a"))))))
	})
}

func TestARevertOfFilesThatCannotBeReadIsRefused(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "me", r.Ensure(adding("a")))
		replace(node, `/opt/a.`, "$0 oops")
		assert.Contains(t, refusal(t, node, "me", runtimeconfig.Revert(r)), runtimeconfig.KindUnreadable)
	})
}

func TestARevertSaysIfTheEarlierDefaultNoLongerWorks(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, apply(t, r.node(r.healthy), "", r.Ensure(asDefault("b"))), "me", r.Ensure(asDefault("a")))
		removed := apply(t, node, "", r.Ensure(runtimeconfig.Intent{Remove: []string{"b"}}))
		assert.Equal(t, []runtimeconfig.Kind{runtimeconfig.KindBadRuntime}, refusal(t, removed, "me", runtimeconfig.Revert(r)))

		// CRI-O exits without its default's program, and the others only fail to start containers.
		delete(node, "/opt/b")
		revert, err := runtimeconfig.NewPlan(node.FS(), "me", runtimeconfig.Revert(r))
		_, isRefused := errs.As[*runtimeconfig.RefusedError](err)
		assert.True(t, isRefused || revert.Findings().Has("plan.restores-fault"), err)
	})
}

func TestARuntimeThatOneOwnerAddedAndAnotherRemovedDoesNotComeBack(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		original := r.node(r.healthy)
		node := apply(t, original, "first", r.Ensure(adding("a")))
		node = apply(t, node, "second", r.Ensure(runtimeconfig.Intent{Remove: []string{"a"}}))
		node = apply(t, apply(t, node, "first", runtimeconfig.Revert(r)), "second", runtimeconfig.Revert(r))
		assert.Empty(t, r.inspect(t, original).Compare(r.inspect(t, node)))
	})
}

func TestARevertFollowsAMainFileThatHasMoved(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "me", r.Ensure(asDefault("a")))
		node["/etc/site/main"] = node[r.mainFile]
		delete(node, r.mainFile)
		node = apply(t, r.withMainFile(node, "/etc/site/main"), "me", runtimeconfig.Revert(r))
		assert.Equal(t, []string{"/etc/site/main"}, r.inspect(t, node).Files)
		assert.NotContains(t, r.inspect(t, node).Runtimes, "a")
	})
}

func TestALedgerThatIsNoFileIsOnlyDamage(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, name := range []string{"broken.json/file", "broken.json -> nowhere"} {
			node := r.node(r.healthy)
			node[ledgers+name] = ""
			assert.True(t, plan(t, node, "other", r.Ensure(adding("a"))).Findings().Has("plan.damaged-ledger"), name)
		}
	})
}

func TestARevertForTheWrongDaemonNamesTheRightOne(t *testing.T) {
	node := apply(t, programs, "me", daemons[0].Ensure(adding("a")))
	revert := plan(t, node, "me", runtimeconfig.Revert(daemons[1]))
	assert.True(t, revert.Empty())
	assert.Equal(t, "me has no changes for docker, only for containerd", message(t, revert.Findings(), "plan.unknown-owner"))
}

func TestARevertNamesWhatHasMovedToAFlag(t *testing.T) {
	r := dockerRow()
	node := apply(t, r.node(r.healthy), "me", r.Ensure(adding("a")))
	node[r.mainFile] = r.healthy
	revert := plan(t, r.withService(node, r.program+" --add-runtime a=/opt/a"), "me", runtimeconfig.Revert(r))
	assert.Equal(t, "runtimes.a stays, since a flag now gives it", message(t, revert.Findings(), "plan.kept"))
}

// renameDropIns gives CRI-O's drop-ins names that no ledger knows.
func renameDropIns(files testnode.Files) {
	for name, text := range maps.Clone(files) {
		if strings.Contains(name, "/crio.conf.d/") {
			delete(files, name)
			files[strings.Replace(name, "runtimeconfig-", "a-site-", 1)] = text
		}
	}
}
