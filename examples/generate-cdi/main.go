// Generate-cdi writes the CDI spec for a node's NVIDIA GPUs.
//
//	generate-cdi [-root DIR] [-driver-root DIR] [-apply]
//
// It loads the node's libnvidia-ml.so.1 if it can, and otherwise takes the GPUs
// from the node's /proc.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path"

	"github.com/goruntimeconfig/go-runtimeconfig"
	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia/nvml"
)

func main() {
	driverRoot := flag.String("driver-root", "", "the node's `folder` that holds the driver, such as /run/nvidia/driver (default: discovered)")

	cli.Main(func(ctx context.Context, p *cli.Program) error {
		if *driverRoot != "" && !path.IsAbs(*driverRoot) {
			return fmt.Errorf("%w: -driver-root is an absolute path on the node, not %q", cli.ErrUsage, *driverRoot)
		}
		inv := nvidia.Scan(p.Root, nvidia.ScanOptions{DriverRoot: *driverRoot})
		switch gpus, err := nvml.GPUs(p.Dir(), inv.Driver); {
		case errors.Is(err, nvml.ErrUnavailable):
			fmt.Fprintf(os.Stderr, "%v. Reading /proc instead.\n", err)
		case err != nil:
			return err
		default:
			inv.GPUs = gpus
		}

		// A spec also serves runtimes that have no daemon.
		var daemon runtimeconfig.Daemon
		node, err := p.Discover(ctx)
		if err != nil {
			fmt.Fprintf(os.Stderr, "%v. Writing for the newest CDI library instead.\n", err)
		} else {
			daemon = node.Daemon
		}
		return p.Change(ctx, node, "generate-cdi", nvidia.EnsureSpec(daemon, inv, nvidia.SpecOptions{}))
	})
}
