package jsonedit

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// FuzzQuirks holds the parser to encoding/json, the daemons' own: text is valid
// there exactly if it parses here without a quirk that is not JSON.
func FuzzQuirks(f *testing.F) {
	for _, text := range []string{
		`{"a": [1, -0, 1e5, "\ud800é\n", null], "a": {}}`, `[1,]`, `01`, `1.`, `{} x`, "\"\t\"", `/**/1`, ``, `[tru]`, `"\`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		source := &tree.Source{Format: tree.JSON, Text: text}
		root, err := Parse(source)
		if len(text) > tree.MaxDepth && err != nil {
			return
		}
		clean := err == nil && !slices.ContainsFunc([]tree.QuirkKind{tree.NoValue, tree.Comment, tree.TrailingComma, tree.TrailingText}, source.Has)
		require.Equal(t, json.Valid([]byte(text)), clean)
		var want, got any
		if clean && json.Unmarshal([]byte(text), &want) == nil {
			require.NoError(t, json.Unmarshal([]byte(root.JSON()), &got))
			require.Equal(t, want, got)
		}
	})
}
