package crio

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Describe implements [engine.Prediction].
func (p *prediction) Describe() (*runtimeconfig.Effective, []engine.Finding) {
	p.lint()
	loaded := &runtimeconfig.Effective{
		Default: p.defaultName(), Runtimes: map[string]runtimeconfig.LoadedRuntime{}, Settings: p.explainSettings(),
		CDI:          runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: p.entry(specDirsPath...).get().Strings()},
		NRI:          runtimeconfig.NRI{Supported: p.hasNRI(), Enabled: p.entry(nriPath...).get().True()},
		Socket:       p.Absolute(p.entry("api", "listen").get().Str()),
		CgroupDriver: engine.CgroupDriver(p.usesSystemd()), PauseImage: secret.Text(p.entry(pauseImagePath...).get().Str()),
	}
	loaded.Networks = p.networks()
	for name, h := range p.handlers {
		if p.shows(h) {
			loaded.Runtimes[name] = runtimeconfig.LoadedRuntime{
				Type: h.kind(), Binary: h.binary, SystemdCgroup: p.usesSystemd(),
				Position: runtimeconfig.Position(h.position()),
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

// Value implements [engine.Prediction].
func (p *prediction) Value(key []string) *tree.Node { return p.Setting(key).Value }

// Setting implements [engine.Prediction].
func (p *prediction) Setting(key []string) engine.Setting {
	found := &entry{}
	if e := p.entryAround(key); e != nil {
		below := key[len(e.path):]
		found = e.member(below...)
		h := p.handlerOf(e)
		if h != nil && len(below) == 1 {
			found = h.setting(below[0])
		} else if h != nil && h.file == nil && !h.isLoaded() {
			found.value = nil
		}
	}
	if found.value == nil {
		found.origin.Kind = runtimeconfig.FromDefault
	}
	return engine.Setting{Name: formatKey(key), Value: found.value, Origin: found.origin}
}

// Files implements [engine.Prediction].
func (p *prediction) Files() []*engine.File { return p.files }

// Reported implements [engine.Prediction].
func (*prediction) Reported(key []string) []string { return inFile(key) }

// IsBuiltIn implements [engine.Prediction].
func (p *prediction) IsBuiltIn(runtime string) bool { return runtime == builtInRuntime(p.release) }

// HasCDI implements [engine.Prediction].
func (*prediction) HasCDI() bool { return true }

func (p *prediction) hasNRI() bool { return keysSince["nri"].has(p.release) }

// Model implements [engine.Prediction].
func (p *prediction) Model() (*tree.Node, error) {
	loaded := p.Settings()
	for name, h := range p.handlers {
		if !h.isLoaded() {
			loaded = loaded.Without(handlerPath(name)...)
			continue
		}
		for key, override := range h.overrides {
			loaded = tree.Put(loaded, handlerPath(name, key), override.value)
		}
	}
	return loaded, nil
}

// shows reports whether a handler is loaded or, if the daemon exits, declared.
func (p *prediction) shows(h *handler) bool {
	return h.isLoaded() || (p.Outcome == runtimeconfig.Exits && h.file != nil)
}

func (p *prediction) explainSettings() (settings []runtimeconfig.Setting) {
	for _, e := range p.sorted() {
		// Any other entry is like a loaded handler without overrides.
		h := cmp.Or(p.handlerOf(e), &handler{entry: e})
		if !p.shows(h) {
			continue
		}
		for _, keys := range leafPaths(e, h.overrides) {
			var assignments []*entry
			if len(keys) > 0 && h.overrides[keys[0]] != nil {
				assignments = append(assignments, h.overrides[keys[0]])
			}
			for layer := e; layer != nil; layer = layer.replaced {
				assignments = append(assignments, layer.member(keys...))
			}
			settings = append(settings, newSetting(inFile(slices.Concat(e.path, keys)), assignments))
		}
	}
	return settings
}

// leafPaths returns the paths inside an entry that it, or a file before it, gives a value.
func leafPaths(last *entry, overrides map[string]*entry) (paths [][]string) {
	for e := last; e != nil; e = e.replaced {
		for keys := range e.value.Leaves() {
			if e == last || !e.isBuiltIn() {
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

// newSetting takes the assignments latest first. That one counts even without a value,
// since it is what took the others away.
func newSetting(key []string, assignments []*entry) runtimeconfig.Setting {
	setting := runtimeconfig.Setting{Key: key, Assignment: engine.Assign(key, assignments[0].value, assignments[0].origin)}
	for _, e := range assignments[1:] {
		if e.value != nil {
			setting.Shadows = append(setting.Shadows, engine.Assign(key, e.value, e.origin))
		}
	}
	return setting
}
