// Package secret keeps passwords and tokens out of diffs and messages. It knows
// a secret by its key, or by its place in a URL or an assignment.
package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Mask stands in for a secret.
const Mask = "<redacted>"

// A secret's name ends in one of these, so "password_file" is none.
const names = `passw(?:or)?d|passphrase|secret|token|credentials?|(?:api|access|secret|private)[-_]?key|authorization|cookie`

var (
	secretKey   = regexp.MustCompile(`(?i)(?:^auth|` + names + `)$`)
	urlUserinfo = regexp.MustCompile(`(://)[^\s/"']*(?::[^\s"']*)?@|(^|[\s"'=])[\w.%-]+:[^\s/"'@]+@([\w.-]+(?::\d+)?(?:$|[\s/"']))`)
	assignment  = regexp.MustCompile(`(?i)((?:\bauth|` + names + `)\\?["']?[ \t]*[=:][ \t]*\[?)(?:"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|(?:Basic |Bearer )?[^\s{][^\s&]*)`)
)

// Text masks the secrets in free text, and keeps its lines.
func Text(s string) string {
	if strings.Contains(s, "@") {
		s = urlUserinfo.ReplaceAllString(s, "${1}${2}"+Mask+"@${3}")
	}
	if strings.ContainsAny(s, "=:") && mayNameSecret(s) {
		s = assignment.ReplaceAllString(s, "${1}"+Mask)
	}
	return s
}

// mayNameSecret spares most text the slow patterns.
func mayNameSecret(s string) bool {
	s = strings.ToLower(s)
	return slices.ContainsFunc([]string{"pass", "secret", "token", "credential", "key", "auth", "cookie"}, func(part string) bool {
		return strings.Contains(s, part)
	})
}

// holdsSecret reports whether the scalar n, at path, is secret as a whole.
func holdsSecret(path []string, n *tree.Node) bool {
	if len(path) == 0 || n.Text == "" || n.Kind == tree.Bool {
		return false
	}
	// Any HTTP header that a registry needs may be a credential.
	if slices.ContainsFunc(path[:len(path)-1], func(key string) bool { return key == "header" || key == "headers" }) {
		return true
	}
	key := path[len(path)-1]
	return mayNameSecret(key) && secretKey.MatchString(key)
}

// Redact returns n, which stands at path, with its secrets masked. It returns n
// itself if there are none.
func Redact(path []string, n *tree.Node) *tree.Node {
	if n == nil {
		return nil
	}
	if len(n.Children) == 0 {
		text := Mask
		if !holdsSecret(path, n) {
			text = Text(n.Text)
		}
		if text == n.Text {
			return n
		}
		masked := *n
		masked.Kind, masked.Text, masked.Edited = tree.String, text, true
		return &masked
	}
	children := make([]*tree.Node, len(n.Children))
	for i, child := range n.Children {
		children[i] = Redact(childPath(path, n, child), child).Named(Text(child.Key))
	}
	if slices.Equal(children, n.Children) {
		return n
	}
	return n.WithChildren(children)
}

func childPath(path []string, parent, child *tree.Node) []string {
	if parent.Kind == tree.Array {
		return path
	}
	return append(slices.Clip(path), child.Key)
}

// Path masks the secrets in keys, such as a mirror's URL.
func Path(path []string) string { return Text(tree.FormatPath(path)) }
