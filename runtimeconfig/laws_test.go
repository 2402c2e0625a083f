package runtimeconfig_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var seeds = flag.Int("seeds", 400, "how many documents to generate for each law and format")

var formats = map[string]runtimeconfig.Format{"toml": runtimeconfig.TOML, "json": runtimeconfig.JSON, "yaml": runtimeconfig.YAML}

// trial is one generated document.
type trial struct {
	*author
	t      *testing.T
	format runtimeconfig.Format
	root   table
	doc    *runtimeconfig.Document
}

func forEachDocument(t *testing.T, law func(*testing.T, trial)) {
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			var x trial
			seed := 0
			t.Cleanup(func() {
				if t.Failed() && x.doc != nil {
					t.Logf("seed %d:\n%s", seed, x.doc.Bytes())
				}
			})
			for ; seed < *seeds; seed++ {
				x = trial{author: newAuthor(seed), t: t, format: format}
				x.root = x.table(3)
				x.doc = x.parse(x.root)
				law(t, x)
			}
		})
	}
}

func (x trial) parse(root table) *runtimeconfig.Document {
	text := x.file(root, x.format)
	doc, err := runtimeconfig.Parse("file", []byte(text), x.format)
	require.NoError(x.t, err, text)
	require.Equal(x.t, text, string(doc.Bytes()))
	x.means(root, doc)
	return doc
}

// means checks a document's bytes, read afresh.
func (x trial) means(want any, doc *runtimeconfig.Document) {
	x.t.Helper()
	again, err := runtimeconfig.Parse("file", doc.Bytes(), x.format)
	require.NoError(x.t, err)
	var got any
	require.NoError(x.t, again.Get(nil).Decode(&got))
	require.Equal(x.t, want, got, "%s", doc.Bytes())
}

func TestSetThenGet(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, at := range places(nil, x.root)[1:] {
			value := x.value(2)
			doc, err := x.doc.Set(at.path, value)
			require.NoError(t, err, "%s = %#v", at.path, value)
			x.means(with(x.root, at.path, value), doc)
		}
	})
}

func TestDeleteKeepsEveryOtherValue(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, at := range places(nil, x.root)[1:] {
			doc, err := x.doc.Delete(at.path)
			require.NoError(t, err, at.path)
			x.means(with(x.root, at.path, nil), doc)
		}
	})
}

func TestSettingTheSameValueChangesNoByte(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, at := range places(nil, x.root) {
			doc, err := x.doc.Set(at.path, at.value)
			require.NoError(t, err)
			require.Equal(t, string(x.doc.Bytes()), string(doc.Bytes()))
		}
	})
}

func TestChangingOneValueChangesOneLine(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, at := range places(nil, x.root) {
			if _, isContainer := x.vacancy(at); isContainer {
				continue
			}
			doc, err := x.doc.Set(at.path, "changed")
			require.NoError(t, err)
			before, after := strings.Split(string(x.doc.Bytes()), "\n"), strings.Split(string(doc.Bytes()), "\n")
			line := x.doc.Position(at.path).Line - 1
			require.Contains(t, after[line], "changed")
			after[line] = before[line]
			require.Equal(t, before, after)
		}
	})
}

func TestAddThenDeleteRestoresTheBytes(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, at := range places(nil, x.root) {
			path, ok := x.vacancy(at)
			value := x.value(2)
			// A [[list]] has to be written anew to hold anything but tables.
			if _, isTable := value.(table); !ok || isTableList(at.value) && !isTable {
				continue
			}
			added, err := x.doc.Set(path, value)
			require.NoError(t, err, "%s = %#v", path, value)
			x.means(with(x.root, path, value), added)
			deleted, err := added.Delete(path)
			require.NoError(t, err)
			require.Equal(t, string(x.doc.Bytes()), string(deleted.Bytes()), "%s", added.Bytes())
		}
	})
}

func TestPatchOfDiffMeansTheOther(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, other := range []table{x.mutate(x.root), x.mutate(x.mutate(x.root)), x.table(3)} {
			changes := runtimeconfig.Diff(x.doc, x.parse(other))
			doc, err := x.doc.Patch(changes...)
			require.NoError(t, err, changes)
			x.means(other, doc)

			text, err := json.Marshal(changes)
			require.NoError(t, err)
			changes = nil
			require.NoError(t, json.Unmarshal(text, &changes))
			doc, err = x.doc.Patch(changes...)
			require.NoError(t, err, changes)
			x.means(other, doc)
		}
	})
}

func TestLayoutIsNoDifference(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		for _, x.format = range []runtimeconfig.Format{runtimeconfig.TOML, runtimeconfig.JSON, runtimeconfig.YAML} {
			require.Empty(t, runtimeconfig.Diff(x.doc, x.parse(x.root)))
		}
	})
}

func TestMerge3TakesTheSideThatChanged(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		other := x.mutate(x.root)
		changed := x.parse(other)
		ours, conflicts, err := runtimeconfig.Merge3(x.doc, changed, x.doc)
		require.NoError(t, err)
		require.Empty(t, conflicts)
		require.Equal(t, string(changed.Bytes()), string(ours.Bytes()))

		theirs, conflicts, err := runtimeconfig.Merge3(x.doc, x.doc, changed)
		require.NoError(t, err)
		require.Empty(t, conflicts)
		x.means(other, theirs)

		_, _, err = runtimeconfig.Merge3(x.doc, changed, x.parse(x.mutate(x.root)))
		require.NoError(t, err)
	})
}

func TestMergingTwiceIsMergingOnce(t *testing.T) {
	forEachDocument(t, func(t *testing.T, x trial) {
		overlay := x.parse(x.mutate(x.root))
		once, err := runtimeconfig.Merge(x.doc, overlay)
		require.NoError(t, err, "%s", overlay.Bytes())
		twice, err := runtimeconfig.Merge(once, overlay)
		require.NoError(t, err)
		require.Equal(t, string(once.Bytes()), string(twice.Bytes()))
	})
}
