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

func TestUndoLeavesWhatOthersDidToTheFile(t *testing.T) {
	for name, c := range map[string]struct{ before, after, now, want string }{
		"someone removed it":          {"a = 1\n", "", absent, absent},
		"someone made it again":       {"a = 1\n", absent, "b = 1\n", "b = 1\n"},
		"the owner's, respelt":        {absent, "a = 1\n", "a=1\n", absent},
		"the owner's, with a comment": {absent, "a = 1\n", "# Why.\n\na=1\n", "# Why.\n\n"},
		"a removed key is back":       {"a = 1\nb = 1\n", "b = 1\n", "b = 1\na = 2\n", "b = 1\na = 2\n"},
		"someone's, respelt":          {"", "a = 1\n", "a=1\n", ""},
	} {
		got, _, err := changeOf("/a.toml", c.before, c.after).undo(bytesOf(c.now), nil)
		require.NoError(t, err)
		assert.Equal(t, c.want, textOf(got), name)
	}
}

func TestOnlyAnAlteredTableOfTheOwnersIsReportedAsKept(t *testing.T) {
	for name, c := range map[string]struct {
		before, now string
		needs       [][]string
		kept        int
	}{
		"altered":             {"", "[mine]\na = 2\nb = 1\n", nil, 1},
		"needed by others":    {"", "[mine]\na = 1\nb = 1\n", [][]string{{"mine"}}, 0},
		"there before it was": {"[mine]\nb = 1\n", "[mine]\na = 1\nb = 1\nc = 1\n", nil, 0},
	} {
		record := changeOf("/a.toml", c.before, "[mine]\na = 1\nb = 1\n")
		record.Needs = [][]string{{"mine"}}
		_, kept, err := record.undo([]byte(c.now), c.needs)
		require.NoError(t, err)
		assert.Len(t, kept, c.kept, name)
	}
}

func TestLaterOwnersInheritWhatTheFirstKnew(t *testing.T) {
	support := func(target string) Support { return Support{Path: []string{"version"}, For: []string{target}} }
	first := changeOf("/d/a.toml", absent, "a = 1\n")
	first.Activates, first.Mends, first.Folders = true, true, []string{"/d"}
	first.Supports = []Support{support("x"), support("y")}
	second := changeOf("/d/a.toml", "a = 1\n", "a = 1\nb = 1\n")
	second.Supports = []Support{support("y")}
	book := emptyBook(t)
	book.Push("first", first)
	book.Push("second", second)

	w, err := book.Withdraw("first", book.Records("first")[0], second.After)
	require.NoError(t, err)
	book.Commit(w)

	want := changeOf("/d/a.toml", absent, "b = 1\n")
	want.Level, want.Supports = 2, []Support{support("y"), support("x")}
	want.Activates, want.Mends, want.Folders = true, true, []string{"/d"}
	assert.Equal(t, []Record{want}, book.Records("second"))
}

// The second owner comes before the third, who is the first to need the value.
func TestLaterRecordsAreRewrittenInTheirOrder(t *testing.T) {
	const name = "/a.toml"
	// The stack is a map, so one try could have the right order by chance.
	for range 20 {
		book, third := emptyBook(t), changeOf(name, "a = 1\nb = 1\n", "a = 1\nb = 1\nc = 1\n")
		third.Needs = [][]string{{"a"}}
		book.Push("first", changeOf(name, "", "a = 1\n"))
		book.Push("second", changeOf(name, "a = 1\n", "a = 1\nb = 1\n"))
		book.Push("third", third)

		w, err := book.Withdraw("first", book.Records("first")[0], third.After)
		require.NoError(t, err)
		require.Equal(t, "b = 1\n", string(w.rebased["second"].After))
		require.Equal(t, "b = 1\n", string(w.rebased["third"].Before))
		require.Equal(t, third.After, w.rebased["third"].After)
	}
}
