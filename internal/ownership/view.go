package ownership

import (
	"cmp"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ledger"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// view is a prediction seen through portable keys, which are the same in every release,
// config version and spelling. Claims are kept under such keys.
type view struct {
	engine.Prediction
	// settings are those in effect, under portable keys.
	settings *tree.Node
	// local maps the text of a portable key to the key that the files use.
	local map[string][]string
	// runtimesKey and defaultKey are portable.
	runtimesKey, defaultKey []string
	// cgroupKey is [engine.Driver.CgroupKey].
	cgroupKey []string
	mainFile  string
	// node has the files that the prediction read.
	node fs.FS
	// isGenerated is set if a provisioner writes the files.
	isGenerated bool
}

// newView predicts the next start on a node.
func newView(l *engine.Launch, node fs.FS) (*view, error) { return (&view{}).on(l, node) }

// on predicts the next start on another state of the node, by the rules of the same release.
func (v *view) on(l *engine.Launch, node fs.FS) (*view, error) {
	next, provisioner, _, err := l.On(node).Upcoming()
	if err != nil {
		return nil, err
	}
	p, err := next.Comparable(v.Prediction)
	if err != nil {
		return nil, err
	}
	return viewOf(p, next, provisioner != nil), nil
}

func viewOf(p engine.Prediction, l *engine.Launch, isGenerated bool) *view {
	v := &view{Prediction: p, local: map[string][]string{}, mainFile: l.MainFile, node: l.Node}
	v.isGenerated, v.cgroupKey = isGenerated, l.CgroupKey
	v.runtimesKey, v.defaultKey = p.Portable(p.Summary().RuntimesKey), p.Portable(p.Summary().DefaultKey)
	settings := tree.NewTable().Edit()
	add := func(key []string, value *tree.Node) {
		portable := p.Portable(key)
		if portable == nil {
			return
		}
		// Of two keys with the same portable one, the release's own counts.
		text := tree.FormatPath(portable)
		if rival, ok := v.local[text]; ok && slices.Equal(rival, p.Local(portable)) {
			return
		}
		_ = settings.Set(portable, value) // it fails only below a value that is no table
		v.local[text] = slices.Clone(key)
	}
	// A runtime exists even if it has no settings.
	for _, runtime := range p.Settings().Get(p.Summary().RuntimesKey...).Members() {
		add(append(slices.Clip(p.Summary().RuntimesKey), runtime.Key), runtime.WithChildren(nil))
	}
	for key, value := range p.Settings().Leaves() {
		add(key, value)
	}
	v.settings = settings.Done()
	return v
}

// keyOf returns the key under which this release has, or would have, a setting. It is nil
// if the release has no such setting.
func (v *view) keyOf(portable []string) []string {
	if key, ok := v.local[tree.FormatPath(portable)]; ok {
		return key
	}
	return v.Local(portable)
}

// get returns a setting, which may be a default.
func (v *view) get(portable []string) engine.Setting {
	if key := v.keyOf(portable); key != nil {
		return v.Setting(key)
	}
	return engine.Setting{Name: tree.FormatPath(portable)}
}

// declared returns the value that a file gives a setting, or nil.
func (v *view) declared(portable []string) *tree.Node {
	if s := v.get(portable); s.Origin.Kind == runtimeconfig.FromFile {
		return s.Value
	}
	return nil
}

// has reports whether the daemon takes a setting as if it had this value.
func (v *view) has(portable []string, value *tree.Node) bool {
	key, got := v.keyOf(portable), v.get(portable)
	switch {
	case key == nil, tree.Equal(got.Value.AsList(), value.AsList()):
		return true
	case value == nil && got.Origin.Kind == runtimeconfig.FromDefault:
		return true
	}
	return v.IsInert(tree.Change{Path: key, Old: value, New: got.Value})
}

// runtimeOf returns the name of the runtime that a key is, or lies in, or "".
func (v *view) runtimeOf(portable []string) string {
	if len(portable) > len(v.runtimesKey) && tree.HasPrefix(portable, v.runtimesKey) {
		return portable[len(v.runtimesKey)]
	}
	return ""
}

func (v *view) isRuntime(portable []string) bool {
	return len(portable) == len(v.runtimesKey)+1 && v.runtimeOf(portable) != ""
}

// isOnCgroupDriver reports whether a claim is on a runtime's cgroup driver. That is the node's
// choice, which every runtime has to follow, so whoever sets it does not rely on the runtime.
func (v *view) isOnCgroupDriver(c ledger.Claim) bool {
	return v.cgroupKey != nil && v.runtimeOf(c.Key) != "" && tree.HasSuffix(c.Key, v.cgroupKey)
}

func (v *view) runtimeKey(name string) []string { return append(slices.Clip(v.runtimesKey), name) }

// runtime returns nil if the view has no such runtime, or is nil.
func (v *view) runtime(name string) *tree.Node {
	if v == nil {
		return nil
	}
	return v.settings.Get(v.runtimesKey...).Get(name)
}

// works reports whether the daemon runs, and has loaded a runtime without an error.
func (v *view) works(runtime string) bool {
	loaded, _ := v.Describe()
	_, isLoaded := loaded.Runtimes[runtime]
	return v.Summary().Outcome == runtimeconfig.Runs && isLoaded && !v.hasErrorAbout(runtime)
}

func (v *view) hasErrorAbout(runtime string) bool {
	_, advice := v.Describe()
	return slices.ContainsFunc(slices.Concat(v.Summary().Faults, advice), func(f engine.Finding) bool {
		return f.Severity == runtimeconfig.SeverityError && strings.Contains(f.Message, strconv.Quote(runtime))
	})
}

func (v *view) defaultName() string { return v.get(v.defaultKey).Value.Str() }

// place returns where a setting is decided, or else the main file.
func (v *view) place(portable []string) tree.Position {
	return cmp.Or(tree.Position(v.get(portable).Origin.Position), tree.Position{File: v.mainFile})
}
