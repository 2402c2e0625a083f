package secret

import (
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Added reports whether a file's new content has a secret that its old content lacks.
func Added(name string, old, content []byte) bool {
	now := secretsIn(name, content)
	if len(now) == 0 {
		return false
	}
	known := map[string]bool{}
	for _, text := range secretsIn(name, old) {
		known[text] = true
	}
	return slices.ContainsFunc(now, func(text string) bool { return !known[text] })
}

// secretsIn returns the keys and values that hold a secret, or the lines that do in
// a file that has no tree, such as a template.
func secretsIn(name string, content []byte) (found []string) {
	if doc := document.Guess(name, content); doc != nil {
		return appendSecrets(nil, nil, doc.Root())
	}
	plain, masked := File(name, content)
	maskedLines := strings.Split(masked, "\n")
	for i, line := range strings.Split(plain, "\n") {
		if i < len(maskedLines) && maskedLines[i] != line && strings.Contains(maskedLines[i], Mask) {
			found = append(found, strings.TrimSpace(line))
		}
	}
	return found
}

func appendSecrets(found, path []string, n *tree.Node) []string {
	if tree.MaskUserinfo(n.Key) != n.Key {
		found = append(found, n.Key)
	}
	if maskedText(path, n) != n.Text {
		found = append(found, n.Text)
	}
	for i, child := range n.Children {
		found = appendSecrets(found, childPath(path, n, i), child)
	}
	return found
}
