package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUndoByLines(t *testing.T) {
	for name, c := range map[string]struct {
		before, after, now, want string
		keptLines                []int
	}{
		"a replaced line":      {"a\n", "b\n", "b\nc\n", "a\nc\n", nil},
		"a blank line":         {"a\nb\n", "a\n\nb\n", "a\n\nb\nc\n", "a\nb\nc\n", nil},
		"no final line end":    {"a\n", "a\nb\n", "a\nb\nc", "a\nc", nil},
		"nothing left":         {"a\n", "a\nb\n", "b\n", "", nil},
		"an altered line":      {"", "a\nb\n", "a\nc\n", "a\nc\n", []int{1}},
		"a needed line":        {"a\n", "needed\n", "needed\nc\n", "needed\nc\n", nil},
		"a needed paragraph":   {"a\n", "a\n\nneeded\n", "a\n\nneeded\n", "a\n\nneeded\n", nil},
		"an idle support":      {"a\n", "a\nsupport\n", "a\nsupport\n", "a\n", nil},
		"a support in use":     {"a\n", "a\nsupport\n", "a\nsupport\nb\n", "a\nsupport\nb\n", nil},
		"a comment in a table": {"", "[t]\na = 1\n", "[t]\na = 1\n# Why.\n", "# Why.\n", nil},
		"an entry in a table": {
			"[u]\n", "a = 1\n[t]\n[u]\nb = 1\n", "a = 1\n[t]\n# Why.\nc = 1\n[u]\nb = 1\n",
			"a = 1\n[t]\n# Why.\nc = 1\n[u]\n", []int{4},
		},
	} {
		record := changeOf("/a.tmpl", c.before, c.after)
		record.Supports = []Support{{Path: []string{"support"}}}
		got, kept := record.undoLines([]byte(c.now), [][]string{{"needed"}})
		assert.Equal(t, c.want, textOf(got), name)
		var keptLines []int
		for _, at := range kept {
			keptLines = append(keptLines, at.Line)
		}
		assert.Equal(t, c.keptLines, keptLines, name)
	}
}
