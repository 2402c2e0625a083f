package crio

import (
	"maps"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// locate implements [engine.Driver.Locate].
func locate(path []string, value *tree.Node) (proper []string, _ *tree.Node, _ *engine.Stray) {
	k := schema.members[topTable]
	for depth, spelling := range path {
		member, name := k.member(spelling)
		switch {
		case depth == 0 && len(path) > 1 && strings.EqualFold(spelling, topTable):
		case k.valueType != nil:
			return append(proper, path[depth:]...), value, nil // its type is judged with the edit
		case member == nil:
			return nil, nil, strayAt(depth, spelling, k)
		default:
			proper, k = append(proper, name), member
		}
	}
	return proper, value, nil
}

// strayAt looks for a key that a table lacks in the other tables, and then for a like one in the table.
func strayAt(depth int, spelling string, table *key) *engine.Stray {
	if i := slices.IndexFunc(allKeys, func(k *key) bool { return k.name() == spelling }); i >= 0 {
		return &engine.Stray{Depth: depth, Meant: inFile(strings.Split(allKeys[i].id, "."))}
	}
	return engine.StrayAt(depth, spelling, maps.Keys(table.members))
}
