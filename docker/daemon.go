// Package docker predicts what dockerd 20.10 to 29 loads, and edits daemon.json.
//
// dockerd takes its settings from flags and from one JSON file, and exits if both
// name the same option, even with equal values. A [Daemon] therefore reads the
// flags from the node's service, and never writes what would conflict with one. Given
//
//	ExecStart=/usr/bin/dockerd --default-runtime=crun
//
// an edit that asks for the default "crun" writes no "default-runtime", and one that
// asks for "runc" is refused. Any other setting goes to the file:
//
//	daemon := docker.Daemon{Release: "28.5.2"}
//	plan, err := runtimeconfig.NewPlan(node, "node-agent", daemon.Configure(func(c *docker.Config) error {
//		c.SetCgroupDriver("systemd")
//		c.AddMirror("https://mirror.example")
//		return nil
//	}))
//
// [Parse], [Decode] and [Update] work on a file's text alone.
package docker

import (
	"io/fs"
	"reflect"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/engine"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ownership"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Daemon is one dockerd. The zero value is the node's system service, of an
// unknown release.
type Daemon struct {
	// Release is a version such as "28.5.2". If it is empty, edits are made so that
	// every release that starts on the files still does.
	Release string
	// ConfigPath is the file of a daemon that does not use /etc/docker/daemon.json,
	// such as a rootless or snap one. If it is empty, --config-file decides.
	ConfigPath string
	// Args are dockerd's arguments, without the program's name. If they are nil, they
	// are read from the node's "docker" service, unless that uses another file than
	// ConfigPath.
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

// Name returns [runtimeconfig.Docker].
func (Daemon) Name() runtimeconfig.DaemonName { return runtimeconfig.Docker }

// WithRelease returns the same daemon at another release.
func (d Daemon) WithRelease(release string) runtimeconfig.Daemon {
	d.Release = release
	return d
}

// Equal reports whether two daemons have the same fields.
func (d Daemon) Equal(other Daemon) bool { return reflect.DeepEqual(d, other) }

// Inspect predicts what dockerd loads from the node at its next start. For an
// unknown release it follows the newest one that starts on the files.
func (d Daemon) Inspect(node fs.FS) (*runtimeconfig.Effective, error) {
	return d.engine().Inspect(node)
}

// Endpoints predicts where dockerd would go for an image, in order. It makes no connection.
func (d Daemon) Endpoints(node fs.FS, image string) (*runtimeconfig.Pull, error) {
	return d.engine().Endpoints(node, image)
}

// Ensure returns the smallest edit of daemon.json that puts the intent into effect.
//
// A value that a flag already supplies is not written, and one that contradicts a
// flag is refused, unless [runtimeconfig.Policy.EditFlags] is set. A new runtime inherits only what Inherit names.
func (d Daemon) Ensure(in runtimeconfig.Intent) runtimeconfig.Edit { return d.engine().Ensure(in) }

// Overlay returns the edit that lays a fragment of a daemon.json over the file, under the rules of Ensure.
func (d Daemon) Overlay(fragment runtimeconfig.Value, opts *runtimeconfig.MergeOptions) runtimeconfig.Edit {
	return d.engine().Overlay(fragment, opts)
}

// InEffect returns what dockerd loads from the node at its next start: the file, the flags, the
// environment and the built-in defaults. A field is unset where the release has no such setting, or
// where its default depends on the machine. Secrets are not masked. If the daemon would exit, the
// error is a [*runtimeconfig.RefusedError].
func (d Daemon) InEffect(node fs.FS) (*Config, error) {
	return engine.InEffect[Config](d.engine(), node)
}

// Rewrite is Ensure for the text of a daemon.json, which may be empty. The only
// flags that it knows of are Args.
func (d Daemon) Rewrite(src []byte, in runtimeconfig.Intent) ([]byte, runtimeconfig.Findings, error) {
	return d.engine().Rewrite(src, in)
}

func (d Daemon) engine() engine.Daemon {
	return engine.Daemon{Driver: driver, Public: d, StatedRelease: d.Release, StatedPath: d.ConfigPath, Args: d.Args}
}

var driver = &engine.Driver{
	Name: runtimeconfig.Docker, Title: "Docker", Format: tree.JSON,
	Oldest: rangeStarts[0], Newest: rangeStarts[len(rangeStarts)-1],
	Codes: engine.Codes{
		Syntax: codeSyntax, Unreadable: codeUnreadableFile, WrongType: codeWrongType, BrokenService: codeBrokenService,
		UndefinedDefault: codeUndefinedDefault, UnknownFlags: codeUnknownFlags, UnknownRelease: codeUnknownRelease,
		UntestedRelease: codeUntestedRelease, Unsupported: codeUnsupported, NoEffect: codeIneffectiveEdit,
		SideEffect: codeIneffectiveEdit, FixSkipped: codeFixSkipped, UnknownKey: codeUnknownKey,
	},
	// In turn: where data is kept, what listens and who can reach it, who gets in as whom, and
	// where and how log drivers log in. testdata/fixes.golden shows the result for each key.
	Protected: `data-root graph exec-root storage-* containerd* embedded-containerd builder deprecated-key-path
		hosts metrics-addr network-diagnostic-port cri-containerd nri-opts cluster-* swarm-* userland-proxy
		ip ip-* ipv6 bip bip6 bridge bridge-* default-network-opts *tables firewall-backend allow-direct-routing icc
		*tls* group authorization-plugins api-cors-header insecure-registries userns-remap rootless
		selinux-enabled seccomp-profile no-new-privileges
		*-token *-endpoint *-address splunk-ca* splunk-url splunk-insecureskipverify`,
	Predict:             predict,
	Ensure:              ensure,
	Set:                 set,
	Reflag:              reflag,
	Locate:              locate,
	Registries:          writeCAs,
	Endpoints:           endpoints,
	Strays:              strays,
	HasRegistrySettings: true,
	CDIKey:              cdiKey,
	SpecDirsKey:         []string{"cdi-spec-dirs"},
}
