package containerd

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Warning. A migration left out a setting that the target version does not have. It is Info where the setting was empty or false.
	codeNoEquivalent runtimeconfig.Code = "containerd.no-equivalent"
	// Warning. A file sets one thing in the tables of two versions. The migration kept the value that containerd 2 uses.
	codeMigrateOverridden runtimeconfig.Code = "containerd.migrate-overridden"
	// Warning. Some releases ignored this setting, and will act on it in the migrated file.
	codeMigrateTakesEffect runtimeconfig.Code = "containerd.migrate-takes-effect"
	// Warning. A migrated or merged file holds something that some of the releases that read its version ignore or refuse.
	codeMigrateNotPortable runtimeconfig.Code = "containerd.migrate-not-portable"
	// Warning. A migrated file imports others. Before containerd 2.3 one version governs them all, so they must be migrated with it.
	codeMigrateImports runtimeconfig.Code = "containerd.migrate-imports"
	// Info. A migration or merge changed something that was not asked for, to keep what containerd loads the same.
	codeMigrateAdjusted runtimeconfig.Code = "containerd.migrate-adjusted"
	// Info. A registry's new hosts.toml starts with the settings that applied to it before, which the file would otherwise hide.
	codeHostsInherited runtimeconfig.Code = "containerd.hosts-inherited"
	// Warning. Pulls read no hosts.toml: config_path lists several folders, which the transfer service takes for one, or it is unset, or registry.mirrors is set. It is Info where the files may be for other clients or releases, and an Error where an edit was refused.
	codeHostsUnread runtimeconfig.Code = "containerd.hosts-unread"
)
