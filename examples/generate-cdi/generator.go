package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

// generator holds the flags, and the node that they apply to.
type generator struct {
	nvidia.SpecOptions
	driverRoot string

	program *cli.Program
	daemon  runtimeconfig.Daemon
	noNVML  sync.Once
}

// appendTo returns the parser of a flag whose values are separated by commas.
func appendTo[T ~string](list *[]T) func(string) error {
	return func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			*list = append(*list, T(strings.TrimSpace(item)))
		}
		return nil
	}
}

// open settles the flags. The driver root may be given as this machine sees it, and
// the spec must name what the node sees.
func (g *generator) open(p *cli.Program) error {
	g.program = p
	if g.Mode == "auto" {
		g.Mode = ""
	}
	if err := g.Validate(); err != nil {
		return fmt.Errorf("%w: %w", cli.ErrUsage, err)
	}
	if p.Dir() == "" {
		return fmt.Errorf("%w: a driver's files are spread over the node, so -mount needs -root too", cli.ErrUsage)
	}
	if _, err := fs.Stat(p.Root, path.Join(".", g.driverRoot)); err == nil {
		return nil
	}
	root, _ := filepath.Abs(p.Dir())
	local, _ := filepath.Abs(g.driverRoot)
	if inner, err := filepath.Rel(root, local); err == nil && filepath.IsLocal(inner) {
		g.driverRoot = path.Join("/", filepath.ToSlash(inner))
		return nil
	}
	const hint = "for one of this machine's, pass a -root that holds it, such as /"
	return fmt.Errorf("-driver-root: the node has no folder %s; %s", g.driverRoot, hint)
}

// owner differs for each kind of spec, since an owner's plan takes back what it no longer asks for.
func (g *generator) owner() string {
	switch g.Mode {
	case "", nvidia.SpecNVML, nvidia.SpecTegra, nvidia.SpecWSL:
		return "generate-cdi"
	default:
		return "generate-cdi-" + string(g.Mode)
	}
}

func (g *generator) scan(node fs.FS) (nvidia.Inventory, nvidia.SpecMode) {
	inv := nvidia.Scan(node, nvidia.ScanOptions{DriverRoot: g.driverRoot})
	return inv, cmp.Or(g.Mode, nvidia.DetectSpecMode(node, inv))
}

func (g *generator) makeDeviceFiles(ctx context.Context) error {
	p := g.program
	inv, mode := g.scan(p.Root)
	if mode == nvidia.SpecWSL || mode == nvidia.SpecTegra {
		return nil // those have other devices, which the system makes
	}
	opts := &host.DeviceOptions{LoadModules: true, DriverRoot: inv.Driver.Root, DryRun: !p.Applies}
	files, err := p.Root.MakeNVIDIADevices(ctx, opts)
	verb := "Made"
	if opts.DryRun {
		verb = "Would make"
	}
	for _, file := range files {
		fmt.Fprintln(os.Stderr, verb, file)
	}
	return err
}
