package loading

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// What makes the daemon exit or lose CRI.
const (
	// Error. A file is not TOML, or uses syntax that this release's parser refuses.
	codeSyntax runtimeconfig.Code = "containerd.syntax"
	// Error. A value has the wrong type, so containerd exits.
	codeWrongType runtimeconfig.Code = "containerd.wrong-type"
	// Error. This release does not read the config version, or this mix of versions.
	codeVersion runtimeconfig.Code = "containerd.unsupported-version"
	// Error. The main file cannot be read, or the --config flag names one that does not exist.
	codeMissingConfig runtimeconfig.Code = "containerd.missing-config"
	// Error. An import names a missing file, a folder or a loop of links, or is not a valid pattern.
	codeBadImport runtimeconfig.Code = "containerd.bad-import"
	// Error. The service manager refuses to start containerd's service.
	codeServiceBroken runtimeconfig.Code = "containerd.service-broken"
	// Error. containerd's command line has a flag or argument that it does not take.
	codeBadFlag runtimeconfig.Code = "containerd.bad-flag"
	// Error. A plugin has its short name, such as "cri", where the config version demands the full one.
	codePluginName runtimeconfig.Code = "containerd.plugin-name"
	// Error. disabled_plugins holds CRI or a plugin that it needs, so no pod starts. Docker's package ships
	// such a file.
	codeCRIDisabled runtimeconfig.Code = "containerd.cri-disabled"
	// Error. A plugin in required_plugins is missing, disabled or fails, so containerd exits.
	codeRequiredPlugin runtimeconfig.Code = "containerd.required-plugin"
	// Error. The default runtime is not declared. On containerd 1, declaring any runtime removes the built-in runc.
	codeUndefinedDefault runtimeconfig.Code = "containerd.undefined-default"
	// Error. A value is not one that its key takes, such as a duration without a unit.
	codeBadValue runtimeconfig.Code = "containerd.bad-value"
	// Error. Two settings exclude each other, or one is set without another that it needs.
	codeConflict runtimeconfig.Code = "containerd.conflict"
	// Error. registry.mirrors, or a registry's tls table, is set together with config_path, so no CRI is served.
	codeMirrorsWithConfigPath runtimeconfig.Code = "containerd.mirrors-with-config-path"
	// Error. systemd_cgroup, no_pivot, runtime_engine or runtime_root is used with a current shim, so no CRI is
	// served.
	codeLegacyKey runtimeconfig.Code = "containerd.legacy-key"
	// Error. The snapshotter does not exist, is disabled or is not set up, so no CRI is served. It is a warning
	// for the snapshotter of one runtime.
	codeSnapshotter runtimeconfig.Code = "containerd.unknown-snapshotter"
	// Error. A file that CRI loads at its start, such as a base_runtime_spec, is missing or invalid.
	codeBadFile runtimeconfig.Code = "containerd.bad-file"
	// Error. A plugin cannot start on its settings, such as a differ that does not exist. It is a warning for
	// a plugin that CRI does not need.
	codePluginFails runtimeconfig.Code = "containerd.plugin-fails"
	// Error. A path that must be a folder is a file, or a folder stands where a socket belongs.
	codePathTaken runtimeconfig.Code = "containerd.path-taken"
	// Error. A file without a version has tables under both names of one plugin, and containerd 2 picks one at random.
	// An edit that would mix short and full names is refused.
	codeTwoNames runtimeconfig.Code = "containerd.two-names"
	// Warning. The file of the pods' CNI network cannot be loaded.
	codeNetworkInvalid runtimeconfig.Code = "containerd.network-invalid"
	// Warning. The pods' CNI network needs a plugin that the daemon's folders lack.
	codeMissingCNIPlugin runtimeconfig.Code = "containerd.missing-cni-plugin"
	// Warning. A file has settings and is never read, such as /etc/containerd.toml, or a drop-in of the unit without .conf.
	codeUnreadFile runtimeconfig.Code = "containerd.unread-file"
	// Warning. The unit does not pass on a variable's flags or proxy, such as those in /etc/default/containerd.
	codeUnreadVariable runtimeconfig.Code = "containerd.unread-variable"
)

// What fails pods.
const (
	// Error. A runtime has no runtime_type, or one that names no shim.
	codeNoRuntimeType runtimeconfig.Code = "containerd.no-runtime-type"
	// Error. A runtime's binary or shim is not on the node. It is a warning for a shim that is searched for,
	// and in a plan.
	codeMissingBinary runtimeconfig.Code = "containerd.missing-binary"
	// Error. An option of runc's shim has the wrong type.
	codeBadOption runtimeconfig.Code = "containerd.bad-option"
	// Warning. CRI pulls through the transfer service, whose unpack_config lacks a snapshotter in use, so pulls fail.
	codeNoUnpack runtimeconfig.Code = "containerd.no-unpack-config"
	// Warning. A runtime's cgroup driver differs from the default runtime's, so one of them differs from the
	// kubelet's.
	codeCgroupMismatch runtimeconfig.Code = "containerd.cgroup-mismatch"
	// Warning. One key is set in two spellings, such as BinaryName and binaryname. Releases differ in which they take.
	codeTwoSpellings runtimeconfig.Code = "containerd.two-spellings"
)

// What does nothing.
const (
	// Warning. A setting does nothing, because another table replaces the one that it is in.
	codeHidden runtimeconfig.Code = "containerd.hidden-setting"
	// Warning. Settings are in a table that this release does not read under the config version in force.
	codeWrongTable runtimeconfig.Code = "containerd.wrong-table"
	// Warning. containerd 2 drops the snapshotter settings of a version 2 file that declares no runtimes.
	codeDropped runtimeconfig.Code = "containerd.dropped-setting"
	// Warning. A key is misspelt or in the wrong table.
	codeUnknownKey runtimeconfig.Code = "containerd.unknown-key"
	// Warning. A plugin's name is misspelt or lacks its quotes. It is info for a name that may belong to a custom
	// build.
	codeUnknownPlugin runtimeconfig.Code = "containerd.unknown-plugin"
	// Warning. This release no longer has the key. It is info where the value was the default.
	codeRemovedKey runtimeconfig.Code = "containerd.removed-key"
	// Warning. Only later releases have the key. It is info where the value is the default.
	codeNewerKey runtimeconfig.Code = "containerd.newer-key"
	// Warning. A setting works, and a later release drops it.
	codeDeprecated runtimeconfig.Code = "containerd.deprecated"
	// Warning. No file imports a drop-in. containerd reads conf.d only if a file says so, whatever "config
	// dump" shows.
	codeNotImported runtimeconfig.Code = "containerd.drop-in-not-imported"
	// Warning. A drop-in's folder or name does not match the import.
	codeWrongFolder runtimeconfig.Code = "containerd.drop-in-misplaced"
)

// What limits a prediction or an edit.
const (
	// Info. The release is unknown. The message says whose rules were used, or what would go wrong on another release.
	codeUnknownRelease runtimeconfig.Code = "containerd.unknown-release"
	// Info. The release is newer or older than all that the library knows, so the nearest rules were used. It
	// is a warning where the daemon is predicted to fail.
	codeUntestedRelease runtimeconfig.Code = "containerd.untested-release"
	// Warning. The node's files do not settle containerd's flags, as when a script starts it.
	codeUnknownFlags runtimeconfig.Code = "containerd.unknown-flags"
	// Info. Rewrite was given a file with imports, which it cannot see.
	codeImportsUnseen runtimeconfig.Code = "containerd.imports-unseen"
	// Error. An edit was refused, because this release has no setting for what was asked.
	codeUnsupported runtimeconfig.Code = "containerd.unsupported"
	// Error. An edit was refused, because a flag, a built-in value or another table would still decide the setting.
	codeNoEffect runtimeconfig.Code = "containerd.no-effect"
	// Error. An edit was refused, because it would also change a setting that was not asked for.
	codeSideEffect runtimeconfig.Code = "containerd.side-effect"
	// Error. An edit was refused, because it would copy a setting into a file that more users can read.
	codeDisclosure runtimeconfig.Code = "containerd.disclosure"
	// Warning. A finding's fix was left out of the plan, because it would have done harm.
	codeFixSkipped runtimeconfig.Code = "containerd.fix-skipped"
)

// Codes are those of the findings that the engine makes or looks for.
var Codes = engine.Codes{
	Syntax: codeSyntax, Unreadable: codeMissingConfig, WrongType: codeWrongType, BrokenService: codeServiceBroken,
	UndefinedDefault: codeUndefinedDefault, UnknownFlags: codeUnknownFlags, UnknownRelease: codeUnknownRelease,
	UntestedRelease: codeUntestedRelease, Unsupported: codeUnsupported, NoEffect: codeNoEffect,
	SideEffect: codeSideEffect, Disclosure: codeDisclosure, FixSkipped: codeFixSkipped, UnknownKey: codeUnknownKey,
}
