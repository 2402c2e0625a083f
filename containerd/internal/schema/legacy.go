package schema

// What containerd 1 keeps of its first ways to describe a runtime.

// The names that containerd 1 gives the runtimes of two tables.
const (
	LegacyDefault   = "default"
	LegacyUntrusted = "untrusted"
)

// LegacyTables has those tables, by their runtime's name.
var LegacyTables = map[string]Setting{
	LegacyDefault:   SettingAt("cri", "containerd", "default_runtime"),
	LegacyUntrusted: SettingAt("cri", "containerd", "untrusted_workload_runtime"),
}

// SystemdCgroupSetting is the cgroup driver of the legacy shim's runtimes that have no options.
var SystemdCgroupSetting = SettingAt("cri", "systemd_cgroup")

// LegacyOptions are the settings of the legacy shim that have several names.
var LegacyOptions = []struct {
	// Key is in a runtime's table, and is read if that has no options. Option is read if it has.
	Key, Option string
	// Fallback is in the table of [PluginLegacyRuntime].
	Fallback string
	// RuncOption says the same to [RuncShim].
	RuncOption string
}{
	{"runtime_engine", "Runtime", "runtime", "BinaryName"},
	{"runtime_root", "RuntimeRoot", "runtime_root", "Root"},
}
