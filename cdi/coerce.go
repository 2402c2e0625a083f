package cdi

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// coercion is a tree with its scalars converted to the types of Spec's fields, as
// far as a CDI library converts them. In "name: 010" a string is wanted, so an old
// library reads "8" and a new one "010".
type coercion struct {
	root    *tree.Node
	library release.Number
	// written maps each converted node to the one in the file.
	written map[*tree.Node]*tree.Node
	// miscased are the keys that match a field only in another case.
	miscased []miscasedKey
}

// miscasedKey is a key such as "HostPath", and the name of its field, "hostPath".
type miscasedKey struct {
	node *tree.Node
	name string
}

func coerce(root *tree.Node, library release.Number) *coercion {
	c := &coercion{library: library, written: map[*tree.Node]*tree.Node{}}
	c.root = c.convert(root, reflect.TypeFor[Spec]())
	return c
}

// convert returns n as the library reads it into a Go value of type t.
func (c *coercion) convert(n *tree.Node, t reflect.Type) *tree.Node {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	var converted *tree.Node
	if holdsChildren(t, n) {
		converted = c.convertChildren(n, t)
	} else {
		converted = c.convertScalar(n, t)
	}
	if converted != n {
		c.written[converted] = n
	}
	return converted
}

// holdsChildren reports whether n is a table or a list, and t can hold one.
func holdsChildren(t reflect.Type, n *tree.Node) bool {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return n.Kind == tree.Table
	case reflect.Slice:
		return n.Kind == tree.Array
	}
	return false
}

func (c *coercion) convertChildren(n *tree.Node, t reflect.Type) *tree.Node {
	children := slices.Clone(n.Children)
	for i, child := range children {
		if childType := c.typeOf(child, t); childType != nil {
			children[i] = c.convert(child, childType)
		}
	}
	if slices.Equal(children, n.Children) {
		return n
	}
	return n.WithChildren(children)
}

func (c *coercion) convertScalar(n *tree.Node, t reflect.Type) *tree.Node {
	kind, text := c.readScalar(n, t)
	if kind == n.Kind && text == n.Text {
		return n
	}
	converted := *n
	converted.Kind = kind
	converted.Text = text
	return &converted
}

// typeOf returns the type of the field or item that child fills, or nil for an unknown key.
func (c *coercion) typeOf(child *tree.Node, parent reflect.Type) reflect.Type {
	if parent.Kind() != reflect.Struct {
		return parent.Elem()
	}
	for i := range parent.NumField() {
		f := parent.Field(i)
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); strings.EqualFold(name, child.Key) {
			if name != child.Key {
				c.miscased = append(c.miscased, miscasedKey{child, name})
			}
			return f.Type
		}
	}
	return nil
}

// oldBooleans are the words that YAML 1.1 has besides true and false.
var oldBooleans = map[string]string{
	"y": "true", "Y": "true", "yes": "true", "Yes": "true", "YES": "true",
	"n": "false", "N": "false", "no": "false", "No": "false", "NO": "false",
	"on": "true", "On": "true", "ON": "true",
	"off": "false", "Off": "false", "OFF": "false",
}

func (c *coercion) readScalar(n *tree.Node, t reflect.Type) (tree.Kind, string) {
	if c.library >= readsYAMLDirectly {
		return readDirectly(n, t)
	}
	return readThroughJSON(n, t)
}

// readDirectly is the way of a new library, where the field's type decides: "yes" is
// true only for a boolean, 1.5 is 1 for an integer, and a string keeps its spelling.
func readDirectly(n *tree.Node, t reflect.Type) (tree.Kind, string) {
	switch {
	case t.Kind() == reflect.Bool && isOldBoolean(n):
		return tree.Bool, oldBooleans[n.Text]
	case isInteger(t) && n.Kind == tree.Float && n.IsFinite():
		return tree.Int, integerPart(floatOf(n))
	case t.Kind() == reflect.String && isBoolOrNumber(n.Kind):
		return tree.String, cmp.Or(unquotedSpelling(n), n.Text)
	}
	return n.Kind, n.Text
}

// readThroughJSON is the way of an old library, where YAML 1.1 decides first: an
// unquoted "yes" is true, and so "true" for a string, and only 1.0 is an integer.
func readThroughJSON(n *tree.Node, t reflect.Type) (tree.Kind, string) {
	kind, text := n.Kind, n.Text
	if isOldBoolean(n) && unquotedSpelling(n) != "" {
		kind = tree.Bool
		text = oldBooleans[text]
	}
	switch {
	case isInteger(t) && isWholeFloat(n):
		return tree.Int, integerPart(floatOf(n))
	case t.Kind() == reflect.String && kind == tree.Float:
		return tree.String, strconv.FormatFloat(floatOf(n), 'g', -1, 32)
	case t.Kind() == reflect.String && isBoolOrNumber(kind):
		return tree.String, text
	}
	return kind, text
}

// unquotedSpelling returns a plain scalar as the file has it. It returns "" for an
// alias, a quoted or block scalar, and a value that no file holds.
func unquotedSpelling(n *tree.Node) string {
	if n.Source == nil {
		return ""
	}
	text := n.Source.Slice(n.Value)
	if text == "" || strings.ContainsAny(text[:1], `*"'|>`) {
		return ""
	}
	return text
}

func isOldBoolean(n *tree.Node) bool { return n.Kind == tree.String && oldBooleans[n.Text] != "" }

func isBoolOrNumber(k tree.Kind) bool { return k == tree.Bool || k == tree.Int || k == tree.Float }

func isInteger(t reflect.Type) bool { return reflect.Zero(t).CanInt() || reflect.Zero(t).CanUint() }

func isWholeFloat(n *tree.Node) bool {
	return n.Kind == tree.Float && n.IsFinite() && floatOf(n) == math.Trunc(floatOf(n))
}

func floatOf(n *tree.Node) float64 {
	f, _ := strconv.ParseFloat(n.Text, 64)
	return f
}

func integerPart(f float64) string {
	// Adding zero drops the sign of a negative zero.
	return strconv.FormatFloat(math.Trunc(f)+0, 'f', 0, 64)
}

// restore undoes the coercion in n, an edited c.root. Each value that the edit left
// alone is again the file's own, so that "name: 0" gains no quotes.
func (c *coercion) restore(n *tree.Node) *tree.Node {
	if written := c.written[n]; written != nil {
		return written
	}
	if !n.Edited || len(c.written) == 0 {
		return n
	}
	children := make([]*tree.Node, len(n.Children))
	for i, child := range n.Children {
		children[i] = c.restore(child)
	}
	return n.WithChildren(children)
}

// field returns the member of a table that fills the named field, in any case.
func field(table *tree.Node, name string) *tree.Node {
	if exact := table.Get(name); exact != nil {
		return exact
	}
	for _, member := range table.Members() {
		if strings.EqualFold(member.Key, name) {
			return member
		}
	}
	return nil
}
