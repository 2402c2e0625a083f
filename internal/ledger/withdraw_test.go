package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUndoAfterSomeoneElsesEdit(t *testing.T) {
	for _, c := range []struct {
		name, before, after, now, want string
		kept                           int
	}{
		{"reformatted.json", `{"a":1}`, `{"a":1,"b":2}`, "{\n  \"a\": 1,\n  \"b\": 2\n}\n", "{\n  \"a\": 1\n}\n", 0},
		{"removed.toml", "# Why.\na = 0x1 # Hex.\nb = 1\n", "# Why.\nb = 1\n", "# Why.\nb = 1\nc = 1\n", "# Why.\na = 0x1 # Hex.\nb = 1\nc = 1\n", 0},
		{"crlf.toml", "a = 1\n", "a = 1\nb = 2\n", "a = 1\r\nb = 2\r\n", "a = 1\r\n", 0},
		{"undone.toml", "a = 1\n", "a = 2\nb = 2\n", "a = 1 # Back.\n", "a = 1 # Back.\n", 0},
		{"broken.toml", "a = 1\n", "a = 1\nb = 2\n", "[\na = 1\nb = 2\n", "[\na = 1\n", 0},
		{"added.toml", "", "[mine]\na = 1\n", "[mine]\na = 1\nb = 1\n", "[mine]\nb = 1\n", 1},
		{"altered.tmpl", "{{a}}\n", "{{a}}\n\n{{b}}\nx\n\n{{c}}\n", "{{a}}\n\n{{b}}\ny\n\n{{c}}\n", "{{a}}\n\n{{b}}\ny\n", 1},
	} {
		record := Record{Path: "/" + c.name, Before: []byte(c.before), After: []byte(c.after), Needs: [][]string{{"mine"}}}
		got, kept, err := record.undo([]byte(c.now), nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, string(got), c.name)
		assert.Len(t, kept, c.kept, c.name)
	}
}

func TestASupportOfASupportStays(t *testing.T) {
	const after = "version = 2\nimports = ['conf.d/*']\n"
	const now = after + "[plugins]\ntheirs = 1\n"
	version := Support{Path: []string{"version"}, For: []string{"imports"}}
	imports := Support{Path: []string{"imports"}, For: []string{"plugins"}}
	for _, supports := range [][]Support{{version, imports}, {imports, version}} {
		record := Record{Path: "/a.toml", Before: []byte{}, After: []byte(after), Supports: supports}
		got, _, err := record.undo([]byte(now), nil)
		require.NoError(t, err)
		assert.Contains(t, string(got), "version = 2\n")
		assert.Contains(t, string(got), "imports = ['conf.d/*']\n")
	}
}
