package runtimeconfig

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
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
	// CDISpecDirs replaces the folders that CDI specs are read from.
	CDISpecDirs []string
}

// Runtime is a runtime that a daemon should offer. In an update, a zero field
// keeps the present value.
type Runtime struct {
	// Name is what containers ask for: a RuntimeClass's handler, or docker's --runtime.
	Name string
	// Binary is the OCI runtime program. For containerd it can be the shim of Type
	// instead: a program named containerd-shim-* becomes the runtime_path, so that it
	// need not be on the daemon's PATH.
	Binary string
	// Type is the shim for containerd and Docker, such as "io.containerd.runc.v2",
	// and "oci", "vm" or "pod" for CRI-O.
	Type string
	// Inherit names the runtime whose settings a new one starts from, in place of
	// the default runtime.
	Inherit string
	// Args are passed to Binary. Only Docker has them.
	Args []string
	// Annotations are patterns of container annotations to pass to the runtime,
	// in addition to those it has. Only containerd has them.
	Annotations []string
	// Options are members of the runtime's options table (containerd, Docker) or
	// of its handler (CRI-O). Their types are the runtime's own.
	Options map[string]any
}

// Validate reports an intent that contradicts itself or holds a name or path
// that no daemon could use. [Daemon.Ensure] calls it.
func (in Intent) Validate() error {
	var faults []error
	for i, r := range in.Runtimes {
		faults = append(faults, r.validate())
		if slices.ContainsFunc(in.Runtimes[:i], func(other Runtime) bool { return other.Name == r.Name }) {
			faults = append(faults, fmt.Errorf("runtime %q is given twice", r.Name))
		}
		if slices.Contains(in.Remove, r.Name) {
			faults = append(faults, fmt.Errorf("runtime %q is both added and removed", r.Name))
		}
	}
	if in.Default != "" && slices.Contains(in.Remove, in.Default) {
		faults = append(faults, fmt.Errorf("runtime %q is both removed and made the default", in.Default))
	}
	for _, dir := range in.CDISpecDirs {
		if !path.IsAbs(dir) || !isPlainText(dir) {
			faults = append(faults, fmt.Errorf("CDI folder %q is not an absolute path", dir))
		}
	}
	return errors.Join(faults...)
}

func (r Runtime) validate() error {
	switch {
	case r.Name == "":
		return errors.New("a runtime needs a name")
	case !isFileName(r.Name): // daemons name files after a runtime
		return fmt.Errorf("runtime name %q is not usable as a file name", r.Name)
	case !isPlainText(r.Binary) || !isPlainText(r.Type):
		return fmt.Errorf("runtime %q: its binary or type holds a control character or is not UTF-8", r.Name)
	}
	return nil
}

func isFileName(s string) bool {
	return isPlainText(s) && !strings.Contains(s, "/") && s != "." && s != ".."
}

func isPlainText(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, unicode.IsControl)
}
