package hosts

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Info. A registry's new hosts.toml starts with the settings that applied to it before, which the file
	// would otherwise hide.
	codeInherited runtimeconfig.Code = "containerd.hosts-inherited"
	// Warning. Pulls read no hosts.toml: config_path lists several folders, which the transfer service takes
	// for one, or it is unset, or registry.mirrors is set. It is Info where the files may be for other clients
	// or releases, and an Error where an edit was refused.
	codeUnread runtimeconfig.Code = "containerd.hosts-unread"
	// Error. A distribution makes this hosts.toml from its registries.yaml, so an edit would not last.
	codeGenerated runtimeconfig.Code = "containerd.hosts-generated"
	// Warning. Some registries have folders of their own, so the settings for all registries do not reach them.
	codeOverridden runtimeconfig.Code = "containerd.registry-overridden"
)
