package model

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Bits of an encoded table's style.
const (
	// record marks a struct, whose keys match in any case.
	record tree.Style = 1 << iota
	// optional marks a field that is not worth writing while it is empty.
	optional
)

// Encode returns v as a tree.
func Encode(v any) (*tree.Node, error) {
	n, err := encode(reflect.ValueOf(v), 0)
	return prune(n), err
}

func encode(v reflect.Value, depth int) (*tree.Node, error) {
	kind := v.Kind()
	switch {
	case depth > 3*tree.MaxDepth:
		return nil, fmt.Errorf("the value refers to itself, or nests deeper than the limit of %d", tree.MaxDepth)
	case kind == reflect.Invalid:
		return &tree.Node{Kind: tree.Null}, nil
	case kind == reflect.Pointer || kind == reflect.Interface:
		return encode(v.Elem(), depth+1)
	case isRef(v.Type()):
		return v.Convert(refType).Interface().(tree.Ref).Node(), nil
	case v.Type().NumMethod() > 0:
		if n, handled, err := encodeSpecial(v.Interface()); handled {
			return n, err
		}
	}
	switch {
	case kind == reflect.String:
		return tree.NewString(v.String()), nil
	case kind == reflect.Bool:
		return tree.NewBool(v.Bool()), nil
	case v.CanInt():
		return tree.NewInt(v.Int()), nil
	case v.CanUint():
		return &tree.Node{Kind: tree.Int, Text: strconv.FormatUint(v.Uint(), 10)}, nil
	case v.CanFloat():
		return &tree.Node{Kind: tree.Float, Text: formatFloat(v.Float(), v.Type().Bits())}, nil
	case kind == reflect.Slice || kind == reflect.Array:
		return encodeList(v, depth)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return encodeMap(v, depth)
	case kind == reflect.Struct:
		return encodeStruct(v, depth)
	}
	return nil, fmt.Errorf("a Go %s has no form in a configuration file", v.Type())
}

func encodeSpecial(v any) (n *tree.Node, handled bool, err error) {
	var text []byte
	switch v := v.(type) {
	case time.Time:
		return &tree.Node{Kind: tree.Time, Text: v.Format(time.RFC3339Nano)}, true, nil
	case json.Number, json.Marshaler:
		if text, err = json.Marshal(v); err != nil {
			return nil, true, err
		}
	default:
		return nil, false, nil
	}
	doc, err := document.Parse("value", text, tree.JSON)
	if err != nil {
		return nil, true, err
	}
	return doc.Root(), true, nil
}

func formatFloat(f float64, bits int) string {
	text := strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(f, 'g', -1, bits), "+"))
	if f == math.Trunc(f) && !strings.ContainsAny(text, "en") {
		text += ".0"
	}
	return text
}

func encodeList(v reflect.Value, depth int) (*tree.Node, error) {
	list := tree.NewArray()
	for i := range v.Len() {
		item, err := encode(v.Index(i), depth+1)
		if err != nil {
			return nil, err
		}
		if item != nil {
			list.Append(item)
		}
	}
	return list, nil
}

func encodeMap(v reflect.Value, depth int) (*tree.Node, error) {
	members := make([]*tree.Node, 0, v.Len())
	for key, value := range v.Seq2() {
		member, err := encode(value, depth+1)
		if err != nil {
			return nil, err
		}
		if member != nil {
			members = append(members, member.Named(key.String()))
		}
	}
	slices.SortFunc(members, func(a, b *tree.Node) int { return strings.Compare(a.Key, b.Key) })
	return tree.NewTable(members...), nil
}

func encodeStruct(v reflect.Value, depth int) (*tree.Node, error) {
	table := &tree.Node{Kind: tree.Table, Style: record}
	for _, f := range fieldsOf(v.Type()).list {
		value, err := v.FieldByIndexErr(f.index)
		// A struct stays even when zero, so that Update does not take it for deleted.
		if err != nil || value.IsZero() && (value.Kind() != reflect.Struct || value.Type().Implements(marshalerType)) {
			continue
		}
		member, err := encode(value, depth+1)
		if err != nil {
			return nil, err
		}
		if member == nil {
			continue
		}
		isByValue := value.Kind() == reflect.Struct || value.Kind() == reflect.Map
		if member.Kind == tree.Table && member.Source == nil && isByValue {
			marked := *member
			marked.Style |= optional
			member = &marked
		}
		table.Append(member.Named(f.name))
	}
	return table, nil
}

var marshalerType = reflect.TypeFor[json.Marshaler]()

// prune drops the optional tables that are empty, and the encoder's marks.
func prune(n *tree.Node) *tree.Node {
	isContainer := n.Is(tree.Table) || n.Is(tree.Array)
	if !isContainer || n.Source != nil {
		return n
	}
	children := make([]*tree.Node, len(n.Children))
	for i, child := range n.Children {
		children[i] = prune(child)
	}
	pruned := n.WithChildren(children)
	if pruned.Style = 0; n.Style&optional != 0 && len(pruned.Children) == 0 {
		return nil
	}
	return pruned
}
