// Package secret keeps passwords and tokens out of diffs and messages.
//
// It knows a secret by its key, or by its place in a URL or an assignment:
//
//	env = ["API_TOKEN=a b", "PROXY=http://me:a/b@proxy"]
//	env = ["API_TOKEN=<redacted>", "PROXY=http://<redacted>@proxy"]
//
// A password may hold any character, so the hard part is where it ends. That
// depends on what is known about the text:
//
//   - A decoded value is known as a whole, and its secret runs to its end ([Redact]).
//   - In a message, a program has done the quoting, so quotes are trusted ([Text]).
//   - In a comment or a file that cannot be parsed, a person has, so the secret runs
//     to the end of its line ([File]).
//
// Each rule finds spans in the original text and all are masked at once, so that no
// rule hides the clue that another needs.
package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

var (
	secretKey = regexp.MustCompile(`(?i)` + name + `$`)
	// inValue finds the secret in a string such as an item of env or a command line.
	inValue = anyOf(
		name+`["']?[ \t]*=((?s:.*))`,
		flagName+`[ \t]((?s:.*))`,
		`authorization:[ \t]*((?s:.*))`,
	)
)

// holdsSecret reports whether the scalar n, at path, is secret as a whole.
func holdsSecret(path []string, n *tree.Node) bool {
	if len(path) == 0 || n.Text == "" || n.Kind == tree.Bool {
		return false
	}
	// Any HTTP header that a registry needs may be a credential.
	if slices.ContainsFunc(path[:len(path)-1], isHeaderTable) {
		return true
	}
	// Among credentials, a key that is misspelt is shown in a finding.
	key := path[len(path)-1]
	isCredential := tree.HasSuffix(path, []string{"auth", key}) && !strings.HasPrefix(strings.ToLower(key), "user")
	return isCredential || isSecretKey(key)
}

// isHeaderTable knows those of containerd and the kubelet.
func isHeaderTable(key string) bool {
	return key == "header" || key == "headers" || key == "staticPodURLHeader"
}

func isSecretKey(key string) bool { return mayNameSecret(key) && secretKey.MatchString(key) }

// maskedText returns the text of the scalar n, at path, with its secrets masked.
func maskedText(path []string, n *tree.Node) string {
	if holdsSecret(path, n) {
		return Mask
	}
	spans := tree.Userinfo(n.Text)
	if mayNameSecret(n.Text) {
		spans = slices.Concat(spans, inValue.find(n.Text), inMessage.find(n.Text))
	}
	return tree.MaskSpans(n.Text, spans)
}

func maskedKey(key string) string { return tree.MaskSpans(key, tree.Userinfo(key)) }

// Redact returns n, which stands at path, with its secrets masked. It returns n
// itself if there are none.
func Redact(path []string, n *tree.Node) *tree.Node {
	if n == nil {
		return nil
	}
	if len(n.Children) == 0 {
		text := maskedText(path, n)
		if text == n.Text {
			return n
		}
		masked := *n
		masked.Kind = tree.String
		masked.Text = text
		masked.Edited = true
		return &masked
	}
	children := make([]*tree.Node, len(n.Children))
	for i, child := range n.Children {
		children[i] = Redact(childPath(path, n, i), child).Named(maskedKey(child.Key))
	}
	if slices.Equal(children, n.Children) {
		return n
	}
	return n.WithChildren(children)
}

// Path spells path with the secrets in its keys masked, such as in a mirror's URL.
func Path(path []string) string {
	masked := make([]string, len(path))
	for i, key := range path {
		masked[i] = maskedKey(key)
	}
	return tree.FormatPath(masked)
}

var flag = regexp.MustCompile(`^--?[\w-]+$`)

func isSecretFlag(text string) bool { return isSecretKey(text) && flag.MatchString(text) }

// childPath returns the path by which to judge a child. An item of a list goes by
// the list's key, or by the flag before it, as in ["--token", "x"].
func childPath(path []string, parent *tree.Node, i int) []string {
	switch {
	case parent.Kind != tree.Array:
		return append(slices.Clip(path), parent.Children[i].Key)
	case i > 0 && isSecretFlag(parent.Children[i-1].Text):
		return append(slices.Clip(path), parent.Children[i-1].Text)
	}
	return path
}
