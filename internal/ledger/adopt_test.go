package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAdoptTakesWhatIsNeededAndNoOtherOwners(t *testing.T) {
	book := emptyBook(t)
	book.Push("other", changeOf("/a.toml", "needed = 1\n", "needed = 1\ntheirs = 1\n"))
	book.Push("me", changeOf("/a.toml", "", "mine = 1\n"))
	for before, want := range map[string]string{
		"needed = 1\ntheirs = 1\nmine = 1\nunasked = 1\n": "theirs = 1\nunasked = 1\n",
		"theirs = 1\n": "theirs = 1\n",
		"[broken":      "[broken",
		absent:         absent,
	} {
		record := changeOf("/a.toml", before, before)
		record.Needs = [][]string{{}, {"needed"}, {"theirs"}, {"mine"}}
		got, adopts := book.Adopt("me", record)
		assert.Equal(t, want, textOf(got))
		assert.Equal(t, want != before, adopts, before)
	}
}

func TestANeedForTheWholeFileAdoptsNothing(t *testing.T) {
	record := changeOf("/a.toml", "a = 1\n", "a = 1\n")
	record.Needs = [][]string{{}}
	got, adopts := emptyBook(t).Adopt("me", record)
	assert.Equal(t, record.Before, got)
	assert.False(t, adopts)
}
