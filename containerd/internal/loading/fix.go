package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// fixSettings returns a repair that puts other settings into effect, on the release that found the fault.
func (p *Prediction) fixSettings(want func(*Prediction) *tree.Node) engine.Step {
	return func(l *engine.Launch) (*engine.Result, error) {
		l.Release = p.release
		return Want(want, nil, nil)(l)
	}
}

// restoreRunc wants runc declared: as a replaced table had it, or else with the other runtimes' cgroup driver.
func (p *Prediction) restoreRunc() *tree.Node {
	if p.runtimes().Get(schema.Runc) != nil {
		return p.config
	}
	key := p.key(schema.RuntimesSetting, schema.Runc)
	runc := tree.NewTable(schema.BuiltinRunc.Get("runtime_type"))
	if pairs := p.displacedRuntimes(schema.Runc); len(pairs) > 0 && pairs[len(pairs)-2].Is(tree.Table) {
		f := p.fieldAt(key)
		lastLost := p.scratch().decode(pairs[len(pairs)-2], f, nil)
		runc = tree.DeepMerge(runc, p.heritable(lastLost, f, false))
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

// modernize wants a key of the legacy shim, such as systemd_cgroup, replaced with an option of a runtime.
func (p *Prediction) modernize(legacy, runtime, option string) *tree.Node {
	cri, own := []string{"plugins", schema.PluginCRI}, p.key(schema.RuntimesSetting, runtime)
	successor := slices.Concat(own, []string{"options", option})
	for _, table := range [][]string{cri, append(cri, "containerd"), own} {
		key := slices.Concat(table, []string{legacy})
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

// fixRuntime returns a fix that sets a value in a runtime that still exists.
func (p *Prediction) fixRuntime(name string, value *tree.Node, path ...string) engine.Step {
	return p.fixSettings(func(now *Prediction) *tree.Node {
		if now.runtimes().Get(name) == nil {
			return now.config
		}
		return tree.Put(now.config, append(now.key(schema.RuntimesSetting, name), path...), value)
	})
}
