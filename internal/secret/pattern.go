package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Mask stands in for a secret.
const Mask = tree.Mask

const (
	// name matches the end of a secret's name, so "password_file" is none.
	name = `(?:(?:\b|_)(?:auth|pass|pwd)|passw(?:or)?d|passphrase|secret|token|credentials?|` +
		`(?:api|access|secret|private|license)[-_]?key|authorization|cookie)`
	flagName = `--[\w-]*` + name
	// assigned matches up to the value in `token = x`, `"token": x` and `\"token\":x`.
	assigned = name + `\\?["']?[ \t]*[=:][ \t]*`
)

// nameParts has a part of each name.
var nameParts = []string{"pass", "pwd", "secret", "token", "credential", "key", "auth", "cookie"}

// mayNameSecret spares most text the slow patterns.
func mayNameSecret(s string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc(nameParts, func(part string) bool { return strings.Contains(s, part) })
}

// pattern finds secrets: they are what its groups capture.
type pattern struct{ *regexp.Regexp }

func anyOf(alternatives ...string) pattern {
	return pattern{regexp.MustCompile(`(?im)` + strings.Join(alternatives, "|"))}
}

// find returns the secrets in s. It goes on from the end of each secret, not of
// each match, since what ends one assignment may start the next.
func (p pattern) find(s string) []tree.Span {
	var spans []tree.Span
	for from := 0; from < len(s); {
		match := p.FindStringSubmatchIndex(s[from:])
		if match == nil {
			break
		}
		next := match[1]
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] == group[1] {
				continue
			}
			value := strings.TrimSuffix(s[from+group[0]:from+group[1]], "\r")
			if harmless.MatchString(value) {
				next = group[0]
				continue
			}
			next = group[1]
			spans = append(spans, tree.SpanOf(from+group[0], from+group[0]+len(value)))
		}
		from += max(next, 1)
	}
	return spans
}

// harmless is a value that is a switch, empty or masked already.
var harmless = regexp.MustCompile(`^\s*(?:` + Mask + `|(?:(?:true|false)["']?|""|''|)[\s,\]}]*$)`)
