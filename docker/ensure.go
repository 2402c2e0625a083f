package docker

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// wish is the file that an intent asks for, while it is being put together.
type wish struct {
	*editor
	want *tree.Builder
	// err is the first value that could not be set.
	err error
}

func (w *wish) set(value *tree.Node, path ...string) { w.err = cmp.Or(w.err, w.want.Set(path, value)) }

func (e *editor) need(path ...string) { e.needs = append(e.needs, path) }

func (e *editor) unsupported(remedy, format string, args ...any) {
	e.refuse(note{code: codeUnsupported, message: fmt.Sprintf(format, args...), remedy: remedy})
}

func ensure(targets []engine.Prediction, in runtimeconfig.Intent) (*engine.Request, error) {
	e := newEditor(targets)
	w := wish{editor: e, want: e.before.declared.Edit()}
	for _, r := range in.Runtimes {
		w.runtime(r)
	}
	for _, name := range in.Remove {
		w.remove(name)
	}
	if in.Default != "" {
		e.need("default-runtime")
		e.need("runtimes", in.Default)
		if in.Default != e.before.defaultRuntime() {
			w.set(tree.NewString(in.Default), "default-runtime")
		}
	}
	if len(in.CDISpecDirs) > 0 {
		w.specDirs(in.CDISpecDirs)
	}
	if in.CDI != nil {
		w.cdi(*in.CDI)
	}
	if w.err != nil {
		return nil, w.err
	}
	return e.request(w.want.Done())
}

// requires refuses a feature that no target has, and warns if only some have it.
func (w *wish) requires(when releases, feature string) bool {
	if !w.targets.meets(when) {
		w.unsupported("Upgrade Docker.", "only %s has %s", when, feature)
		return false
	}
	if w.targets.meets(^when) {
		w.remarks.warn(every, note{code: codeUnknownRelease, message: fmt.Sprintf("only %s has %s, and the release is not known", when, feature), remedy: "State the release."})
	}
	return true
}

func (w *wish) runtime(r runtimeconfig.Runtime) {
	w.need("runtimes", r.Name)
	if len(r.Annotations) > 0 {
		w.unsupported("Leave them out.", "the runtime %q has annotations, and Docker has no setting for them", r.Name)
	}
	if r.Name == stockRuntime || w.targets.meets(builtIn(r.Name)&keepsOwnShimEntry) {
		w.unsupported("Choose another name.", "the runtime %q is dockerd's own, and cannot be changed", r.Name)
		return
	}
	n := w.startOf(r)
	switch {
	case r.Type != "" && path.IsAbs(r.Binary) && strings.HasPrefix(path.Base(r.Binary), engine.ShimPrefix):
		// dockerd takes a shim's path in the place of its name.
		r.Type, r.Binary, n = r.Binary, "", withoutField(n, "path")
	case r.Type != "" && r.Binary == engine.ShimProgram(r.Type):
		r.Binary, n = "", withoutField(n, "path")
	case r.Type == runcShim && len(r.Options) == 0 && cmp.Or(r.Binary, entryOf(n).path.Str()) != "":
		// That is the shim of every runtime that has a path.
		r.Type, n = "", withoutField(n, "runtimeType")
	case r.Type != "" && r.Binary != "":
		w.unsupported("Give the type alone, the binary alone, or the shim's own path as the binary.",
			"the runtime %q has both a binary and the type %q, and dockerd takes only one of them", r.Name, r.Type)
		return
	}
	if r.Type != "" && !w.requires(hasRuntimeTypes, "runtime types") {
		return
	}
	if r.Binary != "" {
		n = withField(n, "path", tree.NewString(r.Binary))
	}
	if r.Type != "" {
		n = withField(n, "runtimeType", tree.NewString(r.Type))
	}
	if len(r.Args) > 0 {
		n = withField(n, "runtimeArgs", tree.NewStrings(r.Args))
	}
	if len(r.Options) > 0 {
		values, err := model.Encode(r.Options)
		if err != nil {
			w.err = cmp.Or(w.err, fmt.Errorf("the options of the runtime %q: %w", r.Name, err))
		}
		for _, value := range values.Members() {
			n = withField(n, "options", withField(entryOf(n).options, value.Key, value))
		}
	}
	if n != nil && tree.Equal(n, w.before.declared.Get("runtimes", r.Name)) {
		return
	}
	// Whether a fault that was there already matters depends on the release.
	present := w.before.declared.Get("runtimes", r.Name)
	if fault := entryOf(n).fault(); fault != "" && (present == nil || fault != entryOf(present).fault()) {
		w.refuse(note{code: codeBadRuntime, at: w.before.runtimes.Get(r.Name), message: fmt.Sprintf("the runtime %q would be one that %s", r.Name, fault), remedy: entryRemedy})
	}
	w.set(n, "runtimes", r.Name)
}

// startOf returns the entry that a runtime's settings are made on.
func (w *wish) startOf(r runtimeconfig.Runtime) *tree.Node {
	if present := w.before.runtimes.Get(r.Name); present != nil {
		return present
	}
	if r.Inherit == "" {
		return nil
	}
	switch parent := cmp.Or(w.want.Get("runtimes", r.Inherit), w.before.runtimes.Get(r.Inherit)); {
	case parent != nil:
		return parent.WithChildren(parent.Children)
	case builtIn(r.Inherit) != 0:
		return withField(nil, "path", tree.NewString(stockRuntime))
	default:
		w.err = cmp.Or(w.err, w.before.NoParent(r))
	}
	return nil
}

// withField sets an object's member, in the spelling that it has.
func withField(object *tree.Node, name string, value *tree.Node) *tree.Node {
	present := field(object, name)
	switch {
	case !object.Is(tree.Table):
		return tree.NewTable(value.Named(name))
	case tree.Equal(present, value):
		return object
	case present != nil:
		name = present.Key
	}
	// Setting one key of a table cannot fail.
	object, _ = object.With([]string{name}, value)
	return object
}

// withoutField removes an object's member, in the spelling that it has.
func withoutField(object *tree.Node, name string) *tree.Node {
	if present := field(object, name); present != nil {
		return object.Without(present.Key)
	}
	return object
}

func (w *wish) remove(name string) {
	if flag := w.before.flags.values.Get("runtimes", name); flag != nil {
		w.refuse(note{code: codeFlagConflict, at: flag, message: fmt.Sprintf("the runtime %q cannot be removed: --add-runtime defines it", name), remedy: "Remove the flag."})
	} else if name == stockRuntime || w.targets.meets(builtIn(name)) {
		w.unsupported("Leave it.", "the runtime %q is dockerd's own, and cannot be removed", name)
	}
	w.want.Delete([]string{"runtimes", name})
}

func (w *wish) specDirs(dirs []string) {
	w.need("cdi-spec-dirs")
	if w.requires(hasCDI, "CDI") && !slices.Equal(dirs, w.before.specDirs()) {
		w.set(tree.NewStrings(dirs), "cdi-spec-dirs")
	}
}

func (w *wish) cdi(on bool) {
	w.need("features", "cdi")
	if on && !w.requires(hasCDI, "CDI") {
		return
	}
	if w.targets&hasCDI&w.before.cdiFeature() != (w.targets & hasCDI).only(on) {
		w.set(tree.NewBool(on), "features", "cdi")
	}
	if dirs := w.before.value("cdi-spec-dirs"); on && len(w.before.specDirs()) == 0 && tree.Equal(w.want.Get("cdi-spec-dirs"), w.before.declared.Get("cdi-spec-dirs")) {
		w.refuse(note{code: codeIncompatible, at: dirs, message: `CDI stays off while "cdi-spec-dirs" names no folder`, remedy: "Ask for CDI folders too, or remove the setting."})
	}
}
