package docker

import "github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"

const (
	// Error. daemon.json is not JSON that this release reads, so dockerd exits.
	codeSyntax runtimeconfig.Code = "docker.syntax"
	// Error. dockerd cannot open daemon.json, as when it is a folder or a loop of links, so it exits.
	codeUnreadableFile runtimeconfig.Code = "docker.unreadable-file"
	// Error. A value in daemon.json has the wrong type, so dockerd exits.
	codeWrongType runtimeconfig.Code = "docker.wrong-type"
	// Error. daemon.json has a key that is no option, so dockerd exits.
	codeUnknownKey runtimeconfig.Code = "docker.unknown-key"
	// Error. daemon.json has a key that only later releases know, so dockerd exits.
	codeFutureKey runtimeconfig.Code = "docker.future-key"
	// Error. daemon.json has a key that only earlier releases know, so dockerd exits.
	codeRemovedKey runtimeconfig.Code = "docker.removed-key"
	// Error. A flag and daemon.json name the same option, so dockerd exits.
	codeFlagConflict runtimeconfig.Code = "docker.flag-conflict"
	// Error. The command line has an unknown flag, a bad value or a stray word, so dockerd exits.
	codeBadArgument runtimeconfig.Code = "docker.bad-argument"
	// Error. dockerd rejects an option's value and exits.
	codeBadValue runtimeconfig.Code = "docker.bad-value"
	// Error. Two settings cannot be used together, or one needs another, so dockerd exits.
	codeIncompatible runtimeconfig.Code = "docker.incompatible-options"
	// Error. A runtime's entry is malformed or has a reserved name. dockerd exits, or on old releases ignores the fault.
	codeBadRuntime runtimeconfig.Code = "docker.bad-runtime"
	// Error. The default runtime is not defined where this release looks for it, so dockerd exits.
	codeUndefinedDefault runtimeconfig.Code = "docker.undefined-default"
	// Error. A file that dockerd needs at its start does not exist, so it exits.
	codeMissingFile runtimeconfig.Code = "docker.missing-file"
	// Error. A folder stands where dockerd's socket or pidfile belongs, or a file where a folder does, so it exits.
	// It is a warning for the socket that systemd passes.
	codePathTaken runtimeconfig.Code = "docker.path-taken"
	// Warning. data-root is moved, and the containerd image store still keeps images in containerd's own folder.
	codeImagesElsewhere runtimeconfig.Code = "docker.images-elsewhere"
	// Warning. Images of another store, storage driver or data folder are out of dockerd's sight, and take space.
	codeImagesLeft runtimeconfig.Code = "docker.images-left-behind"
	// Error. A log driver, storage driver or authorization plugin is neither built in nor installed.
	codeMissingPlugin runtimeconfig.Code = "docker.missing-plugin"
	// Error. A runtime's program is not on the node. Containers that use the runtime fail; if it is the default
	// and has arguments, dockerd exits.
	codeMissingBinary runtimeconfig.Code = "docker.missing-binary"
	// Error. The service manager refuses to start dockerd's service.
	codeBrokenService runtimeconfig.Code = "docker.broken-service"
	// Warning. Some of dockerd's flags cannot be known, as behind a wrapper script. Edits that one of them could
	// conflict with are refused.
	codeUnknownFlags runtimeconfig.Code = "docker.unknown-flags"
	// Warning. dockerd accepts a key and does nothing with it.
	codeIgnoredKey runtimeconfig.Code = "docker.ignored-key"
	// Warning. A runtime has "args", which dockerd ignores; it reads "runtimeArgs". It is info for an empty list.
	codeIgnoredArgs runtimeconfig.Code = "docker.ignored-args"
	// Warning. dockerd ignores text after the first JSON value. Docker 23.0 and later exit on it.
	codeIgnoredText runtimeconfig.Code = "docker.ignored-text"
	// Warning. A key occurs twice in one object, so that the earlier value is lost or merged.
	codeRepeatedKey runtimeconfig.Code = "docker.repeated-key"
	// Warning. An option is deprecated.
	codeDeprecated runtimeconfig.Code = "docker.deprecated"
	// Warning. A flag and daemon.json define one runtime differently, and the file wins. An edit that would
	// bring this about is refused.
	codeFlagRuntime runtimeconfig.Code = "docker.flag-runtime"
	// Info. A flag already supplies a wanted value, so it is not written.
	codeFlagSupplies runtimeconfig.Code = "docker.flag-supplies"
	// Error. An edit asks for something that this release or this runtime has no setting for.
	codeUnsupported runtimeconfig.Code = "docker.unsupported"
	// Error. An edit would not take effect, or would change a setting that was not asked for.
	codeIneffectiveEdit runtimeconfig.Code = "docker.ineffective-edit"
	// Warning. A finding's fix was left out of the plan, because it would have done harm.
	codeFixSkipped runtimeconfig.Code = "docker.fix-skipped"
	// Error. An edit would put text into a runtime's shell script that the shell would not take literally.
	codeShellText runtimeconfig.Code = "docker.shell-text"
	// Info. The release is not known. It is a warning where the answer depends on the release.
	codeUnknownRelease runtimeconfig.Code = "docker.unknown-release"
	// Info. The release is newer or older than all that the library knows, so the nearest rules were used. It is
	// a warning where the daemon is predicted to fail.
	codeUntestedRelease runtimeconfig.Code = "docker.untested-release"
	// Warning. The daemon passes over a whole hosts.toml, as for bad syntax or an unknown capability. It is an error
	// where it fails a pull that was asked about.
	codeHostsInvalid runtimeconfig.Code = "docker.hosts-invalid"
	// Warning. A key or a mirror in a hosts.toml does nothing. It is info for a certificate that the file does not
	// name.
	codeHostsIgnored runtimeconfig.Code = "docker.hosts-ignored"
	// Warning. A registry's certificate or key is missing or is not PEM text, so its pulls fail. It is an error for
	// a pull that was asked about.
	codeBadCertificate runtimeconfig.Code = "docker.bad-certificate"
	// Warning. No pull reads a hosts.toml, because its name or its folder's is wrong.
	codeHostsUnread runtimeconfig.Code = "docker.hosts-unread"
	// Info. The endpoints of a pull depend on the image store, and the release or the data folder is unknown.
	codeUnknownStore runtimeconfig.Code = "docker.unknown-store"
	// Info. Whether a registry is in an insecure subnet depends on DNS, which is not asked.
	codeUnknownAddress runtimeconfig.Code = "docker.unknown-address"
	// Warning. A file has settings and is never read, such as /etc/docker/deamon.json, or a drop-in of the unit without .conf.
	codeUnreadFile runtimeconfig.Code = "docker.unread-file"
	// Warning. The unit does not pass on a variable's flags or proxy, such as those in /etc/default/docker.
	codeUnreadVariable runtimeconfig.Code = "docker.unread-variable"
)
