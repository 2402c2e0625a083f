package runtimeconfig_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func FuzzTOML(f *testing.F) {
	f.Add("t = {\n a.b = 1, # c\n a.c = '''x\n''',\n}\nd = 1979-05-27 07:32Z\n[[l.m]]\n[l]\nn = 0x_1", 0)
	fuzzEdits(f, runtimeconfig.TOML, func(text []byte) bool { return toml.Unmarshal(text, new(table)) == nil })
}

func FuzzJSON(f *testing.F) {
	f.Add("// c\n{\"a\" : [1\n, 2 /* b */ ,], \"b\": { }}", 0)
	fuzzEdits(f, runtimeconfig.JSON, json.Valid)
}

// fuzzEdits requires that whatever another parser takes is read, can be edited
// anywhere, and then still pleases that parser.
func fuzzEdits(f *testing.F, format runtimeconfig.Format, valid func([]byte) bool) {
	for seed := range 20 {
		a := newAuthor(seed)
		f.Add(a.file(a.table(3), format), seed)
	}
	f.Fuzz(func(t *testing.T, text string, seed int) {
		doc, err := runtimeconfig.Parse("file", []byte(text), format)
		if err != nil {
			var fault *runtimeconfig.SourceError
			require.ErrorAs(t, err, &fault)
			if valid([]byte(text)) {
				require.Regexp(t, "repeated key|limit", fault.Cause)
			}
			return
		}
		require.Equal(t, text, string(doc.Bytes()))
		var root any
		require.NoError(t, doc.Get(nil).Decode(&root))
		if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, ".") > 120 {
			return // an edit could pass the nesting limit
		}
		a, all := newAuthor(seed), places(nil, root)
		var changes []runtimeconfig.Change
		for range 1 + a.IntN(3) {
			at, edited := pick(a, all...), doc
			if path, ok := a.vacancy(at); ok && (len(at.path) == 0 || a.IntN(2) == 0) {
				edited, err = doc.Set(path, a.value(2))
			} else if len(at.path) > 0 && a.IntN(2) == 0 {
				edited, err = doc.Set(at.path, a.value(2))
			} else if len(at.path) > 0 {
				edited, err = doc.Delete(at.path)
			}
			require.NoError(t, err, at.path)
			require.True(t, valid(edited.Bytes()) || !valid([]byte(text)), "%s", edited.Bytes())
			changes = append(changes, runtimeconfig.Diff(doc, edited)...)
		}
		if _, err := doc.Patch(changes...); err != nil {
			// The changes may contradict one another, but never defeat the splicer.
			require.NotContains(t, err.Error(), "in place", changes)
		}
	})
}
