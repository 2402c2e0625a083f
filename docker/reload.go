package docker

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// activation is Reload only where SIGHUP leaves dockerd as a restart would.
func (e *editor) activation(after *prediction) runtimeconfig.Activation {
	wasRunning := !after.targets.meets(e.exiting)
	isSafe := wasRunning && !e.hasUnknownFlags && !after.reloadLosesFlags() && after.reloadKeepsDefault()
	isSkipped := func(c tree.Change) bool { return len(c.Path) == 0 || !after.reloads(c.Path[0]) }
	if isSafe && !slices.ContainsFunc(tree.Diff(e.declared, after.declared), isSkipped) {
		return runtimeconfig.Reload
	}
	return runtimeconfig.Restart
}

// reloads reports whether SIGHUP puts the key's value into effect. It keeps the old
// value of a key that is gone, and the features that matter are read only once.
func (p *prediction) reloads(key string) bool {
	o := options.byKey[key]
	return o != nil && o.reload != 0 && p.value(key) != nil && key != "features" && key != "nri-opts"
}

// reloadLosesFlags reports whether SIGHUP drops something that a flag gave.
func (p *prediction) reloadLosesFlags() bool {
	return slices.ContainsFunc(p.flags.uses, func(use flagUse) bool {
		return use.option.reload == resets || (use.option.key == "runtimes" && p.declared.Get("runtimes") != nil)
	})
}

// reloadKeepsDefault is false where SIGHUP rejects the file, or makes dockerd panic,
// because the default runtime is not among the file's.
func (p *prediction) reloadKeepsDefault() bool {
	name, runtimes := p.defaultRuntime(), p.declared.Get("runtimes")
	if runtimes.Is(tree.Null) {
		return false
	}
	return name == stockRuntime || runtimes.Get(name) != nil || !p.targets.meets(reloadChecksFileAlone)
}
