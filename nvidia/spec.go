package nvidia

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

const specKind = "nvidia.com/gpu"

// defaultSpecDirs are the folder that lasts and the one that a reboot empties.
var defaultSpecDirs = []string{"/etc/cdi", "/var/run/cdi"}

// SpecOptions adjust [EnsureSpec].
type SpecOptions struct {
	// Path is the spec's file. Without it, the node's present nvidia.com/gpu spec is
	// replaced. A first one is nvidia.yaml in the daemon's first CDI folder, or for
	// a driver container in its last: /etc/cdi and /var/run/cdi unless configured.
	Path string
	// HookPath is the program that runs the hooks. Without it, nvidia-cdi-hook or
	// nvidia-ctk is looked for as [Ensure] looks for runtimes.
	HookPath string
	// SkipHooks names hooks to leave out, such as "enable-cuda-compat".
	SkipHooks []string
}

// EnsureSpec returns an edit that writes the CDI spec of kind nvidia.com/gpu: each
// GPU or MIG device by index and by UUID, "all", and the driver's files.
//
// inv comes from [Scan], at best with the GPUs that package nvml reports. The spec
// is written with [cdi.Write] for the daemon's release; daemon may be nil. The
// same node always gives the same spec.
func EnsureSpec(daemon runtimeconfig.Daemon, inv Inventory, opts SpecOptions) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		spec, findings, err := generate(draft, inv, opts)
		if err != nil {
			return fmt.Errorf("cannot generate a CDI spec: %w", err)
		}
		draft.Report(findings...)
		var loaded *runtimeconfig.Effective
		if !argument.IsNil(daemon) {
			if loaded, err = daemon.Inspect(draft); err != nil {
				return err
			}
		}
		return cdi.Write(cmp.Or(opts.Path, specPath(draft, loaded, inv.Driver)), spec, loaded)(draft)
	}
}

// specPath prefers a spec that exists, since a second one would clash with it or be hidden by it.
func specPath(node fs.FS, daemon *runtimeconfig.Effective, driver Driver) string {
	for _, file := range slices.Backward(cdi.Load(node, daemon).Files) {
		if file.Spec != nil && file.Spec.Kind == specKind {
			return file.Path
		}
	}
	dirs := defaultSpecDirs
	if daemon != nil && len(daemon.CDI.SpecDirs) > 0 {
		dirs = daemon.CDI.SpecDirs
	}
	if driver.Source == FromContainer {
		return path.Join(dirs[len(dirs)-1], "nvidia.yaml")
	}
	return path.Join(dirs[0], "nvidia.yaml")
}

// generator builds the CDI spec for one node.
type generator struct {
	node      fs.FS
	files     driverFiles
	hookPath  string
	skipHooks []string
}

func generate(node fs.FS, inv Inventory, opts SpecOptions) (*cdi.Spec, runtimeconfig.Findings, error) {
	if err := opts.validate(); err != nil {
		return nil, nil, err
	}
	gpus, gpuErr := servedGPUs(inv)
	if err := errors.Join(inv.Driver.validate(), gpuErr); err != nil {
		return nil, nil, err
	}
	hookPath := cmp.Or(opts.HookPath, findHookProgram(node))
	g := &generator{
		node:      node,
		files:     findDriverFiles(node, inv.Driver),
		hookPath:  hookPath,
		skipHooks: append(unknownHooks(node, hookPath), opts.SkipHooks...),
	}
	devices, err := g.devices(gpus)
	if err != nil {
		return nil, nil, err
	}
	return &cdi.Spec{Kind: specKind, Devices: devices, ContainerEdits: g.commonEdits()}, g.caveats(gpus), nil
}

func (o SpecOptions) validate() error {
	if o.HookPath != "" && !path.IsAbs(o.HookPath) {
		return fmt.Errorf("the hook program %q is not an absolute path", o.HookPath)
	}
	for _, name := range o.SkipHooks {
		if !slices.Contains(hookNames, name) {
			return fmt.Errorf("there is no hook %q to skip%s", name, suggest.Hint(name, slices.Values(hookNames)))
		}
	}
	return nil
}

// servedGPUs returns the GPUs that belong in a spec. One that the driver has named
// and not identified is an error, since "all" would quietly lack it.
func servedGPUs(inv Inventory) ([]GPU, error) {
	var served []GPU
	for _, gpu := range inv.GPUs {
		switch {
		case gpu.displayOnly():
		case gpu.UUID != "":
			served = append(served, gpu)
		case gpu.Name != "":
			const remedy = "run nvidia-smi on the node first"
			return nil, fmt.Errorf("the driver shows no UUID or minor number for GPU %s: %s", gpu.Address, remedy)
		}
	}
	switch {
	case len(inv.GPUs) == 0:
		return nil, errors.New("the node shows no NVIDIA GPU")
	case served == nil:
		return nil, fmt.Errorf("neither NVML nor %s/gpus describes the node's GPUs: is the driver loaded?", procDriver)
	}
	return served, nil
}

// validate returns why a spec made of the driver's files would not work.
func (d Driver) validate() error {
	switch {
	case d.Library == "":
		return errors.New(d.describeNoLibrary())
	case d.LibraryVersion == "":
		return fmt.Errorf("the name of %s does not tell the driver's version", d.Library)
	case d.mismatched():
		return errors.New(d.describeMismatch() + ": reboot to finish the upgrade")
	}
	return nil
}

// commonEdits are what a container gets with any GPU: the control devices and the driver's files.
func (g *generator) commonEdits() cdi.ContainerEdits {
	control := []string{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/nvidia-modeset"}
	edits := g.deviceEdits(unit{nodes: slices.DeleteFunc(control, g.lacksDevice), hooks: g.commonHooks()})
	edits.Env = []string{"NVIDIA_CTK_LIBCUDA_DIR=" + strings.Join(g.files.libraryDirs, ":")}
	edits.Mounts = g.files.mounts()

	// A container can also ask an NVIDIA runtime for GPUs, by a variable or by a mount.
	// Saying "void" in both ways keeps the runtime from adding more.
	edits.Env = append(edits.Env, "NVIDIA_VISIBLE_DEVICES=void")
	if rootfs.Exists(g.node, "/dev/null") {
		edits.Mounts = append(edits.Mounts, cdi.Mount{
			HostPath:      "/dev/null",
			ContainerPath: "/var/run/nvidia-container-devices/void",
			Options:       []string{"ro", "nosuid", "nodev", "bind"},
		})
	}
	return edits
}

// caveats are what the spec's user should know.
func (g *generator) caveats(gpus []GPU) runtimeconfig.Findings {
	var findings runtimeconfig.Findings
	incomplete := func(message, remedy string) {
		findings = append(findings, runtimeconfig.Finding{
			Code: codeIncompleteSpec, Severity: runtimeconfig.SeverityWarning, Message: message, Remedy: remedy,
		})
	}
	for _, name := range []string{"/dev/nvidiactl", "/dev/nvidia-uvm"} {
		if g.lacksDevice(name) {
			incomplete("the CDI spec lacks "+name+", which CUDA needs and the node does not have",
				"Run nvidia-modprobe -u -c 0 on the node, and generate the spec again.")
		}
	}
	if !rootfs.IsExecutable(g.node, g.hookPath) {
		incomplete("the CDI spec's hooks run "+g.hookPath+", which is not installed",
			"Install the NVIDIA Container Toolkit.")
	}
	if slices.ContainsFunc(gpus, func(gpu GPU) bool { return gpu.MIG == "" }) {
		findings = append(findings, runtimeconfig.Finding{
			Code: codeMIGUnknown, Severity: runtimeconfig.SeverityInfo,
			Message: "the GPUs were described without NVML, so their MIG mode is unknown: " +
				"the CDI spec offers each one whole",
			Remedy: "If a GPU is in MIG mode, generate the spec where NVML can be loaded.",
		})
	}
	return findings
}
