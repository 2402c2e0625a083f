package runtimeconfig_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func TestConflictsInACallersOwnFiles(t *testing.T) {
	for _, c := range []struct {
		name, original, first, second string
		need                          runtimeconfig.Path
		taken                         string
	}{
		{"changed.toml", "", "a = 1\n", "a = 2\n", nil, "a"},
		{"beside.toml", "", "a = 1\n", "a = 1\nb = 1\n", nil, ""},
		{"theirs.toml", "b = 1\n", "b = 1\na = 1\n", "b = 2\na = 1\n", nil, ""},
		{"needed.toml", "b = 1\n", "b = 1\na = 1\n", "b = 2\na = 1\n", runtimeconfig.Path{"b"}, "b"},
		{"removed.toml", "b = 1\n", "a = 1\n", "a = 1\nb = 1\n", nil, "b"},
		{"list.toml", "", "imports = ['a']\n", "imports = ['a', 'b']\n", nil, ""},
		{"item.toml", "", "l = ['a']\n", "l = ['a', 'b']\n", runtimeconfig.Path{"l", "a"}, ""},
		{"lost-item.toml", "", "l = ['a']\n", "l = ['b']\n", runtimeconfig.Path{"l", "a"}, "l.a"},
		{"lines.txt", "", "token one\n", "token two\n", nil, "a line"},
		{"more-lines.txt", "", "token one\n", "token one\ntoken two\n", nil, ""},
	} {
		write := func(text string, opts runtimeconfig.WriteOptions) runtimeconfig.Edit {
			return func(draft *runtimeconfig.Draft) error { return draft.Write("/"+c.name, []byte(text), opts) }
		}
		var opts runtimeconfig.WriteOptions
		if c.need != nil {
			opts.Needs = append(opts.Needs, c.need)
		}
		node := apply(t, testnode.Files{"/" + c.name: c.original}, "one", write(c.first, opts))
		plan, err := runtimeconfig.NewPlan(node.FS(), "two", write(c.second, runtimeconfig.WriteOptions{}))
		require.NoError(t, err)
		_, lasting, err := runtimeconfig.Owners(plan.After(), nil)
		require.NoError(t, err)

		var got, want []string
		for _, f := range append(plan.Findings(), lasting...) {
			got = append(got, f.Message)
		}
		if c.taken != "" {
			want = []string{"two takes " + c.taken + " from one", "two has taken " + c.taken + " from one"}
		}
		assert.Equal(t, want, got, c.name)
	}
}
