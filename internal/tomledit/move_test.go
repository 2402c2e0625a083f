package tomledit

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func TestRenamedTableTakesItsSubtablesAlong(t *testing.T) {
	root, err := Parse(&tree.Source{Format: tree.TOML, Text: "[a]\nx = 1\n[a.b.c] # deep\ny = 2\n[[a.d]]\nz = 3\n"})
	require.NoError(t, err)
	text, err := Rewrite(root, tree.NewTable(root.Get("a").Named("e")))
	require.NoError(t, err)
	require.Equal(t, "[e]\nx = 1\n[e.b.c] # deep\ny = 2\n[[e.d]]\nz = 3\n", text)
}

func TestMovedValueKeepsItsCommentWhenItsTypeChanges(t *testing.T) {
	root, err := Parse(&tree.Source{Format: tree.TOML, Text: "dir = 1 # why\n"})
	require.NoError(t, err)
	list := root.Get("dir").WithChildren([]*tree.Node{tree.NewInt(1)})
	list.Key, list.Kind, list.Text = "dirs", tree.Array, ""
	text, err := Rewrite(root, tree.NewTable(list))
	require.NoError(t, err)
	require.Equal(t, "dirs = [1] # why\n", text)
}
