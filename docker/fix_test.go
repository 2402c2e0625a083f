package docker

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	automatic = "fixed"
	manual    = "by hand"
	noCase    = "-"
)

// fixOf says whether the finding with that code has a fix, on the newest of the releases.
func fixOf(t *testing.T, code runtimeconfig.Code, when releases, file *tree.Node, args ...string) string {
	t.Helper()
	daemon := Daemon{Args: append([]string{}, args...)}
	for _, start := range rangeStarts {
		if rangeOf(start).meets(when) {
			daemon.Release = start.String()
		}
	}
	loaded, err := daemon.Inspect(testnode.Files{defaultConfigPath: file.JSON()}.FS())
	require.NoError(t, err)
	i := slices.IndexFunc(loaded.Findings, func(f runtimeconfig.Finding) bool { return f.Code == code })
	require.GreaterOrEqual(t, i, 0, "%s %v: %v", file.JSON(), args, loaded.Findings)
	if loaded.Findings[i].Fix == nil {
		return manual
	}
	return automatic
}

// twoValues returns different texts that the option's flag takes.
func twoValues(o *option) (a, b string) {
	values := map[*shape][2]string{
		boolean: {"true", "false"}, address: {"192.0.2.1", "192.0.2.2"}, nri: {"enable", "enable=false"},
		ulimit: {"core=1", "core=2"}, addressPool: {"size=1", "size=2"}, textMap: {"a=b=c", "a=b=d"},
		runtimeEntry: {"a=b", "a=c"}, options.byKey["features"].shape: {"a", "b"},
	}
	pair := cmp.Or(values[o.shape], values[o.shape.each], [2]string{"1", "2"})
	return pair[0], pair[1]
}

// TestFixesOfEveryKey records which faults of each key are fixed without a person. A new
// row has to be decided: if the key says where data is, what listens or who gets in,
// it belongs among the driver's protected ones.
func TestFixesOfEveryKey(t *testing.T) {
	var got strings.Builder
	row := func(key string, cells ...any) {
		fmt.Fprintf(&got, "%-48s %-9s %-9s %s\n", append([]any{key}, cells...)...)
	}
	row("key", "misspelt", "quoted", "another value in a flag")
	for _, key := range slices.Sorted(maps.Keys(options.byKey)) {
		o := options.byKey[key]
		read := o.decoded() | options.flagged(o.flag).only(o.within != "")
		if read == 0 {
			continue
		}
		inFile := func(name string, value *tree.Node) *tree.Node {
			path := o.path()
			path[len(path)-1] = name
			return tree.Put(nil, path, value)
		}
		a, b := twoValues(o)
		value := sample(o.shape)
		quoted, conflicting := noCase, noCase
		if o.flagged().meets(read) && key != "runtimes" {
			value = flagValue(o, a)
			conflicting = fixOf(t, codeFlagConflict, read&o.flagged(), inFile(key, value), o.flag+"="+b)
			equal := fixOf(t, codeFlagConflict, read&o.flagged(), inFile(key, value), o.flag+"="+a)
			assert.Equal(t, automatic, equal, "%s with the flag's own value", key)
		}
		if o.shape == boolean || o.shape == integer {
			quoted = fixOf(t, codeWrongType, read, inFile(key, tree.NewString(value.Text)))
		}
		misspelt := noCase
		// dockerd lets any object pass whose members are named like options.
		if !o.container {
			misspelt = fixOf(t, codeUnknownKey, read, inFile("_"+key, value))
		}
		row(key, misspelt, quoted, conflicting)
	}

	members := map[string][]string{
		"features": {"buildkit", "cdi", "containerd-migration", "containerd-snapshotter", "embedded-containerd"},
	}
	for _, known := range logDrivers {
		members["log-opts"] = slices.AppendSeq(members["log-opts"], maps.Keys(known))
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		o := options.byKey[key]
		for _, name := range slices.Compact(slices.Sorted(slices.Values(members[key]))) {
			file := tableOf(key, flagValue(o, name+"=true"))
			row(key+"."+name, noCase, noCase, fixOf(t, codeFlagConflict, every, file, o.flag+"="+name+"=false"))
		}
	}
	testnode.Golden(t, "testdata/fixes.golden", got.String())
}
