package project

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// notData are the handles, and the options that carry a caller's own functions.
var notData = []string{"host.Root", "runtimeconfig.Draft", "host.ApplyOptions", "host.WatchOptions"}

// TestPublicTypesCompare gives every exported data type to go-cmp with no options.
// Two values that were filled alike must be equal, and a difference in any one
// place must show, so an Equal method cannot overlook a field.
func TestPublicTypesCompare(t *testing.T) {
	for _, pointer := range types {
		named := reflect.TypeOf(pointer).Elem()
		if slices.Contains(notData, typeName(named)) {
			continue
		}
		t.Run(typeName(named), func(t *testing.T) {
			// A type that only a constructor makes is only ever held by its pointer.
			compared := named
			if constructors[reflect.PointerTo(named)] != nil {
				compared = reflect.PointerTo(named)
			}
			require.NotPanics(t, func() { checkCompares(t, compared) })
		})
	}
}

func checkCompares(t *testing.T, compared reflect.Type) {
	var plain filler
	want := plain.fill(compared, "").Interface()
	assert.Empty(t, cmp.Diff(want, new(filler).fill(compared, "").Interface()))

	zero := reflect.Zero(compared).Interface()
	assert.Empty(t, cmp.Diff(zero, reflect.Zero(compared).Interface()))
	assert.NotEmpty(t, cmp.Diff(want, zero))
	assert.NotEmpty(t, cmp.Diff(zero, want))

	for _, leaf := range plain.leaves {
		other := (&filler{altered: leaf}).fill(compared, "").Interface()
		assert.False(t, cmp.Equal(want, other), "a difference in %s does not show", leaf)
	}
}

// filler makes values in which every exported field, list and map is filled.
type filler struct {
	// altered names the one leaf that gets another value, such as ".Related.Line (int)".
	altered string
	// leaves names the leaves so far.
	leaves []string
}

// constructors make what reflection cannot fill. Each number gives another value.
var constructors = map[reflect.Type]func(n int) any{
	reflect.TypeFor[any]():                     func(n int) any { return n },
	reflect.TypeFor[*runtimeconfig.Document](): func(n int) any { return numbered(n) },
	reflect.TypeFor[runtimeconfig.Value]():     func(n int) any { return numbered(n).Get(nil) },
	reflect.TypeFor[runtimeconfig.Daemon](): func(n int) any {
		return containerd.Daemon{Release: fmt.Sprint("2.2.", n)}
	},
	reflect.TypeFor[runtimeconfig.Edit](): func(n int) any {
		if n > 1 {
			return runtimeconfig.Edit(nil) // two functions cannot be told apart
		}
		return writeNumbered(n)
	},
	reflect.TypeFor[*runtimeconfig.Plan](): func(n int) any {
		return must(runtimeconfig.NewPlan(fstest.MapFS{}, "tester", writeNumbered(n)))
	},
}

func numbered(n int) *runtimeconfig.Document {
	return must(runtimeconfig.Parse("a.toml", fmt.Appendf(nil, "list = [%d]\n", n), runtimeconfig.TOML))
}

func writeNumbered(n int) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		return draft.Write("/etc/a.toml", numbered(n).Bytes(), runtimeconfig.WriteOptions{})
	}
}

// number returns 1 for a leaf, or 2 for the altered one.
func (f *filler) number(t reflect.Type, at string) int {
	leaf := fmt.Sprintf("%s (%s)", at, t)
	f.leaves = append(f.leaves, leaf)
	if leaf == f.altered {
		return 2
	}
	return 1
}

func (f *filler) fill(t reflect.Type, at string) reflect.Value {
	v := reflect.New(t).Elem()
	if construct := constructors[t]; construct != nil {
		v.Set(reflect.ValueOf(construct(f.number(t, at))))
		return v
	}
	switch t.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if field := t.Field(i); field.IsExported() {
				v.Field(i).Set(f.fill(field.Type, at+"."+field.Name))
			}
		}
	case reflect.Pointer:
		v.Set(f.fill(t.Elem(), at).Addr())
	case reflect.Slice:
		v.Set(reflect.Append(v, f.fill(t.Elem(), at)))
	case reflect.Map:
		v.Set(reflect.MakeMap(t))
		v.SetMapIndex(f.fill(t.Key(), at+" key"), f.fill(t.Elem(), at))
	case reflect.String:
		v.SetString(strconv.Itoa(f.number(t, at)))
	case reflect.Bool:
		v.SetBool(f.number(t, at) == 1)
	default:
		// This panics for anything but a number: such a type needs a constructor.
		v.Set(reflect.ValueOf(f.number(t, at)).Convert(t))
	}
	return v
}
