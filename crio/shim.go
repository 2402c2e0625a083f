package crio

import (
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// An intent describes a runtime in containerd's terms. This file puts them into CRI-O's.

// asHandler gives a runtime CRI-O's type for its shim. A handler of the type "vm" needs the shim's path.
func (r *revision) asHandler(runtime runtimeconfig.Runtime) (runtimeconfig.Runtime, error) {
	program := engine.ShimProgram(runtime.Type)
	namesShim := strings.HasPrefix(path.Base(runtime.Binary), engine.ShimPrefix)
	switch {
	case !strings.Contains(runtime.Type, "."):
		if runtime.Type == "" && namesShim {
			runtime.Type = typeVM
		}
		return runtime, nil
	case strings.HasPrefix(program, engine.ShimPrefix+"runc-") && !namesShim:
		runtime.Type = typeOCI // conmon does what that shim does
		return runtime, nil
	case runtime.Binary != "" && !namesShim:
		return runtime, r.Unsupported("the runtime %q has both a shim and another program, and CRI-O runs only one",
			runtime.Name)
	}
	runtime.Type = typeVM
	present := r.handlers[runtime.Name]
	keepsPath := runtime.Binary == "" && present != nil && present.kind() == typeVM
	if !keepsPath && !path.IsAbs(runtime.Binary) {
		runtime.Binary = r.lookPath(program)
		if runtime.Binary == "" && !r.lacksProgram(program) {
			return runtime, engine.Refuse("the shim's path is not known", r.unseenPath())
		}
		if !path.IsAbs(runtime.Binary) {
			return runtime, engine.Refuse("the shim's path is not known",
				engine.Problem(codeMissingBinary, tree.Position{File: r.MainFile}, "%s is not on CRI-O's PATH", program).
					Do("Install it, or give its path as the runtime's binary."))
		}
	}
	return runtime, nil
}

// allowedAnnotations returns the handler's list with the restricted annotations that a runtime asks
// for, or nil if it asks for none. CRI-O passes on all others.
func (r *revision) allowedAnnotations(runtime runtimeconfig.Runtime) ([]string, error) {
	var asked []string
	for _, pattern := range runtime.PodAnnotations {
		if name := strings.TrimSuffix(pattern, "*"); knowsAnnotation(r.release, name) {
			asked = append(asked, name)
		} else if name := restrictedBy(r.release, pattern); name != "" {
			return nil, r.Unsupported("the pattern %q of the runtime %q takes in %s, which CRI-O passes on only if it is named in full",
				pattern, runtime.Name, name)
		}
	}
	if asked == nil {
		return nil, nil
	}
	allowed := r.entry(handlerPath(runtime.Name)...).get("allowed_annotations").Strings()
	return append(allowed, slices.DeleteFunc(asked, func(name string) bool { return slices.Contains(allowed, name) })...), nil
}

// restrictedBy returns a restricted annotation that a pattern matches or lies under, or "".
func restrictedBy(n release.Number, pattern string) string {
	for _, group := range annotations {
		for _, name := range group.names {
			matches, _ := path.Match(pattern, name)
			if group.since.has(n) && (matches || strings.HasPrefix(pattern, name)) {
				return name
			}
		}
	}
	return ""
}
