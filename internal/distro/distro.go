// Package distro knows the systems that start a container daemon or write its files
// themselves, and recognises them by their own files.
//
// Each has one file here, with a function that answers the questions of [Distribution]:
// how the daemon is started, where an edit lasts, and which files are not ours to write.
//
// Where containerd's file is written at every start, an edit of it is lost. It must go to
// the distribution's input. A [Rendering] works in both directions: it predicts the generated
// files from the input, and carries a wanted change of those into the input. On k3s, a
// runtime that is wanted in config.toml is carried to config.toml.tmpl, roughly as
//
//	{{ template "base" . }}
//
//	[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata] # runtimeconfig:kata
//	runtime_type = "io.containerd.kata.v2" # runtimeconfig:kata
package distro

import (
	"io/fs"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
)

// Method is how an edit of containerd's file lasts.
type Method int

// The methods.
const (
	// InPlace edits the file, as on a plain node.
	InPlace Method = iota
	// GoTemplate edits the template in the folder Input, which is rendered at every start.
	GoTemplate
	// DropIns adds to the folder Input, whose files are taken in at every start.
	DropIns
	// NodeConfigs is DropIns for files that hold containerd's settings as a text.
	NodeConfigs
	// Substitution edits the file Input, whose placeholders are filled in at every start.
	Substitution
	// Copy also edits the file Input, which is filled in and copied once, when the node joins a cluster.
	Copy
	// Redirect edits a copy of a read-only file, and points the unit at that.
	Redirect
	// Elsewhere has no edit that lasts, since the input is off the node. Input describes it for a person.
	Elsewhere
)

// Distribution is what is true of a distribution on one node.
type Distribution struct {
	Name string

	// How is containerd started?

	// ConfigPath is the file that it reads.
	ConfigPath string
	// Socket is set if the distribution starts it, and is the address that it gets as a flag.
	Socket string
	// Args are its other flags, where the distribution starts it.
	Args []service.Word
	// Unit starts it. It is "" where containerd has its usual unit.
	Unit string
	// Activator is the unit that puts a change into effect, if that is another.
	Activator string
	// LacksSystemd is set if there is no unit at all.
	LacksSystemd bool
	// BinDirs hold the distribution's containerd, and come first in its PATH.
	BinDirs []string
	// Spares are runtimes that it declares whether or not the node has their programs.
	Spares []string
	// StartsKubelet is set if the kubelet has no service of its own.
	StartsKubelet bool
	// ExternalRuntime is the option that replaces its containerd: a CRI endpoint, or "docker".
	ExternalRuntime service.Word
	// Options are its own settings.
	Options Options

	// Where does an edit last?

	Method Method
	Input  string
	// Agent is the program that provisions a node, where that has a name of its own.
	Agent string
	// Limit is a sentence on what Input cannot say, for a refusal.
	Limit string
	// Placeholders are the texts that are replaced in Input, with their usual values.
	Placeholders map[string]string
	// Offer returns the text that makes a change in an input Elsewhere. If it is nil, the input takes no TOML.
	Offer func(Wish) (string, error)
	// OfferVersion is the config version whose tables that text must have, or 0 for those of the file.
	OfferVersion int
	// render works out the next start. It is nil if the files are not written at every start.
	render func(Start) (*Rendering, error)

	// Which files are not ours?

	// Generated are the files, besides ConfigPath, that it makes from Input.
	Generated []string
	// owns returns its claim on any other file, or nil.
	owns func(Edit) *Claim
}

// finder returns a distribution if the node has it and it is in use, or else nil.
type finder func(node) *Distribution

// ofContainerd bring a containerd. The first that a node has counts.
var ofContainerd = []finder{
	k3s, rke2, k0s, microK8s, canonicalKubernetes, eksAL2023, eksAL2, talos, bottlerocket, gke, aks, kops, kind,
}

// systems are operating systems. They run any daemon, and may have one of the others on top.
var systems = []finder{openShift, nixOS, flatcar}

// Detect returns the distribution that brings the node's containerd, or nil on a plain node.
func Detect(fsys fs.FS) *Distribution {
	if d := Installed(fsys); d != nil && d.ExternalRuntime.Text == "" {
		return d
	}
	return nil
}

// Installed is Detect, but also returns a distribution that was told to use
// another runtime than its own.
func Installed(fsys fs.FS) *Distribution { return first(fsys, ofContainerd) }

// System returns the node's operating system if that has rules of its own, or else nil.
func System(fsys fs.FS) *Distribution { return first(fsys, systems) }

func first(fsys fs.FS, finders []finder) *Distribution {
	n := node{fsys, readOSRelease(fsys)}
	for _, find := range finders {
		if d := find(n); d != nil {
			return d
		}
	}
	return nil
}

// OwnsUnit reports whether containerd's flags are the distribution's, so that a change of them may not last.
func (d Distribution) OwnsUnit() bool { return d.Method != InPlace || d.Unit != "" }

// Command returns the command of a containerd that the distribution starts, and that so has its environment.
func (d Distribution) Command() *service.Command {
	command := service.Given([]string{"--address", d.Socket})
	command.Args, command.Env = append(command.Args, d.Args...), d.Options.command.Env
	return command
}

// folderFlags are the flags that name containerd's folders.
func folderFlags(root, state string) []service.Word {
	return service.Given([]string{"--root", root, "--state", state}).Args
}

const stockConfig = "/etc/containerd/config.toml"
