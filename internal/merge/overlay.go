package merge

import "github.com/goruntimeconfig/go-runtimeconfig/internal/tree"

// deleteKey, set to true in an overlay's table, deletes what the table stands for.
const deleteKey = "$delete"

// Overlay returns base with overlay's values on top. Null, or a table that holds
// "$delete" = true, deletes.
func Overlay(base, overlay *tree.Node) *tree.Node { return overlayAt("", base, overlay) }

func overlayAt(key string, base, overlay *tree.Node) *tree.Node {
	switch {
	case overlay == nil:
		return base
	case overlay.Kind == tree.Null || overlay.Get(deleteKey).True():
		return nil
	case !base.Is(overlay.Kind):
		base = nil
	}
	tables, ok := keyed(key, base, overlay)
	if !ok {
		return overlay
	}
	edit := tables[0].Edit()
	for _, member := range tables[1].Children {
		// Setting one key of a table cannot fail.
		_ = edit.Set([]string{member.Key}, overlayAt(member.Key, tables[0].Get(member.Key), member))
	}
	switch merged := edit.Done().Children; {
	case base != nil:
		return base.WithChildren(merged)
	case len(merged) == 0 && len(overlay.Children) > 0:
		// It held nothing but deletions of what is not there.
		return nil
	case tree.Equal(overlay, overlay.WithChildren(merged)):
		return overlay
	default:
		return overlay.WithChildren(merged)
	}
}
