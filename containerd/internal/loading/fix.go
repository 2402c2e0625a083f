package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// fixSettings returns a repair that puts other settings into effect, on the release that found the fault.
func (p *Prediction) fixSettings(want func(*Prediction) *tree.Node) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		l.Release = p.release
		return l.Solve(runtimeconfig.Exits, func(targets []engine.Prediction) (*engine.Request, error) {
			return Request(targets, func(now *Prediction) (*tree.Node, error) { return want(now), nil })
		})
	}
}

// restoreRunc wants runc declared: as a replaced table had it, or else with the other runtimes' cgroup driver.
func (p *Prediction) restoreRunc() *tree.Node {
	if p.runtimes().Get(schema.Runc) != nil {
		return p.config
	}
	key := p.key(schema.RuntimesSetting, schema.Runc)
	runc := tree.NewTable(schema.BuiltinRunc.Get("runtime_type"))
	if lost := p.displacedRuntimes(schema.Runc); len(lost) > 0 && lost[len(lost)-2].Is(tree.Table) {
		f := p.schema.At(key, p.release)
		runc = tree.DeepMerge(runc, p.heritable(p.quietly().decode(lost[len(lost)-2], f, nil), f, false))
	} else if p.allUseSystemd() {
		runc = tree.Put(runc, []string{"options", "SystemdCgroup"}, tree.NewBool(true))
	}
	return tree.Put(p.config, key, runc)
}

// allUseSystemd reports whether some runtime has the systemd cgroup driver, and none has another.
func (p *Prediction) allUseSystemd() (all bool) {
	for _, runtime := range p.runtimes().Members() {
		systemd, known := p.usesSystemd(runtime)
		if known && !systemd {
			return false
		}
		all = all || systemd
	}
	return all
}

// modernize wants a key of the first shim replaced with an option of a runtime.
func (p *Prediction) modernize(legacy, runtime, option string) *tree.Node {
	for _, table := range [][]string{{"plugins", schema.PluginCRI}, {"plugins", schema.PluginCRI, "containerd"}, p.key(schema.RuntimesSetting, runtime)} {
		key, successor := slices.Concat(table, []string{legacy}), p.key(schema.RuntimesSetting, runtime, "options", option)
		if value := p.config.Get(key...); !value.IsZero() {
			want := tree.Put(p.config, key, nil)
			if want.Get(successor...).IsZero() {
				want = tree.Put(want, successor, value)
			}
			return want
		}
	}
	return p.config
}
