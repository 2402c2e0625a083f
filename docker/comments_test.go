package docker

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// commentedJSON writes a random value twice: plain, and with comments and trailing commas.
type commentedJSON struct {
	*rand.Rand
	plain, commented strings.Builder
	hasComments      bool
}

func (g *commentedJSON) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// words returns text full of what starts or ends a comment, a string or a value.
func (g *commentedJSON) words() (text string) {
	for range g.IntN(5) {
		text += g.pick("#", "/", "//", "/*", "*/", "*", `"`, `\`, ",", "]", "}", " ", "  ", "a", "é", "\ue000", "\ue001")
	}
	return text
}

// gap writes what may stand between two tokens.
func (g *commentedJSON) gap() {
	for range g.IntN(3) {
		lineEnd := g.pick("\n", "\r\n")
		block := strings.ReplaceAll(g.words()+g.pick("", lineEnd)+g.words(), "*/", "* /")
		text := g.pick(" ", "\t", lineEnd, "//"+g.words()+lineEnd, "#"+g.words()+lineEnd, "/*"+block+"*/")
		g.hasComments = g.hasComments || strings.TrimSpace(text) != ""
		g.commented.WriteString(text)
	}
}

func (g *commentedJSON) token(text string) {
	g.plain.WriteString(text)
	g.commented.WriteString(text)
	g.gap()
}

func (g *commentedJSON) text() {
	quoted, _ := json.Marshal(g.words())
	g.token(string(quoted))
}

func (g *commentedJSON) value(depth int) {
	switch g.IntN(2 + min(depth, 3)) {
	case 0:
		g.token(g.pick("null", "true", "-1.50e3", "9007199254740993"))
	case 1:
		g.text()
	default:
		g.container(g.pick("[]", "{}"), depth-1)
	}
}

func (g *commentedJSON) container(brackets string, depth int) {
	g.token(brackets[:1])
	for left := g.IntN(4); left > 0; left-- {
		if brackets == "{}" {
			g.text()
			g.token(":")
		}
		g.value(depth)
		if left > 1 {
			g.token(",")
		} else if g.IntN(2) == 0 {
			g.commented.WriteString(",")
			g.gap()
		}
	}
	g.token(brackets[1:])
}

func TestPlainJSONKeepsEveryValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		g := commentedJSON{Rand: random}
		g.gap()
		g.container("{}", 3)
		src := g.commented.String()

		plain, hadComments, err := plainJSON([]byte(src))
		require.NoError(t, err, "%q", src)
		require.Equal(t, g.hasComments, hadComments, "%q", src)
		// Compact keeps each token's bytes, the order of keys and their repeats.
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, plain), "%q", src)
		require.Equal(t, g.plain.String(), compact.String(), "%q", src)

		again, _, err := plainJSON(plain)
		require.NoError(t, err)
		require.Equal(t, string(plain), string(again), "plain JSON stays as it is")
	}
}
