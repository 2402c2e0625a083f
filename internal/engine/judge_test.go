package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestARefusalBlamesTheFilesOnlyForAFaultThatTheyHad(t *testing.T) {
	const exits, noCRI, runs = runtimeconfig.Exits, runtimeconfig.NoCRI, runtimeconfig.Runs
	l := launchOn(t, nil)
	for _, c := range []struct {
		least         runtimeconfig.Outcome
		before, after *toy
		want          string
	}{
		{runs, failing(exits, "old"), failing(exits, "old", "new"), "does not work with the files as they are"},
		{runs, failing(exits, "old"), failing(exits, "new"), "the edit would break toy"},
		{exits, failing(noCRI, "old"), failing(exits, "old"), "the edit would break toy"},
	} {
		s := &solver{present: l, least: c.least}
		assert.ErrorContains(t, s.judge(Goal{Before: c.before}, l, c.after), c.want)
	}
}

func TestARuntimeWithOnlyDefaultsIsNotTheSameAsNone(t *testing.T) {
	after := loading(t, `{"runtimes": {"there": {}}}`)
	after.isLenient = true
	value := parse(t, `{"a": 1}`)
	assert.False(t, holds(after, tree.Change{Path: []string{"runtimes", "there"}}))
	assert.False(t, holds(after, tree.Change{Path: []string{"runtimes", "absent"}, New: value}))
	assert.True(t, holds(after, tree.Change{Path: []string{"runtimes", "there"}, New: value}))
	assert.True(t, holds(after, tree.Change{Path: []string{"other", "absent"}, New: value}))
}

func TestANewEmptyRuntimeIsADifference(t *testing.T) {
	a, b := loading(t, `{"runtimes": {"old": {}}}`), loading(t, `{"runtimes": {"old": {}, "new": {}}}`)
	changes := Differences(a, b)
	require.Len(t, changes, 1)
	assert.Equal(t, []string{"runtimes", "new"}, changes[0].Path)
	assert.Empty(t, Differences(a, b, []string{"runtimes"}))
	assert.Empty(t, Differences(a, b, []string{"runtimes", "new", "path"}))
}

func TestTheLikeliestReleaseIsTheNewestThatStarts(t *testing.T) {
	starts, runs, unlikely := failing(runtimeconfig.NoCRI), failing(runtimeconfig.Runs), failing(runtimeconfig.Runs)
	unlikely.Unlikely = true
	assert.Same(t, starts, likeliest([]Prediction{starts, runs}))
	assert.Same(t, runs, likeliest([]Prediction{unlikely, runs}))
}
