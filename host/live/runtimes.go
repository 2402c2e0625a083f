package live

import (
	"fmt"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// defaultKeys are where each daemon names its default runtime.
var defaultKeys = map[runtimeconfig.DaemonName][]string{
	runtimeconfig.Containerd: {"containerd", "default_runtime_name"},
	runtimeconfig.Docker:     {"default-runtime"},
	runtimeconfig.CRIO:       {"crio", "runtime", "default_runtime"},
}

// compareRuntimes compares what a pod's start depends on: CRI, the runtimes, the default and containerd's CDI.
func (c *comparison) compareRuntimes() {
	files, running := c.files, c.running
	switch {
	case running.Outcome == runtimeconfig.NoCRI && running.Cause != "":
		c.noCRI(running.Cause)
	case running.Outcome == runtimeconfig.NoCRI && files.Outcome != runtimeconfig.NoCRI:
		c.noCRI("its CRI plugin is disabled")
	case files.Outcome != running.Outcome:
		c.restartFails()
	case c.isComparable():
		if s := c.setting(defaultKeys[files.Daemon]...); isStated(s) || c.knowsDefaults() {
			c.compareText(s, "the default runtime", running.Default, files.Default)
		}
		if files.Daemon == runtimeconfig.Containerd && files.CDI.Supported {
			c.always([]string{"enable_cdi"}, member(running.config, "enable_cdi"))
		}
		for _, name := range slices.Sorted(maps.Keys(files.Runtimes)) {
			c.declaredRuntime(name)
		}
		for _, name := range slices.Sorted(maps.Keys(running.Runtimes)) {
			c.loadedRuntime(name)
		}
	}
}

func (c *comparison) noCRI(cause string) {
	f := c.differs(runtimeconfig.Setting{}, "serves no CRI: %s", cause)
	f.Code, f.Severity = codeNoCRI, runtimeconfig.SeverityError
	f.Remedy = "Remove the cause, and restart containerd."
}

func (c *comparison) restartFails() {
	first := runtimeconfig.Finding{Message: "they disable CRI"}
	if causes := c.files.Findings.Errors(); len(causes) > 0 {
		first = causes[0]
	}
	f := c.differs(settingAt(first.Position), "has not loaded its files, and would fail on them: %s", first.Message)
	f.Code, f.Remedy = codeRestartFails, "Repair the files before the next restart."
}

func settingAt(at runtimeconfig.Position) (s runtimeconfig.Setting) {
	s.Origin.Position = at
	return s
}

func (c *comparison) compareText(s runtimeconfig.Setting, what, got, want string) {
	if got != want {
		c.differs(s, "has %s %q, and its files say %q", what, got, want)
	}
}

// runtimeSetting stands for a runtime as a whole. A reload replaces all of Docker's at once.
func (c *comparison) runtimeSetting(name string) runtimeconfig.Setting {
	s := settingAt(c.files.Runtimes[name].Position)
	s.Reloads = slices.ContainsFunc(c.files.Settings, func(other runtimeconfig.Setting) bool {
		return other.Key[0] == "runtimes" && other.Reloads
	})
	return s
}

// declaredRuntime compares one runtime of the files, as far as the daemon tells of it.
func (c *comparison) declaredRuntime(name string) {
	want, s := c.files.Runtimes[name], c.runtimeSetting(name)
	got, ok := c.running.Runtimes[name]
	runtime := fmt.Sprintf("runtime %q", name)
	isBuiltIn := want.Position.File == "" && c.files.Daemon != runtimeconfig.Docker
	switch {
	case isBuiltIn && !c.knowsDefaults():
	case !ok:
		c.differs(s, "lacks %s", runtime)
	case c.files.Daemon == runtimeconfig.Containerd:
		c.compareText(s, runtime+" with type", got.Type, want.Type)
		if got.SystemdCgroup != want.SystemdCgroup {
			c.differs(s, "has %s with SystemdCgroup %t, and its files say %t", runtime, got.SystemdCgroup, want.SystemdCgroup)
		}
		c.compareText(s, runtime+" with binary", got.Binary, want.Binary)
	case want.Binary != "": // CRI-O fills in what it finds on its PATH.
		c.compareText(s, runtime+" with binary", got.Binary, want.Binary)
	}
}

// loadedRuntime reports a runtime of the daemon that its next start would not have.
func (c *comparison) loadedRuntime(name string) {
	_, isDeclared := c.files.Runtimes[name]
	mayBeBuiltIn := (name == "runc" || name == "crun") && c.files.Daemon != runtimeconfig.Docker && !c.knowsRelease
	if isDeclared || mayBeBuiltIn || !c.seesAll {
		return
	}
	f := c.differs(c.runtimeSetting(name), "has runtime %q, which its files do not declare", name)
	f.Code, f.Remedy = codeUndeclaredRuntime, "Declare the runtime if containers still ask for it."
}

// sharedRuntimes returns the names that both sides have.
func (c *comparison) sharedRuntimes() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.files.Runtimes)), func(name string) bool {
		_, isLoaded := c.running.Runtimes[name]
		return !isLoaded
	})
}
