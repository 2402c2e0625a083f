package nvidia

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// The NVIDIA runtime creates no container. It edits the bundle, and hands every call to a
// low-level runtime, such as runc or crun.

// lowLevel is what in the end runs the containers of one of the daemon's runtimes.
type lowLevel struct {
	// program is a full path, or a name on PATH. It may not be installed yet.
	program string
	// root is the folder of the containers' state, or "" for the daemon's default.
	root string
	// args are Docker's runtimeArgs.
	args []string
}

// rootKeys give the place of a runtime's root below its name. Docker has one root for all runtimes.
var rootKeys = map[runtimeconfig.DaemonName][]string{
	runtimeconfig.Containerd: {"options", "Root"},
	runtimeconfig.CRIO:       {"runtime_root"},
}

// programOf returns the OCI runtime that the daemon calls for a runtime. It is "" for a
// runtime that the daemon lacks, and for one with a shim of its own, such as Kata's.
func (v *view) programOf(name string) string {
	r, exists := v.daemon.Runtimes[name]
	isRuncShim := func(shim string) bool {
		return strings.HasPrefix(shim, "io.containerd.runc.") || shim == "io.containerd.runtime.v1.linux"
	}
	isDocker := v.daemon.Daemon == runtimeconfig.Docker
	switch {
	case isDocker && (name == "runc" || isRuncShim(name)):
		return "runc"
	case isDocker && isRuncShim(r.Type):
		binary := v.text("runtimes", name, "options", "BinaryName")
		return cmp.Or(binary, "runc")
	case exists && v.daemon.Daemon == runtimeconfig.Containerd && isRuncShim(r.Type):
		return cmp.Or(r.Binary, "runc")
	case v.daemon.Daemon == runtimeconfig.Containerd, r.Type == "vm":
		return ""
	}
	return r.Binary
}

// hasOwnShim reports whether a runtime is no OCI runtime. Docker takes a shim's name for a runtime's.
func (v *view) hasOwnShim(name string) bool {
	r, exists := v.daemon.Runtimes[name]
	isShimName := v.daemon.Daemon == runtimeconfig.Docker && strings.Contains(name, ".")
	return v.programOf(name) == "" && (isShimName || (exists && r.Type != "oci"))
}

// lowLevelOf looks through an NVIDIA runtime. The program is "" if that one finds nothing to wrap.
func (v *view) lowLevelOf(name string) lowLevel {
	low := lowLevel{program: v.programOf(name), args: v.list("runtimes", name, "runtimeArgs")}
	if key := rootKeys[v.daemon.Daemon]; key != nil {
		low.root = v.text(append([]string{"runtimes", name}, key...)...)
	}
	if v.runsToolkit(name) {
		binary, _ := v.toolkitBinaryOf(name)
		low.program, _ = v.wrapped(v.runtimeConfigOf(cmp.Or(binary, low.program)))
	}
	if v.leadsToToolkit(low.program) {
		low.program = ""
	}
	return low
}

// runsToolkit reports whether a runtime of the daemon is NVIDIA's, or has its name and may be a wrapper of it.
func (v *view) runsToolkit(name string) bool {
	program := v.programOf(name)
	mayBeWrapper := isNamedNVIDIA(name) && !isBare(program)
	return program != "" && (mayBeWrapper || v.leadsToToolkit(program))
}

// wrapped returns the first of the toolkit's candidates that it finds.
func (v *view) wrapped(c *toolkitConfig) (candidate string, found bool) {
	i := slices.IndexFunc(c.candidates(), v.hasLowLevel)
	if i < 0 {
		return "", false
	}
	return c.candidates()[i], true
}

// hasLowLevel knows that a distribution unpacks its runc as it starts.
func (v *view) hasLowLevel(program string) bool {
	return v.mayHave(program) || (program == "runc" && len(v.bundled) > 0)
}

// anyLowLevel returns an installed low-level runtime, that of the daemon's default if it can.
func (v *view) anyLowLevel() (program string, found bool) {
	names := append([]string{v.daemon.Default, "runc", "crun"}, slices.Sorted(maps.Keys(v.daemon.Runtimes))...)
	var programs []string
	for _, name := range names {
		// Any runtime but the default may be a sandbox, or a wrapper of some other kind.
		if program := v.programOf(name); isBare(program) || (name == v.daemon.Default && !v.runsToolkit(name)) {
			programs = append(programs, program)
		}
	}
	for _, program := range append(programs, "runc", "crun") {
		if program != "" && v.hasLowLevel(program) && !v.leadsToToolkit(program) {
			return program, true
		}
	}
	return "", false
}

func isBare(program string) bool { return path.Base(program) == "runc" || path.Base(program) == "crun" }

// wraps reports whether the toolkit would choose a program, once that is installed.
func (v *view) wraps(c *toolkitConfig, program string) bool {
	isOnPath := slices.Contains(strings.Split(v.searchPath(), ":"), path.Dir(program))
	for _, candidate := range c.candidates() {
		switch {
		case candidate == program:
			return true
		case v.hasLowLevel(candidate):
			return v.isSameProgram(candidate, program)
		case isOnPath && candidate == path.Base(program):
			return true
		}
	}
	return false
}

func (v *view) isSameProgram(a, b string) bool {
	return resolve(v.node, v.locateBinary(a)) == resolve(v.node, v.locateBinary(b))
}
