package schema

import (
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Setting is the path of one setting in each layout, or nil where it has none. Those that
// every prediction needs are looked up once.
type Setting [NewestLayout + 1][]string

// SettingAt looks up a path of ModelLayout in every layout.
func SettingAt(inModel ...string) (s Setting) {
	for l := range s {
		s[l] = slices.Clip(Layout(l).Path(inModel...))
	}
	return s
}

// The settings that several rooms name.
var (
	RuntimesSetting       = SettingAt("cri", "runtimes")
	DefaultRuntimeSetting = SettingAt("cri", "default_runtime_name")
	EnableCDISetting      = SettingAt("cri", "enable_cdi")
	SpecDirsSetting       = SettingAt("cri", "cdi_spec_dirs")
	ConfigPathSetting     = SettingAt("cri", "registry", "config_path")
	PauseImageSetting     = SettingAt("cri", "sandbox_image")
	CNIConfDirSetting     = SettingAt("cri", "cni", "conf_dir")
	DisableNRISetting     = SettingAt("nri", "disable")
	SocketSetting         = SettingAt("grpc", "address")
)

// CgroupKey is where a runtime of runc's shim has its cgroup driver.
var CgroupKey = []string{"options", "SystemdCgroup"}

// IsInRuntimes reports whether a path of ModelLayout is that of the runtimes, or below it.
func IsInRuntimes(setting []string) bool {
	return tree.HasPrefix(setting, RuntimesSetting[ModelLayout])
}

// ShortKey spells a key without the plugin that it belongs to.
func ShortKey(key []string) string {
	if len(key) > 2 && key[0] == "plugins" {
		key = key[2:]
	}
	return tree.FormatPath(key)
}

// ShimOf returns the type of a runtime, or "".
func ShimOf(runtime *tree.Node) string { return runtime.Get("runtime_type").Str() }

// IsRuncShim reports whether a runtime type takes runc's options.
func IsRuncShim(shim string) bool { return shim == RuncShim || shim == oldRuncShim }

// IsRemovedShim reports whether only containerd 1 has a runtime type.
func IsRemovedShim(shim string) bool { return shim == LegacyShim || shim == oldRuncShim }
