package yamledit

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

func parse(text string) (*tree.Node, error) {
	return Parse(&tree.Source{Name: "f.yaml", Format: tree.YAML, Text: text})
}

func mustParse(t testing.TB, text string) *tree.Node {
	t.Helper()
	root, err := parse(text)
	require.NoError(t, err, "%q", text)
	return root
}

// bare drops n's positions, as for a value that a program made.
func bare(n *tree.Node) *tree.Node {
	made := &tree.Node{Key: n.Key, Kind: n.Kind, Text: n.Text}
	for _, child := range n.Children {
		made.Append(bare(child))
	}
	return made
}

func cases(t testing.TB) []txtar.File {
	archive, err := txtar.ParseFile("testdata/edits.txtar")
	require.NoError(t, err)
	for i, file := range archive.Files {
		archive.Files[i].Data = []byte(strings.TrimSuffix(string(file.Data), "\\\n"))
	}
	return archive.Files
}

func edited(t *testing.T, text, edits string) (string, error) {
	root := mustParse(t, text)
	b := root.Edit()
	for edit := range strings.SplitSeq(edits, " ; ") {
		path, json, isSet := strings.Cut(strings.TrimPrefix(edit, "-"), "=")
		if !isSet {
			b.Delete(strings.Split(path, "/"))
			continue
		}
		value := bare(mustParse(t, json))
		// Items that the list already has are moved.
		for _, old := range root.Get(path).Items() {
			if i := slices.IndexFunc(value.Items(), func(n *tree.Node) bool { return tree.Equal(n, old) }); i >= 0 {
				value.Children[i] = old
			}
		}
		require.NoError(t, b.Set(strings.Split(path, "/"), value))
	}
	want := b.Done()
	got, err := Rewrite(root, want)
	require.True(t, err != nil || means(got, want), "%s gives\n%s", edits, got)
	return got, err
}

func TestEdits(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	var golden strings.Builder
	for _, c := range cases(t) {
		got, err := edited(t, string(c.Data), c.Name)
		if err != nil {
			got = "refused: " + err.Error() + "\n"
		} else if strings.Contains(string(c.Data), "\n") {
			windows, err := edited(t, crlf(string(c.Data)), c.Name)
			require.NoError(t, err)
			require.Equal(t, crlf(got), windows)
		}
		if !strings.HasSuffix(got, "\n") {
			got += "\\\n"
		}
		fmt.Fprintf(&golden, "-- %s --\n%s", c.Name, got)
	}
	testnode.Golden(t, "testdata/edits.golden", golden.String())
}

func TestInsertedNodesBringTheirComments(t *testing.T) {
	const overlay = "# above b\nb: # beside b\n  # above c\n  c: 0644 # beside c\n  d:\n    # above e\n    - e: | # beside e\n        x\n      f: 1 # beside f\n"
	root := mustParse(t, "a: 1\n")
	want, err := root.With([]string{"b"}, mustParse(t, overlay).Get("b"))
	require.NoError(t, err)
	got, err := Rewrite(root, want)
	require.NoError(t, err)
	require.Equal(t, "a: 1\n"+overlay, got)
}

func paths(n *tree.Node, path []string) [][]string {
	all := [][]string{path}
	for i, child := range n.Children {
		key := child.Key
		if n.Kind == tree.Array {
			key = strconv.Itoa(i)
		}
		all = append(all, paths(child, append(slices.Clip(path), key))...)
	}
	return all
}

// Edits of one batch meet at the same offsets, which single ones never do.
func TestBatchesOfEdits(t *testing.T) {
	var texts []string
	for _, c := range cases(t) {
		if text := string(c.Data); !strings.ContainsAny(text, "&!?") {
			texts = append(texts, text)
		}
	}
	values := mustParse(t, `[1, null, "y", "a\nb\n", [], {}, [p, [q]], {k: {l: 1}, m: [{n: 1, o: 2}]}]`).Children
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		root := mustParse(t, texts[random.IntN(len(texts))])
		for range 3 {
			want := root
			for range 1 + random.IntN(5) {
				all := paths(want, nil)
				path, value := all[random.IntN(len(all))], bare(values[random.IntN(len(values))])
				switch old := want.Get(path...); {
				case isCollection(old) && random.IntN(3) > 0:
					children := append(slices.Clone(old.Children), value.Named("k"+strconv.Itoa(random.Int())))
					random.Shuffle(len(children), func(i, j int) { children[i], children[j] = children[j], children[i] })
					value = old.WithChildren(children)
					value.Ordered = true
				case random.IntN(2) == 0:
					value = nil
				}
				var err error
				want, err = want.With(path, value)
				require.NoError(t, err)
			}
			got, err := Rewrite(root, want)
			require.NoError(t, err)
			require.True(t, means(got, want), "seed %d: %q gives %q, not %s", seed, root.Source.Text, got, want.JSON())
			root = mustParse(t, got)
		}
	}
}

// fragile matches what can make an edit fail the caller's check: a block scalar, a
// tag, a comment or anchor that touches a value, or a tab where YAML seldom allows one.
var fragile = regexp.MustCompile(`[|>!]|\S#|&[\w-]+[^\w\s-]|(\n|-) *\t`)

// FuzzEdit sets, adds and deletes at one path of whatever parses.
func FuzzEdit(f *testing.F) {
	for _, c := range cases(f) {
		for place := range uint8(8) {
			f.Add(string(c.Data), place, []string{`x`, `{k: [1, {l: "a\nb\n"}], m: "y"}`, `[]`}[place%3])
		}
	}
	f.Fuzz(func(t *testing.T, text string, place uint8, valueText string) {
		root, err := parse(text)
		if err != nil {
			var fault *tree.Error
			require.ErrorAs(t, err, &fault)
			require.Positive(t, fault.Line)
			return
		}
		value, err := parse(valueText)
		if err != nil || root.Source.Has(tree.TrailingText) || len(text) > 600 || len(valueText) > 100 {
			return
		}
		value = bare(value)
		all := paths(root, nil)
		path := all[int(place)%len(all)]
		become := func(from *tree.Node, path []string, value *tree.Node) *tree.Node {
			want, err := from.With(path, value)
			require.NoError(t, err)
			got, err := Rewrite(from, want)
			if err != nil {
				return nil
			}
			if !means(got, want) {
				require.True(t, fragile.MatchString(text), "%q at %q gives %q, not %s", from.Source.Text, path, got, want.JSON())
				return nil
			}
			return mustParse(t, got)
		}
		old := root.Get(path...)
		require.Equal(t, text, become(root, path, bare(old)).Source.Text)
		become(root, path, value)
		become(root, path, nil)
		key := "new"
		if old.Kind == tree.Array {
			key = strconv.Itoa(len(old.Children))
		}
		if !isCollection(old) || old.Get(key) != nil {
			return
		}
		if added := become(root, append(path, key), value); added != nil && !strings.ContainsAny(text, "|>") {
			require.Equal(t, text, become(added, append(path, key), nil).Source.Text, "by way of %q", added.Source.Text)
		}
	})
}

func BenchmarkThousandChanges(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "key%d: # comment\n  name: old\n  list: [a, b]\n", i)
	}
	for b.Loop() {
		root := mustParse(b, text.String())
		want := root.Edit()
		for _, member := range root.Children {
			require.NoError(b, want.Set([]string{member.Key, "added"}, tree.NewString("new")))
		}
		_, err := Rewrite(root, want.Done())
		require.NoError(b, err)
	}
}
