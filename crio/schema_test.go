package crio

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReleaseDataNamesRealKeys(t *testing.T) {
	var ids []string
	for _, k := range allKeys {
		ids = append(ids, k.id)
	}
	assert.Subset(t, ids, slices.Collect(maps.Keys(keysSince)))
	assert.Subset(t, ids, slices.Collect(maps.Keys(retirements)))
	assert.Subset(t, ids, slices.Collect(maps.Keys(flagNames)))
	for _, rule := range valueRules {
		assert.Contains(t, ids, rule.id)
	}
	assert.Subset(t, slices.Collect(maps.Keys(options)), slices.Collect(maps.Keys(variableNames)))
}
