package podman

import (
	"cmp"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

var cgroupKey, pauseImageKey = []string{"engine", "cgroup_manager"}, []string{"engine", "infra_image"}

// Describe implements [engine.Prediction].
func (p *prediction) Describe() (*runtimeconfig.Effective, []engine.Finding) {
	all, _ := p.Model()
	loaded := &runtimeconfig.Effective{
		Default: p.defaultRuntime(), Runtimes: map[string]runtimeconfig.LoadedRuntime{},
		CDI:          runtimeconfig.CDI{Supported: true, Enabled: true, SpecDirs: p.Value(specDirsKey).Strings()},
		CgroupDriver: runtimeconfig.CgroupDriver(secret.Text(p.Value(cgroupKey).Str())),
		PauseImage:   secret.Text(p.Value(pauseImageKey).Str()),
	}
	for _, name := range append(slices.Collect(all.Get(runtimesKey...).Keys()), loaded.Default) {
		paths := p.Value(runtimeKey(name, "paths"))
		if binary := cmp.Or(p.programOf(name), paths.Get("0").Str()); binary != "" {
			loaded.Runtimes[name] = runtimeconfig.LoadedRuntime{
				Type: "oci", Binary: binary, SystemdCgroup: loaded.CgroupDriver == runtimeconfig.Systemd,
				Position: runtimeconfig.Position(paths.Position()),
			}
		}
	}
	for setting, value := range all.Leaves() {
		key := slices.Clone(keyOf(setting))
		explained := runtimeconfig.Setting{Key: key, Assignment: engine.Assign(key, value, engine.OriginOf(value))}
		for _, earlier := range slices.Backward(p.history[tree.FormatPath(setting)]) {
			if earlier.value.Place() != value.Place() {
				explained.Shadows = append(explained.Shadows, engine.Assign(key, earlier.value, engine.OriginOf(earlier.value)))
			}
		}
		loaded.Settings = append(loaded.Settings, explained)
	}
	slices.SortFunc(loaded.Settings, func(a, b runtimeconfig.Setting) int { return slices.Compare(a.Key, b.Key) })
	return loaded, p.advice
}

// Settings implements [engine.Prediction].
func (p *prediction) Settings() *tree.Node { return p.declared }

// Model implements [engine.Prediction].
func (p *prediction) Model() (*tree.Node, error) { return tree.DeepMerge(p.defaults, p.declared), nil }

// Value implements [engine.Prediction].
func (p *prediction) Value(key []string) *tree.Node {
	return cmp.Or(p.declared.Get(key...), p.defaults.Get(key...))
}

// Setting implements [engine.Prediction].
func (p *prediction) Setting(key []string) engine.Setting {
	value := p.Value(key)
	origin := engine.OriginOf(value)
	if at := engine.PositionOf(value); at.File != "" {
		origin = runtimeconfig.Origin{Kind: runtimeconfig.FromFile, Position: runtimeconfig.Position(at)}
	}
	return engine.Setting{Name: tree.FormatPath(keyOf(key)), Value: value, Origin: origin}
}

// Files implements [engine.Prediction].
func (p *prediction) Files() []*engine.File { return p.files }

// Reported implements [engine.Prediction].
func (*prediction) Reported(key []string) []string { return keyOf(key) }

// IsBuiltIn implements [engine.Prediction].
func (p *prediction) IsBuiltIn(runtime string) bool { return builtInPaths(p.release)[runtime] != nil }

// HasCDI implements [engine.Prediction].
func (*prediction) HasCDI() bool { return true }
