package docker

import (
	"maps"
	"math/bits"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func TestRangesMatchTheirConstants(t *testing.T) {
	assert.True(t, slices.IsSorted(rangeStarts[:]))
	assert.Equal(t, 1, bits.OnesCount32(uint32(since29_7)), "the last constant is the last range")
	assert.Equal(t, "Docker 24.0.8 and later", since24_0_8.String())
	assert.Equal(t, "Docker from 27.3 to before 29.2", (since27_3 &^ since29_2).String())
	assert.Equal(t, "Docker before 23.0", (^since23).String())
}

func TestTablesAreWellFormed(t *testing.T) {
	for _, row := range defaults {
		assert.NotNil(t, parseConstant(row.json), row.json)
	}
	assert.Subset(t, slices.Collect(maps.Keys(options.byKey)), slices.Collect(maps.Keys(valueRules)))
}

// sample returns a value with every member that the shape has.
func sample(s *shape) *tree.Node {
	switch {
	case s.kind == tree.Array:
		return tree.NewArray(sample(s.each))
	case s.each != nil:
		return tableOf("name", sample(s.each))
	case s.kind == tree.Table:
		object := tree.NewTable()
		for _, member := range s.members {
			object.Append(sample(member.shape).Named(member.key))
		}
		return object
	case s == boolean:
		return tree.NewBool(true)
	case s == integer:
		return tree.NewInt(1)
	}
	return tree.NewString("text")
}

func TestConfigHasExactlyTheKeysThatAreRead(t *testing.T) {
	all := tree.NewTable()
	for key, o := range options.byKey {
		if o.decoded() != 0 {
			all.Append(sample(o.shape).Named(key))
		}
	}
	var config Config
	require.NoError(t, model.Decode(all, &config))
	encoded, err := model.Encode(config)
	require.NoError(t, err)
	assert.Empty(t, tree.Diff(all, encoded))
}

func TestEveryFlagConflictsWithItsKey(t *testing.T) {
	values := map[*shape]string{
		boolean: "false", address: "192.0.2.1", nri: "enable", runtimeEntry: "a=b", ulimit: "core=1", addressPool: "size=1", textMap: "a=b=c",
	}
	for key, o := range options.byKey {
		if o.flagged() == 0 {
			continue
		}
		value := "1"
		for _, s := range []*shape{o.shape, o.shape.each} {
			if special, ok := values[s]; ok {
				value = special
			}
		}
		node := testnode.Files{defaultConfigPath: `{"` + key + `": null}`}.FS()
		for _, start := range rangeStarts {
			daemon := Daemon{Release: start.String(), Args: []string{o.flag + "=" + value}}
			if key == "config-file" {
				daemon.Args[0] = o.flag + "=" + defaultConfigPath
			}
			loaded, err := daemon.Inspect(node)
			require.NoError(t, err)
			conflicts := key != "runtimes" && rangeOf(start).meets(o.flagged())
			assert.Equal(t, conflicts, loaded.Findings.Has(codeFlagConflict), "%s on %s", key, start)
		}
	}
}
