// Package crio reads, predicts and edits the configuration of CRI-O 1.24 to 1.37.
//
// CRI-O starts from its built-in defaults. It then reads /etc/crio/crio.conf,
// every file under /etc/crio/crio.conf.d whatever its name, its CONTAINER_*
// environment variables, and its flags. A later value replaces an earlier one,
// and a later table of a runtime handler replaces the whole handler. So a drop-in with
//
//	[crio.runtime.runtimes.crun]
//	no_sync_log = true
//
// takes crun's program and monitor away, and an edit always writes a handler whole.
//
// [Daemon] works on a node: [Daemon.Inspect] predicts what CRI-O loads,
// [Daemon.Ensure] adds runtimes through a drop-in, and [Daemon.Configure] changes
// any setting of a [Config]. [Parse], [Decode] and [Update] work on one file.
package crio

import (
	"io/fs"
	"reflect"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ownership"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Daemon is one release of CRI-O and the way that it is started. The zero value works.
type Daemon struct {
	// Release is a number such as "1.33.2". If it is empty, predictions use the
	// newest rules under which CRI-O starts, and edits are checked against both
	// built-in runtimes: crun, and runc before 1.31.
	Release string
	// ConfigPath replaces the main file that the flags name, or /etc/crio/crio.conf.
	ConfigPath string
	// Args are the arguments after the program's name. If they are nil, the
	// arguments and the environment come from the node's crio service.
	Args []string

	sealed
}

type sealed = ownership.Seal[opener]

// opener implements [ownership.Opener].
type opener struct{}

func (opener) Open(public runtimeconfig.Daemon) (engine.Daemon, bool) {
	d, ok := public.(Daemon)
	return d.engine(), ok
}

var _ runtimeconfig.Daemon = Daemon{}

// Name returns [runtimeconfig.CRIO].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.CRIO }

// WithRelease returns the same daemon at another release.
func (d Daemon) WithRelease(release string) runtimeconfig.Daemon {
	d.Release = release
	return d
}

// Equal reports whether two daemons have the same fields.
func (d Daemon) Equal(other Daemon) bool { return reflect.DeepEqual(d, other) }

// Inspect predicts what CRI-O loads from the node at its next start.
//
// A handler that CRI-O drops, as for a missing program, has a finding and is not
// among the runtimes. The settings hold all that is set, and the main defaults.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	return d.engine().Inspect(node)
}

// Endpoints predicts where CRI-O would go for an image, in order. It makes no connection.
func (d Daemon) Endpoints(node fs.FS, image string) (*runtimeconfig.Pull, error) {
	return d.engine().Endpoints(node, image)
}

// Ensure returns the edit that puts the intent into effect.
//
// It writes one drop-in for the plan's owner, named so that CRI-O reads it after
// every file that it has to override. A handler is always written whole. A new
// one starts from the default handler's settings, its monitor among them, but
// not from its program or its runtime_root. Only a removal edits other files.
//
// A missing program is a warning, unless it is the default runtime's. CRI-O has no
// arguments, snapshotter or container annotations for a runtime, and no switch for CDI,
// so an intent with those, or with CDI off, is refused.
//
// Each registry's mirrors get a file in registries.conf.d, and its CA one in certs.d.
func (d Daemon) Ensure(in runtimeconfig.Intent) runtimeconfig.Edit { return d.engine().Ensure(in) }

// Overlay returns the edit that lays a fragment over the settings, under the rules of [Daemon.Configure].
// The fragment may leave out the outer table [crio].
func (d Daemon) Overlay(fragment runtimeconfig.Value, opts *runtimeconfig.MergeOptions) runtimeconfig.Edit {
	return d.engine().Overlay(fragment, opts)
}

// InEffect returns what CRI-O loads from the node at its next start: its files, environment and flags,
// and its main built-in defaults. A field whose default is not among those is unset unless it is given.
// Handlers that CRI-O drops are left out. If the daemon would exit, the error is a [*runtimeconfig.RefusedError].
func (d Daemon) InEffect(node fs.FS) (*Config, error) {
	return engine.InEffect[Config](d.engine(), node)
}

// Rewrite is [Daemon.Ensure] for the text of one file, which it edits in place.
// It takes every program to be installed.
func (d Daemon) Rewrite(src []byte, in runtimeconfig.Intent) ([]byte, runtimeconfig.Findings, error) {
	return d.engine().Rewrite(src, in)
}

func (d Daemon) engine() engine.Daemon {
	return engine.Daemon{Driver: driver, Public: d, StatedRelease: d.Release, StatedPath: d.ConfigPath, Args: d.Args}
}

var driver = &engine.Driver{
	Name: runtimeconfig.CRIO, Title: "CRI-O", Format: tree.TOML, Oldest: oldest, Newest: newest,
	Codes: engine.Codes{
		Syntax: codeSyntax, Unreadable: codeUnreadableFile, WrongType: codeWrongType, BrokenService: codeServiceRefused,
		UndefinedDefault: codeUndefinedDefault, UnknownFlags: codeUnknownFlags, UnknownRelease: codeUnknownRelease,
		UntestedRelease: codeUnknownRelease, Unsupported: codeUnsupported, NoEffect: codeIneffectiveEdit,
		SideEffect: codeIneffectiveEdit, Disclosure: codeDisclosure, FixSkipped: codeFixSkipped, UnknownKey: codeUnknownKey,
	},
	// In turn: where data is kept, what listens, and who gets in as whom.
	// A container's state is found through its handler, so the default and a handler's type count as data.
	// testdata/fixes.golden shows the result for each key.
	Protected: `root runroot imagestore storage_* runtime_root runtime_pull_image *_stores log_dir log_size_max
		version_file* clean_shutdown_file internal_* container_*_dir namespaces_dir big_files_* image_volumes
		bind_mount_prefix default_mounts_file *default_runtime runtime_type
		api metrics tracing nri stream_websockets disable_hostport_mapping
		*auth* signature_policy* insecure_registries decryption_keys_path *_mappings minimum_mappable_* device_ownership_*
		allowed_annotations *userns* *selinux *seccomp* apparmor_profile *_capabilities`,
	Anchors:    "cgroup_manager network_dir cni_default_network allowed_devices hooks_dir",
	Predict:    predict,
	Ensure:     ensure,
	Set:        set,
	Reflag:     reflag,
	Locate:     locate,
	Strays:     strays,
	Registries: containerlibs.Reader(readShared).Ensure,
	Endpoints:  endpoints,
	HasDropIns: true, ReplacesRuntimes: true,
	SpecDirsKey: specDirsPath,
}
