package document

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// becomeBy sets b to 2 in a file, by a splicer that writes spliced whatever it is asked.
func becomeBy(t *testing.T, text, spliced string) (*Document, error) {
	sound := syntaxes[tree.JSON]
	t.Cleanup(func() { syntaxes[tree.JSON] = sound })
	syntaxes[tree.JSON] = syntax{sound.parse, func(_, _ *tree.Node) (string, error) { return spliced, nil }}

	doc, err := Parse("f.json", []byte(text), tree.JSON)
	require.NoError(t, err)
	want, err := doc.Root().With([]string{"b"}, tree.NewInt(2))
	require.NoError(t, err)
	return doc.Become(want)
}

func TestBecomeRefusesWhatAFaultySplicerWrote(t *testing.T) {
	for fault, spliced := range map[string]string{
		"bad syntax":        `{"a": 1 "b": 2}`,
		"the wrong value":   `{"a": 1, "b": 3}`,
		"a lost sibling":    `{"b": 2}`,
		"a trailing comma":  `{"a": 1, "b": 2,}`,
		"a repeated key":    `{"a": 1, "b": 1, "b": 2}`,
		"text after it all": `{"a": 1, "b": 2}}`,
	} {
		t.Run(fault, func(t *testing.T) {
			_, err := becomeBy(t, `{"a": 1, "b": 1}`, spliced)
			require.EqualError(t, err, "f.json:1:10: the edit cannot be made in place, given how the file is laid out")
		})
	}
}

func TestBecomeAllowsAQuirkThatTheFileHad(t *testing.T) {
	edited, err := becomeBy(t, `{"a": 1, "b": 1,}`, `{"a": 1, "b": 2,}`)
	require.NoError(t, err)
	require.Equal(t, `{"a": 1, "b": 2,}`, string(edited.Bytes()))
}
