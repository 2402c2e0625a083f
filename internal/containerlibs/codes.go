package containerlibs

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. registries.conf, one of its drop-ins or storage.conf cannot be read or parsed.
	codeSyntax runtimeconfig.Code = "containers.syntax"
	// Error. registries.conf or storage.conf has a value, a type or a mix of formats that the release refuses. It
	// is a warning in a user's storage.conf, which Podman then ignores.
	codeInvalid runtimeconfig.Code = "containers.invalid"
	// Error. A pull fails before it connects: its registry is blocked, or its name cannot be completed or rewritten.
	// It is a warning where other endpoints remain, or a person may be asked.
	codeNoEndpoint runtimeconfig.Code = "containers.no-endpoint"
	// Error. A file in /etc/containers is private, so Podman fails for a user who runs it without root. It is a
	// warning where the file's group may read it.
	codeUnreadable runtimeconfig.Code = "containers.unreadable"
	// Info. Whether CRI-O verifies a registry depends on what its name resolves to.
	codeUnknownAddress runtimeconfig.Code = "containers.unknown-address"
	// Warning. A key in registries.conf or storage.conf is misspelt or in the wrong table, and is ignored.
	codeUnknownKey runtimeconfig.Code = "containers.unknown-key"
	// Warning. A table of registries.conf has no effect: its prefix matches no image, or an earlier table of its file has the same.
	// Or a folder of drop-ins is a symbolic link, and is not read.
	codeIgnored runtimeconfig.Code = "containers.ignored"
	// Warning. A longer prefix in registries.conf has a table of its own, so some images of a registry do not get its mirrors.
	codeOverridden runtimeconfig.Code = "containers.registry-overridden"
	// Info. A registry's new drop-in starts with the entry that it hides.
	codeInherited runtimeconfig.Code = "containers.registry-inherited"
)
