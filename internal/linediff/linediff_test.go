package linediff

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestHunksTurnOneTextIntoTheOther(t *testing.T) {
	text := rapid.SliceOf(rapid.SampledFrom([]string{"", "a", "b", "c", "d"}))
	for seed := range 500 {
		a, b := text.Example(2*seed), text.Example(2*seed+1)
		patched := slices.Clone(a)
		for _, h := range slices.Backward(Hunks(a, b)) {
			patched = slices.Replace(patched, h.Start, h.End, b[h.ReplStart:h.ReplEnd]...)
		}
		require.Equal(t, b, patched)
	}
}

func TestManyScatteredChangesStayApart(t *testing.T) {
	var a, b []string
	for i := range 500 {
		a, b = append(a, "same", fmt.Sprint("old", i)), append(b, "same", fmt.Sprint("new", i))
	}
	require.Len(t, Hunks(a, b), 500)
}
