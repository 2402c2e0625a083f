// Package kubelet reads which runtime a node's kubelet uses, and its cgroup driver.
//
// A flag beats the configuration file and its drop-ins, and those beat the default
// of the kubelet's release. The flags come from the kubelet's service, else from
// the running process, else from kubeadm's files. So the line
//
//	KUBELET_KUBEADM_ARGS="--container-runtime-endpoint=unix:///run/crio/crio.sock"
//
// gives the Endpoint "/run/crio/crio.sock", positioned in that file. A distribution
// such as k3s has the kubelet built in, and its options decide instead.
package kubelet

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/distro"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/document"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/installed"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/ptr"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/service"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/tree"
)

// Dockershim is the endpoint of a kubelet that speaks to Docker itself.
const Dockershim = "docker"

const (
	defaultEndpoint = "/run/containerd/containerd.sock"
	// The files that kubeadm writes.
	kubeadmFlags  = "/var/lib/kubelet/kubeadm-flags.env"
	kubeadmConfig = "/var/lib/kubelet/config.yaml"
	// driverGate is the feature gate that makes the kubelet take the runtime's cgroup driver.
	driverGate = "KubeletCgroupDriverFromCRI"
)

// The releases that changed what the kubelet does unasked.
var (
	withoutDockershim = release.Of(1, 24, 0)
	asksCRIForDriver  = release.Of(1, 31, 0)
)

// Kubelet is what a node's files say of its kubelet. An empty text is not known.
type Kubelet struct {
	// Endpoint is the path of the CRI socket, or [Dockershim].
	Endpoint service.Word
	// CgroupDriver is known only where it is stated.
	CgroupDriver service.Word
	// DriverFromCRI says whether it prefers the driver that a runtime reports, if that is known.
	DriverFromCRI *bool
}

// Read returns the node's kubelet, or nil if it has none.
func Read(fsys fs.FS) (*Kubelet, error) {
	if d := distro.Installed(fsys); d != nil && d.StartsKubelet {
		return embedded(d), d.Options.Err
	}
	command, err := readCommand(fsys)
	if command == nil {
		return nil, err
	}
	config, err := readConfig(fsys, command)
	setting := func(flag, key string) service.Word {
		word, ok := command.Flag(flag)
		if node := config.get(key); !ok && node != nil {
			return service.Word{Text: node.Str(), Position: node.Position()}
		}
		return word
	}
	number := installed.Kubelet.Release(fsys, command.Program.Text)
	k := &Kubelet{
		Endpoint:      setting("container-runtime-endpoint", "containerRuntimeEndpoint"),
		DriverFromCRI: driverFromCRI(command, config.get("featureGates", driverGate), number),
	}
	// A part that could not be read may override the rest.
	complete := err == nil && len(command.Doubts) == 0
	if complete {
		k.CgroupDriver = setting("cgroup-driver", "cgroupDriver")
	}
	if at, ok := usesDockershim(command, k.Endpoint.Text, number, complete); ok {
		k.Endpoint = service.Word{Text: Dockershim, Position: at}
	} else if k.Endpoint.Text == "" && complete && number != 0 {
		k.Endpoint = service.Word{Text: defaultEndpoint, Position: command.Program.Position}
	}
	k.Endpoint.Text = socketPath(k.Endpoint.Text)
	return k, err
}

func socketPath(endpoint string) string { return strings.TrimPrefix(endpoint, "unix://") }

// embedded returns the kubelet that a distribution starts itself. It leaves out the
// cgroup driver, which the distribution gives to both the kubelet and containerd.
func embedded(d *distro.Distribution) *Kubelet {
	endpoint := d.ExternalRuntime
	endpoint.Text = socketPath(cmp.Or(endpoint.Text, d.Socket, defaultEndpoint))
	return &Kubelet{Endpoint: endpoint}
}

// readCommand prefers the next start, then the running process, then what kubeadm left.
func readCommand(fsys fs.FS) (*service.Command, error) {
	command, err := service.Read(fsys, "kubelet", "kubelet", "hyperkube")
	isCertain := command != nil && len(command.Doubts) == 0
	if err != nil || isCertain {
		return command, err
	}
	if running := service.Running(fsys, "kubelet"); len(running) == 1 {
		return running[0], nil
	}
	if command != nil && len(command.Args) > 0 {
		return command, nil
	}
	return cmp.Or(fromKubeadm(fsys), command), nil
}

// fromKubeadm returns the flags that kubeadm's files imply, or nil if there are none.
func fromKubeadm(fsys fs.FS) *service.Command {
	command := &service.Command{Doubts: []service.Doubt{{Cause: "the kubelet's service may add flags"}}}
	if rootfs.Exists(fsys, kubeadmConfig) {
		command.Args = service.Given([]string{"--config", kubeadmConfig}).Args
	}
	content, _ := rootfs.ReadFile(fsys, kubeadmFlags)
	for i, line := range strings.Split(string(content), "\n") {
		if flags, ok := strings.CutPrefix(line, "KUBELET_KUBEADM_ARGS="); ok {
			at := tree.Position{File: kubeadmFlags, Line: i + 1}
			for _, flag := range strings.Fields(strings.ReplaceAll(flags, `"`, "")) {
				command.Args = append(command.Args, service.Word{Text: flag, Position: at})
			}
		}
	}
	if command.Args == nil {
		return nil
	}
	return command
}

// config is the configuration file and then its drop-ins.
type config []*tree.Node

// get returns a setting from the last file that has it, or nil.
func (c config) get(key ...string) *tree.Node {
	for _, root := range slices.Backward(c) {
		if node := root.Get(key...); node != nil {
			return node
		}
	}
	return nil
}

// readConfig reads the files that the command names. A missing file is an error
// too: the node may not have joined a cluster yet.
func readConfig(fsys fs.FS, command *service.Command) (config, error) {
	absolute := func(name string) string {
		if path.IsAbs(name) {
			return name
		}
		return path.Join("/", command.WorkingDirectory, name)
	}
	var files []string
	if file, _ := command.Flag("config"); file.Text != "" {
		files = append(files, absolute(file.Text))
	}
	if dir, _ := command.Flag("config-dir"); dir.Text != "" {
		files = append(files, dropIns(fsys, absolute(dir.Text))...)
	}
	var roots config
	var faults []error
	for _, file := range files {
		root, err := parse(fsys, file)
		roots = append(roots, root)
		faults = append(faults, err)
	}
	return roots, errors.Join(faults...)
}

// dropIns lists the *.conf files in and below dir, in the kubelet's order.
func dropIns(fsys fs.FS, dir string) []string {
	var files []string
	entries, _ := rootfs.ReadDir(fsys, dir)
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); entry.IsDir() {
			files = append(files, dropIns(fsys, name)...)
		} else if path.Ext(name) == ".conf" {
			files = append(files, name)
		}
	}
	return files
}

// parse reads YAML or JSON, whatever the file's name.
func parse(fsys fs.FS, file string) (*tree.Node, error) {
	content, err := rootfs.ReadFile(fsys, file)
	if err != nil {
		return nil, err
	}
	doc, err := document.ParseLenient(file, content, tree.JSON)
	if err != nil {
		doc, err = document.ParseLenient(file, content, tree.YAML)
	}
	if err != nil {
		return nil, err
	}
	return doc.Root(), nil
}

// usesDockershim reports whether the kubelet speaks to Docker itself, and what shows
// that. Before 1.24 it did so, whatever its endpoint, unless --container-runtime
// said otherwise. complete says that all its flags are known.
func usesDockershim(
	command *service.Command, endpoint string, number release.Number, complete bool,
) (tree.Position, bool) {
	if kind, ok := command.Flag("container-runtime"); ok {
		return kind.Position, kind.Text == "docker"
	}
	if number != 0 {
		// An endpoint suggests a --container-runtime=remote among the flags that we cannot see.
		mayBeRemote := !complete && endpoint != ""
		return command.Program.Position, number < withoutDockershim && !mayBeRemote
	}
	// These flags went with dockershim.
	flag, ok := command.Flag("network-plugin", "docker-endpoint")
	return flag.Position, ok && endpoint == ""
}

// driverFromCRI returns the state of driverGate by the flags, else the configuration,
// else the release. It returns nil if none of them tells.
func driverFromCRI(command *service.Command, gate *tree.Node, number release.Number) *bool {
	var on *bool
	if number != 0 {
		on = ptr.To(number >= asksCRIForDriver)
	}
	if gate != nil {
		on = ptr.To(gate.True())
	}
	for _, gates := range command.Flags("feature-gates") {
		for gate := range strings.SplitSeq(gates.Text, ",") {
			if value, ok := strings.CutPrefix(strings.TrimSpace(gate), driverGate+"="); ok {
				enabled, _ := strconv.ParseBool(value)
				on = &enabled
			}
		}
	}
	return on
}
