package loading

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// On containerd 1 the table default_runtime beats default_runtime_name, and systemd_cgroup is refused
// unless the default has the legacy shim. So another default needs both said in another way.

// legacyTable returns the table that containerd 1 makes a runtime of, if that is in force, or nil.
func (p *Prediction) legacyTable(runtime string) *tree.Node {
	setting, exists := schema.LegacyTables[runtime]
	if !exists || p.Follows(schema.Containerd2) || schema.ShimOf(p.config.Get(p.key(setting)...)) == "" {
		return nil
	}
	return p.config.Get(p.key(setting)...)
}

// clearingWayForDefault returns wanted without what keeps its default from taking effect. It also returns
// the runtimes whose tables then change, though their meaning does not.
func (p *Prediction) clearingWayForDefault(wanted *tree.Node) (cleared *tree.Node, restated []string) {
	name := wanted.Get(p.key(schema.DefaultRuntimeSetting)...)
	if p.Follows(schema.Containerd2) || name == nil || name.Text == p.Get(schema.DefaultRuntimeSetting).Str() {
		return wanted, nil
	}
	restate := func(runtime string) {
		if p.legacyTable(runtime) != nil {
			wanted = tree.Put(wanted, p.key(schema.LegacyTables[runtime]), nil)
		}
		restated = append(restated, runtime)
	}
	if p.legacyTable(schema.LegacyDefault) != nil {
		restate(schema.LegacyDefault)
	}
	runtimes, systemd := wanted.Get(p.key(schema.RuntimesSetting)...), wanted.Get(p.key(schema.SystemdCgroupSetting)...)
	isLegacy := func(runtime *tree.Node) bool { return schema.ShimOf(runtime) == schema.LegacyShim }
	if !systemd.True() || !isLegacy(p.defaultRuntime()) || isLegacy(runtimes.Get(name.Text)) {
		return wanted, restated
	}
	for _, runtime := range runtimes.Members() {
		if isLegacy(runtime) && runtime.Get("options") == nil {
			wanted = tree.Put(wanted, p.key(schema.RuntimesSetting, runtime.Key, "options"), systemdOptions(runtime))
			restate(runtime.Key)
		}
	}
	return tree.Put(wanted, p.key(schema.SystemdCgroupSetting), nil), restated
}

// systemdOptions returns the options that say to the legacy shim what systemd_cgroup and a runtime's own keys do.
func systemdOptions(runtime *tree.Node) *tree.Node {
	options := with(nil, "SystemdCgroup", tree.NewBool(true))
	for _, legacy := range schema.LegacyOptions {
		if value := runtime.Get(legacy.Key); !value.IsZero() {
			options = with(options, legacy.Option, value)
		}
	}
	return options
}

// keepingLegacyRuntimes declares the runtime of each legacy table that the changes take away.
func (p *Prediction) keepingLegacyRuntimes(changes []tree.Change) []tree.Change {
	isRemoved := func(key []string) bool {
		return slices.ContainsFunc(changes, func(c tree.Change) bool { return c.New == nil && slices.Equal(c.Path, key) })
	}
	var declarations []tree.Change
	for _, name := range []string{schema.LegacyDefault, schema.LegacyUntrusted} {
		table, runtime := p.legacyTable(name), p.key(schema.RuntimesSetting, name)
		if table == nil || !isRemoved(p.key(schema.LegacyTables[name], "runtime_type")) || isRemoved(runtime) {
			continue
		}
		for key, value := range table.Leaves() {
			declarations = append(declarations, tree.Change{Path: slices.Concat(runtime, key), New: value})
		}
	}
	return append(declarations, changes...)
}
