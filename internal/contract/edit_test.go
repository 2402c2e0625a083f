package contract

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestAnEditHoldsRepeatsToNothingAndRevertsToTheByte(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for name, c := range map[string]struct {
			edit  runtimeconfig.Edit
			value string
		}{
			"a runtime":   {r.Ensure(adding("a")), "/opt/a"},
			"the default": {r.Ensure(asDefault("a")), `"a"`},
			"CDI":         {r.Ensure(runtimeconfig.Intent{CDI: ptr.To(true), CDISpecDirs: []string{"/specs"}}), "/specs"},
			"a setting":   {r.setText(`/a"b'{{c}}`), `/a\"b'{{c}}`},
		} {
			for _, node := range []testnode.Files{programs, r.node(r.healthy)} {
				first := plan(t, node, "me", c.edit)
				assert.Equal(t, r.isCommand, first.Activation() == runtimeconfig.NoActivation, name)
				edited := testnode.Read(t, first.After())
				assert.True(t, r.has(t, edited, c.value), name)
				assert.Empty(t, r.inspect(t, edited).Findings, name)
				assert.True(t, plan(t, edited, "me", c.edit).Empty(), name)
				assert.Empty(t, cmp.Diff(node, apply(t, edited, "me", runtimeconfig.Revert(r))), name)
			}
		}
	})
}

// has reports whether the value of some setting in effect holds this text.
func (r row) has(t *testing.T, files testnode.Files, text string) bool {
	t.Helper()
	return slices.ContainsFunc(r.inspect(t, files).Settings, func(s runtimeconfig.Setting) bool {
		return strings.Contains(s.Value.String(), text)
	})
}

func TestAnIntentThatAsksForNothingWritesNothing(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, in := range []runtimeconfig.Intent{{}, {CDISpecDirs: []string{}}, {Remove: []string{"absent"}}} {
			assert.True(t, plan(t, programs, "me", r.Ensure(in)).Empty(), in)
			assert.True(t, plan(t, r.node(r.healthy), "me", r.Ensure(in)).Empty(), in)
		}
	})
}

func TestRefusedIntents(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "", r.Ensure(adding("a")), r.Ensure(runtimeconfig.Intent{Default: "a"}))
		orphan := adding("b")
		orphan.Runtimes[0].Inherit = "absent"
		for name, c := range map[string]struct {
			in   runtimeconfig.Intent
			kind runtimeconfig.Kind
		}{
			"an undefined default":    {runtimeconfig.Intent{Default: "absent"}, runtimeconfig.KindBadRuntime},
			"removing the default":    {runtimeconfig.Intent{Remove: []string{"a"}}, runtimeconfig.KindBadRuntime},
			"inheriting from nothing": {orphan, runtimeconfig.KindUnsupported},
		} {
			assert.Contains(t, refusal(t, node, "me", r.Ensure(c.in)), c.kind, name)
		}
	})
}

func TestAMissingProgramIsAWarningInAPlan(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		findings := plan(t, r.node(r.healthy), "me", r.Ensure(adding("later"))).Findings()
		assert.Equal(t, aWarning, severities(findings, runtimeconfig.KindMissingProgram))
		assert.Len(t, findings, 1)
	})
}

func TestBadTextIsARefusalThatNamesTheLine(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, text := range []string{r.badSyntax, r.wrongType} {
			_, _, rewriteErr := r.Rewrite([]byte(text), adding("a"))
			_, planErr := runtimeconfig.NewPlan(r.node(text).FS(), "me", r.Ensure(adding("a")))
			for _, err := range []error{rewriteErr, planErr} {
				var fault *runtimeconfig.SourceError
				require.ErrorAs(t, err, &fault, text)
				assert.Equal(t, r.mainFile, fault.File)
				assert.Equal(t, 2, fault.Line)
				assert.ErrorAs(t, err, new(*runtimeconfig.RefusedError), text)
			}
		}
	})
}

func TestRewriteAgreesWithInspect(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, src := range [][]byte{nil, {}, []byte(r.healthy)} {
			text, _, err := r.Rewrite(src, adding("a"))
			require.NoError(t, err)
			assert.Equal(t, "/opt/a", r.inspect(t, r.node(string(text))).Runtimes["a"].Binary)

			again, _, err := r.Rewrite(text, adding("a"))
			require.NoError(t, err)
			assert.Equal(t, string(text), string(again))
		}
	})
}

func TestBadArgumentsAreErrors(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		_, err := r.Inspect(nil)
		assert.ErrorContains(t, err, "nil")
		_, err = r.WithRelease("latest").Inspect(programs.FS())
		assert.ErrorContains(t, err, "latest")

		for want, edit := range map[string]runtimeconfig.Edit{
			"nil":          r.configureNil,
			"latest":       r.WithRelease("latest").Ensure(adding("a")),
			"needs a name": r.Ensure(runtimeconfig.Intent{Runtimes: make([]runtimeconfig.Runtime, 1)}),
			"my own":       r.configure(func(any) error { return errors.New("my own") }),
		} {
			_, err := runtimeconfig.NewPlan(programs.FS(), "me", edit)
			assert.ErrorContains(t, err, want)
		}
		assert.ErrorContains(t, r.Ensure(adding("a"))(nil), "nil")
	})
}

func TestACallbackCanAssignIntoEveryMap(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		found := map[reflect.Type]bool{}
		check := r.configure(func(config any) error {
			eachMap(reflect.ValueOf(config), func(m reflect.Value) {
				found[m.Type()] = true
				assert.False(t, m.IsNil(), "a %s", m.Type())
			})
			return nil
		})
		plan(t, apply(t, r.node(r.healthy), "", r.Ensure(adding("b"))), "me", check)
		assert.Greater(t, len(found), 2)
	})
}

func eachMap(v reflect.Value, visit func(reflect.Value)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachMap(v.Elem(), visit)
	case reflect.Struct:
		for i := range v.NumField() {
			eachMap(v.Field(i), visit)
		}
	case reflect.Map:
		visit(v)
		for _, value := range v.Seq2() {
			eachMap(value, visit)
		}
	}
}

func TestASettingStaysUntilItsLastOwnerLeaves(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, edit := range []runtimeconfig.Edit{r.Ensure(adding("common")), r.setText("/common"), r.addItem("common")} {
			original := r.node(r.healthy)
			node := apply(t, apply(t, original, "first", edit), "second", edit)
			assert.True(t, plan(t, node, "second", edit).Empty())

			node["/opt/common"] = "#!"
			node = apply(t, node, "first", runtimeconfig.Revert(r))
			assert.True(t, r.has(t, node, "common"))
			delete(node, "/opt/common")
			assert.Empty(t, cmp.Diff(original, apply(t, node, "second", runtimeconfig.Revert(r))))
		}
	})
}

func TestAnOwnerNeedsOnlyItsOwnItemsOfAList(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "first", r.addItem("common"), r.addItem("alone"))
		node = apply(t, node, "second", r.addItem("common"))
		node = apply(t, node, "first", runtimeconfig.Revert(r))
		assert.True(t, r.has(t, node, "common"))
		assert.False(t, r.has(t, node, "alone"))
	})
}

func TestACallbackThatNeedsItsRealNodeStillWorks(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		countsOnB := r.configure(func(config any) error {
			found := false
			eachMap(reflect.ValueOf(config), func(m reflect.Value) { found = found || m.MapIndex(reflect.ValueOf("b")).IsValid() })
			if !found {
				panic("there is no runtime b")
			}
			return nil
		})
		node := apply(t, r.node(r.healthy), "", r.Ensure(adding("b")))
		assert.True(t, plan(t, node, "me", countsOnB).Findings().Has("plan.needs-unknown"))
		assert.Panics(t, func() { _, _ = runtimeconfig.NewPlan(programs.FS(), "me", countsOnB) })
	})
}

func writing(daemon runtimeconfig.Daemon, name, text string) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		draft.Guard(daemon)
		return draft.Write(name, []byte(text), runtimeconfig.WriteOptions{})
	}
}

func TestARawWriteUnderGuardIsJudged(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := r.node(r.healthy)
		assert.Contains(t, refusal(t, node, "me", writing(r, r.mainFile, r.badSyntax)), runtimeconfig.KindUnreadable)
		assert.Contains(t, refusal(t, node, "me", writing(r, r.mainFile, r.undefinedDefault)), runtimeconfig.KindBadRuntime)
		assert.Equal(t, !r.isCommand, plan(t, node, "me", writing(r, r.mainFile, r.corrected)).Activation() == runtimeconfig.Restart)

		lacking, _, err := r.Rewrite([]byte(r.healthy), adding("later"))
		require.NoError(t, err)
		findings := plan(t, node, "me", writing(r, r.mainFile, string(lacking))).Findings()
		assert.Equal(t, aWarning, severities(findings, runtimeconfig.KindMissingProgram))
	})
}

func TestAPlanThatBringsANewErrorIsRefused(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		if r.brokenRuntime == "" {
			t.Skip("the daemon never runs with a broken runtime")
		}
		loaded := r.inspect(t, r.node(r.brokenRuntime))
		require.Equal(t, runtimeconfig.Runs, loaded.Outcome)
		require.Len(t, loaded.Findings.Errors(), 1)

		kinds := refusal(t, r.node(r.healthy), "me", writing(r, r.mainFile, r.brokenRuntime))
		assert.Equal(t, []runtimeconfig.Kind{loaded.Findings.Errors()[0].Code.Kind()}, kinds)

		// An error that was there already is not the plan's, even on another line.
		assert.Empty(t, plan(t, r.node(r.brokenRuntime), "me", writing(r, r.mainFile, "\n"+r.brokenRuntime)).Findings())
	})
}

func TestARevertThatWouldBreakTheDefaultIsRefused(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		node := apply(t, r.node(r.healthy), "me", r.Ensure(adding("a")))
		node = apply(t, node, "", r.Ensure(runtimeconfig.Intent{Default: "a"}))
		assert.Contains(t, refusal(t, node, "me", runtimeconfig.Revert(r)), runtimeconfig.KindBadRuntime)
	})
}

func TestOwnersLeaveInAnyOrder(t *testing.T) {
	eachDaemon(t, func(t *testing.T, r row) {
		for _, order := range [][]string{{"a", "b"}, {"b", "a"}} {
			original := r.node(r.healthy)
			node := apply(t, apply(t, original, "a", r.Ensure(adding("a"))), "b", r.Ensure(adding("b")))
			node = apply(t, node, order[0], runtimeconfig.Revert(r))
			names := slices.Collect(maps.Keys(r.inspect(t, node).Runtimes))
			assert.NotContains(t, names, order[0])
			assert.Contains(t, names, order[1])
			assert.Empty(t, cmp.Diff(original, apply(t, node, order[1], runtimeconfig.Revert(r))))
		}
	})
}
