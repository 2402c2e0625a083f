package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Mask stands in for a secret.
const Mask = tree.Mask

const (
	// name matches the end of a secret's name, so "password_file" is none.
	name = `(?:(?:\b|_)(?:auth|pass|pwd?|psk)|passw(?:or)?d|passphrase|secret|token|credentials?|` +
		`(?:api|access|secret|private|license)[-_]?key|authorization|cookie|otlp_\w*headers)`
	flagName = `--[\w-]*` + name
	// assigned matches up to the value in `token = x`, `"token": x` and `\"token\":x`.
	assigned = name + `\\?["']?[ \t]*[=:][ \t]*`
)

// nameParts has a part of each name. "key" counts only with one of keyKinds, since many messages have it.
var (
	nameParts = []string{"pass", "pw", "psk", "secret", "token", "credential", "auth", "cookie", "otlp"}
	keyKinds  = []string{"api", "access", "private", "license"}
)

// mayNameSecret spares most text the slow patterns.
func mayNameSecret(s string) bool {
	s = strings.ToLower(s)
	has := func(part string) bool { return strings.Contains(s, part) }
	return slices.ContainsFunc(nameParts, has) || (has("key") && slices.ContainsFunc(keyKinds, has))
}

// pattern finds secrets: they are what its groups capture. It is compiled when first
// used, since most programs never need it.
type pattern struct{ compiled func() *regexp.Regexp }

func anyOf(alternatives ...string) pattern {
	source := `(?im)` + strings.Join(alternatives, "|")
	return pattern{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
}

// find returns the secrets in s. It goes on from the end of each secret, not of
// each match, since what ends one assignment may start the next.
func (p pattern) find(s string) []tree.Span {
	var spans []tree.Span
	for from := 0; from < len(s); {
		match := p.compiled().FindStringSubmatchIndex(s[from:])
		if match == nil {
			break
		}
		next := match[1]
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] == group[1] {
				continue
			}
			value := strings.TrimSuffix(s[from+group[0]:from+group[1]], "\r")
			if !harmless.MatchString(value) {
				spans = append(spans, tree.SpanOf(from+group[0], from+group[0]+len(value)))
			}
			next = group[1]
		}
		from += max(next, 1)
	}
	return spans
}

// harmless is a value that is a switch, empty or masked already.
var harmless = regexp.MustCompile(`^\s*(?:(?:true|false|` + Mask + `)["']?|""|'')?[\s,\]}]*$`)
