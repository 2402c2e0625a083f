package migration

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// modernizeRuntimes restates, still in version 2, what containerd 1 makes of its oldest keys and
// shims. Left out, they would take a runtime's binary or its cgroup driver with them.
func (m *migration) modernizeRuntimes() {
	m.adoptTable(schema.LegacyUntrusted)
	if m.adoptTable(schema.LegacyDefault) {
		m.set(schema.DefaultRuntimeSetting[2], tree.NewString(schema.LegacyDefault))
	}
	systemd, noPivot := m.at(schema.SystemdCgroupSetting[2]...), m.get("cri", "containerd", "no_pivot")
	var usesLegacyShim, readsSystemdCgroup bool
	for _, runtime := range m.get("cri", "runtimes").Members() {
		shim := schema.GetAnyCase(runtime, "runtime_type")
		if !schema.IsRemovedShim(shim.Str()) {
			continue
		}
		if shim.Text == schema.LegacyShim {
			usesLegacyShim = true
			readsSystemdCgroup = readsSystemdCgroup || schema.GetAnyCase(runtime, "options") == nil
			m.restateLegacyOptions(runtime, systemd, noPivot)
		}
		m.set(m.inRuntime(runtime, "runtime_type"), tree.NewString(schema.RuncShim))
		if override := schema.GetAnyCase(runtime, "runtime_path"); override.Str() != "" {
			m.report(codeNotPortable, override, "runtime_path names a shim of the type %s", shim.Text).
				Remedy = "Remove it, or name a shim of the type " + schema.RuncShim + "."
		}
		m.adjusted(shim, "containerd 2 has no shim %s, so the runtime gets %s", shim.Text, schema.RuncShim)
	}
	// What no runtime has taken over is left out later, with a finding.
	if readsSystemdCgroup {
		m.set(schema.SystemdCgroupSetting[2], nil)
	}
	if usesLegacyShim {
		m.set(m.layout.Path("cri", "containerd", "no_pivot"), nil)
	}
}

func (m *migration) inRuntime(runtime *tree.Node, key ...string) []string {
	return slices.Concat(schema.RuntimesSetting[2], []string{runtime.Key}, key)
}

// adoptTable moves a table among the runtimes, under the name that containerd 1 gives it, if that reads it.
func (m *migration) adoptTable(name string) bool {
	path := schema.LegacyTables[name][2]
	table := m.at(path...)
	if schema.GetAnyCase(table, "runtime_type").Str() == "" {
		return false
	}
	if rival := m.get("cri", "runtimes", name); rival != nil {
		m.dropDuplicate(m.inRuntime(rival), rival, table)
	}
	m.set(path, nil)
	m.set(m.layout.Path("cri", "runtimes", name), table)
	m.report(codeTakesEffect, table,
		"%s becomes the runtime %q, as on containerd 1; containerd 2 ignores it in this file, and will act on it now",
		table.Key, name).Remedy = "Remove it if the node already runs containerd 2 and must stay as it is."
	return true
}

// restateLegacyOptions gives a runtime of the legacy shim the options that say the same to runc's.
func (m *migration) restateLegacyOptions(runtime, systemd, noPivot *tree.Node) {
	options := schema.GetAnyCase(runtime, "options")
	setOption := func(name string, value *tree.Node) {
		if !value.IsZero() && len(value.Children) == 0 {
			m.set(m.inRuntime(runtime, "options", name), plainCopy(value))
		}
	}
	for _, legacy := range schema.LegacyOptions {
		// The shim takes the runtime's options if it has any, and else its keys. Its plugin has the fallbacks.
		value := schema.GetAnyCase(options, legacy.Option)
		if options == nil {
			value = schema.GetAnyCase(runtime, legacy.Key)
			m.set(m.inRuntime(runtime, legacy.Key), nil)
		}
		fallback := m.at("plugins", schema.PluginLegacyRuntime, legacy.Fallback)
		if value.IsZero() && fallback.Str() != schema.Runc {
			value = fallback
		}
		if ignored := schema.GetAnyCase(options, legacy.RuncOption); !ignored.IsZero() && value.IsZero() {
			m.report(codeTakesEffect, ignored, "the legacy shim ignores %s, and runc's will act on it", ignored.Key)
		}
		if schema.GetAnyCase(options, legacy.Option) != nil {
			m.set(m.inRuntime(runtime, "options", legacy.Option), nil)
		}
		setOption(legacy.RuncOption, value)
	}
	if options == nil {
		setOption("SystemdCgroup", systemd)
	}
	setOption("NoPivotRoot", noPivot)
}
