package tree

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPositionsAcrossMarks(t *testing.T) {
	source := &Source{Text: strings.Repeat("é€a", 200) + strings.Repeat("\n", 300) + strings.Repeat("€b\r\n", 200)}
	want := Position{Line: 1, Column: 1}
	for offset, r := range source.Text {
		require.Equal(t, want, source.Position(offset))
		if want.Column++; r == '\n' {
			want = Position{Line: want.Line + 1, Column: 1}
		}
	}
}
