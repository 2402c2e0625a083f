package engine

import (
	"io/fs"
	"path"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// Driver is what is true of one daemon.
type Driver struct {
	Name runtimeconfig.DaemonName
	// Title names the daemon in a message.
	Title  string
	Format tree.Format
	Codes  Codes
	// Oldest and Newest are the series whose rules are known.
	Oldest, Newest release.Number

	// Protected matches the keys that say where data is kept, what is listened on, and
	// who gets in as whom. No fix changes a setting that has such a key in its path.
	Protected Keys
	// Anchors matches the other keys on which running containers rest. A fix may change
	// them, but does not correct the spelling of one, or of a table that holds one.
	Anchors Keys

	// Predict returns what each release that the node may run loads, the newest first.
	Predict func(*Launch) ([]Prediction, error)
	// Ensure turns an intent into a request of the releases on which it must hold.
	Ensure func(targets []Prediction, in runtimeconfig.Intent) (*Request, error)
	// Set is Ensure for any settings.
	Set func(targets []Prediction, change Change) (*Request, error)
	// Update is the step behind a typed update or an overlay. If it is nil, the model of the daemon
	// is what its files declare, under the same keys.
	Update func(l *Launch, update ModelChange, stated []tree.Change) (*Result, error)
	// Locate returns the portable key of a value that a fragment has at key, in any layout, and the
	// value as the model holds it. The key is nil for a value that is no setting, such as the
	// fragment's version. The value is a table where it stands for several.
	Locate func(key []string, value *tree.Node) ([]string, *tree.Node, *Stray)
	// Registries returns the step that writes the files for registries, other than the daemon's own.
	Registries func([]Registry) Step
	// Endpoints returns where a release that runs would go for an image, whose name is as the caller gave it.
	// An error means that this cannot be known, as when a folder is not mounted.
	Endpoints func(l *Launch, p Prediction, name image.Reference) (Pull, error)
	// HasRegistrySettings is set if Ensure sees to mirrors and insecure registries.
	HasRegistrySettings bool
	// IsCommand is set if nothing keeps running: each command reads the files anew, so no change needs a restart.
	IsCommand bool
	// HasDropIns is set if the daemon reads more than its main file, and ReplacesRuntimes if a
	// drop-in is meant to replace a runtime whole.
	HasDropIns, ReplacesRuntimes bool
	// ImportsKey is the top-level key that lists further files to read, if the daemon has one.
	ImportsKey string
	// CgroupKey is the portable key of the cgroup driver inside a runtime, if each has its own.
	CgroupKey []string
	// Reflag returns the changes to the command after which its flags and variables give these values.
	Reflag func(now Prediction, values []tree.Change) []service.Change
	// CDIKey and SpecDirsKey are the portable keys of an intent's CDI and CDISpecDirs. The first may be nil.
	CDIKey, SpecDirsKey []string
	// Dependents returns the files that the daemon reads only because a setting, by its portable key,
	// has a value. It may be nil.
	Dependents func(l *Launch, key []string, value *tree.Node) []string
	// Strays, if set, says where settings are put by mistake.
	Strays *Strays
	// Provisioner, if set, returns what writes the daemon's files on this node, or nil.
	Provisioner func(*Launch) (Provisioner, error)
}

// Change returns what a release's settings should be, given what they are, and the keys of those
// that the owner relies on.
type Change func(p Prediction, settings *tree.Node) (want *tree.Node, needs [][]string, err error)

// Codes are a daemon's names for the findings that the engine makes or looks for.
type Codes struct {
	Syntax, Unreadable, WrongType, BrokenService, UndefinedDefault runtimeconfig.Code
	UnknownFlags, UnknownRelease, UntestedRelease                  runtimeconfig.Code
	UnknownKey                                                     runtimeconfig.Code
	Unsupported, NoEffect, SideEffect, Disclosure, FixSkipped      runtimeconfig.Code
}

// Keys are patterns such as "tls*", with spaces between them. Case does not count.
type Keys string

// match reports whether any key of a path matches.
func (k Keys) match(keys []string) bool {
	for pattern := range strings.FieldsSeq(string(k)) {
		for _, key := range keys {
			if matches, _ := path.Match(pattern, strings.ToLower(key)); matches {
				return true
			}
		}
	}
	return false
}

// Provisioner is a system that writes the daemon's files from an input of its own, as k3s does.
type Provisioner interface {
	// Upcoming returns the node with the files that it will write next. If they are not
	// known, that is the node as it is, and a warning. An error means that the daemon is not started.
	Upcoming() (fs.FS, []Finding)
	// Relocate moves a position in those files to where a person can see that text now.
	Relocate(upcoming fs.FS) func(*runtimeconfig.Position)
	// Carry runs a step so that its result lasts, or refuses.
	Carry(Step) (*Result, error)
	// Overwrites returns what stands against a raw write to a file: an error, a warning if the
	// launch is transient and the write lasts until the next boot, or nothing.
	Overwrites(name string) []Finding
}
