package model

import (
	"reflect"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Update decodes n as a T, calls change, and returns n with only what that
// altered. Unknown keys, spellings and order survive. No map that change gets is nil.
func Update[T any](n *tree.Node, change func(*T) error) (*tree.Node, error) {
	if err := argument.NotNil("change", change); err != nil {
		return nil, err
	}
	value := new(T)
	if err := Decode(n, value); err != nil {
		return nil, err
	}
	before, err := encode(reflect.ValueOf(MakeMaps(value)), 0)
	if err != nil {
		return nil, err
	}
	if err := change(value); err != nil {
		return nil, err
	}
	after, err := encode(reflect.ValueOf(value), 0)
	if err != nil {
		return nil, err
	}
	return rebase(n, before, after), nil
}

// rebase repeats on actual the change from before to after, its encoded views.
func rebase(actual, before, after *tree.Node) *tree.Node {
	allAre := func(kind tree.Kind) bool { return actual.Is(kind) && before.Is(kind) && after.Is(kind) }
	switch {
	case tree.Equal(before, after):
		return actual
	case allAre(tree.Table):
		return rebaseTable(actual, before, after)
	case allAre(tree.Array) && len(actual.Children) == len(before.Children):
		return rebaseList(actual, before, after)
	}
	return prune(after)
}

func rebaseTable(actual, before, after *tree.Node) *tree.Node {
	edit := actual.Edit()
	apply := func(key string) {
		old, changed := before.Get(key), after.Get(key)
		if tree.Equal(old, changed) {
			return
		}
		for _, spelling := range spellings(actual, key, after.Style&record != 0) {
			// Setting one key of a table cannot fail.
			_ = edit.Set([]string{spelling}, rebase(actual.Get(spelling), old, changed))
		}
	}
	for _, member := range after.Children {
		apply(member.Key)
	}
	for _, member := range before.Children {
		if after.Get(member.Key) == nil {
			apply(member.Key)
		}
	}
	return edit.Done()
}

// spellings returns all the keys of table that stand for a field, since daemons
// differ on which of them wins.
func spellings(table *tree.Node, key string, anyCase bool) []string {
	var found []string
	for i := 0; anyCase && i < len(table.Children); i++ {
		if spelling := table.Children[i].Key; strings.EqualFold(spelling, key) {
			found = append(found, spelling)
		}
	}
	if found == nil {
		return []string{key}
	}
	return found
}

func rebaseList(actual, before, after *tree.Node) *tree.Node {
	original := make(map[*tree.Node]*tree.Node, len(before.Children))
	for i, item := range before.Children {
		original[item] = actual.Children[i]
	}
	steps := tree.Align(before, after)
	// An item that moved is removed and inserted, and takes its unknown keys along.
	removed := map[string]*tree.Node{}
	for _, step := range steps {
		if step.New == nil {
			removed[step.Old.Likeness()] = step.Old
		}
	}
	var items []*tree.Node
	for _, step := range steps {
		if step.Old == nil {
			step.Old = removed[step.New.Likeness()]
		}
		if step.New != nil {
			items = append(items, rebase(original[step.Old], step.Old, step.New))
		}
	}
	return actual.WithChildren(items)
}

// MakeMaps replaces each nil map in what value points at with an empty one, so that a
// caller can assign into it. It returns value.
func MakeMaps[T any](value *T) *T {
	makeMaps(reflect.ValueOf(value))
	return value
}

func makeMaps(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		makeMaps(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanSet() {
				makeMaps(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			makeMaps(v.Index(i))
		}
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		for key, entry := range v.Seq2() {
			// An entry of a map cannot be changed where it is.
			changed := reflect.New(entry.Type()).Elem()
			changed.Set(entry)
			makeMaps(changed)
			v.SetMapIndex(key, changed)
		}
	}
}
