package podman

import (
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const (
	// Error. A containers.conf is not TOML that the release parses.
	codeSyntax runtimeconfig.Code = "podman.syntax"
	// Error. A containers.conf cannot be opened, or CONTAINERS_CONF names none.
	codeUnreadable runtimeconfig.Code = "podman.unreadable"
	// Error. A value has the wrong type.
	codeWrongType runtimeconfig.Code = "podman.wrong-type"
	// Error. Podman refuses a value.
	codeInvalidValue runtimeconfig.Code = "podman.invalid-value"
	// Error. The default runtime is not declared, or its program is not installed.
	codeUndefinedDefault runtimeconfig.Code = "podman.undefined-default"
	// Error. A declared runtime's program, or conmon, is not installed.
	codeMissingBinary runtimeconfig.Code = "podman.missing-binary"
	// Error. The release has no setting for what an edit asks.
	codeUnsupported runtimeconfig.Code = "podman.unsupported"
	// Error. An edit would not take effect, or would change something else.
	codeIneffectiveEdit runtimeconfig.Code = "podman.ineffective-edit"
	// Error. An edit would copy a setting into a file that more users can read.
	codeDisclosure runtimeconfig.Code = "podman.disclosure"
	// Warning. Podman silently ignores a key that is misspelt, in the wrong table, or of another release.
	codeUnknownKey runtimeconfig.Code = "podman.unknown-key"
	// Warning. A key still works, but Podman has deprecated it.
	codeDeprecatedKey runtimeconfig.Code = "podman.deprecated-key"
	// Warning. A fix was left out, since other fixes had made it unsafe.
	codeFixSkipped runtimeconfig.Code = "podman.fix-skipped"
	// Info. The release is not given, or is outside those that the library knows, so the nearest rules were
	// used. It is a warning where such a release is predicted to fail.
	codeUnknownRelease runtimeconfig.Code = "podman.unknown-release"
)

var codes = engine.Codes{
	Syntax: codeSyntax, Unreadable: codeUnreadable, WrongType: codeWrongType, UndefinedDefault: codeUndefinedDefault,
	UnknownRelease: codeUnknownRelease, UntestedRelease: codeUnknownRelease, UnknownKey: codeUnknownKey,
	Unsupported: codeUnsupported, NoEffect: codeIneffectiveEdit, SideEffect: codeIneffectiveEdit,
	Disclosure: codeDisclosure, FixSkipped: codeFixSkipped,
}
