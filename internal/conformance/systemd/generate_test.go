//go:build linux

package systemd

import (
	"flag"
	"math/rand/v2"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the generated units")
	units = flag.Int("units", 300, "number of generated units in each test")
)

type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(*seed, 0))} }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// rarely returns one of choices in one call of twelve, and otherwise nothing.
func (g generator) rarely(choices ...string) string {
	if g.IntN(12) > 0 {
		return ""
	}
	return g.pick(choices...)
}

func (g generator) some(most int, separator string, part func() string) string {
	parts := make([]string, 1+g.IntN(most))
	for i := range parts {
		parts[i] = part()
	}
	return strings.Join(parts, separator)
}

func (g generator) word() string {
	return g.some(2, "", func() string {
		return g.pick("a", "--b=c", `"d e"`, `'f "g'`, `""`, "$A", "$B", `"$C"`, "${A}", "${B}", "${U}", "$U", "$$", "$", "${A:-x}", "${A",
			"%n", "%N", "%p", "%j", "%%", "%-", `\x41`, `\101`, `\s`, `\u00e9`, `\\`, `\"`, `'\''`, "é", "#", "/z")
	})
}

func (g generator) space() string {
	return g.pick(" ", " ", " ", "\t ", " \\\n", "\\\n  ", " \\\n# note \\\n ; note\n") + g.rarely("\\\n\n", `\; `, `\q `)
}

func (g generator) command(program string) string {
	return g.rarely("-", ":", "-:", "+") + g.pick(program, `"`+program+`"`, "@"+program+" name") +
		g.some(5, "", func() string { return g.space() + g.word() })
}

func (g generator) environment() string {
	return "Environment=" + g.some(3, " ", func() string {
		name := g.pick("A", "B", "C") + g.rarely("-", " ")
		return g.pick(name+"="+g.word(), `"`+name+`=x 'y z' \\w"`, name+"=") + g.rarely(`"`, `\q`, "%z")
	})
}

func (g generator) environmentFile() string {
	return g.encode(g.some(5, "\n", func() string {
		value := g.some(3, "", func() string {
			return g.pick("a", " ", "--b c", `"d e"`, `'f\ g'`, `"h\"\$\i"`, "\"j\nk\"", "\\\n", `\ `, "$A", "# l", `"'m n'"`, "\"o\\\np\"")
		})
		return g.rarely("# ", "; ", "export ", "  ") + g.pick("A", "B", "C") + g.pick("=", "=", " = ") + value + g.rarely(`"`, "'")
	}))
}

// encode gives text the line ends and marks that editors leave.
func (g generator) encode(text string) string {
	text = g.rarely("\ufeff") + text + g.pick("\n", "\n", "")
	return strings.ReplaceAll(text, "\n", g.pick("\n", "\n", "\n", "\r\n"))
}

func texts(words []service.Word) []string {
	list := []string{}
	for _, word := range words {
		list = append(list, word.Text)
	}
	return list
}

func isRefused(command *service.Command) bool {
	for _, doubt := range command.Doubts {
		if doubt.Fatal {
			return true
		}
	}
	return false
}
