package crio

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
)

// anyName stands for the name of a handler or a workload.
const anyName = "*"

// key is a setting or a table that some release has.
type key struct {
	// id is the dotted path below [crio].
	id string
	// valueType is nil for a table.
	valueType reflect.Type
	members   map[string]*key
	since     since
}

// schema describes a whole file.
var schema = func() *key {
	top := &key{}
	top.describe(reflect.TypeFor[Config]())
	for valueType, ids := range otherKeys {
		for id := range strings.FieldsSeq(ids) {
			k := top
			for name := range strings.SplitSeq(id, ".") {
				k = k.add(name)
			}
			k.valueType = valueType
		}
	}
	return &key{members: map[string]*key{topTable: top}}
}()

func (k *key) describe(t reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		k.describe(t.Elem())
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			field := t.Field(i)
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			k.add(name).describe(field.Type)
		}
	case t.Kind() == reflect.Map && t.Elem().Kind() == reflect.Pointer:
		k.add(anyName).describe(t.Elem())
	default:
		k.valueType = t
	}
}

func (k *key) add(name string) *key {
	if k.members == nil {
		k.members = map[string]*key{}
	}
	if k.members[name] == nil {
		member := &key{id: strings.TrimPrefix(k.id+"."+name, "."), since: k.since}
		if own, ok := keysSince[member.id]; ok {
			member.since = own
		}
		k.members[name] = member
	}
	return k.members[name]
}

// member returns the key that a file means by spelling, and its proper name.
// Case counts only in the names of handlers and workloads.
func (k *key) member(spelling string) (*key, string) {
	if k == nil {
		return nil, spelling
	}
	if named := k.members[anyName]; named != nil {
		return named, spelling
	}
	if name := strings.ToLower(spelling); k.members[name] != nil {
		return k.members[name], name
	}
	return nil, spelling
}

func (k *key) name() string { return k.id[strings.LastIndexByte(k.id, '.')+1:] }

// isNamed reports whether the key is a handler or a workload, or lies in one.
func (k *key) isNamed() bool { return strings.Contains(k.id, anyName) }

// isMap reports whether CRI-O keeps the value in a Go map.
func (k *key) isMap() bool {
	return k.members[anyName] != nil || (k.valueType != nil && k.valueType.Kind() == reflect.Map)
}

// existsIn reports whether a release reads the key.
func (k *key) existsIn(n release.Number) bool {
	removed := retirements[k.id].removed
	return k.since.has(n) && (removed == nil || !removed.has(n))
}

// allKeys holds every key below [crio], sorted.
var allKeys = func() []*key {
	keys := []*key{schema.members[topTable]}
	for i := 0; i < len(keys); i++ {
		keys = slices.AppendSeq(keys, maps.Values(keys[i].members))
	}
	slices.SortFunc(keys, func(a, b *key) int { return cmp.Compare(a.id, b.id) })
	return keys[1:]
}()
