// Package model maps Go values to trees and back.
//
// A struct's fields are named by their json tags, and embedded structs are
// inlined. A zero field is absent. A key matches a field exactly or, failing
// that, in any case. Fields of an interface type, or of a type defined on
// tree.Ref, hold any value, and a type's own JSON methods are honoured.
//
// [Update] carries back only what a callback changed. If it sets Debug in the struct
// made from {"mtu": 1400, "unknown": 1}, the tree gains "debug" and keeps the other two.
package model

import (
	"iter"
	"maps"
	"reflect"
	"strings"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

var refType = reflect.TypeFor[tree.Ref]()

func isRef(t reflect.Type) bool { return t.Kind() == reflect.Struct && t.ConvertibleTo(refType) }

type field struct {
	name  string
	index []int
}

type fields struct {
	list   []field
	byName map[string]field
}

// fieldCache maps a reflect.Type to its *fields.
var fieldCache sync.Map

func fieldsOf(t reflect.Type) *fields {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(*fields)
	}
	found := &fields{byName: map[string]field{}}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		if !f.IsExported() || f.Anonymous || name == "-" {
			continue
		}
		if name == "" {
			name = f.Name
		}
		found.list = append(found.list, field{name, f.Index})
		found.byName[name] = field{name, f.Index}
	}
	fieldCache.Store(t, found)
	return found
}

func (all *fields) find(key string) (field, bool) {
	if f, ok := all.byName[key]; ok {
		return f, true
	}
	for _, f := range all.list {
		if strings.EqualFold(f.name, key) {
			return f, true
		}
	}
	return field{}, false
}

// Stray returns the index of the first key of a path that a T lacks, and the keys that it has in that
// place. Those are nil if there is no such key.
func Stray[T any](path []string) (depth int, known iter.Seq[string]) {
	t := reflect.TypeFor[T]()
	for depth, key := range path {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		switch t.Kind() {
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			f, ok := fieldsOf(t).find(key)
			if !ok {
				return depth, maps.Keys(fieldsOf(t).byName)
			}
			t = t.FieldByIndex(f.index).Type
		}
	}
	return 0, nil
}
