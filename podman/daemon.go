// Package podman reads, predicts and edits the configuration of Podman 4.3 to 5.8.
//
// Podman is no daemon: each command reads the vendor's containers.conf, the system's, their drop-ins
// and the user's, so no change needs a restart. A later value replaces an earlier one, unless a list
// has asked to be appended to:
//
//	[containers]
//	env = ["A=1", {append = true}]
//
// [Daemon] works on a node, and writes to one drop-in that all owners share. [Parse], [Decode] and
// [Update] work on one file. Package containers has the models of registries.conf and storage.conf.
package podman

import (
	"io/fs"
	"reflect"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/containerlibs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ownership"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Daemon is one release of Podman and who runs it. The zero value is root's, of an unknown release.
type Daemon struct {
	// Release is a number such as "5.4.2". If it is empty, predictions use the newest rules under
	// which Podman works, and an edit must be right under all of those.
	Release string
	// User runs Podman without root. Edits then go to that user's home.
	User string
	// Env holds NAME=value entries of Podman's environment, such as CONTAINERS_CONF. If it is nil,
	// they come from the node's /etc/environment.
	Env []string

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

// Name returns [runtimeconfig.Podman].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.Podman }

// WithRelease returns the same daemon at another release.
func (d Daemon) WithRelease(release string) runtimeconfig.Daemon {
	d.Release = release
	return d
}

// Equal reports whether two daemons have the same fields.
func (d Daemon) Equal(other Daemon) bool { return reflect.DeepEqual(d, other) }

// Inspect predicts what Podman's next command loads. The outcome is [runtimeconfig.Exits] if
// "podman info" would fail. The runtimes are those declared, and the built-in ones that are installed.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	return d.engine().Inspect(node)
}

// InEffect returns what the files declare between them, with the built-in runtimes that are installed,
// the default one, and the CDI folders. If Podman would fail, the error is a [*runtimeconfig.RefusedError].
func (d Daemon) InEffect(node fs.FS) (*Config, error) {
	return engine.InEffect[Config](d.engine(), node)
}

// Endpoints predicts where Podman would go for an image, in order. It makes no connection.
func (d Daemon) Endpoints(node fs.FS, image string) (*runtimeconfig.Pull, error) {
	return d.engine().Endpoints(node, image)
}

// Ensure returns the edit that puts the intent into effect. A runtime has only a binary, and from
// 5.7 arguments that start with "--". Shims, NRI, CNI folders and switching CDI off are refused.
func (d Daemon) Ensure(in runtimeconfig.Intent) runtimeconfig.Edit { return d.engine().Ensure(in) }

// Overlay returns the edit that lays a fragment of a containers.conf over the settings.
func (d Daemon) Overlay(fragment runtimeconfig.Value, opts *runtimeconfig.MergeOptions) runtimeconfig.Edit {
	return d.engine().Overlay(fragment, opts)
}

// Configure is [Update] on a node, where change sees what the files declare between them. New values go
// to the drop-in, and a removal is made in every file but the vendor's.
//
// For an owner, change is first called with an empty Config: what it sets there stays
// while this owner does, whoever wrote it.
func (d Daemon) Configure(change func(*Config) error) runtimeconfig.Edit {
	return engine.Configure(d.engine(), tree.NewTable(), change)
}

// Rewrite is [Daemon.Ensure] for the text of one file. It takes every program to be installed.
func (d Daemon) Rewrite(src []byte, in runtimeconfig.Intent) ([]byte, runtimeconfig.Findings, error) {
	return d.engine().Rewrite(src, in)
}

func (d Daemon) engine() engine.Daemon {
	// The engine tells one plan's daemons apart by their arguments.
	args := append([]string{d.User}, d.Env...)
	return engine.Daemon{Driver: driver, Public: d, StatedRelease: d.Release, Args: args}
}

var driver = &engine.Driver{
	Name: runtimeconfig.Podman, Title: "Podman", Format: tree.TOML, Oldest: oldest, Newest: newest, Codes: codes,
	// In turn: where data is kept, where commands go, who gets in as whom, and what a container sees of its host.
	Protected: `static_dir tmp_dir volume_* database_backend namespace lock_type num_locks network_backend
		network_config_dir runtime secrets remote* active_service service_destinations ssh_config
		privileged userns* label* keyring apparmor_profile seccomp_profile default_capabilities devices mounts volumes
		cgroupns ipcns netns pidns utsns env_host no_pivot_root default_sysctls dns_bind_port firewall_driver pasta_options
		network_cmd_options`,
	Anchors:     "runtimes runtimes_flags cgroup_manager hooks_dir default_network default_subnet* cgroups",
	IsCommand:   true,
	HasDropIns:  true,
	SpecDirsKey: specDirsKey,
	Predict:     predict,
	Ensure:      ensure,
	Set:         set,
	Locate:      locate,
	Registries:  containerlibs.Reader(readShared).Ensure,
	Endpoints: func(_ *engine.Launch, p engine.Prediction, name image.Reference) (engine.Pull, error) {
		return p.(*prediction).shared.Pull(name, containerlibs.Policy{})
	},
}
