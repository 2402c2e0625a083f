package loading

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// problem returns an error at the line of n.
func problem(code runtimeconfig.Code, n *tree.Node, format string, args ...any) engine.Finding {
	return engine.Problem(code, n.Position(), format, args...)
}

// integer returns the value of n, or 0 if it is absent or of another type.
func integer(n *tree.Node) int64 {
	value, _ := n.Int()
	return value
}

// with returns a table with one member set, or for a nil value removed.
func with(table *tree.Node, key string, value *tree.Node) *tree.Node {
	return tree.Put(table, []string{key}, value)
}

// without returns n without the children that match.
func without(n *tree.Node, matches func(*tree.Node) bool) *tree.Node {
	return n.Map(func(child *tree.Node) *tree.Node {
		if matches(child) {
			return nil
		}
		return child
	})
}

// isDeclared reports whether a value comes from a file, and is not a built-in one.
func isDeclared(n *tree.Node) bool { return n != nil && n.Source != nil }
