package loading

import (
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Prediction is what one release makes of a launch. It goes through the daemon's
// own steps, on trees whose nodes remember the line that they came from.
type Prediction struct {
	*launch
	engine.Verdict
	// release is the one whose rules apply, also where the launch's is unknown.
	release release.Number
	// Layout is the one that the release converts all files to, and schema has its keys.
	Layout schema.Layout
	schema *schema.Field

	// layers are the files that were read, in order.
	layers []layer
	// version is the last one declared.
	version *tree.Node
	// config holds the settings in effect, in the release's layout and spelling. Of
	// the defaults it has only the built-in runtime and Debian's; value supplies the others.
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

func (l layer) version() *tree.Node { return l.settings.Get("version") }

// displacement is a value that is not in effect, and the value or table that took its place.
type displacement struct {
	lost, by *tree.Node
	cause    displacementCause
}

type displacementCause int

const (
	// byLaterTable: a later file's table replaces an earlier one whole.
	byLaterTable displacementCause = iota
	// byOtherLayout: the setting is also in the table of another config version.
	byOtherLayout
	// byOtherSpelling: the key is also there in another case, as BinaryName and binaryname are.
	byOtherSpelling
	// byChance stands for two names of one plugin, of which a random one is kept.
	byChance
)

func (p *Prediction) displace(lost, by *tree.Node, cause displacementCause) {
	p.displaced = append(p.displaced, displacement{lost, by, cause})
}

func (l *launch) predict(number release.Number) (*Prediction, error) {
	layout := schema.NativeLayout(number)
	p := &Prediction{launch: l, release: number, Layout: layout, schema: schema.Keys(layout)}
	title := "containerd " + number.String()
	p.Verdict = l.NewVerdict(title, schema.RuntimesSetting[layout], schema.DefaultRuntimeSetting[layout])
	p.checkCommand()
	if err := p.load(); err != nil {
		return nil, err
	}
	p.Unlikely = p.isNewerThan(layout)
	p.config = p.mergeLayers()
	p.checkPluginNames()
	p.config = p.convertMerged(p.config)
	p.config = p.withDebianDefaults(p.startPlugins(p.config))
	p.applyFlags()
	p.checkStartup()
	return p, nil
}

// Adviser returns the findings of a room that builds on this one, for a prediction's report.
type Adviser func(*Prediction) []engine.Finding

// Predict returns what each release that the node may run loads, the newest first.
func Predict(base *engine.Launch, adviser Adviser) (predictions []engine.Prediction, err error) {
	distribution, err := Prepare(base)
	if err != nil {
		return nil, err
	}
	l := &launch{base, distribution, adviser}
	var reader *Prediction
	for _, number := range l.Candidates(schema.StandIns) {
		// A lone file that a newer release reads needs no prediction from those that lack its version.
		if reader != nil && len(reader.layers) == 1 && reader.isNewerThan(schema.NativeLayout(number)) {
			break
		}
		p, err := l.predict(number)
		if err != nil {
			return nil, err
		}
		predictions = append(predictions, p)
		if !p.Unreadable && !p.Unlikely {
			reader = p
		}
	}
	return predictions, nil
}

// Again implements [engine.Prediction].
func (p *Prediction) Again(l *engine.Launch) (engine.Prediction, error) {
	return (&launch{l, p.distribution, p.adviser}).predict(p.release)
}

// Settings implements [engine.Prediction].
func (p *Prediction) Settings() *tree.Node { return p.config }

// Value implements [engine.Prediction].
func (p *Prediction) Value(key []string) *tree.Node { return p.value(key...) }

// Setting implements [engine.Prediction].
func (p *Prediction) Setting(key []string) engine.Setting {
	return engine.Setting{Name: schema.ShortKey(key), Value: p.value(key...), Origin: p.originOf(key)}
}

// IsInert implements [engine.Prediction].
func (p *Prediction) IsInert(c tree.Change) bool {
	f := p.fieldAt(c.Path)
	if f == nil {
		// A spelling that this release ignores makes way for the proper one.
		return c.New == nil && schema.OptionKeys.Member(c.Path[len(c.Path)-1], schema.NewestRelease) != nil
	}
	return f.Name == "version" || (f.IsDefault(c.Old) && f.IsDefault(c.New))
}

// isNewerThan reports whether the version that governs the files is above l.
func (p *Prediction) isNewerThan(l schema.Layout) bool { return integer(p.version) > int64(l) }

// value returns the effective value at key, which may be a default.
func (p *Prediction) value(key ...string) *tree.Node {
	if n := p.config.Get(key...); n != nil {
		return n
	}
	if f := p.fieldAt(key); f != nil {
		return f.Builtin
	}
	return nil
}

// key returns where this release keeps a setting, or something below it.
func (p *Prediction) key(s schema.Setting, below ...string) []string {
	return append(s[p.Layout], below...)
}

// fieldAt describes a key of this release. It is nil for an unknown one.
func (p *Prediction) fieldAt(key []string) *schema.Field { return p.schema.At(key, p.release) }

func (p *Prediction) knownPlugins() *schema.Field { return p.schema.Member("plugins", p.release) }

// Get returns the effective value of a setting, which may be a default.
func (p *Prediction) Get(s schema.Setting) *tree.Node { return p.value(s[p.Layout]...) }

func (p *Prediction) runtimes() *tree.Node { return p.Get(schema.RuntimesSetting) }

func (p *Prediction) defaultRuntime() *tree.Node {
	return p.runtimes().Get(p.Get(schema.DefaultRuntimeSetting).Str())
}

// scratch returns a copy of p without faults, on which a check can be tried out.
func (p *Prediction) scratch() *Prediction {
	copied := *p
	copied.Outcome = runtimeconfig.Runs
	copied.Faults, copied.displaced = nil, nil
	return &copied
}

// Follows reports whether a rule holds in this release.
func (p *Prediction) Follows(rule schema.Releases) bool { return rule.Has(p.release) }

// MainRoot returns the main file's tree.
func (p *Prediction) MainRoot() *tree.Node { return p.layers[0].root }

// knowsRelease reports whether the node's release was stated, so that this is the only prediction.
func (p *Prediction) knowsRelease() bool { return p.Release != schema.AnyRelease }
