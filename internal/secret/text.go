package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Mask stands in for a secret.
const Mask = tree.Mask

// name matches the end of a secret's name, so "password_file" is none.
const name = `(?:(?:\b|_)(?:auth|pass|pwd)|passw(?:or)?d|passphrase|secret|token|credentials?|` +
	`(?:api|access|secret|private|license)[-_]?key|authorization|cookie)`

// mayNameSecret spares most text the slow patterns.
func mayNameSecret(s string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc([]string{"pass", "pwd", "secret", "token", "credential", "key", "auth", "cookie"}, func(part string) bool {
		return strings.Contains(s, part)
	})
}

// pattern finds secrets: they are what its groups capture.
type pattern struct{ *regexp.Regexp }

func anyOf(alternatives ...string) pattern {
	return pattern{regexp.MustCompile(`(?im)` + strings.Join(alternatives, "|"))}
}

// mask keeps the number of lines.
func (p pattern) mask(s string) string {
	var out strings.Builder
	done := 0
	for _, match := range p.FindAllStringSubmatchIndex(s, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if start, end := group[0], group[1]; start < end && s[start:end] != "true" && s[start:end] != "false" {
				out.WriteString(s[done:start] + Mask + lineBreaks(s[start:end]))
				done = end
			}
		}
	}
	return out.String() + s[done:]
}

func lineBreaks(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) }

const (
	inDoubleQuotes = `((?:[^"\\\n]|\\.)*)`
	inSingleQuotes = `([^'\n]*)`
	word           = `((?:(?:basic|bearer) )?(?:[^\s"']|["']\w)+)`
	assigned       = name + `\\?["']?[ \t]*[=:][ \t]*`
)

var assignment = anyOf(
	assigned+`(?:"`+inDoubleQuotes+`|'`+inSingleQuotes+`|\\"([^"\n]*)\\"|\[([^\]\n]*))`,
	`"[\w.-]*`+name+`=`+inDoubleQuotes+`"`,
	`'[\w.-]*`+name+`=`+inSingleQuotes+`'`,
	name+`["']?[ \t]*=[ \t]*`+word,
	`--[\w-]*`+name+`(?:[ \t]+["']?|["'],[ \t]*["'])([^\s"'-][^\s"']*)`,
	// A colon is also prose, as in "cannot fetch token: connection refused".
	`^[ \t#/-]*[\w-]*`+name+`:[ \t]*([^\s{][^\r\n]*)`,
	`authorization:[ \t]*((?:basic|bearer|token) [^\s"']+)`,
	name+`["']?:[ \t]*([^\s{"']+)(?:["']|[ \t\r]*(?:$|#))`,
)

// Text masks the secrets in free text, and keeps its lines.
func Text(s string) string {
	if s = tree.MaskUserinfo(s); mayNameSecret(s) {
		return assignment.mask(s)
	}
	return s
}

// Path masks the secrets in keys, such as a mirror's URL.
func Path(path []string) string { return tree.MaskUserinfo(tree.FormatPath(path)) }
