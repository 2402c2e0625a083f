package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Fault is a value that does not fit its model.
type Fault struct {
	Path []string
	Node *tree.Node
	// Unknown is set for a key that the model lacks. Otherwise the type is wrong.
	Unknown bool
	Cause   string
}

// Decode fills what into points at from n. It ignores unknown keys, and returns
// the first wrong type as a *tree.Error.
func Decode(n *tree.Node, into any) error {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return fmt.Errorf("decoding needs a pointer to fill, not %T", into)
	}
	var d decoder
	d.decode(n, target.Elem())
	if len(d.faults) > 0 {
		return d.faults[0].Node.Position().Errorf("%s", d.faults[0].Cause)
	}
	return nil
}

// Check returns the wrong types and unknown keys that decoding n as a T meets, or many of them.
func Check[T any](n *tree.Node) []Fault {
	d := decoder{reportUnknown: true}
	d.decode(n, reflect.ValueOf(new(T)).Elem())
	return d.faults
}

type decoder struct {
	reportUnknown bool
	path          []string
	faults        []Fault
}

func (d *decoder) mismatch(n *tree.Node, wanted string) {
	name := "the value"
	if len(d.path) > 0 {
		name = tree.FormatPath(d.path)
	}
	cause := fmt.Sprintf("%s must be %s", name, wanted)
	if n.Kind != tree.Int || wanted != integerInRange {
		cause += ", not " + n.Kind.String()
	}
	d.faults = append(d.faults, Fault{Path: slices.Clone(d.path), Node: n, Cause: cause})
}

const integerInRange = "an integer in the range that the setting allows"

func (d *decoder) expect(n *tree.Node, kind tree.Kind) bool {
	if n.Kind != kind {
		d.mismatch(n, kind.String())
	}
	return n.Kind == kind
}

func (d *decoder) child(key string, n *tree.Node, v reflect.Value) {
	d.path = append(d.path, key)
	d.decode(n, v)
	d.path = d.path[:len(d.path)-1]
}

var unmarshalerType = reflect.TypeFor[json.Unmarshaler]()

func (d *decoder) decode(n *tree.Node, v reflect.Value) {
	t := v.Type()
	switch {
	case isRef(t):
		v.Set(reflect.ValueOf(tree.RefTo(n)).Convert(t))
	case n == nil || n.Kind == tree.Null:
	case t.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(t.Elem()))
		}
		d.decode(n, v.Elem())
	case t.PkgPath() != "" && reflect.PointerTo(t).Implements(unmarshalerType):
		if err := v.Addr().Interface().(json.Unmarshaler).UnmarshalJSON([]byte(n.JSON())); err != nil {
			d.mismatch(n, "a valid "+t.Name())
		}
	case t.Kind() == reflect.Interface && t.NumMethod() == 0:
		v.Set(reflect.ValueOf(natural(n)))
	case t.Kind() == reflect.Struct:
		d.decodeStruct(n, v)
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		d.decodeMap(n, v)
	case t.Kind() == reflect.Slice:
		d.decodeList(n, v)
	default:
		d.decodeScalar(n, v)
	}
}

func (d *decoder) decodeScalar(n *tree.Node, v reflect.Value) {
	switch {
	case v.Kind() == reflect.String:
		if d.expect(n, tree.String) {
			v.SetString(n.Text)
		}
	case v.Kind() == reflect.Bool:
		if d.expect(n, tree.Bool) {
			v.SetBool(n.True())
		}
	case v.CanFloat():
		if n.Kind == tree.Int || d.expect(n, tree.Float) {
			f, _ := strconv.ParseFloat(n.Text, 64)
			v.SetFloat(f)
		}
	case !v.CanInt() && !v.CanUint():
		d.mismatch(n, "a Go "+v.Type().String())
	case !d.expect(n, tree.Int):
	case v.CanInt():
		if i, err := strconv.ParseInt(n.Text, 10, v.Type().Bits()); err == nil {
			v.SetInt(i)
		} else {
			d.mismatch(n, integerInRange)
		}
	default:
		if u, err := strconv.ParseUint(n.Text, 10, v.Type().Bits()); err == nil {
			v.SetUint(u)
		} else {
			d.mismatch(n, integerInRange)
		}
	}
}

func (d *decoder) decodeMap(n *tree.Node, v reflect.Value) {
	if !d.expect(n, tree.Table) {
		return
	}
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(n.Children)))
	}
	for _, member := range n.Children {
		value := reflect.New(v.Type().Elem()).Elem()
		d.child(member.Key, member, value)
		v.SetMapIndex(reflect.ValueOf(member.Key).Convert(v.Type().Key()), value)
	}
}

func (d *decoder) decodeList(n *tree.Node, v reflect.Value) {
	if !d.expect(n, tree.Array) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Children), len(n.Children)))
	// So many faults cannot all be unknown keys, so the list is known to be wrong.
	enough := len(d.faults) + tree.ManyStrays + 1
	for i := 0; i < len(n.Children) && len(d.faults) < enough; i++ {
		d.child(strconv.Itoa(i), n.Children[i], v.Index(i))
	}
}

func (d *decoder) decodeStruct(n *tree.Node, v reflect.Value) {
	if !d.expect(n, tree.Table) {
		return
	}
	known := fieldsOf(v.Type())
	for _, member := range n.Children {
		f, ok := known.find(member.Key)
		switch {
		case !ok && d.reportUnknown && len(d.faults) < tree.ManyStrays:
			path := append(slices.Clone(d.path), member.Key)
			cause := "unknown key " + tree.FormatPath(path) + suggest.Hint(member.Key, maps.Keys(known.byName))
			d.faults = append(d.faults, Fault{Path: path, Node: member, Unknown: true, Cause: cause})
		case ok && (f.name == member.Key || n.Get(f.name) == nil):
			if value, err := v.FieldByIndexErr(f.index); err == nil {
				d.child(member.Key, member, value)
			}
		}
	}
}

// natural returns n as nil, bool, int64, float64, string, []any or map[string]any.
// An integer beyond 64 bits is a json.Number.
func natural(n *tree.Node) any {
	switch n.Kind {
	case tree.Null:
		return nil
	case tree.Bool:
		return n.True()
	case tree.Int:
		if i, ok := n.Int(); ok {
			return i
		}
		return json.Number(n.Text)
	case tree.Float:
		f, _ := strconv.ParseFloat(n.Text, 64)
		return f
	case tree.Array:
		items := make([]any, len(n.Children))
		for i, item := range n.Children {
			items[i] = natural(item)
		}
		return items
	case tree.Table:
		members := make(map[string]any, len(n.Children))
		for _, member := range n.Children {
			members[member.Key] = natural(member)
		}
		return members
	default:
		return n.Text
	}
}

// DecodeNew is Decode into a new T.
func DecodeNew[T any](n *tree.Node) (*T, error) {
	value := new(T)
	if err := Decode(n, value); err != nil {
		return nil, err
	}
	return value, nil
}
