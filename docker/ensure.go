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

func (e *editor) set(value *tree.Node, path ...string) {
	e.err = cmp.Or(e.err, e.want.Set(path, value))
}

func ensure(targets []engine.Prediction, in runtimeconfig.Intent) (*engine.Request, error) {
	e := &editor{prediction: targets[0].(*prediction)}
	e.want = e.declared.Edit()
	for _, r := range in.Runtimes {
		e.ensureRuntime(r)
	}
	for _, name := range in.Remove {
		e.removeRuntime(name)
	}
	if in.Default != "" {
		e.need("default-runtime")
		e.need("runtimes", in.Default)
		if in.Default != e.defaultRuntime() {
			e.set(tree.NewString(in.Default), "default-runtime")
		}
	}
	if len(in.CDISpecDirs) > 0 {
		e.ensureSpecDirs(in.CDISpecDirs)
	}
	if in.CDI != nil {
		e.ensureCDI(*in.CDI)
	}
	e.ensureNodeSettings(in)
	if e.err != nil {
		return nil, e.err
	}
	return e.request(e.want.Done())
}

// requires refuses a feature that no target has, and warns if only some have it.
func (e *editor) requires(when releases, feature string) bool {
	if !e.targets.meets(when) {
		e.unsupported("Upgrade Docker.", "only %s has %s", when, feature)
		return false
	}
	if e.targets.meets(^when) {
		f := e.problem(codeUnknownRelease, nil, "only %s has %s, and the release is not known", when, feature)
		e.remarks = append(e.remarks, f.Do("State the release.").Warning())
	}
	return true
}

func (e *editor) ensureRuntime(r runtimeconfig.Runtime) {
	e.need("runtimes", r.Name)
	if len(r.Annotations)+len(r.PodAnnotations) > 0 {
		e.unsupported("Leave them out.", "the runtime %q has annotations, and Docker has no setting for them", r.Name)
	}
	if r.Snapshotter != "" {
		e.unsupported("Leave it out.", "the runtime %q has a snapshotter, and Docker has one store for all", r.Name)
	}
	if r.PrivilegedWithoutHostDevices != nil && *r.PrivilegedWithoutHostDevices {
		e.unsupported("Leave it out.", "Docker gives the node's devices to the privileged containers of %q too", r.Name)
	}
	if r.Name == stockRuntime || e.targets.meets(builtIn(r.Name)&keepsOwnShimEntry) {
		e.unsupported("Choose another name.", "the runtime %q is dockerd's own, and cannot be changed", r.Name)
		return
	}
	n := e.startOf(r)
	switch {
	case r.Type != "" && path.IsAbs(r.Binary) && strings.HasPrefix(path.Base(r.Binary), engine.ShimPrefix):
		// dockerd takes a shim's path in the place of its name.
		r.Type, r.Binary = r.Binary, ""
		n = withField(n, "path", nil)
	case r.Type != "" && r.Binary == engine.ShimProgram(r.Type):
		r.Binary = ""
		n = withField(n, "path", nil)
	case r.Type == runcShim && len(r.Options) == 0 && cmp.Or(r.Binary, entryOf(n).path.Str()) != "":
		// That is the shim of every runtime that has a path.
		r.Type = ""
		n = withField(n, "runtimeType", nil)
	case r.Type != "" && r.Binary != "":
		e.unsupported("Give the type alone, the binary alone, or the shim's own path as the binary.",
			"the runtime %q has both a binary and the type %q, and dockerd takes only one of them", r.Name, r.Type)
		return
	}
	if r.Type != "" && !e.requires(hasRuntimeTypes, "runtime types") {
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
			e.err = cmp.Or(e.err, fmt.Errorf("the options of the runtime %q: %w", r.Name, err))
		}
		for _, value := range values.Members() {
			n = withField(n, "options", withField(entryOf(n).options, value.Key, value))
		}
	}
	present := e.declared.Get("runtimes", r.Name)
	if n != nil && tree.Equal(n, present) {
		return
	}
	// Whether a fault that was there already matters depends on the release.
	fault := entryOf(n).fault()
	isOldFault := present != nil && fault == entryOf(present).fault()
	if fault != "" && !isOldFault {
		at := e.runtimes.Get(r.Name)
		e.refuse(e.problem(codeBadRuntime, at, "the runtime %q would be one that %s", r.Name, fault).Do(entryRemedy))
	}
	e.set(n, "runtimes", r.Name)
}

// startOf returns the entry that a runtime's settings are made on.
func (e *editor) startOf(r runtimeconfig.Runtime) *tree.Node {
	if present := e.runtimes.Get(r.Name); present != nil {
		return present
	}
	if r.Inherit == "" {
		return nil
	}
	if parent := cmp.Or(e.want.Get("runtimes", r.Inherit), e.runtimes.Get(r.Inherit)); parent != nil {
		inherited, _ := e.InheritOnce(e.prediction, r, func() (*tree.Node, error) {
			return parent.WithChildren(parent.Children), nil
		})
		return inherited
	}
	if builtIn(r.Inherit) == 0 {
		e.err = cmp.Or(e.err, e.NoParent(r))
	}
	return withField(nil, "path", tree.NewString(stockRuntime))
}

// withField sets an object's member in the spelling that it has, or for nil removes it.
func withField(object *tree.Node, name string, value *tree.Node) *tree.Node {
	present := field(object, name)
	if tree.Equal(present, value) {
		return object
	}
	if present != nil {
		name = present.Key
	}
	return tree.Put(object, []string{name}, value)
}

func (e *editor) removeRuntime(name string) {
	if flag := e.flags.values.Get("runtimes", name); flag != nil && e.EditsFlags {
		e.giveByFlag([]string{"runtimes", name}, nil)
	} else if flag != nil {
		f := e.problem(codeFlagConflict, flag, "the runtime %q cannot be removed: --add-runtime defines it", name)
		e.refuse(f.Do(flagRemedy))
	} else if name == stockRuntime || e.targets.meets(builtIn(name)) {
		e.unsupported("Leave it.", "the runtime %q is dockerd's own, and cannot be removed", name)
	}
	e.want.Delete([]string{"runtimes", name})
}

func (e *editor) ensureSpecDirs(dirs []string) {
	e.need("cdi-spec-dirs")
	if e.requires(hasCDI, "CDI") && !slices.Equal(dirs, e.specDirs()) {
		e.set(tree.NewStrings(dirs), "cdi-spec-dirs")
	}
}

func (e *editor) ensureCDI(on bool) {
	e.need("features", "cdi")
	if on && !e.requires(hasCDI, "CDI") {
		return
	}
	capable := e.targets & hasCDI
	if capable&e.cdiFeature() != capable.only(on) {
		e.set(tree.NewBool(on), "features", "cdi")
	}
	keepsDirs := tree.Equal(e.want.Get("cdi-spec-dirs"), e.declared.Get("cdi-spec-dirs"))
	if on && keepsDirs && len(e.specDirs()) == 0 {
		dirs := e.value("cdi-spec-dirs")
		e.refuse(e.problem(codeIncompatible, dirs, `CDI stays off while "cdi-spec-dirs" names no folder`).
			Do("Ask for CDI folders too, or remove the setting."))
	}
}
