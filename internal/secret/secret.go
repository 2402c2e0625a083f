// Package secret keeps passwords and tokens out of diffs and messages. It knows
// a secret by its key, or by its place in a URL or an assignment.
package secret

import (
	"regexp"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

var (
	secretKey = regexp.MustCompile(`(?i)` + name + `$`)
	// variable is a string that is one assignment, such as an item of env.
	variable = anyOf(`\A[\w.-]*` + name + `=((?s:.*))`)
)

// holdsSecret reports whether the scalar n, at path, is secret as a whole.
func holdsSecret(path []string, n *tree.Node) bool {
	if len(path) == 0 || n.Text == "" || n.Kind == tree.Bool {
		return false
	}
	// Any HTTP header that a registry needs may be a credential.
	if slices.ContainsFunc(path[:len(path)-1], func(key string) bool { return key == "header" || key == "headers" }) {
		return true
	}
	// Among credentials, a key that is misspelt is shown in a finding.
	key := path[len(path)-1]
	return isSecretKey(key) || tree.HasSuffix(path, []string{"auth", key}) && !strings.HasPrefix(strings.ToLower(key), "user")
}

func isSecretKey(key string) bool { return mayNameSecret(key) && secretKey.MatchString(key) }

// maskedText returns the text of the scalar n, at path, with its secrets masked.
func maskedText(path []string, n *tree.Node) string {
	switch {
	case holdsSecret(path, n):
		return Mask
	case mayNameSecret(n.Text):
		return Text(variable.mask(n.Text))
	}
	return tree.MaskUserinfo(n.Text)
}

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
		masked.Kind, masked.Text, masked.Edited = tree.String, text, true
		return &masked
	}
	children := make([]*tree.Node, len(n.Children))
	for i, child := range n.Children {
		children[i] = Redact(childPath(path, n, i), child).Named(tree.MaskUserinfo(child.Key))
	}
	if slices.Equal(children, n.Children) {
		return n
	}
	return n.WithChildren(children)
}

var flag = regexp.MustCompile(`^--?[\w-]+$`)

// childPath returns the path by which to judge a child. An item of a list goes by
// the list's key, or by the flag before it, as in ["--token", "x"].
func childPath(path []string, parent *tree.Node, i int) []string {
	switch {
	case parent.Kind != tree.Array:
		return append(slices.Clip(path), parent.Children[i].Key)
	case i > 0 && isSecretKey(parent.Children[i-1].Text) && flag.MatchString(parent.Children[i-1].Text):
		return append(slices.Clip(path), parent.Children[i-1].Text)
	}
	return path
}
