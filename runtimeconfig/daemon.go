package runtimeconfig

import (
	"fmt"
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/seal"
)

// DaemonName says which daemon is meant.
type DaemonName string

// The daemons.
const (
	Containerd DaemonName = "containerd"
	Docker     DaemonName = "docker"
	CRIO       DaemonName = "crio"
	Podman     DaemonName = "podman"
)

// Daemon knows how one release of a container daemon reads its configuration.
// The Daemon types of the packages containerd, docker, crio and podman implement it. No
// other type can, so it may gain methods.
type Daemon interface {
	// Name says which daemon this is.
	Name() DaemonName
	// Inspect predicts what the daemon loads from the node at its next start.
	// Whatever is wrong with the files is in the result; an error means that no
	// prediction is possible, as when a file may not be read.
	Inspect(node fs.FS) (*Effective, error)
	// Endpoints predicts where the daemon would go for an image, in order. It makes no
	// connection. What would make the pull fail is in the result; an error means that no
	// prediction is possible.
	Endpoints(node fs.FS, image string) (*Pull, error)
	// Ensure returns the smallest edit that puts the intent into effect. The edit
	// predicts its own result, and returns a [*RefusedError] if the intent would
	// not hold or anything else that the daemon loads would move.
	Ensure(Intent) Edit
	// Overlay returns the edit that lays a fragment of configuration over the daemon's, as
	// [MergeWith] would, and judges it as Ensure does. The fragment is a table, such as a
	// document's Get(nil), in the layout of any config version. Each value goes to the file and
	// table that this release reads. A key that no release reads is refused, except in the table
	// of a third-party plugin.
	Overlay(fragment Value, opts *MergeOptions) Edit
	// Rewrite is Ensure for the text of one configuration file, with no node at
	// hand. It cannot see imports, drop-ins, units or binaries.
	Rewrite(src []byte, in Intent) ([]byte, Findings, error)

	// WithRelease returns the same daemon at another release, as after an upgrade.
	// The release "" is an unknown one.
	WithRelease(release string) Daemon

	seal.Interface
}

// Activation is what a daemon needs before a change takes effect. The values are
// ordered by strength.
type Activation uint8

// The activations.
const (
	NoActivation Activation = iota
	Reload
	Restart
)

// String returns "none", "reload" or "restart".
func (a Activation) String() string {
	switch a {
	case NoActivation:
		return "none"
	case Reload:
		return "reload"
	default:
		return "restart"
	}
}

// MarshalText returns the same text as String.
func (a Activation) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads "none", "reload" or "restart".
func (a *Activation) UnmarshalText(text []byte) error {
	if err := argument.NotNil("activation", a); err != nil {
		return err
	}
	for _, known := range []Activation{NoActivation, Reload, Restart} {
		if string(text) == known.String() {
			*a = known
			return nil
		}
	}
	return fmt.Errorf("the activation %q is not none, reload or restart", text)
}
