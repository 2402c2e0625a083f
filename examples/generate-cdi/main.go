// Generate-cdi writes a CDI spec for a node's NVIDIA devices.
//
//	generate-cdi [-root DIR] [-driver-root DIR] [-mode MODE] [-device-nodes] [-apply [-watch]]
//	generate-cdi [-root DIR] [-mode MODE] -revert [-apply]
//
// It loads the node's libnvidia-ml.so.1 if it can, and otherwise takes the GPUs
// from the node's /proc. -driver-root is a folder of the node: with -root /host,
// both /run/nvidia/driver and /host/run/nvidia/driver name the same one.
//
// generate-cdi.service, beside this file, keeps the spec current through reboots and driver upgrades.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"syscall"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia/nvml"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func main() {
	var g generator
	flag.StringVar(&g.driverRoot, "driver-root", "",
		"the node's `folder` that holds the driver, such as /run/nvidia/driver (default: discovered)")
	flag.StringVar((*string)(&g.Mode), "mode", "",
		"nvml, csv, wsl, management, imex, mig-caps, nvswitch, gds, gdrcopy or mofed (default: detected)")
	flag.Func("naming", "name GPUs by index, type-index or uuid; a `list` (default: index,uuid)", appendTo(&g.Naming))
	flag.Func("devices", "a `list` of the only devices to describe, such as 0,1:2", appendTo(&g.Devices))
	flag.StringVar(&g.Path, "output", "", "the node's `file` for the spec (default: the present one, or in /etc/cdi)")
	flag.StringVar(&g.DriverStore, "driver-store", "", "on WSL, the driver's `folder` (default: discovered)")
	deviceNodes := flag.Bool("device-nodes", false,
		"first load the driver's modules, and make missing control devices and /dev/char links")
	watch := flag.Bool("watch", false, "with -apply: keep running, and renew the spec whenever the driver changes")
	revert := flag.Bool("revert", false, "take back the spec that this program wrote")

	cli.Main(func(ctx context.Context, p *cli.Program) error {
		if *revert && (*watch || *deviceNodes) {
			return fmt.Errorf("%w: -revert goes with neither -watch nor -device-nodes", cli.ErrUsage)
		}
		if err := g.open(p); err != nil {
			return err
		}
		// A spec also serves runtimes that have no daemon.
		node, err := p.Discover(ctx)
		switch {
		case errors.Is(err, host.ErrNoDaemon):
			fmt.Fprintf(os.Stderr, "%v. Writing for the newest CDI library instead.\n", err)
		case err != nil:
			return err
		default:
			g.daemon = node.Daemon
		}
		if *deviceNodes {
			if err := g.makeDeviceFiles(ctx); err != nil {
				return err
			}
		}
		switch {
		case *revert:
			return p.Change(ctx, node, g.owner(), runtimeconfig.Revert(nil))
		case *watch:
			return g.watch(ctx, node)
		}
		return p.Change(ctx, node, g.owner(), g.edit)
	})
}

// edit scans through the draft, so that a watch notices a change to any file of the driver.
func (g *generator) edit(draft *runtimeconfig.Draft) error {
	inv, mode := g.scan(draft)
	if mode == nvidia.SpecNVML || mode == nvidia.SpecTegra {
		var err error
		inv, err = nvml.Complete(g.program.Dir(), inv)
		switch {
		case err == nil:
		case mode == nvidia.SpecTegra || errors.Is(err, nvml.ErrUnavailable):
			g.noNVML.Do(func() { fmt.Fprintf(os.Stderr, "%v. Reading /proc instead.\n", err) })
		default:
			return err
		}
	}
	return nvidia.EnsureSpec(g.daemon, inv, g.SpecOptions)(draft)
}

// watch starts the program anew after a driver upgrade, since a process can load only one NVML.
func (g *generator) watch(ctx context.Context, node *host.Node) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	err := g.program.Watch(watching, node, g.owner(), func(draft *runtimeconfig.Draft) error {
		err := g.edit(draft)
		if errors.Is(err, nvml.ErrOtherDriver) {
			stop()
		}
		return err
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The driver has changed. Starting again.")
	return syscall.Exec("/proc/self/exe", os.Args, os.Environ())
}
