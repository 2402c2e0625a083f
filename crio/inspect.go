package crio

import (
	"io/fs"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Inspect predicts what CRI-O loads from the node at its next start.
//
// A handler that CRI-O drops, as for a missing program, has a finding and is not
// among the runtimes. The settings hold all that is set, and the main defaults.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	s, err := d.read(node)
	if err != nil {
		return nil, err
	}
	p := s.predictions()[0]
	p.lint()
	effective := &runtimeconfig.Effective{
		Daemon: d.Name(), Release: s.stated.String(), Outcome: runtimeconfig.Runs,
		Default: p.defaultName(), Runtimes: map[string]runtimeconfig.LoadedRuntime{},
		CDI:      runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: p.entry(specDirsPath...).get().Strings()},
		Socket:   s.absolute(p.entry("api", "listen").get().Str()),
		Settings: p.settings(), Findings: slices.Concat(p.findings, p.releaseFinding()),
	}
	if p.exits() {
		effective.Outcome = runtimeconfig.Exits
	}
	for _, f := range s.files {
		effective.Files = append(effective.Files, f.name)
	}
	for name, h := range p.handlers {
		if p.shows(h) {
			effective.Runtimes[name] = runtimeconfig.LoadedRuntime{Type: h.kind(), Binary: h.binary, SystemdCgroup: p.usesSystemd(), Position: h.position()}
		}
	}
	return effective, nil
}

// shows reports whether a handler is loaded or, if the daemon exits, declared.
func (p *prediction) shows(h *handler) bool { return h.isLoaded() || p.exits() && h.file != nil }

func (p *prediction) settings() (settings []runtimeconfig.Setting) {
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
		assignment := runtimeconfig.Assignment{Value: runtimeconfig.Value(tree.RefTo(secret.Redact(key, e.value))), Origin: e.origin}
		if i == 0 {
			setting.Assignment = assignment
		} else if e.value != nil {
			setting.Shadows = append(setting.Shadows, assignment)
		}
	}
	return setting
}
