package cdi

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// coercion is a tree with its scalars converted to the types of Spec's fields, as
// far as a CDI library converts them.
type coercion struct {
	root    *tree.Node
	library release.Number
	// written maps each converted node to the one in the file.
	written map[*tree.Node]*tree.Node
	// miscased are the keys that match a field only in another case, by its name.
	miscased []miscasedKey
}

type miscasedKey struct {
	node *tree.Node
	name string
}

func coerce(root *tree.Node, library release.Number) *coercion {
	c := &coercion{library: library, written: map[*tree.Node]*tree.Node{}}
	c.root = c.convert(root, reflect.TypeFor[Spec]())
	return c
}

func (c *coercion) convert(n *tree.Node, t reflect.Type) *tree.Node {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	converted := n
	switch kind := t.Kind(); {
	case n.Kind == tree.Table && (kind == reflect.Struct || kind == reflect.Map), n.Kind == tree.Array && kind == reflect.Slice:
		children := slices.Clone(n.Children)
		for i, child := range children {
			if childType := c.typeOf(child, t); childType != nil {
				children[i] = c.convert(child, childType)
			}
		}
		if !slices.Equal(children, n.Children) {
			converted = n.WithChildren(children)
		}
	default:
		if kind, text := c.scalar(n, t); kind != n.Kind || text != n.Text {
			copied := *n
			copied.Kind, copied.Text = kind, text
			converted = &copied
		}
	}
	if converted != n {
		c.written[converted] = n
	}
	return converted
}

// typeOf returns nil for an unknown key.
func (c *coercion) typeOf(child *tree.Node, parent reflect.Type) reflect.Type {
	if parent.Kind() != reflect.Struct {
		return parent.Elem()
	}
	for f := range parent.Fields() {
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
	"y": "true", "Y": "true", "yes": "true", "Yes": "true", "YES": "true", "on": "true", "On": "true", "ON": "true",
	"n": "false", "N": "false", "no": "false", "No": "false", "NO": "false", "off": "false", "Off": "false", "OFF": "false",
}

func (c *coercion) scalar(n *tree.Node, t reflect.Type) (tree.Kind, string) {
	direct := c.library >= readsYAMLDirectly
	spelling, plain := n.Text, false
	if n.Source != nil {
		if text := n.Source.Slice(n.Value); text != "" && !strings.ContainsAny(text[:1], `*"'|>`) {
			spelling, plain = text, true
		}
	}
	kind, text := n.Kind, n.Text
	if truth := oldBooleans[text]; kind == tree.String && truth != "" && (direct && t.Kind() == reflect.Bool || !direct && plain) {
		kind, text = tree.Bool, truth
	}
	f, _ := strconv.ParseFloat(text, 64)
	switch zero := reflect.Zero(t); {
	case kind == tree.Float && (zero.CanInt() || zero.CanUint()) && n.IsFinite() && (direct || f == math.Trunc(f)):
		// Adding zero drops the sign of a negative zero.
		return tree.Int, strconv.FormatFloat(math.Trunc(f)+0, 'f', 0, 64)
	case t.Kind() != reflect.String || kind != tree.Bool && kind != tree.Int && kind != tree.Float:
		return kind, text
	case direct:
		return tree.String, spelling
	case kind == tree.Float:
		return tree.String, strconv.FormatFloat(f, 'g', -1, 32)
	}
	return tree.String, text
}

// restore returns n, an edited c.root, with all that was not edited as it is written.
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
