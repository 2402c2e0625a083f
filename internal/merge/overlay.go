package merge

import "github.com/goruntimeconfig/go-runtimeconfig/internal/tree"

// deleteKey, set to true in an overlay's table, deletes what the table stands for.
const deleteKey = "$delete"

// Overlay returns base with overlay's values on top. Null, or a table that holds
// "$delete" = true, deletes.
func Overlay(base, overlay *tree.Node, lists Lists) *tree.Node {
	return lists.overlayAt("", base, overlay)
}

// IsDeletion reports whether a value of an overlay deletes what it stands for.
func IsDeletion(n *tree.Node) bool { return n.Is(tree.Null) || n.Get(deleteKey).True() }

// overlayAt merges the values that two tables have under key. A nil result deletes the key.
func (lists Lists) overlayAt(key string, base, overlay *tree.Node) *tree.Node {
	switch {
	case overlay == nil:
		return base
	case IsDeletion(overlay):
		return nil
	case !base.Is(overlay.Kind):
		base = nil // a value of another kind is replaced, not merged
	}
	if overlay.Kind == tree.Array && lists != nil && lists(key) != ByIdentity {
		return lists(key).join(key, base, overlay)
	}
	tables, ok := asTables(key, base, overlay)
	if !ok {
		return overlay
	}
	lower, upper := tables[0], tables[1]
	edit := lower.Edit()
	for _, member := range upper.Children {
		// Setting one key of a table cannot fail.
		_ = edit.Set([]string{member.Key}, lists.overlayAt(member.Key, lower.Get(member.Key), member))
	}
	merged := edit.Done().Children
	if base != nil {
		return base.WithChildren(merged)
	}
	if len(merged) == 0 && len(overlay.Children) > 0 {
		return nil // it held nothing but deletions of what is not there
	}
	if withoutDeletions := overlay.WithChildren(merged); !tree.Equal(overlay, withoutDeletions) {
		return withoutDeletions
	}
	// The overlay's own node, unlike a copy, is still as its file has it.
	return overlay
}
