package containerd

import (
	"io/fs"
	"reflect"

	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/distributions"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/hosts"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/loading"
	"github.com/goruntimeconfig/go-runtimeconfig/containerd/internal/schema"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ownership"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

type sealed = ownership.Seal[opener]

// opener implements [ownership.Opener].
type opener struct{}

func (opener) Open(public runtimeconfig.Daemon) (engine.Daemon, bool) {
	d, ok := public.(Daemon)
	return d.engine(), ok
}

// Daemon is containerd on a node. The zero value works out what it can from the
// node's files.
type Daemon struct {
	// Release is containerd's own, such as "1.7.35". If it is empty, Inspect uses
	// the newest rules that can read the files, and an edit must be right on every
	// release that can.
	Release string
	// ConfigPath is the main file. The default is that of the --config flag, of the
	// node's distribution, or /etc/containerd/config.toml.
	ConfigPath string
	// Args are the daemon's arguments. If nil, they come from the node's service.
	Args []string

	sealed
}

var _ runtimeconfig.Daemon = Daemon{}

// Name returns [runtimeconfig.Containerd].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.Containerd }

// WithRelease returns the same daemon at another release.
func (d Daemon) WithRelease(release string) runtimeconfig.Daemon {
	d.Release = release
	return d
}

// Equal reports whether two daemons have the same fields.
func (d Daemon) Equal(other Daemon) bool { return reflect.DeepEqual(d, other) }

// Inspect predicts what containerd loads from the node at its next start. Settings
// are keyed as in the release's newest config version.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	return d.engine().Inspect(node)
}

// Endpoints predicts where containerd's CRI would go for an image, in order. It makes no connection.
func (d Daemon) Endpoints(node fs.FS, image string) (*runtimeconfig.Pull, error) {
	return d.engine().Endpoints(node, image)
}

// Ensure returns the smallest edit that puts the intent into effect, in the file
// and table that the daemon really uses. It adds an import only for [runtimeconfig.Policy.DropIn].
// Registries go to hosts.toml files, as with [Daemon.ConfigureHosts].
//
// A new runtime starts from the settings of the default one, or of runc where the
// default has another type. If neither has its type, it takes only SystemdCgroup.
func (d Daemon) Ensure(in runtimeconfig.Intent) runtimeconfig.Edit { return d.engine().Ensure(in) }

// Overlay returns the edit that lays a fragment over the settings. Its tables may be those of any
// config version, also mixed, and its own version is ignored.
func (d Daemon) Overlay(fragment runtimeconfig.Value, opts *runtimeconfig.MergeOptions) runtimeconfig.Edit {
	return d.engine().Overlay(fragment, opts)
}

// InEffect returns what containerd loads from the node at its next start, built-in defaults and flags
// included. A pointer is nil only where the release has no such setting, and in NRI's validator.
// Secrets are not masked. If the daemon would exit, the error is a [*runtimeconfig.RefusedError].
func (d Daemon) InEffect(node fs.FS) (*Config, error) {
	return engine.InEffect[Config](d.engine(), node)
}

// Configure is [Update] on a node. change sees the declared settings that are in effect,
// and the built-in runc. Each change goes to the file and table that decide it,
// and is refused if it would not take effect or anything else would move. What a
// change to Imports brings or takes away counts as asked for.
//
// change is called several times, each time with a fresh Config. For an owner, the first is that of
// a node without files: what change sets there stays while this owner does, whoever wrote it.
// The plan has a warning for each problem that the change brings about.
func (d Daemon) Configure(change func(*Config) error) runtimeconfig.Edit {
	return loading.Configure(d.engine(), change)
}

// Rewrite is [Daemon.Ensure] for the text of the main file, with no node at hand.
// It cannot see imports, the service or binaries.
func (d Daemon) Rewrite(src []byte, in runtimeconfig.Intent) ([]byte, runtimeconfig.Findings, error) {
	return d.engine().Rewrite(src, in)
}

func (d Daemon) engine() engine.Daemon {
	return engine.Daemon{Driver: driver, Public: d, StatedRelease: d.Release, StatedPath: d.ConfigPath, Args: d.Args}
}

var driver = &engine.Driver{
	Name: runtimeconfig.Containerd, Title: "containerd", Format: tree.TOML, Codes: loading.Codes,
	Oldest: schema.OldestRelease, Newest: schema.NewestRelease,
	Protected: `root state snapshotter io.containerd.snapshotter.* proxy_plugins runtime_root discard_unpacked_layers
		content_sharing_policy netns_mounts_under_state_dir
		*address stream_server_port disable_tcp_service socket_path disable disable_connections
		*tls* x509_* auth auths headers image_decryption uid gid iouid iogid base_runtime_spec device_ownership_*`,
	Anchors: `version imports disabled_plugins required_plugins
		default_runtime_name runtimes systemd_cgroup systemdcgroup config_path
		*apparmor* *seccomp* *selinux* enable_unprivileged_* temp conf_dir endpoint use_local_image_pull`,
	Predict:     func(l *engine.Launch) ([]engine.Prediction, error) { return loading.Predict(l, hosts.Advise) },
	Ensure:      loading.Ensure,
	Set:         loading.Set,
	Update:      loading.Update,
	Locate:      loading.Locate,
	Registries:  ensureRegistries,
	Endpoints:   hosts.Endpoints,
	HasDropIns:  true,
	ImportsKey:  "imports",
	CgroupKey:   schema.CgroupKey,
	CDIKey:      schema.EnableCDISetting[schema.ModelLayout],
	Reflag:      loading.Reflag,
	SpecDirsKey: schema.SpecDirsSetting[schema.ModelLayout],
	Dependents:  hosts.Dependents,
	Strays:      loading.Strays,
	Provisioner: distributions.Provisioner,
}
