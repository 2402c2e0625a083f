package ledger

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSettle(t *testing.T) {
	const withdrawn, written = "a = 1\n", "a = 1\nb = 1\n"
	const edited, wanted = "# Theirs.\nb = 1\na = 1\n", "a = 1\nb = 2 # Ours.\n"
	w := &Withdrawal{Record: changeOf("/a.toml", withdrawn, written), Content: []byte(withdrawn)}
	for name, c := range map[string]struct{ onDisk, wanted, want string }{
		"a new file":               {absent, wanted, wanted},
		"a removal":                {edited, absent, absent},
		"a file without the owner": {withdrawn, wanted, wanted},
		"a revert":                 {edited, withdrawn, withdrawn},
		"a file as it was written": {written, wanted, wanted},
		"the same values again":    {written, "b = 1\na = 1\n", written},
		"an edited file":           {edited, wanted, "# Theirs.\nb = 2\na = 1\n"},
		"a broken file":            {"[\n", wanted, wanted},
		"text in another order":    {"y\nx\n", "x\ny\n", "y\nx\n"},
	} {
		assert.Equal(t, c.want, textOf(w.Settle(bytesOf(c.onDisk), bytesOf(c.wanted))), name)
	}
}

func TestMirrorsKeepTheirPlaceOnlyIfNothingElseDiffers(t *testing.T) {
	// Each letter is a mirror. The owner's are x and y, and it added them after a.
	hosts := func(mirrors string) (text []byte) {
		for _, mirror := range mirrors {
			text = fmt.Appendf(text, "[host.%c]\n", mirror)
		}
		return text
	}
	for _, c := range []struct {
		onDisk, wanted string
		want           bool
	}{
		{"axyb", "abxy", true},
		{"ayxb", "abyx", false},
		{"ayxb", "abxy", false},
		{"bxya", "abxy", false},
		{"axyb", "xyab", false},
	} {
		record := Record{Path: "/hosts.toml", Before: hosts("a"), After: hosts("axy")}
		w := &Withdrawal{Record: record, Content: hosts("ab"), latest: hosts("axyb")}
		assert.Equal(t, c.want, w.keepsItsPlace(hosts(c.onDisk), hosts(c.wanted)), "%+v", c)
	}
}
