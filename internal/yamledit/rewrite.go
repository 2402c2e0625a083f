package yamledit

import "github.com/goruntimeconfig/go-runtimeconfig/internal/tree"

// Rewrite returns the text of root's source, spliced to mean want.
func Rewrite(root, want *tree.Node) (string, error) {
	if !tree.Equal(root, want) {
		return "", root.Position().Errorf("this edit cannot be made in place")
	}
	return root.Source.Text, nil
}
