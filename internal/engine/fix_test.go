package engine

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestRehearsalsAreBounded(t *testing.T) {
	useless := Step(func(*Launch) (*Result, error) { return nil, nil })
	useful := Step(func(*Launch) (*Result, error) { return &Result{Writes: []Write{Restarting("/a", nil)}}, nil })
	for _, c := range []struct{ useless, useful, offered int }{
		{0, maxFixes + 1, maxFixes},
		{4*maxFixes - 1, 2, 1},
	} {
		var findings []Finding
		repairs := slices.Concat(slices.Repeat([]Step{useless}, c.useless), slices.Repeat([]Step{useful}, c.useful))
		for i, repair := range repairs {
			findings = append(findings, Problem("", inFile(toyFile), "fault %d", i).Fixed(repair))
		}
		public := launchOn(t, testnode.Files{}.FS()).withFixes(findings)
		assert.Len(t, slices.DeleteFunc(public, func(f runtimeconfig.Finding) bool { return f.Fix == nil }), c.offered)
	}
}

// A repair that mends syntax is spared the check of protected keys.
func TestOnlyARepairOfUnparsedFilesMendsSyntax(t *testing.T) {
	l := launchOn(t, testnode.Files{"/broken": "{", "/sound": "{}"}.FS())
	assert.True(t, l.mendsSyntax([]Write{{Name: "/broken"}, {Name: "/new"}}))
	assert.False(t, l.mendsSyntax([]Write{{Name: "/broken"}, {Name: "/sound"}}))
	assert.False(t, l.mendsSyntax([]Write{{Name: "/new"}}))
}

func TestARepairLeavesAFileThatNoLongerParses(t *testing.T) {
	l := launchOn(t, testnode.Files{toyFile: "{"}.FS())
	result, err := Recode(toyFile)(l)
	require.NoError(t, err)
	assert.Nil(t, result)
	assert.Nil(t, l.Replace(parse(t, `{"a": 1}`).Get("a"), nil))
}

func TestAnUnusedNameCountsUp(t *testing.T) {
	assert.Equal(t, "/a.2", launchOn(t, testnode.Files{"/a": "", "/a.1": ""}.FS()).UnusedName("/a"))
}

func TestARepeatedFindingHidesNoOther(t *testing.T) {
	a, b := Problem("", inFile(toyFile), "a"), Problem("", inFile(toyFile), "b")
	assert.Equal(t, runtimeconfig.Findings{a.Finding, b.Finding}, Public([]Finding{a, a, b}))
}
