// Package distro knows the Kubernetes distributions that write containerd's
// configuration themselves, and recognises them by their files.
//
// There, an edit of containerd's file is lost at the next start. It must go to the
// distribution's input: a template, a folder of drop-ins or a file with
// placeholders. Each [Distribution] is a row of data that says which. Its
// [Generator] works in both directions: Render predicts the generated files from
// the input, and Carry turns a wanted change of those into a change of the input.
//
// On k3s, a runtime that is wanted in config.toml is carried to config.toml.tmpl,
// roughly as
//
//	{{ template "base" . }}
//
//	[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.kata] # runtimeconfig:kata
//	runtime_type = "io.containerd.kata.v2" # runtimeconfig:kata
package distro

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
)

// Method is how a distribution makes containerd's file from its Input.
type Method int

// The methods.
const (
	// GoTemplate renders a template in the folder Input at every start.
	GoTemplate Method = iota
	// DropIns writes a file that takes in those of the folder Input.
	DropIns
	// Substitution fills in the placeholders of the file Input at every start.
	Substitution
	// Copy fills in the file Input and copies it, once, when the node joins a cluster.
	Copy
	// Elsewhere has its input off the node. Input describes it for a person.
	Elsewhere
)

// Distribution is a row of data, as it applies to one node.
type Distribution struct {
	Name string
	// Agent is the program that provisions a node, where that has a name of its own.
	Agent string
	// ConfigPath is the file that containerd reads.
	ConfigPath string
	// Socket is the address that containerd gets as a flag, or "".
	Socket string
	// Unit starts containerd. It is "" where containerd has its usual unit.
	Unit string
	// BinDirs hold the distribution's containerd, and come first in its PATH.
	BinDirs []string
	// Spares are runtimes that it declares whether or not the node has their programs.
	Spares []string

	Method Method
	Input  string
	// Placeholders are the texts that are replaced in Input, with their usual values.
	Placeholders map[string]string
	// ManagedMark is a first line without which ConfigPath is left alone.
	ManagedMark string
	// Merged is where some releases merge the CRI settings of the drop-ins.
	Merged string
	// Detects names the programs of the runtimes that the distribution declares
	// when it finds them, in RuntimeDirs or on its PATH.
	Detects     map[string]string
	RuntimeDirs []string
	// Envelope is the YAML that leads up to a block of TOML in an input Elsewhere.
	Envelope string

	// Options are the distribution's own settings on the node.
	Options Options

	// A node is recognised by its os-release, or by any of the markers.
	osID    string
	markers []string
	// services may start containerd; a node uses one of them.
	services []string
	// embedsKubelet is set if it starts the kubelet itself, though it has no services.
	embedsKubelet bool
	// dataDir is the start of the paths that the option "data-dir" moves.
	dataDir string
	// optionsFile holds its options, as YAML or as flags.
	optionsFile string
	// envPrefix starts the names of its environment variables, such as "K3S_".
	envPrefix string
	// endpointOption is the option that names another runtime than its own.
	endpointOption string
}

// Detect returns the distribution that writes the file of the node's containerd,
// or nil on a plain node.
func Detect(fsys fs.FS) *Distribution {
	if d := Installed(fsys); d != nil && d.ExternalRuntime().Text == "" {
		return d
	}
	return nil
}

// Installed is Detect, but also returns a distribution that was told to use
// another runtime than its own.
func Installed(fsys fs.FS) *Distribution {
	osID := readOSID(fsys)
	for _, d := range rows() {
		if !d.isMarked(fsys, osID) {
			continue
		}
		if d.services == nil {
			return &d
		}
		if inUse := d.readService(fsys); inUse {
			return &d
		}
	}
	return nil
}

// isMarked reports whether the node has any trace of the distribution.
func (d *Distribution) isMarked(fsys fs.FS, osID string) bool {
	if osID != "" && osID == d.osID {
		return true
	}
	exists := func(name string) bool { return rootfs.Exists(fsys, name) }
	hasUnit := func(name string) bool { return exists("/etc/systemd/system/" + name + ".service") }
	return slices.ContainsFunc(d.markers, exists) || slices.ContainsFunc(d.services, hasUnit)
}

// StartsKubelet reports whether the kubelet has no service of its own.
func (d *Distribution) StartsKubelet() bool { return d.services != nil || d.embedsKubelet }

// ExternalRuntime returns the option that replaces the distribution's containerd:
// a CRI endpoint, or "docker". Its text is empty if there is none.
func (d *Distribution) ExternalRuntime() service.Word {
	if at, on := d.Options.Switch("docker"); on {
		return service.Word{Text: "docker", Position: at}
	}
	endpoint := d.Options.Last(d.endpointOption)
	switch {
	case strings.HasPrefix(endpoint.Text, "docker:"):
		endpoint.Text = "docker"
	case strings.HasSuffix(endpoint.Text, d.Socket) || strings.HasPrefix(endpoint.Text, "${SNAP_COMMON}"):
		// It names the distribution's own containerd.
		return service.Word{}
	}
	endpoint.Text = strings.TrimPrefix(endpoint.Text, "remote:")
	return endpoint
}

// readService fills in the distribution's unit and options, and the paths that those
// move. It reports false for files left behind on a node that now runs a plain kubelet.
func (d *Distribution) readService(fsys fs.FS) (inUse bool) {
	// Of k3s.service and k3s-agent.service, take the one that is most in use.
	best := absent
	var command *service.Command
	d.Unit = d.services[0] + ".service"
	for _, name := range d.services {
		if state, c := stateOf(fsys, name); state > best {
			best = state
			command = c
			d.Unit = name + ".service"
		}
	}
	d.Options = readOptions(fsys, d, command)
	d.moveDataDir()
	kubelet, _ := stateOf(fsys, "kubelet")
	if best < kubelet {
		return false
	}
	return best != absent || rootfs.Exists(fsys, d.ConfigPath) || rootfs.Exists(fsys, d.Input)
}

// moveDataDir applies the option "data-dir" to the distribution's paths.
func (d *Distribution) moveDataDir() {
	moved := d.Options.Last("data-dir", "d").Text
	if d.dataDir == "" || !path.IsAbs(moved) {
		return
	}
	for _, name := range []*string{&d.ConfigPath, &d.Input, &d.BinDirs[0]} {
		if rest, ok := strings.CutPrefix(*name, d.dataDir); ok {
			*name = path.Join(moved, rest)
		}
	}
}

// serviceState is how much a service is in use. The values are ordered.
type serviceState int

const (
	absent serviceState = iota
	present
	enabled
	active
)

func stateOf(fsys fs.FS, name string) (serviceState, *service.Command) {
	linked := func(link string) bool {
		_, err := rootfs.Lstat(fsys, link)
		return err == nil
	}
	// A unit that cannot be read is there all the same.
	command, err := service.Read(fsys, name)
	switch {
	case command == nil && err == nil:
		return absent, nil
	case linked("/run/systemd/units/invocation:" + name + ".service"):
		return active, command
	case linked("/etc/systemd/system/multi-user.target.wants/" + name + ".service"):
		return enabled, command
	default:
		return present, command
	}
}

// readOSID returns the ID in the node's os-release, or "".
func readOSID(fsys fs.FS) string {
	content, err := rootfs.ReadFile(fsys, "/etc/os-release")
	if err != nil {
		content, _ = rootfs.ReadFile(fsys, "/usr/lib/os-release")
	}
	for line := range strings.Lines(string(content)) {
		if id, ok := strings.CutPrefix(strings.TrimSpace(line), "ID="); ok {
			return strings.Trim(id, `"'`)
		}
	}
	return ""
}
