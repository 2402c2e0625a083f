package ledger

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
)

// absent stands for a file that does not exist, in the tables of these tests.
const absent = "<absent>"

func bytesOf(text string) []byte {
	if text == absent {
		return nil
	}
	return []byte(text)
}

func textOf(content []byte) string {
	if content == nil {
		return absent
	}
	return string(content)
}

func changeOf(name, before, after string) Record {
	return Record{Path: name, Before: bytesOf(before), After: bytesOf(after)}
}

func emptyBook(t *testing.T) *Book {
	t.Helper()
	book, err := Open(testnode.Files{}.FS())
	require.NoError(t, err)
	return book
}

func TestADamagedLedgerHidesNoOther(t *testing.T) {
	folder := FolderIn(rootfs.DefaultStateFolder) + "/"
	const whole = `"files": [{"path": "/a", "level": 1}]`
	for _, damaged := range []string{
		`"files": []`,
		`"files": [{"path": "a", "level": 1}]`,
		`"files": [{"path": "/a", "level": 0}]`,
		whole + `, "settings": [{"claims": [{"kind": "asked", "key": []}]}]`,
		whole + `, "settings": [{"claims": [{"kind": "other", "key": ["a"]}]}]`,
	} {
		book, err := Open(testnode.Files{
			folder + "README":    "No ledger.",
			folder + fileOf("a"): `{"version": 1, "owner": "a", ` + damaged + `}`,
			folder + fileOf("b"): `{"version": 1, "owner": "b", ` + whole + `}`,
		}.FS())
		require.NoError(t, err)
		assert.Equal(t, []string{"b"}, book.Owners(), damaged)
		require.Len(t, book.Damaged, 1, damaged)
		assert.True(t, book.Damaged[0].IsOf("a"))
	}
}

func TestAnOwnersNameIsShortPlainText(t *testing.T) {
	assert.NoError(t, CheckOwner(strings.Repeat("a", 200)))
	for _, bad := range []string{strings.Repeat("a", 201), strings.Repeat("/", 67), "a\nb", "a\xff"} {
		assert.Error(t, CheckOwner(bad), bad)
	}
}

func TestARecordThatChangesNothingIsKeptOnlyForItsNeeds(t *testing.T) {
	book, idle := emptyBook(t), changeOf("/a.toml", "a = 1\n", "a = 1\n")
	book.Push("writer", changeOf("/a.toml", "", "a = 1\n"))
	book.Push("me", idle)
	assert.Empty(t, book.Records("me"))

	idle.Needs = [][]string{{"a"}}
	book.Push("me", idle)
	assert.Len(t, book.Records("me"), 1)
}
