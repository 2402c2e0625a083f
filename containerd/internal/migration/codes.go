package migration

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Warning. A migration left out a setting that the target version does not have. It is info where the setting
	// was empty or false.
	codeNoEquivalent runtimeconfig.Code = "containerd.no-equivalent"
	// Warning. A file sets one thing in the tables of two versions. The migration kept the value that
	// containerd 2 uses.
	codeOverridden runtimeconfig.Code = "containerd.migrate-overridden"
	// Warning. Some releases ignored this setting, and will act on it in the migrated file.
	codeTakesEffect runtimeconfig.Code = "containerd.migrate-takes-effect"
	// Warning. A migrated or merged file holds something that some of the releases that read its version ignore
	// or refuse.
	codeNotPortable runtimeconfig.Code = "containerd.migrate-not-portable"
	// Warning. A migrated file imports others. Before containerd 2.3 one version governs them all, so they must
	// be migrated with it.
	codeImports runtimeconfig.Code = "containerd.migrate-imports"
	// Info. A migration or merge changed something that was not asked for, to keep what containerd loads the same.
	codeAdjusted runtimeconfig.Code = "containerd.migrate-adjusted"
)
