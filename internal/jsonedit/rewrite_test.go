package jsonedit

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/require"
	"github.com/tailscale/hujson"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// FuzzRewrite holds the parser and the splicer to hujson, which also reads comments
// and trailing commas. Both must take the same texts and see the same values in them,
// before and after edits. Plain JSON must also stay valid for encoding/json.
func FuzzRewrite(f *testing.F) {
	for _, text := range []string{
		`{"a": [1, 2], "b": {}}`,
		"// c\n{\"a\" : [1\n, 2 /* b */ ,], \"b\": { }}",
		"{\r\n  // above\r\n  \"a\": 1, // beside\r\n  \"b\": [\r\n    \"//\", /* x\r\n y */\r\n  ],\r\n} // end",
		`{"a": 1, /**/ "a": {"b": [[], {},],},}`,
		"[ // only a comment\n]", `[,]`, `[1,,]`, `[1 /*/ ]`, `1 // 2`,
	} {
		for seed := range uint64(20) {
			f.Add(text, seed)
		}
	}
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		if strings.Count(text, "[")+strings.Count(text, "{") > tree.MaxDepth-10 {
			return // hujson has no limit on nesting
		}
		source := &tree.Source{Format: tree.JSON, Text: text}
		root, err := Parse(source)
		if err == nil && hasCommentThatHujsonRefuses(source) {
			return
		}
		isValid := err == nil && !source.Has(tree.NoValue) && !source.Has(tree.TrailingText)
		_, err = standardize(text)
		require.Equal(t, err == nil, isValid, "hujson says: %v", err)
		if !isValid {
			return
		}
		requireMeans(t, text, root)

		want := editAtRandom(root, rand.New(rand.NewPCG(seed, 0)))
		got, err := Rewrite(root, want)
		require.NoError(t, err)
		requireMeans(t, got, want)
		if json.Valid([]byte(text)) {
			require.True(t, json.Valid([]byte(got)), "%q is no longer plain JSON", got)
		}
	})
}

func hasCommentThatHujsonRefuses(source *tree.Source) bool {
	return slices.ContainsFunc(source.Comments, func(comment tree.Span) bool {
		return tree.CheckText(source.Slice(comment)) != nil
	})
}

// standardize adds the line break that hujson demands after a last comment.
func standardize(text string) ([]byte, error) { return hujson.Standardize([]byte(text + "\n")) }

// requireMeans checks that hujson reads text as want.
func requireMeans(t *testing.T, text string, want *tree.Node) {
	t.Helper()
	standard, err := standardize(text)
	require.NoError(t, err, "%q", text)
	if diff := cmp.Diff(decode(t, []byte(want.JSON())), decode(t, standard), cmp.Comparer(sameNumber)); diff != "" {
		t.Fatalf("%q means something else to hujson (-ours +hujson):\n%s", text, diff)
	}
}

func decode(t *testing.T, text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value))
	return value
}

// sameNumber compares digits, so that no size of number is rounded.
func sameNumber(a, b json.Number) bool {
	isZero := func(n json.Number) bool { return n == "0" || n == "-0" }
	return a == b || (isZero(a) && isZero(b))
}

// editAtRandom replaces, removes and inserts values all over n.
func editAtRandom(n *tree.Node, random *rand.Rand) *tree.Node {
	newValue := func() *tree.Node {
		values := []*tree.Node{
			tree.NewInt(7), tree.NewString("*/ \"é\"\n//"), tree.NewTable(), tree.NewStrings([]string{"x", "y"}),
			tree.NewTable(tree.NewArray(tree.NewTable(tree.NewBool(true).Named("on"))).Named("list")),
		}
		return values[random.IntN(len(values))]
	}
	if random.IntN(8) == 0 {
		return newValue().Named(n.Key)
	}
	if !n.Is(tree.Array) && !n.Is(tree.Table) {
		return n
	}
	var children []*tree.Node
	for _, child := range n.Children {
		if random.IntN(4) > 0 {
			children = append(children, editAtRandom(child, random))
		}
	}
	for range random.IntN(3) {
		key := "new" + strconv.Itoa(random.Int())
		children = slices.Insert(children, random.IntN(len(children)+1), newValue().Named(key))
	}
	return n.WithChildren(children)
}
