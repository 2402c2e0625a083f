package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// mergeLayers merges the files as the daemon does. It takes them all at once, so
// that the time is linear in their number.
func (p *Prediction) mergeLayers() *tree.Node {
	var all []*tree.Node
	for _, l := range p.layers {
		all = append(all, l.settings)
	}
	if all == nil {
		return with(tree.NewTable(), "version", p.version)
	}
	return with(p.mergeField(all, schema.FileKeys), "version", p.version)
}

// mergeField merges the values that the files give one top-level key.
func (p *Prediction) mergeField(values []*tree.Node, f *schema.Field) *tree.Node {
	switch {
	case f.IsGroup():
		return tree.MergeMembers(values, func(values []*tree.Node) *tree.Node {
			return p.mergeField(values, f.Member(values[0].Key, p.release))
		})
	case f.Name == "plugins" && p.Follows(schema.Containerd2):
		return tree.DeepMerge(values...)
	case f.Kind == tree.Table:
		return tree.MergeMembers(values, p.lastWhole)
	case f.Kind == tree.Array:
		return p.concatenate(values)
	}
	// A zero value, such as root = "", overrides neither an earlier file nor a default.
	for _, value := range slices.Backward(values) {
		if !value.IsZero() {
			return value
		}
	}
	if f.Builtin != nil {
		return nil
	}
	return values[len(values)-1]
}

// lastWhole lets the last value replace the others, tables included.
func (p *Prediction) lastWhole(values []*tree.Node) *tree.Node {
	last := values[len(values)-1]
	for _, lost := range values[:len(values)-1] {
		p.displace(lost, last, byLaterTable)
	}
	return last
}

// concatenate joins the files' lists. containerd 2 leaves out repeats.
func (p *Prediction) concatenate(lists []*tree.Node) *tree.Node {
	if len(lists) == 1 {
		return lists[0]
	}
	var items []*tree.Node
	seen := map[string]bool{}
	for _, list := range lists {
		for _, item := range list.Children {
			if !seen[item.Text] || p.Follows(schema.Containerd1) {
				seen[item.Text] = true
				items = append(items, item)
			}
		}
	}
	return lists[len(lists)-1].WithChildren(items)
}
