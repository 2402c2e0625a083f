package crio

import (
	"cmp"
	"maps"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/model"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var (
	defaultPath    = []string{"runtime", "default_runtime"}
	specDirsPath   = []string{"runtime", "cdi_spec_dirs"}
	nriPath        = []string{"nri", "enable_nri"}
	pauseImagePath = []string{"image", "pause_image"}
	handlersPath   = []string{"runtime", "runtimes"}
)

func handlerPath(name string, keys ...string) []string {
	return slices.Concat(handlersPath, []string{name}, keys)
}

// prediction is what one release makes of a launch.
type prediction struct {
	*launch
	engine.Verdict
	release release.Number
	// entries holds the last entry for each dotted path.
	entries map[string]*entry
	// handlers are all that are declared, dropped ones included.
	handlers map[string]*handler
	// advice is what is wrong and does not stop the daemon.
	advice []engine.Finding
}

func (s *launch) predict(n release.Number) *prediction {
	p := &prediction{launch: s, release: n, entries: map[string]*entry{}, handlers: map[string]*handler{}}
	p.Verdict = s.NewVerdict("CRI-O "+n.String(), handlersPath, defaultPath)
	p.applyDefaults()
	for _, f := range s.files {
		p.applyFile(f)
	}
	p.applyFlags()
	p.checkValues()
	p.loadHandlers()
	p.checkShared()
	return p
}

func (p *prediction) applyDefaults() {
	defaults, _ := model.Encode(builtIn(p.release)) // a Config can be encoded
	defaults = tree.Put(defaults, inFile([]string{"api", "listen"}), tree.NewString(defaultSocket))
	decoder{prediction: p}.table(defaults, schema, nil)
}

func (p *prediction) assign(e *entry) {
	id := tree.FormatPath(e.path)
	e.replaced = p.entries[id]
	p.entries[id] = e
}

func (p *prediction) entry(path ...string) *entry { return p.entries[tree.FormatPath(path)] }

// entryAround returns the entry that path is, or lies in.
func (p *prediction) entryAround(path []string) *entry {
	if len(path) == 0 {
		return nil
	}
	return cmp.Or(p.entry(path...), p.entryAround(path[:len(path)-1]))
}

// handlerOf returns nil for an entry that is no handler.
func (p *prediction) handlerOf(e *entry) *handler {
	if !tree.HasPrefix(e.path, handlersPath) {
		return nil
	}
	return p.handlers[e.name()]
}

// sorted returns the entries in effect, by path.
func (p *prediction) sorted() []*entry {
	return slices.SortedFunc(maps.Values(p.entries), func(a, b *entry) int { return slices.Compare(a.path, b.path) })
}

func (p *prediction) defaultName() string {
	return cmp.Or(p.entry(defaultPath...).get().Str(), builtInRuntime(p.release))
}

func (p *prediction) usesSystemd() bool {
	return p.entry("runtime", "cgroup_manager").get().Str() == "systemd"
}

func (p *prediction) warn(f engine.Finding) { p.advice = append(p.advice, f.Warning()) }

// fail records a fault on which the daemon exits, and that has no fix.
func (p *prediction) fail(code runtimeconfig.Code, at tree.Position, remedy, format string, args ...any) {
	p.Exit(engine.Problem(code, at, format, args...).Do("%s", remedy))
}
