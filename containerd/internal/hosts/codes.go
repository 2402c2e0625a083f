package hosts

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Info. A registry's new hosts.toml starts with the settings that applied to it before, which the file
	// would otherwise hide.
	codeInherited runtimeconfig.Code = "containerd.hosts-inherited"
	// Warning. No pull reads a hosts.toml. Its path is wrong or another folder comes first, or else config_path is
	// unset, lists several folders, or yields to registry.mirrors. It is info where the files may be for other
	// clients or releases, and an error where an edit was refused.
	codeUnread runtimeconfig.Code = "containerd.hosts-unread"
	// Error. A distribution makes this hosts.toml from an input of its own, so an edit would not last.
	codeGenerated runtimeconfig.Code = "containerd.hosts-generated"
	// Warning. A mirror has settings that the request lacks, so the owner does not adopt the mirrors of its file.
	codeNotAdopted runtimeconfig.Code = "containerd.hosts-not-adopted"
	// Warning. Some registries have folders of their own, so the settings for all registries do not reach them.
	codeOverridden runtimeconfig.Code = "containerd.registry-overridden"
	// Warning. The daemon passes over a whole hosts.toml, as for bad syntax or an unknown capability. It is an error
	// where it fails a pull that was asked about.
	codeInvalid runtimeconfig.Code = "containerd.hosts-invalid"
	// Warning. A key or a mirror in a hosts.toml does nothing. It is info for a certificate that the file does not
	// name.
	codeIgnored runtimeconfig.Code = "containerd.hosts-ignored"
	// Warning. A registry's certificate or key is missing or is not PEM text, so its pulls fail. It is an error for
	// a pull that was asked about.
	codeBadCertificate runtimeconfig.Code = "containerd.bad-certificate"
)
