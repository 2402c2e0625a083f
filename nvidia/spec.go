package nvidia

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/goruntimeconfig/go-runtimeconfig/cdi"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/argument"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/release"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/review"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/rootfs"
	"github.com/goruntimeconfig/go-runtimeconfig/internal/suggest"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// SpecOptions adjust [EnsureSpec].
type SpecOptions struct {
	// Mode says what the spec describes. Without it, [DetectSpecMode] decides.
	Mode SpecMode
	// Kind replaces the mode's own, such as "nvidia.com/gpu".
	Kind string
	// Naming lists the names that each GPU gets. The default is [ByIndex] and [ByUUID].
	Naming []Naming
	// Devices limits the spec to some devices, such as "1", "0:2", a UUID or an IMEX channel's number.
	Devices []string

	// Path is the spec's file. Without it, the node's present spec of that kind is
	// replaced. A first one goes to the daemon's first CDI folder, or for a driver
	// container to its last: /etc/cdi and /var/run/cdi unless configured.
	Path string
	// HookPath is the program that runs the hooks. Without it, nvidia-cdi-hook or
	// nvidia-ctk is looked for as [Ensure] looks for runtimes, then beside the daemon's
	// NVIDIA runtimes, and then in the present spec.
	HookPath string
	// SkipHooks names hooks to leave out, such as "enable-cuda-compat".
	SkipHooks []string
	// LdconfigPath is the node's ldconfig, for a hook program that would not find it in /sbin.
	LdconfigPath string

	// CSVFiles replace the lists that [SpecTegra] reads, which are devices.csv, drivers.csv
	// and l4t.csv in /etc/nvidia-container-runtime/host-files-for-container.d.
	CSVFiles []string
	// CSVIgnore holds patterns for "sym" lines to leave out. One that starts with "**/" matches in any folder.
	CSVIgnore []string
	// DriverStore is the folder in /usr/lib/wsl/drivers that [SpecWSL] uses, where several could be meant.
	DriverStore string
}

// EnsureSpec returns an edit that writes a CDI spec. By default its kind is nvidia.com/gpu,
// and it has each GPU or MIG device by index and by UUID, "all", and the driver's files.
//
// inv comes from [Scan], at best completed by package nvml. The spec suits the installed
// toolkit, and is written with [cdi.Write] for the daemon's release; daemon may be nil.
// The same node always gives the same spec.
//
// Where the toolkit's nvidia-cdi-refresh.service would overwrite, hide or cancel the
// spec, or the daemon is Docker's snap, the edit returns a [*runtimeconfig.RefusedError].
func EnsureSpec(daemon runtimeconfig.Daemon, inv Inventory, opts SpecOptions) runtimeconfig.Edit {
	return func(draft *runtimeconfig.Draft) error {
		if err := argument.NotNil("draft", draft); err != nil {
			return err
		}
		if review.Of(draft) == nil {
			return review.ErrNoDraft
		}
		if err := opts.Validate(); err != nil {
			return fmt.Errorf("cannot generate a CDI spec: %w", err)
		}
		if rootfs.IsPartial(draft) {
			return fmt.Errorf("cannot generate a CDI spec: %w", errRootUnseen)
		}
		var loaded *runtimeconfig.Effective
		if !argument.IsNil(daemon) {
			var err error
			if loaded, err = daemon.Inspect(draft); err != nil {
				return err
			}
		}
		g := newGenerator(draft, loaded, inv, opts)
		file, err := g.place()
		if err != nil {
			return err
		}
		spec, err := g.generate()
		if err != nil {
			return fmt.Errorf("cannot generate a CDI spec: %w", err)
		}
		draft.Report(g.findings...)
		return cdi.Write(file, spec, loaded)(draft)
	}
}

// Validate returns what is wrong with the options on any node, as [EnsureSpec] would.
func (o SpecOptions) Validate() error {
	if _, known := specModes[o.Mode]; !known && o.Mode != "" {
		return fmt.Errorf("there is no mode %q: the modes are %s", o.Mode, listModes())
	}
	for _, naming := range o.Naming {
		if !slices.Contains(namings, naming) {
			return fmt.Errorf("there is no naming %q: the namings are index, type-index and uuid", naming)
		}
	}
	for _, name := range append([]string{o.Path, o.HookPath, o.LdconfigPath, o.DriverStore}, o.CSVFiles...) {
		if name != "" && !path.IsAbs(name) {
			return fmt.Errorf("%q is not an absolute path", name)
		}
	}
	for _, name := range o.SkipHooks {
		if !slices.Contains(hookNames, name) {
			return fmt.Errorf("there is no hook %q to skip%s", name, suggest.Hint(name, slices.Values(hookNames)))
		}
	}
	for _, pattern := range o.CSVIgnore {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("cannot ignore %q: %w", pattern, err)
		}
	}
	return nil
}

// generator builds one CDI spec for one node.
type generator struct {
	// SpecOptions have their defaults filled in, but for Path.
	SpecOptions
	Inventory
	// node is without the owner's earlier changes, and onDisk with them.
	node, onDisk fs.FS
	daemon       *runtimeconfig.Effective
	files        driverFiles
	// specDirs are the folders that may hold the spec.
	specDirs []string
	// hookText is the hook program's content, or nil if that tells nothing.
	hookText []byte
	// hookRelease is its release, or 0.
	hookRelease release.Number
	// migMinors is read when first needed, since it has thousands of lines.
	migMinors map[string]line
	findings  runtimeconfig.Findings
}

func newGenerator(
	draft *runtimeconfig.Draft, daemon *runtimeconfig.Effective, inv Inventory, opts SpecOptions,
) *generator {
	opts.Mode = cmp.Or(opts.Mode, DetectSpecMode(draft, inv))
	opts.Kind = cmp.Or(opts.Kind, specModes[opts.Mode].kind)
	if len(opts.Naming) == 0 {
		opts.Naming = []Naming{ByIndex, ByUUID}
	}
	g := &generator{
		SpecOptions: opts,
		Inventory:   inv,
		node:        draft,
		onDisk:      review.Of(draft).Node,
		daemon:      daemon,
		files:       findDriverFiles(draft, inv.Driver),
	}
	g.specDirs = g.findSpecDirs()
	g.HookPath = cmp.Or(g.HookPath, g.findHookProgram())
	g.hookText, g.hookRelease = readHookProgram(draft, g.HookPath), toolkitRelease(draft, g.HookPath)
	return g
}

// offer is what a mode finds: the units that a container can ask for, and what it gets with any of them.
type offer struct {
	units  []unit
	common cdi.ContainerEdits
}

func (g *generator) generate() (*cdi.Spec, error) {
	found, err := specModes[g.Mode].find(g)
	if err != nil {
		return nil, err
	}
	devices, err := g.devices(found.units)
	if err != nil {
		return nil, err
	}
	if len(found.common.Hooks) > 0 && !rootfs.IsExecutable(g.node, g.HookPath) {
		g.incomplete("the CDI spec's hooks run "+g.HookPath+", which is not installed",
			"Install the NVIDIA Container Toolkit.")
	}
	spec := &cdi.Spec{Kind: g.Kind, Devices: devices, ContainerEdits: found.common}
	g.suitToolkit(spec)
	return spec, nil
}

func (g *generator) incomplete(message, remedy string) {
	g.findings = append(g.findings, runtimeconfig.Finding{
		Code: codeIncompleteSpec, Severity: runtimeconfig.SeverityWarning, Message: message, Remedy: remedy,
	})
}
