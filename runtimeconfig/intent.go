package runtimeconfig

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goruntimeconfig/go-runtimeconfig/internal/image"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/secret"
)

// Intent is what the caller wants of a daemon, in terms that all daemons share.
// A zero field means "leave alone". What a daemon has no setting for is refused.
type Intent struct {
	// Runtimes are added, or updated if they exist.
	Runtimes []Runtime
	// Remove names runtimes that must not exist.
	Remove []string
	// Default names the runtime for containers that ask for none.
	Default string
	// CDI switches the Container Device Interface on or off.
	CDI *bool
	// CDIIfSupported switches CDI on where the release has it, and is no error elsewhere.
	CDIIfSupported bool
	// CDISpecDirs replaces the folders that CDI specs are read from.
	CDISpecDirs []string
	// NRI switches the Node Resource Interface on or off.
	NRI *bool
	// CgroupDriver has to be the kubelet's. On containerd it is set in every runtime of runc's shim.
	CgroupDriver CgroupDriver
	// PauseImage is the image of a pod's sandbox. Docker has none.
	PauseImage string
	// CNI says where pod networks are defined. Docker has none.
	CNI CNI
	// Registries say how images are pulled.
	Registries []Registry
}

// CgroupDriver is what manages the cgroups of containers.
type CgroupDriver string

// The cgroup drivers.
const (
	Systemd  CgroupDriver = "systemd"
	Cgroupfs CgroupDriver = "cgroupfs"
)

// CNI names the folders of the Container Network Interface. A zero field means "leave alone".
type CNI struct {
	// ConfDir holds the networks' configuration.
	ConfDir string
	// BinDirs hold the plugins. containerd takes more than one from 2.1, in config version 3 or later.
	BinDirs []string
}

// Runtime is a runtime that a daemon should offer. In an update, a zero field
// keeps the present value.
type Runtime struct {
	// Name is what containers ask for: a RuntimeClass's handler, or docker's --runtime.
	Name string
	// Binary is the OCI runtime program, or the shim of Type. A program named containerd-shim-*
	// goes where the daemon takes a shim's path, so that it need not be on the daemon's PATH.
	Binary string
	// Type is the shim, such as "io.containerd.kata.v2". CRI-O runs a shim as a handler of the
	// type "vm", and also takes its own types: "oci", "vm" and "pod".
	Type string
	// Inherit names the runtime whose settings a new one starts from, in place of
	// the default runtime.
	Inherit string
	// Args are passed to Binary. Only Docker has them.
	Args []string
	// Annotations are patterns of container annotations to pass to the runtime,
	// in addition to those it has. Only containerd has them.
	Annotations []string
	// PodAnnotations are the same for a pod's annotations. CRI-O passes on all but those that it
	// restricts, so there only a restricted one needs a setting, and has to be named in full.
	// Docker has no pods.
	PodAnnotations []string
	// Snapshotter unpacks the images of this runtime's pods. Only containerd has it, from 1.7.
	Snapshotter string
	// PrivilegedWithoutHostDevices keeps the node's devices from privileged containers, as a
	// virtual machine needs. Docker has no such setting.
	PrivilegedWithoutHostDevices *bool
	// Options are members of the runtime's options table (containerd, Docker) or
	// of its handler (CRI-O). Their types are the runtime's own.
	Options map[string]any
}

// Validate reports an intent that contradicts itself or holds a name or path
// that no daemon could use. [Daemon.Ensure] calls it.
func (in Intent) Validate() error {
	var faults []error
	isGiven := map[string]bool{}
	for _, r := range in.Runtimes {
		faults = append(faults, r.validate())
		if isGiven[r.Name] {
			faults = append(faults, fmt.Errorf("runtime %q is given twice", r.Name))
		}
		isGiven[r.Name] = true
		if slices.Contains(in.Remove, r.Name) {
			faults = append(faults, fmt.Errorf("runtime %q is both added and removed", r.Name))
		}
	}
	if in.Default != "" && slices.Contains(in.Remove, in.Default) {
		faults = append(faults, fmt.Errorf("runtime %q is both removed and made the default", in.Default))
	}
	return errors.Join(append(faults, in.validateSettings(), validateRegistries(in.Registries))...)
}

func (in Intent) validateSettings() error {
	faults := []error{checkFolders("CDI", in.CDISpecDirs...), checkFolders("CNI", in.CNI.BinDirs...)}
	if in.CNI.ConfDir != "" {
		faults = append(faults, checkFolders("CNI", in.CNI.ConfDir))
	}
	if in.CDIIfSupported && in.CDI != nil && !*in.CDI {
		faults = append(faults, errors.New("CDI is both switched off and asked for where it is supported"))
	}
	if !slices.Contains([]CgroupDriver{"", Systemd, Cgroupfs}, in.CgroupDriver) {
		faults = append(faults, fmt.Errorf(`the cgroup driver %q is neither "systemd" nor "cgroupfs"`, in.CgroupDriver))
	}
	if in.PauseImage != "" && !image.IsReference(in.PauseImage) {
		const format = `the pause image %q is not a reference such as "registry.k8s.io/pause:3.10"`
		faults = append(faults, fmt.Errorf(format, secret.Text(in.PauseImage)))
	}
	return errors.Join(faults...)
}

func checkFolders(purpose string, dirs ...string) error {
	for _, dir := range dirs {
		if !path.IsAbs(dir) || !isPlainText(dir) {
			return fmt.Errorf("%s folder %q is not an absolute path", purpose, dir)
		}
	}
	return nil
}

func (r Runtime) validate() error {
	switch {
	case r.Name == "":
		return errors.New("a runtime needs a name")
	case !isFileName(r.Name): // daemons name files after a runtime
		return fmt.Errorf("runtime name %q is not usable as a file name", r.Name)
	case !isPlainText(r.Binary) || !isPlainText(r.Type):
		return fmt.Errorf("runtime %q: its binary or type holds a control character or is not UTF-8", r.Name)
	case !isPlainText(r.Snapshotter):
		return fmt.Errorf("runtime %q: its snapshotter holds a control character or is not UTF-8", r.Name)
	}
	return nil
}

func isFileName(s string) bool {
	return isPlainText(s) && !strings.Contains(s, "/") && s != "." && s != ".."
}

func isPlainText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}
