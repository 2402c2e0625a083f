package cdi

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. A spec has bad syntax, an unknown key or an invalid value, so the
	// daemon skips all its devices.
	codeInvalid runtimeconfig.Code = "cdi.invalid"
	// Error. A spec's cdiVersion is unknown, too new for this release, or too old for
	// the fields in use, so the daemon skips all its devices.
	codeVersion runtimeconfig.Code = "cdi.version"
	// Error. A spec uses a field that this release cannot read in any cdiVersion.
	codeUnsupported runtimeconfig.Code = "cdi.unsupported"
	// Error. Two specs in one folder define the same device, so the daemon offers neither.
	codeClash runtimeconfig.Code = "cdi.clash"
	// Error. A spec mounts, runs or exposes a path that the node lacks. It is a warning
	// where containers still start.
	codeMissingPath runtimeconfig.Code = "cdi.missing-path"
	// Warning. A spec or its folder cannot be read, so its devices are unknown.
	codeUnreadable runtimeconfig.Code = "cdi.unreadable"
	// Warning. The daemon does not read a spec, because of its extension or its folder.
	codeIgnored runtimeconfig.Code = "cdi.ignored"
	// Warning. An optional field was left out of a spec so that the daemon can read the rest.
	codeLeftOut runtimeconfig.Code = "cdi.left-out"
	// Warning. The daemon's release is unknown, and older ones cannot read the spec
	// that was written.
	codeUnknownRelease runtimeconfig.Code = "cdi.unknown-release"
	// Info. A spec in a folder of higher priority defines the same devices, and wins. It
	// is a warning for a spec that is being written.
	codeOverridden runtimeconfig.Code = "cdi.overridden"
)
