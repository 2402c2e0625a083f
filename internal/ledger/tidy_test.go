package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTidy(t *testing.T) {
	const signed, owned = Signature + ".\n", "[t]\nmine = 1\n"
	for name, c := range map[string]struct{ before, old, content, want string }{
		"an emptied table":                {"a = 1\n", "a = 2\n" + owned, "a = 2\n[t]\n", "a = 2\n"},
		"a table that was empty before":   {"[t]\n", "a = 2\n" + owned, "a = 2\n[t]\n", "a = 2\n[t]\n"},
		"someone's empty table":           {"a = 1\n", "mine = 1\n[t]\n", "[t]\n", "[t]\n"},
		"an emptied runtime":              {"", "[runtimes.a]\nmine = 1\n", "[runtimes.a]\n", "[runtimes.a]\n"},
		"the owner's file":                {absent, owned, "[t]\n", absent},
		"the owner's file with a version": {absent, "version = 2\n" + owned, "version = 2\n", absent},
		"the owner's file with a comment": {absent, "# Why.\n\n" + owned, "# Why.\n", "# Why.\n"},
		"another owner's drop-in":         {signed + "a = 1\n", signed + owned, signed, absent},
		"a drop-in with a comment":        {absent, owned, signed + "# Why.\n", signed + "# Why.\n"},
		"someone's file":                  {"a = 1\n", owned, "", ""},
		"someone's file with a version":   {"", "version = 2\n" + owned, "version = 2\n", "version = 2\n"},
		"the original":                    {signed, signed + owned, signed, signed},
		"an unchanged file":               {absent, signed, signed, signed},
		"a broken file":                   {absent, owned, "[", "["},
	} {
		record := changeOf("/a.toml", c.before, c.old)
		record.Supports = []Support{{Path: []string{"version"}}}
		assert.Equal(t, c.want, textOf(record.tidy(bytesOf(c.old), bytesOf(c.content))), name)
	}
}

func TestLaterRecordsFollowACorrection(t *testing.T) {
	const current = "a = 1\nb = 1\n"
	w := &Withdrawal{Record: changeOf("/a.toml", "", current), Content: []byte(current), rebased: map[string]Record{
		"changer": changeOf("/a.toml", current, "a = 2\nb = 1\n"),
		"breaker": changeOf("/a.toml", absent, "["),
	}}
	w.Correct([]byte(current), []byte("b = 1\n"))
	assert.Equal(t, "b = 1\n", string(w.Content))
	assert.Equal(t, changeOf("/a.toml", "b = 1\n", "a = 2\nb = 1\n"), w.rebased["changer"])
	assert.Equal(t, changeOf("/a.toml", absent, "["), w.rebased["breaker"])
}
