package containerd

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// prediction is what one release makes of a launch. It goes through the daemon's
// own steps, on trees whose nodes remember the line that they came from.
type prediction struct {
	*launch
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

	outcome runtimeconfig.Outcome
	// faults are the reasons for an outcome other than Runs.
	faults runtimeconfig.Findings
	// unreadable says that some file is beyond this release.
	unreadable bool
}

// layer is a file as one prediction sees it.
type layer struct {
	*file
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

func (l *launch) predict(number release.Number, edits rewrites) (*prediction, error) {
	layout := nativeLayout(number)
	p := &prediction{launch: l, release: number, layout: layout, schema: schemaOf(layout), outcome: runtimeconfig.Runs}
	p.checkCommand()
	if err := p.load(edits); err != nil {
		return nil, err
	}
	p.config = p.mergeLayers()
	p.checkPluginNames()
	p.config = p.convertMerged(p.config)
	p.config = p.startPlugins(p.config)
	p.applyFlags()
	p.checkStartup()
	return p, nil
}

// candidates returns the releases whose rules may apply, oldest first.
func (l *launch) candidates() []release.Number {
	if l.release == 0 {
		return standIns
	}
	return []release.Number{max(l.release, v1_6)}
}

// readers returns the predictions of the candidates that do best with the files, oldest first.
func (l *launch) readers() ([]*prediction, error) {
	var best []*prediction
	for _, number := range slices.Backward(l.candidates()) {
		if best != nil && len(best[0].layers) == 1 && best[0].fitness() >= 0 && best[0].isNewerThan(nativeLayout(number)) {
			break
		}
		p, err := l.predict(number, nil)
		switch {
		case err != nil:
			return nil, err
		case best == nil || p.fitness() > best[0].fitness():
			best = []*prediction{p}
		case p.fitness() == best[0].fitness():
			best = slices.Insert(best, 0, p)
		}
	}
	return best, nil
}

// fitness rates how likely it is that the files were written for this release.
func (p *prediction) fitness() int {
	if p.unreadable || p.isNewerThan(p.layout) {
		return -1
	}
	return health(p.outcome)
}

// isNewerThan reports whether the version that governs the files is above l.
func (p *prediction) isNewerThan(l configLayout) bool {
	version, _ := p.version.Int()
	return version > int64(l)
}

// health orders the outcomes.
func health(o runtimeconfig.Outcome) int {
	return slices.Index([]runtimeconfig.Outcome{runtimeconfig.Exits, runtimeconfig.NoCRI, runtimeconfig.Runs}, o)
}

// fail records a fault and the outcome that it leads to.
func (p *prediction) fail(outcome runtimeconfig.Outcome, f finding) {
	if health(outcome) < health(p.outcome) {
		p.outcome = outcome
	}
	consequence := ", so containerd exits"
	if outcome == runtimeconfig.NoCRI {
		consequence = ", so containerd serves no CRI"
	}
	f.Message += consequence
	p.faults = append(p.faults, f.as(runtimeconfig.SeverityError))
}

// name names the release in a message.
func (p *prediction) name() string { return fmt.Sprint("containerd ", p.release) }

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

// with returns n with value at path, or without path if value is nil. Anything
// in the way that is not a table gives way.
func with(n *tree.Node, path []string, value *tree.Node) *tree.Node {
	if len(path) == 0 {
		return value
	}
	if !n.Is(tree.Table) {
		if value == nil {
			return n
		}
		n = &tree.Node{Kind: tree.Table}
	}
	i := n.Find(path[0])
	old := n.Get(path[0])
	member := with(old, path[1:], value).Named(path[0])
	switch {
	case member == old:
		return n
	case i < 0:
		return n.WithChildren(append(slices.Clip(n.Children), member))
	case member == nil:
		return n.WithChildren(slices.Delete(slices.Clone(n.Children), i, i+1))
	}
	n = n.WithChildren(n.Children)
	n.Children[i] = member
	return n
}

// mapChildren returns n with each child replaced by f's result, or dropped for nil.
// If none changes, the result is n itself.
func mapChildren(n *tree.Node, f func(*tree.Node) *tree.Node) *tree.Node {
	if n == nil {
		return nil
	}
	var children []*tree.Node
	for i, child := range n.Children {
		if mapped := f(child); mapped != child {
			if children == nil {
				children = slices.Clone(n.Children)
			}
			children[i] = mapped
		}
	}
	if children == nil {
		return n
	}
	return n.WithChildren(children)
}

// firstPosition returns the position of the first of the nodes that a file holds.
func firstPosition(nodes ...*tree.Node) (position tree.Position) {
	for _, n := range nodes {
		position = cmp.Or(position, n.Position())
	}
	return position
}

// quietly returns a copy of p whose faults are its own.
func (p *prediction) quietly() *prediction {
	copied := *p
	copied.outcome, copied.faults, copied.displaced = runtimeconfig.Runs, nil, nil
	return &copied
}

// identity tells the values of files apart, however they were moved, renamed or converted.
type identity struct {
	source      *tree.Source
	name, value tree.Span
}

func identify(n *tree.Node) identity { return identity{n.Source, n.Name, n.Value} }
