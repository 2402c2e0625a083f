package containerd

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// prediction is what one release makes of a launch. It goes through the daemon's
// own steps, on trees whose nodes remember the line that they came from.
type prediction struct {
	*launch
	engine.Verdict
	// release is the one whose rules apply, also where the launch's is unknown.
	release release.Number
	layout  configLayout
	schema  *field

	// layers are the files that were read, in order.
	layers []layer
	// version is the last one declared.
	version *tree.Node
	// config holds the settings in effect, in the release's layout and spelling. Of
	// the defaults it has only the built-in runtime; value supplies the others.
	config *tree.Node
	flags  []flagSetting
	// displaced records values that lost their place to something other than a
	// later value of the same key.
	displaced []displacement
}

// layer is a file as one prediction sees it.
type layer struct {
	*engine.File
	root *tree.Node
	// settings is root as it enters the merge.
	settings *tree.Node
}

type displacement struct {
	lost, by *tree.Node
	cause    displacementCause
}

type displacementCause int

const (
	byLaterTable displacementCause = iota
	byOtherLayout
	byOtherSpelling
	// byChance stands for two names of one plugin, of which a random one is kept.
	byChance
)

func (l *launch) predict(number release.Number) (*prediction, error) {
	layout := nativeLayout(number)
	p := &prediction{launch: l, release: number, layout: layout, schema: schemaOf(layout)}
	p.Verdict = l.NewVerdict("containerd "+number.String(), runtimesSetting[layout], defaultSetting[layout])
	p.checkCommand()
	if err := p.load(); err != nil {
		return nil, err
	}
	p.Unlikely = p.isNewerThan(layout)
	p.config = p.mergeLayers()
	p.checkPluginNames()
	p.config = p.convertMerged(p.config)
	p.config = p.startPlugins(p.config)
	p.applyFlags()
	p.checkStartup()
	return p, nil
}

func predict(base *engine.Launch) (predictions []engine.Prediction, err error) {
	l, err := newLaunch(base)
	if err != nil {
		return nil, err
	}
	var reader *prediction
	for _, number := range l.Candidates(standIns) {
		// A lone file that a newer release reads needs no prediction from those that lack its version.
		if reader != nil && len(reader.layers) == 1 && reader.isNewerThan(nativeLayout(number)) {
			break
		}
		p, err := l.predict(number)
		if err != nil {
			return nil, err
		}
		if predictions = append(predictions, p); !p.Unreadable && !p.Unlikely {
			reader = p
		}
	}
	return predictions, nil
}

// Again implements [engine.Prediction].
func (p *prediction) Again(l *engine.Launch) (engine.Prediction, error) {
	return (&launch{l, p.distribution}).predict(p.release)
}

// Settings implements [engine.Prediction].
func (p *prediction) Settings() *tree.Node { return p.config }

// Setting implements [engine.Prediction].
func (p *prediction) Setting(key []string) engine.Setting {
	return engine.Setting{Name: shortKey(key), Value: p.value(key...), Origin: p.originOf(key)}
}

// IsInert implements [engine.Prediction].
func (p *prediction) IsInert(c tree.Change) bool {
	f := p.schema.at(c.Path, p.release)
	if f == nil {
		// A spelling that this release ignores makes way for the proper one.
		return c.New == nil && optionKeys.member(c.Path[len(c.Path)-1], newestKnown) != nil
	}
	return f.name == "version" || (f.isDefault(c.Old) && f.isDefault(c.New))
}

// shortKey spells a key without the plugin that it belongs to.
func shortKey(key []string) string {
	if len(key) > 2 && key[0] == "plugins" {
		key = key[2:]
	}
	return tree.FormatPath(key)
}

// isNewerThan reports whether the version that governs the files is above l.
func (p *prediction) isNewerThan(l configLayout) bool {
	version, _ := p.version.Int()
	return version > int64(l)
}

// value returns the effective value at key, which may be a default.
func (p *prediction) value(key ...string) *tree.Node {
	if n := p.config.Get(key...); n != nil {
		return n
	}
	if f := p.schema.at(key, p.release); f != nil {
		return f.builtin
	}
	return nil
}

// setting is the key of one setting in each layout. Those that every prediction
// needs are looked up once.
type setting [newestLayout + 1][]string

func settingAt(inModel ...string) (s setting) {
	for l := range s {
		s[l] = slices.Clip(configLayout(l).path(inModel...))
	}
	return s
}

var (
	runtimesSetting    = settingAt("cri", "runtimes")
	defaultSetting     = settingAt("cri", "default_runtime_name")
	enableCDISetting   = settingAt("cri", "enable_cdi")
	specDirsSetting    = settingAt("cri", "cdi_spec_dirs")
	snapshotterSetting = settingAt("cri", "snapshotter")
	registrySetting    = settingAt("cri", "registry")
	cniSetting         = settingAt("cri", "cni")
	socketSetting      = settingAt("grpc", "address")
)

// key returns where this release keeps a setting, or something below it.
func (p *prediction) key(s setting, below ...string) []string { return append(s[p.layout], below...) }

func (p *prediction) get(s setting) *tree.Node { return p.value(s[p.layout]...) }

func (p *prediction) runtimes() *tree.Node { return p.get(runtimesSetting) }

func (p *prediction) defaultRuntime() *tree.Node {
	return p.runtimes().Get(p.get(defaultSetting).Str())
}

func (p *prediction) cdi() runtimeconfig.CDI {
	return runtimeconfig.CDI{
		Supported: hasCDI.has(p.release),
		Enabled:   cdiAlwaysOn.has(p.release) || p.get(enableCDISetting).True(),
		SpecDirs:  p.get(specDirsSetting).Strings(),
	}
}

// quietly returns a copy of p whose faults are its own.
func (p *prediction) quietly() *prediction {
	copied := *p
	copied.Outcome, copied.Faults, copied.displaced = runtimeconfig.Runs, nil, nil
	return &copied
}
