package runtimeconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestTheCallerChoosesHowListsMerge(t *testing.T) {
	parse := func(text string) *runtimeconfig.Document {
		doc, err := runtimeconfig.Parse("a.json", []byte(text), runtimeconfig.JSON)
		require.NoError(t, err)
		return doc
	}
	base := parse(`{"dns": ["a", "b"], "labels": ["x=1", "y=1"], "devices": [{"name": "0"}, {"name": "1"}]}`)
	overlay := parse(`{"dns": ["c", "a"], "labels": ["z=2", "x=2"], "devices": [{"name": "0", "$delete": true}], "new": [1]}`)
	const deleted = `"devices": [{"name": "1"}], "new": [1]}`
	for want, opts := range map[string]*runtimeconfig.MergeOptions{
		`{"dns": ["c", "a"], "labels": ["x=2", "y=1", "z=2"], ` + deleted:          nil,
		`{"dns": ["c", "a"], "labels": ["z=2", "x=2"], "devices": [], "new": [1]}`: {Lists: runtimeconfig.ReplaceLists},
		`{"dns": ["a", "b", "c"], "labels": ["x=2", "y=1", "z=2"], ` + deleted:     {Lists: runtimeconfig.AppendToLists},
		`{"dns": ["c", "a", "b"], "labels": ["z=2", "x=2", "y=1"], ` + deleted:     {Lists: runtimeconfig.PrependToLists},
		`{"dns": ["a", "b", "c"], "labels": ["z=2", "x=2"], ` + deleted: {
			ListsByKey: map[string]runtimeconfig.ListPolicy{"dns": runtimeconfig.AppendToLists, "labels": runtimeconfig.ReplaceLists},
		},
	} {
		merged, err := runtimeconfig.MergeWith(base, overlay, opts)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(merged.Bytes()))

		again, err := runtimeconfig.MergeWith(merged, overlay, opts)
		require.NoError(t, err)
		assert.Equal(t, merged.Bytes(), again.Bytes(), "a second merge")
	}
}
