// Generate-cdi writes the CDI spec for a node's NVIDIA GPUs.
//
//	generate-cdi [-root DIR] [-driver-root DIR] [-apply]
//
// It loads the node's libnvidia-ml.so.1 if it can, and otherwise takes the GPUs
// from the node's /proc. -driver-root is a folder of the node: with -root /host,
// both /run/nvidia/driver and /host/run/nvidia/driver name the same one.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/goruntimeconfig/go-runtimeconfig/examples/internal/cli"
	"github.com/goruntimeconfig/go-runtimeconfig/host"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia"
	"github.com/goruntimeconfig/go-runtimeconfig/nvidia/nvml"
	"github.com/goruntimeconfig/go-runtimeconfig/runtimeconfig"
)

func main() {
	driverRoot := flag.String("driver-root", "",
		"the node's `folder` that holds the driver, such as /run/nvidia/driver (default: discovered)")

	cli.Main(func(ctx context.Context, p *cli.Program) error {
		folder, err := onNode(p, *driverRoot)
		if err != nil {
			return err
		}
		inv := nvidia.Scan(p.Root, nvidia.ScanOptions{DriverRoot: folder})
		gpus, err := nvml.GPUs(p.Dir(), inv.Driver)
		switch {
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
		switch {
		case errors.Is(err, host.ErrNoDaemon):
			fmt.Fprintf(os.Stderr, "%v. Writing for the newest CDI library instead.\n", err)
		case err != nil:
			return err
		default:
			daemon = node.Daemon
		}
		return p.Change(ctx, node, "generate-cdi", nvidia.EnsureSpec(daemon, inv, nvidia.SpecOptions{}))
	})
}

// onNode returns the node's own path for a folder, which may also be given as
// this machine sees it. The spec must name what the node sees.
func onNode(p *cli.Program, folder string) (string, error) {
	if _, err := fs.Stat(p.Root, path.Join(".", folder)); err == nil {
		return folder, nil
	}
	root, _ := filepath.Abs(p.Dir())
	local, _ := filepath.Abs(folder)
	if inner, err := filepath.Rel(root, local); err == nil && filepath.IsLocal(inner) {
		return path.Join("/", filepath.ToSlash(inner)), nil
	}
	const hint = "for one of this machine's, pass a -root that holds it, such as /"
	return "", fmt.Errorf("-driver-root: the node has no folder %s; %s", folder, hint)
}
