package crio

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

const (
	keyPath          = "runtime_path"
	keyType          = "runtime_type"
	keyRoot          = "runtime_root"
	keyConfigPath    = "runtime_config_path"
	keyInherit       = "inherit_default_runtime"
	keyMinMemory     = "container_min_memory"
	keyPrivileged    = "privileged_without_host_devices"
	keyMonitorPath   = "monitor_path"
	keyMonitorCgroup = "monitor_cgroup"
	keyMonitorEnv    = "monitor_env"

	typeOCI = "oci"
	typeVM  = "vm"
	typePod = "pod"

	defaultSlice = "system.slice"
)

// handler is a declared handler, and what CRI-O makes of it.
type handler struct {
	*entry
	// overrides are the members that another setting supplies, by key.
	overrides map[string]*entry
	// binary is the program, found on PATH if need be.
	binary string
	// isUnseen is set if binary is only a name, since the folders of PATH are not mounted.
	isUnseen bool
	// flaw is why CRI-O drops the handler, if it does.
	flaw *engine.Finding
}

// setting returns a member as it is in effect.
func (h *handler) setting(key string) *entry { return cmp.Or(h.overrides[key], h.member(key)) }

func (h *handler) text(key string) string { return h.setting(key).value.Str() }

func (h *handler) kind() string { return cmp.Or(h.text(keyType), typeOCI) }

func (h *handler) isLoaded() bool { return h != nil && h.flaw == nil }

// explainFlaw completes the flaw's message. The format takes the handler's name and the flaw.
func (h *handler) explainFlaw(format string) engine.Finding {
	f := *h.flaw
	f.Message = fmt.Sprintf(format, h.name(), f.Message)
	return f
}

// isPending reports whether a handler's program is missing, and may be installed after the edit.
func (p *prediction) isPending(h *handler) bool {
	isOptional := slices.Contains(p.reliedOn, h.name()) && h.name() != p.defaultName()
	return isOptional && path.IsAbs(h.binary) && p.Lacks(h.binary)
}

func (p *prediction) handlerNames() []string { return slices.Sorted(maps.Keys(p.handlers)) }

// loadHandlers validates the handlers in the order of CRI-O's own steps.
func (p *prediction) loadHandlers() {
	for _, e := range p.entries {
		if tree.HasPrefix(e.path, handlersPath) {
			p.handlers[e.name()] = &handler{entry: e, overrides: map[string]*entry{}}
		}
	}
	defaultName := p.defaultName()
	if p.handlers[defaultName] == nil {
		hint := suggest.Hint(defaultName, maps.Keys(p.handlers))
		p.fail(codeUndefinedDefault, p.entry(defaultPath...).position(), "Declare the handler, or name another.",
			"the default runtime %q has no table [%s]%s", defaultName, formatKey(handlerPath(defaultName)), hint)
	}
	for _, h := range p.handlers {
		p.override(h, p.handlers[defaultName])
	}
	for _, name := range p.handlerNames() {
		h := p.handlers[name]
		h.flaw = p.flawOf(h)
		switch {
		case h.flaw == nil:
		case name == defaultName:
			p.Exit(h.explainFlaw("the default handler %q %s").SeeAt(p.entry(defaultPath...).position()))
		case !h.isBuiltIn():
			p.advice = append(p.advice, h.explainFlaw("CRI-O drops the handler %q, which %s"))
		}
		if h.kind() == typeOCI && (h.isLoaded() || !dropsBeforeMonitors.has(p.release)) {
			p.checkMonitor(h)
		}
	}
}

// override gives a handler what it takes from the default handler, from PATH and from the conmon keys.
func (p *prediction) override(h, defaultHandler *handler) {
	program := h.name()
	if h.get(keyInherit).True() && defaultHandler != nil {
		for _, key := range []string{keyPath, keyType, keyRoot, keyConfigPath} {
			h.overrides[key] = defaultHandler.member(key)
		}
		program = defaultHandler.name()
	}
	h.binary = h.text(keyPath)
	if h.binary == "" {
		h.binary = p.lookPath(program)
		if h.binary == "" && !p.lacksProgram(program) {
			h.binary, h.isUnseen = program, true
		}
	}
	for key, global := range conmonKeys {
		if e := p.entry("runtime", global); h.kind() == typeOCI && !isBlank(e.get()) {
			h.overrides[key] = e.member()
		}
	}
}

// flawOf returns the first thing that CRI-O refuses in a handler, as the end of a sentence.
func (p *prediction) flawOf(h *handler) *engine.Finding {
	invalid := func(key, format string, args ...any) *engine.Finding {
		f := engine.Problem(codeInvalidHandler, h.setting(key).position(), format, args...)
		return ptr.To(f.Do("Correct or remove %s.", key))
	}
	noProgram := func(remedy, format string, args ...any) *engine.Finding {
		return ptr.To(engine.Problem(codeMissingBinary, h.setting(keyPath).position(), format, args...).Do("%s", remedy))
	}
	isMissing := func(key string) bool { return h.text(key) != "" && p.Lacks(h.text(key)) }
	kind, unlisted := h.kind(), p.unlistedAnnotation(h.get("allowed_annotations"))
	switch {
	case kind != typeOCI && kind != typeVM && kind != typePod:
		return invalid(keyType, "has the type %q, not oci, vm or pod", kind)
	case h.binary == "":
		return noProgram("Install the program, or set runtime_path.",
			"has no runtime_path, and no program of its name on PATH")
	case isMissing(keyPath) && !path.IsAbs(h.binary):
		return noProgram("Give the absolute path.", "has the %s %q, but PATH is not searched for that", keyPath, h.binary)
	case isMissing(keyPath) && !p.isPending(h):
		return noProgram("Install the program, or correct "+keyPath+".", "needs the missing program %s", h.binary)
	case kind == typeVM && !h.isUnseen && !shimName(p.release).MatchString(path.Base(h.binary)):
		return invalid(keyPath, "has the type vm, but a program that is not named like containerd-shim-NAME-v2")
	case kind != typeVM && h.text(keyConfigPath) != "":
		return invalid(keyConfigPath, "has a %s, but not the type vm", keyConfigPath)
	case isMissing(keyConfigPath):
		return invalid(keyConfigPath, "needs the missing file %s", h.text(keyConfigPath))
	case unlisted != nil:
		return invalid("allowed_annotations", "allows the annotation %q, unknown to this release", unlisted.Text)
	case kind != typeOCI && h.get("no_sync_log").True():
		return invalid("no_sync_log", "has no_sync_log, but not the type oci")
	case kind != typePod && h.get("stream_websockets").True():
		return invalid("stream_websockets", "has stream_websockets, but not the type pod")
	case kind == typePod && runsPodMonitor.has(p.release) && !p.hasMonitor(h, "conmonrs"):
		return invalid(keyMonitorPath, "has the type pod, but no conmonrs to run")
	case !slices.Contains([]string{"", "first"}, h.text("exec_cpu_affinity")):
		return invalid("exec_cpu_affinity", `has an exec_cpu_affinity other than "first"`)
	case isMissing("seccomp_profile"):
		return invalid("seccomp_profile", "needs the missing file %s", h.text("seccomp_profile"))
	}
	return nil
}

func (p *prediction) unlistedAnnotation(list *tree.Node) *tree.Node {
	for _, item := range list.Items() {
		if !knowsAnnotation(p.release, item.Text) {
			return item
		}
	}
	return nil
}

// hasMonitor reports whether the handler's monitor, or else program on PATH, can be run.
func (p *prediction) hasMonitor(h *handler, program string) bool {
	if monitor := h.text(keyMonitorPath); monitor != "" {
		program = p.Absolute(monitor)
	}
	return !p.lacksProgram(program)
}

// checkMonitor offers the monitor of another handler to one that has none.
func (p *prediction) checkMonitor(h *handler) {
	monitor, cgroup := h.setting(keyMonitorPath), h.setting(keyMonitorCgroup)
	switch {
	case p.hasMonitor(h, "conmon"):
	case monitor.value.Str() != "":
		p.fail(codeMissingMonitor, monitor.position(), "Install conmon there, or correct the path.",
			"the monitor of the handler %q, %s, is not a program", h.name(), monitor.value.Str())
	default:
		f := engine.Problem(codeMissingMonitor, monitor.position(), "the handler %q has no %s, and conmon is not on PATH",
			h.name(), keyMonitorPath).Do("Set %s in the handler's last table.", keyMonitorPath)
		if source := p.handlerWithMonitor(typeOCI); source != nil && h.file != nil {
			f = f.Fixed(completion(h.entry, source.entry, monitorKeys))
		}
		p.Exit(f)
	}
	name := cgroup.value.Str()
	switch {
	case name == "" || name == "pod":
	case p.usesSystemd() && !strings.HasSuffix(name, ".slice"):
		p.fail(codeInvalidValue, cgroup.position(), `Use "pod" or a slice.`,
			"the monitor cgroup of the handler %q is not a systemd slice", h.name())
	case !p.usesSystemd() && (name != defaultSlice || !forgivesDefaultSlice.has(p.release)):
		p.Exit(engine.Problem(codeInvalidValue, cgroup.position(),
			"the handler %q has the monitor cgroup %q, which cgroupfs does not allow", h.name(), name).
			SeeAt(p.entry("runtime", "cgroup_manager").position()).
			Do(`Set monitor_cgroup, or conmon_cgroup for all handlers, to "pod".`))
	}
}

// conmonKeys are the keys of [crio.runtime] that override a handler's monitor settings.
var conmonKeys = map[string]string{
	keyMonitorPath: "conmon", keyMonitorCgroup: "conmon_cgroup", keyMonitorEnv: "conmon_env",
}

var monitorKeys = []string{keyMonitorPath, keyMonitorCgroup, "monitor_exec_cgroup", keyMonitorEnv}

// handlerWithMonitor returns a handler of the given type that names a monitor which
// exists. It prefers the default.
func (p *prediction) handlerWithMonitor(kind string) *handler {
	for _, name := range append([]string{p.defaultName()}, p.handlerNames()...) {
		h := p.handlers[name]
		if h != nil && h.kind() == kind && h.get(keyMonitorPath).Str() != "" && p.hasMonitor(h, "") {
			return h
		}
	}
	return nil
}
