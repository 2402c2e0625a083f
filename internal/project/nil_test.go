package project

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd"
	"github.com/goruntimeconfig/go-runtimeconfig/crio"
	"github.com/goruntimeconfig/go-runtimeconfig/docker"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/testnode"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// TestNilArguments calls every exported function and method with sound arguments,
// with each in turn nil or zero, and with all of them so. Nothing may panic, and a
// call that can fail must name the nil argument that it cannot do without.
func TestNilArguments(t *testing.T) {
	node := testnode.Load(t, "stale-cdi-spec")
	for _, c := range callables(t) {
		t.Run(c.name, func(t *testing.T) {
			_ = c.try(t, node, nil)
			allNil, allZero := map[int]reflect.Value{}, map[int]reflect.Value{}
			for i := range c.parameters {
				for n, bad := range unsound(c.function.Type().In(i)) {
					if n == 0 {
						allNil[i] = bad
					}
					allZero[i] = bad
					c.checkError(t, i, bad, c.try(t, node, map[int]reflect.Value{i: bad}))
				}
			}
			_ = c.try(t, node, allNil)
			_ = c.try(t, node, allZero)
		})
	}
}

// optional lists the arguments for which nil has a meaning in a call that can fail.
// So it has for every argument named opts.
var optional = []string{
	"cdi.Write daemon", "nvidia.Configure daemon", "nvidia.EnsureSpec daemon",
	"runtimeconfig.Revert daemon", "root.Revert daemon",
	"runtimeconfig.Owners daemon",
	"runtimeconfig.Document.Set value",
}

// callable is a function, or a method that takes its receiver as the first argument.
type callable struct {
	name       string
	function   reflect.Value
	parameters []string
}

func callables(t *testing.T) []callable {
	api := readAPI(t)
	var all []callable
	for _, function := range functions {
		name := functionName(function)
		all = append(all, callable{name, reflect.ValueOf(function), api[name].parameters})
	}
	for _, pointer := range types {
		named := reflect.TypeOf(pointer).Elem()
		for i := range reflect.PointerTo(named).NumMethod() {
			method := reflect.PointerTo(named).Method(i)
			// Go itself panics where a method that takes a value is called on a nil pointer.
			if onValue, ok := named.MethodByName(method.Name); ok {
				method = onValue
			}
			name := typeName(named) + "." + method.Name
			// A method of an embedded type has no declaration under this name.
			parameters := make([]string, method.Type.NumIn())
			parameters[0] = strings.ToLower(named.Name())
			copy(parameters[1:], api[name].parameters)
			all = append(all, callable{name, method.Func, parameters})
		}
	}
	return all
}

// unsound returns the nil and zero values that a caller may pass as a type, from the
// plain nil to the pointer to a zero value.
func unsound(t reflect.Type) []reflect.Value {
	values := []reflect.Value{reflect.Zero(t)}
	add := func(more ...any) {
		for _, value := range more {
			values = append(values, reflect.ValueOf(value))
		}
	}
	switch t {
	case reflect.TypeFor[fs.FS]():
		add((*host.Root)(nil), (*runtimeconfig.Draft)(nil))
	case reflect.TypeFor[runtimeconfig.Daemon]():
		add((*containerd.Daemon)(nil), (*docker.Daemon)(nil), (*crio.Daemon)(nil))
	case reflect.TypeFor[any]():
		add((*string)(nil), (*runtimeconfig.Value)(nil))
	case reflect.TypeFor[*host.Node]():
		add(&host.Node{Daemon: (*docker.Daemon)(nil)})
	case reflect.TypeFor[string]():
		return nil // an empty folder name would lead out of the test's own folder
	}
	switch t.Kind() {
	case reflect.Pointer:
		values = append(values, reflect.New(t.Elem()))
	case reflect.Slice:
		values = append(values, reflect.MakeSlice(t, 1, 1))
	}
	return values
}

// checkError holds a call that can fail to an error that names its nil argument.
func (c callable) checkError(t *testing.T, i int, passed reflect.Value, err error) {
	name := c.parameters[i]
	isNil := slices.Contains(nilKinds, passed.Kind()) && passed.IsNil()
	isOptional := name == "opts" || slices.Contains(optional, c.name+" "+name)
	if !isNil || isOptional || !c.canFail() {
		return
	}
	// An error may name the type instead, as in "the context is nil", if only one argument has it.
	words := name
	if wanted := c.function.Type().In(i); c.count(wanted) == 1 {
		words += "|" + noun(wanted)
	}
	if assert.Error(t, err, "%s is nil", name) {
		assert.Regexp(t, `(?i)\b(`+words+`)\b`, err.Error())
		assert.Contains(t, err.Error(), "nil")
	}
}

// nilKinds leaves out maps and slices, where nil is empty.
var nilKinds = []reflect.Kind{reflect.Pointer, reflect.Interface, reflect.Func}

func noun(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Func {
		return "callback|function"
	}
	return cmp.Or(t.Name(), "value")
}

func (c callable) count(t reflect.Type) (n int) {
	for i := range c.function.Type().NumIn() {
		if c.function.Type().In(i) == t {
			n++
		}
	}
	return n
}

// canFail reports whether the call returns an error, or a function that does.
func (c callable) canFail() bool {
	for i := range c.function.Type().NumOut() {
		result := c.function.Type().Out(i)
		if result == reflect.TypeFor[error]() || result.Kind() == reflect.Func {
			return true
		}
	}
	return false
}

// try makes the call with some arguments replaced, and returns its error. The call
// runs inside a plan that changes a file, so that a Draft is at hand, and an edit
// that comes back is planned to the end.
func (c callable) try(t *testing.T, node testnode.Files, replaced map[int]reflect.Value) (err error) {
	var shown []string
	edit := func(draft *runtimeconfig.Draft) error {
		require.NoError(t, draft.Write("/etc/motd", []byte("hello\n"), runtimeconfig.WriteOptions{}))
		f := fixture{t, node, draft}
		arguments := make([]reflect.Value, len(c.parameters))
		for i, name := range c.parameters {
			if bad, ok := replaced[i]; ok {
				arguments[i] = bad
				shown = append(shown, fmt.Sprintf("%s = %#v", name, bad))
			} else {
				arguments[i] = f.sound(c.function.Type().In(i), name)
			}
		}
		return f.follow(call(c.function, arguments...))
	}
	run := func() { _, err = runtimeconfig.NewPlan(node.FS(), "tester", edit) }
	if !assert.NotPanics(t, run) {
		t.Logf("the panic came with %q", shown)
	}
	return err
}

func call(function reflect.Value, arguments ...reflect.Value) []reflect.Value {
	if function.Type().IsVariadic() {
		return function.CallSlice(arguments)
	}
	return function.Call(arguments)
}

// fixture makes sound arguments. Its node is in memory or in a temporary folder.
type fixture struct {
	t     *testing.T
	node  testnode.Files
	draft *runtimeconfig.Draft
}

// follow returns the error among a call's results. A function among them, such as
// an edit, is called too: with nil, which it must refuse, and then in earnest.
func (f fixture) follow(results []reflect.Value) error {
	for _, result := range results {
		if err, ok := result.Interface().(error); ok {
			return err
		}
		if result.Kind() == reflect.Func {
			parameter := result.Type().In(0)
			assert.Error(f.t, f.follow(call(result, reflect.Zero(parameter))), "given a nil %s", parameter)
			return f.follow(call(result, f.sound(parameter, "")))
		}
	}
	return nil
}

func (f fixture) sound(t reflect.Type, name string) reflect.Value {
	if sample := f.sample(t, name); sample != nil {
		return reflect.ValueOf(sample)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return reflect.New(t.Elem())
	case reflect.Func:
		return reflect.MakeFunc(t, func([]reflect.Value) (results []reflect.Value) {
			for i := range t.NumOut() {
				results = append(results, reflect.Zero(t.Out(i)))
			}
			return results
		})
	case reflect.Interface:
		f.t.Fatalf("fixture.sample has no %s", t)
	}
	return reflect.Zero(t)
}

// sample returns a value that takes a call further than a zero one would, or nil.
func (f fixture) sample(t reflect.Type, name string) any {
	daemon := containerd.Daemon{Release: "2.2.7"}
	switch t {
	case reflect.TypeFor[string]():
		if name == "dir" || name == "root" {
			return f.node.Dir(f.t)
		}
		return "/etc/cdi/sample.yaml"
	case reflect.TypeFor[any]():
		return ptr.To("text")
	case reflect.TypeFor[context.Context]():
		// Watch and live.Check return only when it ends.
		ctx, cancel := context.WithTimeout(f.t.Context(), 200*time.Millisecond)
		f.t.Cleanup(cancel)
		return ctx
	case reflect.TypeFor[fs.FS]():
		return f.node.FS()
	case reflect.TypeFor[runtimeconfig.Daemon]():
		return daemon
	case reflect.TypeFor[*runtimeconfig.Draft]():
		return f.draft
	case reflect.TypeFor[*runtimeconfig.Document]():
		return must(runtimeconfig.Parse("config.toml", []byte("version = 2\n"), runtimeconfig.TOML))
	case reflect.TypeFor[*runtimeconfig.Effective]():
		return must(daemon.Inspect(f.node.FS()))
	case reflect.TypeFor[*runtimeconfig.Plan]():
		return must(runtimeconfig.NewPlan(f.node.FS(), "tester", nvidia.Ensure(daemon, nvidia.Options{})))
	case reflect.TypeFor[runtimeconfig.Findings]():
		return cdi.Check(f.node.FS(), nil)
	case reflect.TypeFor[nvidia.Inventory]():
		inventory := nvidia.Scan(f.node.FS(), nvidia.ScanOptions{})
		inventory.GPUs[0].UUID = "GPU-0"
		return inventory
	case reflect.TypeFor[*cdi.Spec]():
		edits := cdi.ContainerEdits{Env: []string{"A=1"}}
		return &cdi.Spec{Kind: "example.com/gpu", Devices: []cdi.Device{{Name: "a", ContainerEdits: edits}}}
	case reflect.TypeFor[*host.Node]():
		return &host.Node{Daemon: daemon}
	case reflect.TypeFor[*host.Root]():
		root := must(host.Open(f.node.Dir(f.t)))
		f.t.Cleanup(func() { _ = root.Close() })
		return root
	}
	return nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
