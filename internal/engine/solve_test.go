package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestAResultHasEachExistingFileOnceAndTheMainOneFirst(t *testing.T) {
	l := launchOn(t, testnode.Files{"/b.json": "{}", toyFile: "{}", "/z.json": "{}"}.FS())
	result, err := l.Solve(runtimeconfig.Runs, func(targets []Prediction) (*Request, error) {
		options := func(Prediction) map[string]runtimeconfig.WriteOptions {
			return map[string]runtimeconfig.WriteOptions{"/absent.json": {}, "/b.json": {}, toyFile: {}, "/z.json": {}}
		}
		return &Request{Goals: []Goal{{Before: targets[0]}}, Options: options}, nil
	})
	require.NoError(t, err)
	var names []string
	for _, w := range result.Writes {
		names = append(names, w.Name)
	}
	assert.Equal(t, []string{toyFile, "/b.json", "/z.json"}, names)
}

func TestWhyNoEditSuitsAllReleases(t *testing.T) {
	newer, older := loading(t, "{}"), loading(t, "{}")
	easy := func(p Prediction) Goal { return Goal{Before: p, Propose: Only(Proposal{}, nil)} }
	hard := func(p Prediction) Goal { return Goal{Before: p, Propose: Only(Proposal{}, Refuse("alone"))} }
	for _, c := range []struct {
		goals []Goal
		want  string
	}{
		{[]Goal{easy(newer), easy(older)}, "give the release"},
		{[]Goal{easy(newer), hard(older)}, "alone"},
		{[]Goal{hard(newer), {Before: older}}, "alone"},
		{[]Goal{easy(newer), {Before: older}}, "together"},
		{[]Goal{easy(newer)}, "together"},
	} {
		s := &solver{Request: &Request{Goals: c.goals}, present: launchOn(t, nil), targets: []Prediction{newer, older}}
		assert.ErrorContains(t, s.explainApart(Refuse("together")), c.want)
	}
}

func TestARefusalPointsIntoThePresentFiles(t *testing.T) {
	l := launchOn(t, testnode.Files{"/broken.json": "{", toyFile: "{\n\"a\": 1\n}"}.FS())
	after := l.With(
		rewriting(t, l, "/broken.json", "{\n}"),
		rewriting(t, l, toyFile, "{\n\"new\": 1,\n\"a\": 1\n}"),
	)
	for edited, present := range map[tree.Position]tree.Position{
		{File: toyFile, Line: 1}:        {File: toyFile, Line: 1},
		{File: toyFile, Line: 2}:        {File: toyFile},
		{File: toyFile, Line: 3}:        {File: toyFile, Line: 2},
		{File: "/broken.json", Line: 2}: {File: "/broken.json"},
	} {
		assert.Equal(t, present, l.foreseen(after, []Finding{Problem("", edited, "a fault")})[0].At())
	}
}

func TestOnlyTheAddedItemsOfAListAreNeeded(t *testing.T) {
	want := parse(t, `{"t": {"number": 1, "own": ["a"], "shared": ["b"]}}`)
	final := parse(t, `{"t": {"number": 1, "own": ["a"], "shared": ["theirs", "b"]}}`)
	needs := launchOn(t, nil).Needs(tree.Diff(parse(t, "{}"), want), final)
	assert.Equal(t, [][]string{{"t", "number"}, {"t", "own"}, {"t", "shared", "b"}}, needs)
}
