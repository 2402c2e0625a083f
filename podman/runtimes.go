package podman

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

var (
	defaultKey  = []string{"engine", "runtime"}
	specDirsKey = []string{"engine", "cdi_spec_dirs"}
)

// find returns the first of the paths that is a file, or else where PATH has the name, or "".
// What is not mounted may be there.
func (l *launch) find(name string, paths []string) string {
	if l.Node == nil {
		return cmp.Or(cmp.Or(paths...), name)
	}
	for _, candidate := range paths {
		info, err := rootfs.Stat(l.Node, l.Absolute(candidate))
		if (err == nil && info.Mode().IsRegular()) || rootfs.IsUnseen(err) {
			return candidate
		}
	}
	if program, found := rootfs.LookPath(l.Node, name, l.SearchPath()); found {
		return program
	}
	return ""
}

// findDefaults works out what a release finds by itself: its default runtime is chosen before any file is read.
func (p *prediction) findDefaults() {
	dirs := []string{"/etc/cdi", "/var/run/cdi"}
	if readsSpecDirs <= p.release && p.release < readsRunSpecDir {
		dirs = dirs[:1]
	}
	p.defaults = tree.Put(nil, specDirsKey, tree.NewStrings(dirs))
	if p.Home != "" {
		p.defaults = tree.Put(p.defaults, []string{"engine", "tmp_dir"}, tree.NewString(p.RuntimeFolder+"/libpod/tmp"))
	}
	builtIn := builtInPaths(p.release)
	for _, name := range slices.Sorted(maps.Keys(builtIn)) {
		if program := p.find(name, builtIn[name]); program != "" && (slices.Contains(preferred[:2], name) || p.has(program)) {
			p.defaults = tree.Put(p.defaults, runtimeKey(name, "paths"), tree.NewStrings(builtIn[name]))
		}
	}
	isFound := func(name string) bool { return p.defaults.Has(runtimeKey(name)...) }
	standard := p.lastResort()
	if i := slices.IndexFunc(preferred, isFound); i >= 0 {
		standard = preferred[i]
	}
	p.defaults = tree.Put(p.defaults, defaultKey, tree.NewString(standard))
}

// lastResort is the default runtime if none is found, or a file names "". Only cgroup v1 has a folder for each controller.
func (l *launch) lastResort() string {
	if l.has("/sys/fs/cgroup/memory") {
		return "runc"
	}
	return "crun"
}

func (p *prediction) defaultRuntime() string { return cmp.Or(p.Value(defaultKey).Text, p.lastResort()) }

func (l *launch) has(program string) bool { return l.Node != nil && rootfs.Exists(l.Node, program) }

// programOf returns "" for a runtime that Podman cannot use.
func (p *prediction) programOf(name string) string {
	paths := p.Value(runtimeKey(name, "paths"))
	switch {
	case path.IsAbs(name):
		return p.find(name, []string{name})
	case paths == nil:
		return ""
	}
	return p.find(name, paths.Strings())
}

func (p *prediction) checkPrograms() {
	// A bootstrapper configures Podman before it installs it, and with it what it depends on.
	isInstalled := p.Node != nil && p.find("podman", nil) != ""
	standard := p.defaultRuntime()
	at := cmp.Or(p.Value(defaultKey).Position(), tree.Position{File: p.MainFile})
	switch {
	case p.programOf(standard) != "", p.IsBuiltIn(standard) && !isInstalled:
	case p.IsBuiltIn(standard) || path.IsAbs(standard) || p.declared.Has(runtimeKey(standard, "paths")...):
		p.Exit(engine.Problem(codeUndefinedDefault, at, "the program of the default runtime %q is not installed", standard).
			Do("Install it, or name another default."))
	default:
		p.Exit(engine.Problem(codeUndefinedDefault, at, "the default runtime %q is not declared", standard).
			Do("Declare it in [engine.runtimes], or name another default."))
	}
	for _, runtime := range p.declared.Get(runtimesKey...).Members() {
		switch {
		case !runtime.Has("paths") && !p.IsBuiltIn(runtime.Key):
			p.Exit(engine.Problem(codeInvalidValue, engine.PositionOf(runtime), "the runtime %q has flags and is not declared", runtime.Key).
				Do("Declare it in [engine.runtimes], or remove its flags."))
		case p.programOf(runtime.Key) == "" && !p.IsBuiltIn(runtime.Key) && runtime.Key != standard:
			p.advice = append(p.advice, engine.Problem(codeMissingBinary, engine.PositionOf(runtime),
				"the program of the runtime %q is not installed, so its containers fail", runtime.Key).Do("Install it, or correct its path."))
		}
	}
	conmons := cmp.Or(p.declared.Get("engine", "conmon_path"), tree.NewStrings(builtInConmons))
	if isInstalled && p.find("conmon", conmons.Strings()) == "" {
		p.Exit(engine.Problem(codeMissingBinary, cmp.Or(conmons.Position(), tree.Position{File: p.MainFile}), "conmon is not installed").
			Do("Install it, or correct conmon_path."))
	}
}
