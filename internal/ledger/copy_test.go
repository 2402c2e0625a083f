package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARecordIsInAFileThatHasAllOfItsChanges(t *testing.T) {
	for _, c := range []struct {
		before, after, now string
		want               bool
	}{
		{"a = 1\n", "a = 1\nb = 1\n", "b = 0x1\nc = 1\n", true},
		{"a = 1\n", "a = 1\nb = 1\n", "a = 1\n", false},
		{"a = 1\n", "a = 1\nb = 1\n", "a = 1\nb = 2\n", false},
		{"a = 1\nb = 1\n", "a = 1\n", "a = 1\nb = 1\n", false},
		// What is no document goes by its lines.
		{"a = 1\n", "a = 1\nb = 1\n", "[\nb = 1\n", true},
		{"a = 1\n", "a = 1\nb = 1\n", "[\na = 1\n", false},
		{"[\n", "b = 1\n", "b = 1\nc = 1\n", true},
		{"[\n", absent, "[\n", false},
		{"[\n", absent, absent, true},
		{absent, absent, "[\n", true},
	} {
		assert.Equal(t, c.want, changeOf("/a.toml", c.before, c.after).IsIn(bytesOf(c.now)), "%+v", c)
	}
}

func TestAFileThatWasCopiedOverGoesByTheRecordOfItsSource(t *testing.T) {
	const copied = "a = 2\nb = 2\nmine = 1\n"
	book, source := emptyBook(t), changeOf("/source.toml", "a = 2\nb = 2\n", copied)
	book.Push("me", source)
	// These are as close to the copy, and are not what it was made from.
	book.Push("me", changeOf("/created.toml", absent, copied))
	book.Push("me", changeOf("/mended.toml", "[", copied))
	book.Push("me", changeOf("/other.toml", copied, copied+"other = 1\n"))
	book.Push("me", changeOf("/twin.toml", "a = 2\n", copied))

	own := changeOf("/a.toml", "a = 1\n", "a = 1\nmine = 1\n")
	assert.Equal(t, "a = 2\nb = 2\n", string(book.followCopy("me", own, []byte(copied)).Before))
	assert.Equal(t, own, book.followCopy("me", own, []byte("[")))

	removal := changeOf("/a.toml", "a = 1\n", absent)
	assert.Equal(t, removal, book.followCopy("me", removal, []byte(copied)))
}
