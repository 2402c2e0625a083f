package crio

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. A file is not TOML that this release reads, so CRI-O exits. It reads every file in the drop-in
	// folder, whatever its name.
	codeSyntax runtimeconfig.Code = "crio.syntax"
	// Error. CRI-O cannot open a file, such as a dangling link or a link to a folder, so it exits.
	codeUnreadableFile runtimeconfig.Code = "crio.unreadable-file"
	// Error. A value has the wrong type, so CRI-O exits.
	codeWrongType runtimeconfig.Code = "crio.wrong-type"
	// Error. CRI-O refuses a value, and exits.
	codeInvalidValue runtimeconfig.Code = "crio.invalid-value"
	// Error. CRI-O refuses a flag or an environment variable, and exits.
	codeInvalidFlag runtimeconfig.Code = "crio.invalid-flag"
	// Error. The service manager refuses to start CRI-O.
	codeServiceRefused runtimeconfig.Code = "crio.service-refused"
	// Error. The default runtime has no handler, so CRI-O exits.
	codeUndefinedDefault runtimeconfig.Code = "crio.undefined-default"
	// Error. A handler's program is not installed. CRI-O exits if that is the default handler, and otherwise
	// drops the handler.
	codeMissingBinary runtimeconfig.Code = "crio.missing-binary"
	// Error. CRI-O refuses a handler's settings. It exits if that is the default handler, and otherwise drops the handler.
	codeInvalidHandler runtimeconfig.Code = "crio.invalid-handler"
	// Error. A handler's monitor, conmon, cannot be found, so CRI-O exits, even if nothing uses that handler.
	codeMissingMonitor runtimeconfig.Code = "crio.missing-monitor"
	// Error. An edit would not take effect, or would change a setting that was not asked for.
	codeIneffectiveEdit runtimeconfig.Code = "crio.ineffective-edit"
	// Error. An edit asks for something that CRI-O has no setting for.
	codeUnsupported runtimeconfig.Code = "crio.unsupported"

	// Error. An edit was refused, because it would copy a setting into a file that more users can read.
	codeDisclosure runtimeconfig.Code = "crio.disclosure"

	// Warning. A finding's fix was left out of the plan, because it would have done harm.
	codeFixSkipped runtimeconfig.Code = "crio.fix-skipped"
	// Warning. A later table replaces a whole handler, and settings of the earlier one are lost.
	codeReplacedHandler runtimeconfig.Code = "crio.replaced-handler"
	// Warning. A backup file in the drop-in folder is read like any other, and its settings are in effect.
	codeBackupFile runtimeconfig.Code = "crio.backup-file"
	// Warning. A file has settings and is never read, such as /etc/crio.conf or a drop-in in the wrong folder.
	codeUnreadFile runtimeconfig.Code = "crio.unread-file"
	// Warning. CRI-O silently ignores a key that is misspelt, in the wrong table, or from a later release.
	codeUnknownKey runtimeconfig.Code = "crio.unknown-key"
	// Warning. This release no longer acts on a key.
	codeRemovedKey runtimeconfig.Code = "crio.removed-key"
	// Warning. A file has one key in two spellings, and which one wins changes from start to start.
	codeTwoSpellings runtimeconfig.Code = "crio.two-spellings"
	// Warning. Some of CRI-O's flags cannot be known, as when a wrapper starts it.
	codeUnknownFlags runtimeconfig.Code = "crio.unknown-flags"
	// Warning. A handler written with no node at hand names no monitor, so CRI-O exits unless conmon is on its PATH.
	codeUnknownMonitor runtimeconfig.Code = "crio.unknown-monitor"

	// Warning. A key still works, but CRI-O has deprecated it.
	codeDeprecatedKey runtimeconfig.Code = "crio.deprecated-key"
	// Info. The release is not given, or is outside those that the library knows, so the nearest rules were
	// used. It is a warning where such a release is predicted to fail.
	codeUnknownRelease runtimeconfig.Code = "crio.unknown-release"
	// Warning. The file of the pods' CNI network cannot be loaded.
	codeNetworkInvalid runtimeconfig.Code = "crio.network-invalid"
	// Warning. The pods' CNI network needs a plugin that the daemon's folders lack.
	codeMissingCNIPlugin runtimeconfig.Code = "crio.missing-cni-plugin"
	// Warning. The unit does not pass on a variable's flags or proxy, such as those in /etc/sysconfig/crio.
	codeUnreadVariable runtimeconfig.Code = "crio.unread-variable"
)
