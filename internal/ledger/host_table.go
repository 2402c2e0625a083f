package ledger

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// HostTable is the support of a hosts.toml whose reader passes over a file without [host].
// Only the table stays for others, and not the mirrors in it.
var HostTable = Support{Path: []string{MirrorsKey}}

func (s Support) isHostTable() bool { return slices.Equal(s.Path, HostTable.Path) && len(s.For) == 0 }

// keepingHostTable returns an undoer that leaves an empty [host] beside what others have added to the file.
func keepingHostTable(undo undoer) undoer {
	return func(r Record, current []byte, needs [][]string) ([]byte, []tree.Position, error) {
		content, kept, err := undo(r, current, needs)
		if err != nil || content == nil || !slices.ContainsFunc(r.Supports, Support.isHostTable) {
			return content, kept, err
		}
		left := rootOf(r.Path, content)
		losesTable := rootOf(r.Path, current).Has(MirrorsKey) && !left.Has(MirrorsKey)
		hasAdditions := len(left.Members()) > 0 && !tree.Equal(left, rootOf(r.Path, r.Before))
		if losesTable && hasAdditions {
			content = r.withValue(content, HostTable.Path, tree.NewTable())
		}
		return content, kept, nil
	}
}
