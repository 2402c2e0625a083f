package docker

import (
	"maps"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// locate implements [engine.Driver.Locate]. The members of an object are checked with the edit.
func locate(key []string, value *tree.Node) ([]string, *tree.Node, *engine.Stray) {
	portable := properKey(key)
	if portable == nil {
		return nil, nil, engine.StrayAt(0, key[0], maps.Keys(options.byKey))
	}
	return portable, value, nil
}
