package tree_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func TestColumnsCountCharactersInALongLine(t *testing.T) {
	source := &tree.Source{Name: "f", Text: "a\n" + strings.Repeat("é", 3000) + "\nb"}
	for _, column := range []int{1, 1023, 1024, 1025, 2048, 3001} {
		assert.Equal(t, tree.Position{File: "f", Line: 2, Column: column}, source.Position(2*column))
	}
	assert.Equal(t, tree.Position{File: "f", Line: 3, Column: 2}, source.Position(1<<20))
}

func TestAlignKeepsTheLongestRunInPlace(t *testing.T) {
	for want, steps := range map[string]string{"bcda": "a> b>b c>c d>d >a", "axcd": "a>a b>x c>c d>d", "xabd": ">x a>a b>b c> d>d"} {
		var got []string
		for _, step := range tree.Align(tree.NewStrings(strings.Split("abcd", "")), tree.NewStrings(strings.Split(want, ""))) {
			got = append(got, step.Old.Str()+">"+step.New.Str())
		}
		assert.Equal(t, steps, strings.Join(got, " "))
	}
}

// Large tables have an index, which deletions must keep right.
func TestABuilderLeavesItsOriginalAlone(t *testing.T) {
	original := tree.NewTable()
	for i := range int64(50) {
		original.Append(tree.NewInt(i).Named("k" + strconv.FormatInt(i, 10)))
	}
	before := original.JSON()
	edit := original.Edit()
	edit.Delete([]string{"k0"})
	edit.Delete([]string{"k1"})
	require.NoError(t, edit.Set([]string{"k0", "inner"}, tree.NewBool(true)))
	edited := edit.Done()
	require.NoError(t, edit.Set([]string{"k2"}, tree.NewString("later")))

	assert.Equal(t, before, original.JSON())
	assert.Len(t, edited.Children, 49)
	assert.Nil(t, edited.Get("k1"))
	assert.Equal(t, "2", edited.Get("k2").Text)
	assert.True(t, edited.Get("k0", "inner").True())
}
