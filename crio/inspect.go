package crio

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Describe implements [engine.Prediction].
func (p *prediction) Describe() (*runtimeconfig.Effective, []engine.Finding) {
	p.lint()
	loaded := &runtimeconfig.Effective{
		Default: p.defaultName(), Runtimes: map[string]runtimeconfig.LoadedRuntime{}, Settings: p.explainSettings(),
		CDI:    runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: p.entry(specDirsPath...).get().Strings()},
		Socket: p.Absolute(p.entry("api", "listen").get().Str()),
	}
	for _, f := range p.files {
		if f.Fault == nil {
			loaded.Files = append(loaded.Files, f.Name)
		}
	}
	for name, h := range p.handlers {
		if p.shows(h) {
			loaded.Runtimes[name] = runtimeconfig.LoadedRuntime{
				Type: h.kind(), Binary: h.binary, SystemdCgroup: p.usesSystemd(), Position: runtimeconfig.Position(h.position()),
			}
		}
	}
	return loaded, p.advice
}

// Settings implements [engine.Prediction]. Keys start below [crio].
func (p *prediction) Settings() *tree.Node { return treeOf(p.sorted()) }

func treeOf(entries []*entry) *tree.Node {
	root := tree.NewTable().Edit()
	for _, e := range entries {
		_ = root.Set(e.path, e.value) // no entry lies inside another
	}
	return root.Done()
}

// Setting implements [engine.Prediction].
func (p *prediction) Setting(key []string) engine.Setting {
	found := &entry{origin: engine.OriginOf(nil)}
	for i := range key {
		if e := p.entry(key[:i+1]...); e != nil {
			found = e.member(key[i+1:]...)
		}
	}
	if h := p.handlerAt(key); h != nil && len(key) == len(h.path)+1 {
		found = h.setting(key[len(h.path)])
	} else if h != nil && h.file == nil && !h.isLoaded() {
		found.value = nil
	}
	if found.value == nil {
		found.origin.Kind = runtimeconfig.FromDefault
	}
	return engine.Setting{Name: formatKey(key), Value: found.value, Origin: found.origin}
}

// handlerAt returns the handler that path is, or lies in.
func (p *prediction) handlerAt(path []string) *handler {
	if len(path) <= len(handlersPath) || !tree.HasPrefix(path, handlersPath) {
		return nil
	}
	return p.handlers[path[len(handlersPath)]]
}

// IsInert implements [engine.Prediction]. The settings hold the defaults, so every change counts.
func (*prediction) IsInert(tree.Change) bool { return false }

// shows reports whether a handler is loaded or, if the daemon exits, declared.
func (p *prediction) shows(h *handler) bool { return h.isLoaded() || p.exits() && h.file != nil }

func (p *prediction) explainSettings() (settings []runtimeconfig.Setting) {
	for _, e := range p.sorted() {
		var overrides map[string]*entry
		if tree.HasPrefix(e.path, handlersPath) {
			if !p.shows(p.handlers[e.name()]) {
				continue
			}
			overrides = p.handlers[e.name()].overrides
		}
		history := append([]*entry{e}, e.earlier()...)
		for _, keys := range leafPaths(history, overrides) {
			// The first stays even without a value: it is what took the others away.
			assignments := []*entry{e.member(keys...)}
			for _, old := range history[1:] {
				assignments = append(assignments, old.member(keys...))
			}
			if len(keys) > 0 && overrides[keys[0]] != nil {
				assignments = slices.Insert(assignments, 0, overrides[keys[0]])
			}
			settings = append(settings, newSetting(inFile(slices.Concat(e.path, keys)), assignments))
		}
	}
	return settings
}

// leafPaths returns the paths inside an entry that it, or a file before it, gives a value.
func leafPaths(history []*entry, overrides map[string]*entry) (paths [][]string) {
	for i, e := range history {
		for keys := range e.value.Leaves() {
			if i == 0 || e.origin.Kind != runtimeconfig.FromDefault {
				paths = append(paths, slices.Clone(keys))
			}
		}
	}
	for key, e := range overrides {
		if e.value != nil {
			paths = append(paths, []string{key})
		}
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

func newSetting(key []string, assignments []*entry) runtimeconfig.Setting {
	setting := runtimeconfig.Setting{Key: key}
	for i, e := range assignments {
		assignment := engine.Assign(key, e.value, e.origin)
		if i == 0 {
			setting.Assignment = assignment
		} else if e.value != nil {
			setting.Shadows = append(setting.Shadows, assignment)
		}
	}
	return setting
}
